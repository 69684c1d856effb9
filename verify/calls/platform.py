"""The functions that a scheme's C expects of its platform, as far as they move secrets."""

from __future__ import annotations

from nttgen.verify.calls.interpreter import External, Word
from nttgen.verify.calls.operands import Caller
from nttgen.verify.calls.shadow import Fact

DECLASSIFY = "nttgen_declassify"
_SPONGE_BYTES = 216


def platform_functions(caller: Caller, has_sponge: bool) -> dict[str, External]:
    """With those of an external sponge, unless the scheme has its own."""
    shadow, public = caller.shadow, caller.public
    verdicts = 0

    def fill(address: int, size: int, origin: str, secret: bool) -> None:
        shadow.place(address, size)
        shadow.write(address, caller.random.randbytes(size), Fact(origin, secret))

    def memcpy(arguments: list[Word]) -> Word:
        out, source, size = map(public, arguments[:3])
        to, origin = shadow.place(out, size), shadow.place(source, size)
        shadow.samples[to], shadow.cells[to] = shadow.samples[origin], shadow.cells[origin]
        return arguments[0]

    def memset(arguments: list[Word]) -> Word:
        out, byte, size = public(arguments[0]), arguments[1], public(arguments[2])
        to = shadow.place(out, size)
        shadow.samples[to] = bytes([byte.sample & 255]) * size
        shadow.cells[to] = [byte.cells[0]] * size
        return arguments[0]

    def randombytes(arguments: list[Word]) -> None:
        fill(public(arguments[0]), public(arguments[1]), "randombytes", True)

    def declassify(arguments: list[Word]) -> None:
        nonlocal verdicts
        address, size = map(public, arguments[:2])
        samples = bytes(shadow.samples[shadow.place(address, size)])
        # Signing reveals whether the key is malformed, and then each check's verdict. Failing the
        # first of those shows a second attempt.
        verdicts += size == 1
        samples = b"\1" if (size, verdicts) == (1, 2) else samples
        meaning = shadow.meaning(address, size) if size else None
        shadow.write(address, samples, Fact("a revealed value", False, meaning=meaning))

    def init(arguments: list[Word]) -> None:
        fill(public(arguments[0]), _SPONGE_BYTES, "the sponge", False)

    def absorb(arguments: list[Word]) -> None:
        state, source, size = map(public, arguments[:3])
        secret = shadow.is_secret(shadow.read(state, 1) + shadow.read(source, size))
        fill(state, _SPONGE_BYTES, "the sponge", secret)

    def squeeze(arguments: list[Word]) -> None:
        state, out, size = map(public, arguments[:3])
        fill(out, size, "the sponge", shadow.is_secret(shadow.read(state, 1)))

    functions: dict[str, External] = {
        "memcpy": memcpy,
        "memmove": memcpy,
        "memset": memset,
        "randombytes": randombytes,
        DECLASSIFY: declassify,
    }
    sponge: dict[str, External] = {
        "keccak_init": init,
        "keccak_absorb": absorb,
        "keccak_finish": lambda _: None,
        "keccak_squeeze": squeeze,
    }
    return functions if has_sponge else functions | sponge
