"""What a machine must offer for a stack that slides, and for the smallest direct programs."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence

from nttgen.generator.backend.instruction import MachineInstruction, Value
from nttgen.generator.backend.listing import Item, Loop
from nttgen.generator.backend.machine import Code, TargetMachine
from nttgen.generator.ir.program import Staging


class SlidingMachine(TargetMachine):
    """Its stack pointer may stand on any word.

    While the stack slides, the word at sp holds the bytes that sp has yet to move down. That counts
    the iterations, and tells a debugger where the frame is.
    """

    @abstractmethod
    def start_slide(self, spare: Value, distance: int) -> Code:
        """Raise sp, and leave the distance in the word at sp."""

    @abstractmethod
    def slide(self, spare: Value) -> Code:
        """Lower sp by a word, and the word at sp to suit. The flags say whether that is 0."""

    @abstractmethod
    def flagged_loop(self, count: int, items: Sequence[Item], dense: bool) -> Loop:
        """The loop that repeats `items` unless they leave the flags saying 0."""

    @abstractmethod
    def shortened(self, instruction: MachineInstruction) -> MachineInstruction | None:
        """The same but for the flags, in a form that is short if it works in place."""

    @abstractmethod
    def padded_to_word(self, items: Sequence[Item]) -> Sequence[Item]:
        """Dense code, made to end where a loop should start."""

    @abstractmethod
    def staging_table(self, staging: Staging, offsets: Sequence[int]) -> tuple[list[int], int]:
        """The entries that `stage` reads, given each word's offset from sp, and their size."""

    @abstractmethod
    def stage(self, staging: Staging, saved_at: int | None) -> Sequence[Item]:
        """The loop that copies in from argument 0, or out to the address in this slot."""
