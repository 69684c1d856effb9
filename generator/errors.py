"""The errors that a user's request can cause."""

from collections.abc import Iterable
from difflib import get_close_matches


class RequestError(ValueError):
    """The request is wrong or impossible. The message names the cause and what would work."""


class InfeasibleError(RequestError):
    """One plan cannot be built, though another may be. The search records why and goes on."""


def unknown_name(what: str, name: str, choices: Iterable[str]) -> RequestError:
    """The error for a name that is not among the choices, with the nearest one suggested."""
    known = list(choices)
    nearest = get_close_matches(name.lower(), known, n=1)
    hint = f"did you mean {nearest[0]}? " if nearest else ""
    return RequestError(f"unknown {what} {name!r}; {hint}choose from {', '.join(known)}")
