"""The order of a round's work, which decides how much of it fits in registers."""

from __future__ import annotations

import re
from typing import NamedTuple

_ROW = re.compile(r"(\d)(\d)(\d)(\d)(i?)\+?(\d*)")


class Row(NamedTuple):
    """The five words of one plane and one part: what chi mixes."""

    plane: int
    part: int
    start: int = 0  # the column with which chi begins
    late: int = 0  # how many of the last words get theta only when chi comes to them
    in_place: bool = False  # chi keeps all five results in six registers
    # Columns in which theta is applied to the next row's word too, while their effect is at hand.
    ahead: frozenset[int] = frozenset()

    def __str__(self) -> str:
        ahead = "+" + "".join(map(str, sorted(self.ahead))) if self.ahead else ""
        return f"{self.plane}{self.part}{self.start}{self.late}{'i' * self.in_place}{ahead}"


class Schedule(NamedTuple):
    rows: tuple[Row, ...]
    first_effect: int = 0  # where the cycle of `Round.effects` starts
    # Columns below this gain each word's parity as it appears; the rest when their part is whole.
    running_columns: int = 5

    @staticmethod
    def plain(parts: int) -> Schedule:
        return Schedule(tuple(Row(plane, part) for part in range(parts) for plane in range(5)))

    @staticmethod
    def parse(text: str) -> Schedule:
        """The inverse of `str`: the fields in their order, with a word for each row."""
        rows = (
            Row(int(plane), int(part), int(start), int(late), bool(i), frozenset(map(int, ahead)))
            for plane, part, start, late, i, ahead in _ROW.findall(text)
        )
        return Schedule(tuple(rows), *map(int, text.split()[-2:]))

    def __str__(self) -> str:
        return " ".join(map(str, (*self.rows, self.first_effect, self.running_columns)))
