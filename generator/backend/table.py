"""A nest's table: its constants in the order in which the loops come to them.

Each loop has a row, of the constants that change with it and with no loop inside. The table is
the outermost row followed, for each iteration of the next loop, by that loop's row, and so on. A
loop that no constant depends on reads the same part again.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nttgen.generator.backend.instruction import Known


@dataclass(frozen=True)
class Table:
    """Signed numbers, each with its size in bytes, in rows that are printed one under another."""

    rows: tuple[tuple[tuple[int, int], ...], ...]
    alignment: int
    shared: bool

    @property
    def size(self) -> int:
        return sum(size for row in self.rows for size, _ in row)


class TableLayout:
    def __init__(self, rows: Sequence[Sequence[Known]], counts: tuple[int, ...]) -> None:
        self.rows, self.counts = rows, counts
        # What each row and those inside it need, and 1 behind the last.
        alignments = [
            max((k.size for row in rows[n:] for k in row), default=1) for n in range(len(rows) + 1)
        ]
        self.alignment = max(4, alignments[0])
        alignments[0] = self.alignment
        self.offsets: dict[Known, int] = {}  # in the first iteration of every loop
        self.starts = [0]  # of each row, and the end of the last
        for row, inner in zip(rows, alignments[1:], strict=True):
            end = self.starts[-1]
            for known in row:
                self.offsets[known] = end + -end % known.size
                end = self.offsets[known] + known.size
            self.starts.append(end + -end % inner)
        self.steps = [0] * (len(counts) + 1)  # by level; the one at 0 stays 0
        self.paddings = [0] * len(rows)  # behind each row and those inside it
        self.size = 0
        for level in reversed(range(len(rows))):
            self.size += self.starts[level + 1] - self.starts[level]
            self.paddings[level] = -self.size % alignments[level]
            self.size += self.paddings[level]
            if level and any(known.values.shape[level - 1] > 1 for known in self.offsets):
                self.steps[level] = self.size
                self.size *= counts[level - 1]

    def build(self, shared: bool) -> Table:
        return Table(tuple(row for row in self._rows(0, ()) if row), self.alignment, shared)

    def _rows(self, level: int, index: tuple[int, ...]) -> Iterator[tuple[tuple[int, int], ...]]:
        entries: list[tuple[int, int]] = []
        end = self.starts[level]
        for known in self.rows[level]:
            entries += [(1, 0)] * (self.offsets[known] - end)
            place = [min(i, n - 1) for i, n in zip(index, known.values.shape, strict=False)]
            place += [0] * (known.values.ndim - len(place))
            entries.append((known.size, int(known.values[tuple(place)])))
            end = self.offsets[known] + known.size
        yield (*entries, *[(1, 0)] * (self.starts[level + 1] - end))
        if level + 1 < len(self.rows):
            for i in range(self.counts[level] if self.steps[level + 1] else 1):
                yield from self._rows(level + 1, (*index, i))
        yield ((1, 0),) * self.paddings[level]


def signedness(known: Known) -> bool | None:
    """How to extend an entry: None where no entry is negative, so that either way will do."""
    return True if np.any(known.values < 0) else None
