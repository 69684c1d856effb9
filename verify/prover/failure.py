"""Why a proof stopped."""

from __future__ import annotations


class NotProvedError(Exception):
    """`check` names the property; `address` the instruction, where one is to blame."""

    def __init__(self, check: str, message: str, address: int | None = None) -> None:
        super().__init__(message)
        self.check, self.address = check, address
        self.computed_at: int | None = None  # the instruction that made the value concerned
        self.suspect: int | None = None  # the index of an input on which a result is off
