"""Reads and writes manifest.json. Keys that this module does not know are kept in `extra`."""

from __future__ import annotations

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from nttgen.generator.composition import KINDS, LAZY
from nttgen.generator.contract import (
    MOST_TERMS,
    ORDERS,
    PARAMETERS,
    Contract,
    coefficient_range,
    tile_of,
)
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware_entry import VERILOG, HardwareEntry, read_hardware
from nttgen.generator.json_object import Json, JsonObject
from nttgen.generator.platform import GENERIC, PlatformOptions
from nttgen.generator.ring import Ring, make_ring

FORMAT = 1
MANIFEST = "manifest.json"
_MOST_BYTES = 1 << 22
_MOST_ITEMS = 256  # sources, or kernels


class ManifestError(RequestError):
    """The manifest is missing, malformed, or newer than this program."""


@dataclass(frozen=True)
class KernelEntry:
    contract: Contract
    cycles: int = 0
    code_bytes: int = 0
    table_bytes: int = 0
    stack_bytes: int = 0
    extra: Json = field(default_factory=dict)  # such as the plan


@dataclass(frozen=True)
class RoutineEntry:
    """An assembly function that is no kernel. Its kind names the specification that it meets."""

    kind: str
    parameters: Json
    stack_bytes: int


@dataclass(frozen=True)
class SchemeEntry:
    name: str
    keypair: str  # symbols
    encaps: str
    decaps: str
    pk_bytes: int
    sk_bytes: int
    ct_bytes: int
    extra: Json = field(default_factory=dict)


@dataclass(frozen=True)
class SignatureEntry:
    name: str
    keypair: str  # symbols
    sign: str
    verify: str
    pk_bytes: int
    sk_bytes: int
    signature_bytes: int
    extra: Json = field(default_factory=dict)


@dataclass(frozen=True)
class Bounds:
    """On a whole scheme, in bytes."""

    flash: int | None
    stack: int | None
    calls: tuple[str, ...]  # the symbols that they count; without any, everything
    beneath_bytes: int  # of stack, that the assembly and the wipe take under the frames of C


@dataclass(frozen=True)
class Manifest:
    target: str
    command: str
    sources: tuple[str, ...]
    header: str
    ring: Ring | None = None  # None only where there are no kernels
    kernels: dict[str, KernelEntry] = field(default_factory=dict)  # mostly named by operation
    scheme: SchemeEntry | None = None
    platform: PlatformOptions = field(default_factory=PlatformOptions)
    files: dict[str, str] = field(default_factory=dict)  # the SHA-256 of each generated file
    proof: Json = field(default_factory=dict)
    extra: Json = field(default_factory=dict)
    contract: str | None = None  # how the kernels fit together; see `composition`
    hardware: HardwareEntry | None = None  # of Verilog, whose `header` is the file list
    routines: dict[str, RoutineEntry] = field(default_factory=dict)  # by symbol
    signature: SignatureEntry | None = None
    bounds: Bounds | None = None

    @property
    def whole(self) -> SchemeEntry | SignatureEntry | None:
        """The entry of a whole scheme, of either family."""
        return self.scheme or self.signature

    @property
    def order(self) -> str:
        """Of transformed polynomials. bitrev moves blocks as they are stored, so it comes last."""
        contracts = (entry.contract for entry in self.kernels.values())
        return min(contracts, key=lambda contract: contract.operation == "bitrev").order


def manifest_text(manifest: Manifest) -> str:
    data: Json = {"format": FORMAT, "target": manifest.target, "command": manifest.command}
    if ring := manifest.ring:
        data["ring"] = asdict(ring) | {
            "layers": ring.layers,
            "block_exponents": ring.block_exponents,
        }
        data["coefficient_bytes"] = ring.coefficient_bytes
    data |= {"sources": manifest.sources, "header": manifest.header}
    data |= (
        asdict(manifest.hardware) if manifest.hardware else {"platform": asdict(manifest.platform)}
    )
    if manifest.contract:
        data["contract"] = manifest.contract
    data["kernels"] = {name: _flatten(entry) for name, entry in manifest.kernels.items()}
    if manifest.routines:
        data["routines"] = {symbol: asdict(entry) for symbol, entry in manifest.routines.items()}
    if manifest.scheme:
        data["scheme"] = _flatten(manifest.scheme)
    if manifest.signature:
        data["signature"] = _flatten(manifest.signature)
    if manifest.bounds:
        data["bounds"] = {key: value for key, value in asdict(manifest.bounds).items() if value}
    data |= manifest.extra
    data |= {key: value for key in ("files", "proof") if (value := getattr(manifest, key))}
    # A list of numbers takes one line.
    numbers = re.compile(r"\[\n[-\d,\s]+\]")
    return numbers.sub(lambda m: json.dumps(json.loads(m[0])), json.dumps(data, indent=2)) + "\n"


def write_manifest(folder: Path, manifest: Manifest) -> None:
    (folder / MANIFEST).write_bytes(manifest_text(manifest).encode())


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        if path.stat().st_size > _MOST_BYTES or not path.is_file():
            raise ManifestError(f"is no ordinary file of at most {_MOST_BYTES >> 20} MiB")
        return _manifest(JsonObject(json.loads(path.read_bytes(), object_pairs_hook=_once), ""))
    except (FileNotFoundError, NotADirectoryError):
        raise ManifestError(
            f"{folder} has no {MANIFEST}; name a folder that `nttgen generate` or "
            "`nttgen scheme` wrote"
        ) from None
    except OSError as error:
        raise ManifestError(f"cannot read {path}: {error.strerror}") from None
    except ManifestError as error:
        raise ManifestError(f"{path} {error}") from None
    except (ValueError, RecursionError) as error:
        raise ManifestError(f"{path} is malformed: {error}; generate the folder again") from None


def _once(pairs: list[tuple[str, object]]) -> Json:
    """Readers of JSON differ in which of two values for one key they take."""
    data: Json = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key[:40]!r} stands twice")
        data[key] = value
    return data


def _flatten(entry: KernelEntry | SchemeEntry | SignatureEntry) -> Json:
    data = asdict(entry)
    contract: Json = data.pop("contract", {})
    for key in ("terms", "length"):
        if contract.get(key, 0) == getattr(Contract, key):
            del contract[key]
    extra: Json = data.pop("extra")
    return contract | data | extra


def _manifest(data: JsonObject) -> Manifest:
    if (version := data.count("format", least=1)) > FORMAT:
        raise ManifestError(
            f"has format {version}, but this nttgen reads format {FORMAT}; upgrade nttgen"
        )
    ring = _ring(data.child("ring")) if "ring" in data.rest or data.rest.get("kernels") else None
    size = data.count("coefficient_bytes", None)
    if ring and size not in (None, ring.coefficient_bytes):
        raise data.wrong("coefficient_bytes", f"{ring.coefficient_bytes} for q = {ring.q}")
    hardware = read_hardware(data, ring) if data.rest.get("target") == VERILOG else None
    kernels, files = data.child("kernels"), data.child("files")
    manifest = Manifest(
        target=data.take("target", str),
        command=data.take("command", str, ""),
        sources=data.strings("sources"),
        header=data.take("header", str),
        ring=ring,
        kernels={n: _kernel(n, kernels.child(n), ring) for n in list(kernels.rest) if ring},
        scheme=_scheme(data.child("scheme")) if "scheme" in data.rest else None,
        signature=_signature(data.child("signature")) if "signature" in data.rest else None,
        platform=_platform(data.child("platform")),
        files={name: files.take(name, str) for name in list(files.rest)},
        proof=data.child("proof").rest,
        contract=data.choice("contract", KINDS, LAZY) if "contract" in data.rest else None,
        hardware=hardware,
        routines=_routines(data.child("routines")),
        bounds=_bounds(data.child("bounds")) if "bounds" in data.rest else None,
        extra=data.rest,
    )
    if not 0 < len(manifest.sources) <= _MOST_ITEMS:
        raise data.wrong("sources", f"a list of at least one file, and at most {_MOST_ITEMS}")
    if manifest.scheme and manifest.signature:
        raise data.wrong("signature", "left out beside scheme")
    if len(manifest.kernels) > _MOST_ITEMS:
        raise data.wrong("kernels", f"at most {_MOST_ITEMS}")
    for name in (*manifest.sources, manifest.header, *manifest.files):
        parts = name.split("/")
        if re.search(r"[\\:\x00-\x1f\ud800-\udfff]|^.{256}", name) or {"", ".", ".."} & set(parts):
            raise ValueError(f"{name[:80]!r} is not the name of a file inside the folder")
    return manifest


def _ring(data: JsonObject) -> Ring:
    n, q, root, layers = (data.count(key) for key in ("n", "q", "root", "layers"))
    ring = make_ring(n, q, data.take("kind", str), root, layers)
    for key in ("radices", "block_exponents"):
        if (stated := data.take(key, list, None)) and tuple(stated) != getattr(ring, key):
            raise data.wrong(key, "those that follow from the ring's kind, root and layers")
    return ring


def _kernel(name: str, data: JsonObject, ring: Ring) -> KernelEntry:
    word = coefficient_range(ring)
    contract = Contract(
        operation=data.choice("operation", tuple(PARAMETERS), name),
        symbol=data.symbol("symbol"),
        input_range=data.range("input_range", word),
        output_range=data.range("output_range", word),
        factor=data.take("factor", int, Contract.factor),
        order=_order(data, ring),
        coefficient_order=data.choice("coefficient_order", ORDERS, Contract.coefficient_order),
        terms=data.count("terms", Contract.terms, least=1),
        length=data.count("length", None),
    )
    if contract.terms > (most := MOST_TERMS if contract.operation == "dot" else 1):
        raise data.wrong("terms", f"at most {most}")
    if ring.part(contract.length) is not ring and contract.operation != "basemul":
        raise data.wrong("length", "left out, as only basemul takes part of a polynomial")
    reverses = contract.order == "natural" or contract.coefficient_order == "bitreversed"
    if (reverses or contract.operation == "bitrev") and not ring.has_bit_reversal:
        raise ValueError(f"kernels.{name} reverses bits, but the ring has {ring.blocks} blocks")
    costs = {key: data.count(key) for key in ("cycles", "code_bytes", "table_bytes", "stack_bytes")}
    return KernelEntry(contract, extra=data.rest, **costs)


def _order(data: JsonObject, ring: Ring) -> str:
    stated = data.rest.get("order")
    if not (isinstance(stated, str) and re.fullmatch(r"tiled:\d{1,4}(,\d{1,4})*", stated)):
        return data.choice("order", ORDERS, Contract.order)
    tile = tile_of(stated)
    if ring.n % len(tile) or sorted(tile) != list(range(len(tile))):
        raise data.wrong("order", "each place of a tile once, for a tile whose length divides n")
    return data.take("order", str)


def _routines(data: JsonObject) -> dict[str, RoutineEntry]:
    if len(data.rest) > _MOST_ITEMS:
        raise ValueError(f"there may be at most {_MOST_ITEMS} routines")
    entries = {symbol: data.child(symbol) for symbol in list(data.rest)}
    return {
        symbol: RoutineEntry(
            e.take("kind", str), e.child("parameters").rest, e.count("stack_bytes")
        )
        for symbol, e in entries.items()
    }


def _scheme(data: JsonObject) -> SchemeEntry:
    keypair, encaps, decaps = (data.symbol(key) for key in ("keypair", "encaps", "decaps"))
    pk, sk, ct = (data.count(f"{key}_bytes", least=1) for key in ("pk", "sk", "ct"))
    return SchemeEntry(data.take("name", str), keypair, encaps, decaps, pk, sk, ct, data.rest)


def _signature(data: JsonObject) -> SignatureEntry:
    keypair, sign, verify = (data.symbol(key) for key in ("keypair", "sign", "verify"))
    pk, sk, size = (data.count(f"{key}_bytes", least=1) for key in ("pk", "sk", "signature"))
    return SignatureEntry(data.take("name", str), keypair, sign, verify, pk, sk, size, data.rest)


def _bounds(data: JsonObject) -> Bounds:
    flash, stack = (data.count(key, None, least=1) for key in ("flash", "stack"))
    return Bounds(flash, stack, data.strings("calls", ()), data.count("beneath_bytes"))


def _platform(data: JsonObject) -> PlatformOptions:
    return PlatformOptions(
        registers=data.count("registers", None, least=1) if data.rest.get("registers") else None,
        reserve=data.strings("reserve", ()),
        execute_only=data.take("execute_only", bool, False),
        pic=data.take("pic", bool, False),
        wipes=data.take("wipes", bool, False),
        tune=data.take("tune", str, GENERIC),
        slow_multiplier=data.take("slow_multiplier", bool, False),
        multiplier_latency=data.count("multiplier_latency", 1, least=1),
        wait_states=data.count("wait_states", 0),
    )
