"""Calls of a primitive's API, each with the bytes that an outside implementation gives."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Literal, NamedTuple

import numpy as np

SPONGE_BYTES, CIPHER_BYTES = 216, 132
# Rate, domain, and the digest's size if it is fixed.
HASHES = {
    "shake128": (168, 0x1F, 0),
    "shake256": (136, 0x1F, 0),
    "sha3_256": (136, 0x06, 32),
    "sha3_512": (72, 0x06, 64),
}

Secrets = Callable[[int], bytes]  # gives that many bytes
ByteOrder = Literal["little", "big"]
Argument = int | tuple[str, int]  # a number, or a buffer's name and an offset into it


class Buffer(NamedTuple):
    data: bytes
    misalignment: int = 0
    writable: bool = True


@dataclass(frozen=True)
class Case:
    subject: str
    title: str
    buffers: dict[str, Buffer]
    calls: list[tuple[str, tuple[Argument, ...]]]  # symbols without their prefix
    expected: dict[str, bytes]


def digest(name: str, message: bytes, size: int) -> bytes:
    if name.startswith("sha3"):
        return hashlib.new(name, message).digest()
    return (hashlib.shake_128 if name == "shake128" else hashlib.shake_256)(message).digest(size)


def keccak_cases(secrets: Secrets, _: ByteOrder) -> Iterator[Case]:
    state, source, out = ("state", 0), ("in", 0), ("out", 0)
    for name, (rate, _domain, fixed) in HASHES.items():
        # Around the end of a block, where the padding's two bits meet and part.
        for i, length in enumerate((0, 1, 8, 34, rate - 1, rate, rate + 1, 2 * rate + 13)):
            size = fixed or (32, 1, rate, 7, rate + 1, 2 * rate + 9, 64, 0)[i]
            message = secrets(length)
            buffers = {
                "in": Buffer(message, 3 * i % 8, False),
                "out": Buffer(bytes(size), 5 * i % 8),
            }
            arguments = (out, source, length) if fixed else (out, size, source, length)
            title = f"{length} bytes in, {size} out"
            yield Case(
                name, title, buffers, [(name, arguments)], {"out": digest(name, message, size)}
            )

    for name in ("shake128", "shake256"):
        rate, domain, _fixed = HASHES[name]
        for misalignment, pieces in (
            (0, (8, rate, 0, rate - 8, 32)),
            (1, (3, 2, 11, rate - 17, 1, 200)),
        ):
            spans = [(a, b - a) for a, b in pairwise(accumulate(pieces, initial=0))]
            message = secrets(sum(pieces))
            buffers = {
                "state": Buffer(secrets(SPONGE_BYTES)),
                "in": Buffer(message, misalignment, False),
                "out": Buffer(bytes(len(message)), misalignment),
            }
            calls: list[tuple[str, tuple[Argument, ...]]] = [("keccak_init", (state, rate))]
            calls += [("keccak_absorb", (state, ("in", at), size)) for at, size in spans]
            calls += [("keccak_finish", (state, domain))]
            squeezes = [("keccak_squeeze", (state, ("out", at), size)) for at, size in spans]
            expected = {"out": digest(name, message, len(message))}
            yield Case(
                "sponge", f"{name} in pieces of {pieces}", buffers, calls + squeezes, expected
            )
            calls = [(f"{name}_start", (state, source, len(message))), *squeezes]
            calls.append(("keccak_wipe", (state,)))
            wiped = expected | {"state": bytes(SPONGE_BYTES - 8)}
            yield Case("sponge", f"{name}_start, then wipe", buffers, calls, wiped)

    # One block of SHAKE128, padded here, through the layer below the sponge.
    rate, domain, _fixed = HASHES["shake128"]
    for misalignment in range(8):
        message = secrets(rate - 1)
        buffers = {
            "state": Buffer(secrets(200)),
            "in": Buffer(message + bytes([domain | 0x80]), misalignment, False),
            "out": Buffer(bytes(rate), misalignment),
        }
        calls = [
            ("keccak_clear", (state,)),
            ("keccak_xor", (state, source, rate // 8)),
            ("keccak_permute", (state,)),
            ("keccak_extract", (state, out, rate // 8)),
        ]
        expected = {"out": digest("shake128", message, rate)}
        yield Case("lanes", f"a block at offset {misalignment}", buffers, calls, expected)


def four_way_cases(secrets: Secrets, _: ByteOrder) -> Iterator[Case]:
    """One block of SHAKE128 in each of four states, whose lanes take turns."""
    rate, domain, _fixed = HASHES["shake128"]

    def woven(blocks: list[bytes]) -> bytes:
        return np.stack([np.frombuffer(block, "<u8") for block in blocks], 1).tobytes()

    messages = [secrets(rate - 1) for _ in range(4)]
    states = woven([(each + bytes([domain | 0x80])).ljust(200, b"\0") for each in messages])
    expected = {"states": woven([digest("shake128", each, rate) for each in messages])}
    calls: list[tuple[str, tuple[Argument, ...]]] = [("keccak_permute4", (("states", 0),))]
    yield Case("lanes", "four states", {"states": Buffer(states)}, calls, expected)


def key_stream(key: bytes, nonce: bytes, counter: int, size: int) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

    cipher = Cipher(algorithms.ChaCha20(key, counter.to_bytes(4, "little") + nonce), None)
    return cipher.encryptor().update(bytes(size))


def native_words(order: ByteOrder, data: bytes) -> bytes:
    """Little-endian words, as memory holds them."""
    return np.frombuffer(data, "<u4").astype("<u4" if order == "little" else ">u4").tobytes()


def chacha20_cases(secrets: Secrets, order: ByteOrder) -> Iterator[Case]:
    native = partial(native_words, order)
    state, out = ("state", 0), ("out", 0)
    for i, size in enumerate((0, 1, 4, 63, 64, 65, 130, 323)):
        key, nonce, counter = secrets(32), secrets(12), (0, 1, 0xFFFF, 0x7FFFFFFE)[i % 4]
        stream = key_stream(key, nonce, counter, size + 128)
        buffers = {
            "state": Buffer(bytes(CIPHER_BYTES)),
            "key": Buffer(key, i, False),
            "nonce": Buffer(nonce, 7 - i, False),
            "out": Buffer(bytes(size), 3 * i % 8),
            "words": Buffer(bytes(128), 4 * (i % 2)),
        }
        calls: list[tuple[str, tuple[Argument, ...]]] = [
            ("chacha20_init", (state, ("key", 0), ("nonce", 0), counter)),
            ("chacha20_blocks", (state, ("words", 0), 2)),
            ("chacha20_stream", (state, out, size)),
        ]
        expected = {"out": stream[128:], "words": native(stream[:128])}
        yield Case("stream", f"{size} bytes from block {counter}", buffers, calls, expected)

    key, nonce = secrets(32), secrets(12)
    words = native(b"expand 32-byte k" + key + bytes(4) + nonce)
    buffers = {"in": Buffer(words, 4, False), "out": Buffer(bytes(64), 4)}
    expected = {"out": native(key_stream(key, nonce, 0, 64))}
    yield Case("block", "one block", buffers, [("chacha20_block", (out, ("in", 0)))], expected)


CASES = {"keccak": keccak_cases, "chacha20": chacha20_cases}
