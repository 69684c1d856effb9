"""What ends a call early."""


class Fault(Exception):
    """The code did something that is not allowed. `check` names the rule that it broke."""

    def __init__(self, check: str, message: str) -> None:
        super().__init__(check, message)
        self.check = check  # "instructions", "memory", "alignment" or "termination"
        self.message = message

    def __str__(self) -> str:
        return self.message
