"""One build of a scheme, called in the emulator or, for portable C, on the host."""

from __future__ import annotations

import struct
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import NamedTuple

from nttgen.generator.manifest import MANIFEST, Manifest, ManifestError, SchemeEntry
from nttgen.verify.checks.hosting import Trial, run_on_host
from nttgen.verify.checks.schemes.harness import (
    HEADER,
    MOST_REQUESTS,
    SPONGE,
    harness_source,
    needs_sponge,
)
from nttgen.verify.emulator import Fault, Machine, Run
from nttgen.verify.toolchain import HOST, TRAP_UNDEFINED, Toolchain

SECRET_BYTES = 32
_ACCOUNT = struct.Struct(f"<{3 + MOST_REQUESTS}I")
_JUNK = b"\x5a"  # what outputs hold before a call
_MOST_BYTES = 1 << 16  # of a key, a ciphertext or a signature


class CallError(Exception):
    """A call crashed, or broke a rule of the machine."""


@dataclass(frozen=True)
class Answer:
    status: int
    outputs: tuple[bytes, ...]
    unused: int  # random bytes that were supplied and not drawn
    requests: tuple[int, ...]  # the sizes of the first requests for them
    strays: tuple[str, ...]  # watched kernels that got an input outside their contract
    run: Run | None = None
    residue: bytes = field(default=b"", repr=False)  # what is left in the stack that it used
    registers: dict[str, int | bytes] = field(default_factory=dict, repr=False)  # and in scratch
    probe: bytes = field(default=b"", repr=False)  # `Party.probe`, as the call left it


class _Buffer(NamedTuple):
    data: bytes
    offset: int  # from a multiple of 8
    writable: bool


@dataclass(frozen=True)
class _Call:
    symbol: str
    sizes: Sequence[int]  # of the outputs, which are the first arguments
    arguments: Sequence[_Buffer | int]
    random: bytes


class Party(ABC):
    """The four operations are a KEM's; `signatures.signer` has those of signatures."""

    def __init__(self, manifest: Manifest, path: Path) -> None:
        self.manifest, self.path = manifest, path
        self.offset = 0  # of the buffers, from a multiple of 8
        self.probe = b""  # what a probed build puts in place of revealed values; see `harness`
        self.shared: tuple[int, int] | None = None  # an output and a later argument at one address
        self.keep_trace = False

    @property
    def scheme(self) -> SchemeEntry:
        assert self.manifest.scheme
        return self.manifest.scheme

    def keypair(self, random: bytes) -> Answer:
        sizes = (self.scheme.pk_bytes, self.scheme.sk_bytes)
        return self.call(self.scheme.keypair, sizes, (), random)

    def encaps(self, pk: bytes, random: bytes) -> Answer:
        return self.call(self.scheme.encaps, (self.scheme.ct_bytes, SECRET_BYTES), (pk,), random)

    def decaps(self, sk: bytes, ct: bytes) -> Answer:
        return self.call(self.scheme.decaps, (SECRET_BYTES,), (ct, sk))

    def decaps_trusted(self, sk: bytes, ct: bytes) -> Answer:
        """Without the check of the key, where the scheme makes one."""
        symbol = str(self.scheme.extra.get("decaps_trusted", self.scheme.decaps))
        return self.call(symbol, (SECRET_BYTES,), (ct, sk))

    def call(
        self,
        symbol: str,
        outputs: Sequence[int | bytes],
        inputs: Sequence[bytes | int],
        random: bytes = b"",
    ) -> Answer:
        """Call `symbol(outputs..., inputs...)`, with `random` for randombytes to hand out.

        An output is a number of bytes, or the content of an aligned object.
        """
        written = [
            _Buffer(_JUNK * x, self.offset, True) if isinstance(x, int) else _Buffer(x, 0, True)
            for x in outputs
        ]
        read = (x if isinstance(x, int) else _Buffer(x, self.offset, False) for x in inputs)
        arguments = [*written, *read]
        if self.shared:  # the first holds both, with the second's bytes on top
            first, second = written[self.shared[0]], arguments[self.shared[1]]
            assert isinstance(second, _Buffer)
            both = second.data + first.data[len(second.data) :]
            arguments[self.shared[0]] = first._replace(data=both)
        return self._call(_Call(symbol, [len(x.data) for x in written], arguments, random))

    @abstractmethod
    def _call(self, call: _Call) -> Answer: ...

    def _account(self, data: bytes) -> tuple[int, tuple[int, ...], tuple[str, ...]]:
        unused, strays, requests, *sizes = _ACCOUNT.unpack(data)
        names = (name for bit, name in enumerate(self.manifest.kernels) if strays >> bit & 1)
        return unused, tuple(sizes[:requests]), tuple(names)


class EmulatedParty(Party):
    def __init__(self, manifest: Manifest, elf: Path, target: str) -> None:
        super().__init__(manifest, elf)
        self.machine = Machine(elf, target, manifest.platform.timing_of(target))

    def _call(self, call: _Call) -> Answer:
        machine = self.machine
        if call.symbol not in machine.image.symbols:
            raise CallError(f"the sources define no {call.symbol}")
        machine.release()
        arguments = [
            x if isinstance(x, int) else machine.place(x.data, x.writable, x.offset)
            for x in call.arguments
        ]
        if self.shared:
            arguments[self.shared[1]] = arguments[self.shared[0]]
        account = machine.place(bytes(_ACCOUNT.size))
        probe = machine.place(self.probe) if self.probe else 0
        machine.call("nttgen_supply", machine.place(call.random, False), len(call.random), probe)
        try:
            run = machine.call(call.symbol, *arguments, keep_trace=self.keep_trace, junk=0)
        except Fault as fault:
            raise CallError(str(fault)) from None
        residue = machine.dead_stack(run)
        registers = machine.leftovers(run, self.manifest.platform.reserve)
        del registers["the stack"]
        machine.call("nttgen_account", account)
        return Answer(
            (run.value + (1 << 31)) % (1 << 32) - (1 << 31),
            tuple(map(machine.read, arguments, call.sizes)),
            *self._account(machine.read(account, _ACCOUNT.size)),
            run,
            residue,
            registers,
            machine.read(probe, len(self.probe)) if probe else b"",
        )


class HostParty(Party):
    def _call(self, call: _Call) -> Answer:
        buffers: dict[str, tuple[bytes, int, bool]] = {}
        arguments: list[int | tuple[str, int]] = []
        names = [f"argument {number + 1}" for number in range(len(call.arguments))]
        if self.shared:
            names[self.shared[1]] = names[self.shared[0]]
        for name, x in zip(names, call.arguments, strict=True):
            arguments.append(x if isinstance(x, int) else (name, 0))
            if not isinstance(x, int):
                buffers.setdefault(name, x)
        buffers["the random bytes"] = call.random, 0, False
        buffers["the account"] = bytes(_ACCOUNT.size), 0, True
        calls: list[tuple[str, list[int | tuple[str, int]]]] = [
            ("nttgen_supply", [("the random bytes", 0), len(call.random), 0]),
            (call.symbol, arguments),
            ("nttgen_account", [("the account", 0)]),
        ]
        try:
            [(values, after)] = run_on_host(self.path, [Trial(buffers, calls)])
        except Fault as fault:
            raise CallError(str(fault)) from None
        outputs = (after[name][:size] for name, size in zip(names, call.sizes, strict=False))
        return Answer(values[1], tuple(outputs), *self._account(after["the account"]))


def refuse_huge_sizes(manifest: Manifest) -> None:
    if max(size for size in vars(manifest.whole).values() if isinstance(size, int)) > _MOST_BYTES:
        raise ManifestError(
            f"{MANIFEST} gives a key or a message more bytes than any scheme has; "
            "generate the folder again"
        )


class Builder:
    """Builds a folder's sources with the harness."""

    def __init__(self, folder: Path, manifest: Manifest, scratch: Path) -> None:
        refuse_huge_sizes(manifest)
        self.folder, self.manifest, self.scratch = folder, manifest, scratch
        self._numbers = count()

    def build(self, tools: Toolchain, optimize: str = "-O2", **probes: bool) -> Party:
        return self.load(self.link(tools, optimize, **probes), tools.target)

    def link(
        self, tools: Toolchain, optimize: str = "-O2", watched: bool = False, probed: bool = False
    ) -> Path:
        """`watched` checks the kernels' inputs, and `probed` lets `Party.probe` take effect."""
        manifest = self.manifest
        sources = [self.folder / name for name in manifest.sources]
        output = (
            self.scratch / f"scheme{next(self._numbers)}.{'so' if tools.target == HOST else 'elf'}"
        )
        # Only ELF linkers wrap symbols.
        watched = watched and (tools.target != HOST or sys.platform == "linux")
        harness = output.with_suffix(".c")
        harness.write_text(harness_source(manifest, watched))
        flags = list(TRAP_UNDEFINED) if tools.target == HOST else []
        if probed:
            header = output.with_suffix(".h")
            header.write_text(HEADER)
            macro = f"{Path(manifest.header).stem.upper()}_DECLASSIFY"
            flags += ["-include", str(header), f"-D{macro}=nttgen_probe"]
        wraps = [f"--wrap={entry.contract.symbol}" for entry in manifest.kernels.values()]
        objects = tools.objects([*sources, harness], output, [self.folder], optimize, flags)
        if needs_sponge(manifest):  # always optimised, as it takes most of the time
            objects.append(tools.compile(SPONGE, output.with_suffix(".sponge.o"), ["-O2"]))
        return tools.link(objects, output, wraps * watched)

    def load(self, path: Path, target: str) -> Party:
        if target == HOST:
            return HostParty(self.manifest, path)
        return EmulatedParty(self.manifest, path, target)
