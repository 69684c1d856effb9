"""`--backend`, inside the real libraries."""

import re
from hashlib import shake_128
from itertools import product
from random import Random

import numpy as np
import pytest
from native_libraries import UnavailableError, build, exercise, flash_bytes, library_sources
from support.commands import invoke
from support.outputs import output, pinned
from support.tools import ASSEMBLY_TARGETS, swept, toolchain

from nttgen.generator.contract import Range
from nttgen.generator.manifest import read_manifest
from nttgen.generator.schemes.adapters import LIBRARIES
from nttgen.verify.emulator import Machine

LEVELS = {"mlkem-native": (768, 512, 1024), "mldsa-native": (44, 65, 87)}
QUICK_CORE = "cortex-m4"
TARGETS = (*ASSEMBLY_TARGETS, "avx2")
QUICK = {("mlkem-native", QUICK_CORE, 768), ("mldsa-native", QUICK_CORE, 44)}
BUILDS = swept(
    [
        (library, target, level)
        for library, levels in LEVELS.items()
        for target in TARGETS
        for level in (levels if target in (QUICK_CORE, "avx2") else levels[:1])
    ],
    but=QUICK,
)
# What only other parameter sets call, and the products that `dot` makes needless.
UNUSED = {
    512: "_d5|_d11|_sum[34]|_basemul",
    768: "_d5|_d11|_sum[24]|_basemul",
    1024: "_d4|_d10|_sum[23]|_basemul",
    44: "_eta4|_32|_19|_sum[57]|_acc$",
    65: "_eta2|_88|_17|_sum[47]|_acc$",
    87: "_eta4|_88|_17|_sum[45]|_acc$",
}


def backend(library, target, *options):
    plan = pinned({"mlkem-native": "2+2+3", "mldsa-native": "2+3+3"}[library])
    plan = options or plan * (target == QUICK_CORE)
    return output("generate", "--backend", library, "--target", target, *plan)


def keccak_for(target):
    return output("scheme", "keccak", "--prefix", "fips202", "--target", target)


def sources():
    try:
        return library_sources()
    except UnavailableError as error:
        pytest.skip(str(error))


def built(library, level, folder, elf, native=True, optimize="-O1", flags=()):
    target = read_manifest(folder).target
    toolchain("gnu", target), sources()
    return build(library, level, folder, keccak_for(target), elf, native, optimize, flags)


def symbols_run(library, level, machine):
    return {name for run in exercise(library, level, machine).values() for name in run.profile}


@pytest.mark.parametrize(("library", "target", "level"), BUILDS)
def test_the_library_matches_the_oracle_on_our_functions(tmp_path, library, target, level):
    folder = backend(library, target)
    ran = symbols_run(library, level, built(library, level, folder, tmp_path / "library.elf"))
    manifest = read_manifest(folder)
    symbols = [
        *(kernel.contract.symbol for kernel in manifest.kernels.values()),
        *manifest.routines,
    ]
    called, offered = ({re.sub("_(aligned|bytes)$", "", x) for x in xs} for xs in (ran, symbols))
    assert offered - called == set(filter(re.compile(UNUSED[level]).search, offered))
    assert ("fips202_keccak_permute4" in ran) == (target == "avx2")


@pytest.mark.parametrize("library", LEVELS)
def test_every_place_in_the_interface_is_filled(library):
    api = next(sources().glob(f"*/{library.removesuffix('-native')}/native/api.h"))
    header = next(backend(library, QUICK_CORE).glob("*_backend.h"))
    places, filled = (
        set(re.findall(pattern + r"ML._USE_NATIVE_(\w+)", file.read_text()))
        for pattern, file in ((r"defined\(", api), ("#define ", header))
    )
    assert places - filled == {"NTT_CUSTOM_ORDER"} and filled <= places


@pytest.mark.parametrize(("library", "target", "level"), BUILDS)
def test_under_size_the_image_does_not_grow(tmp_path, library, target, level):
    folder, sizes = backend(library, target, "--optimize", "size"), []
    for native in (False, True):
        built(library, level, folder, tmp_path / "library.elf", native, "-Os")
        sizes.append(flash_bytes(tmp_path / "library.elf"))
    assert sizes[1] <= sizes[0]
    assert read_manifest(folder).routines or target != QUICK_CORE


@pytest.mark.sweep
@pytest.mark.parametrize("library", LEVELS)
def test_under_size_a_macro_brings_the_larger_kernels(tmp_path, library):
    folder, level = backend(library, QUICK_CORE, "--optimize", "size"), LEVELS[library][0]
    manifest = read_manifest(folder)
    flags = [f"-D{manifest.header.removesuffix('.h').upper()}_ALL_KERNELS"]
    machine = built(library, level, folder, tmp_path / "library.elf", flags=flags)
    kernels = {kernel.contract.symbol for kernel in manifest.kernels.values()}
    assert symbols_run(library, level, machine) >= kernels


def candidates(sampler, data):
    if sampler == "mlk_rej_uniform":
        number = int.from_bytes(data, "little")
        return [x for i in range(len(data) * 2 // 3) if (x := number >> 12 * i & 4095) < 3329]
    if sampler == "mld_rej_uniform":
        fields = (int.from_bytes(data[i : i + 3], "little") for i in range(0, len(data), 3))
        return [x % 2**23 for x in fields if x % 2**23 < Q]
    halves = [half for byte in data for half in (byte & 15, byte >> 4)]
    if sampler.endswith("eta2"):
        return [2 - half % 5 for half in halves if half < 15]
    return [4 - half for half in halves if half < 9]


@pytest.mark.parametrize("target", [QUICK_CORE, pytest.param("avx2", marks=pytest.mark.sweep)])
@pytest.mark.parametrize("library", LEVELS)
def test_the_samplers_take_any_lengths(tmp_path, library, target):
    """The libraries themselves ask only for whole polynomials, from whole blocks."""
    folder, space = backend(library, target), LIBRARIES[library].namespace
    names = ["", "_eta2", "_eta4"] if space == "mld" else [""]
    files = [adapter_alone(tmp_path, library, folder), *folder.glob("*.S")]
    elf = toolchain("gnu", target).build(files, tmp_path / "user.elf")
    machine, random, size = Machine(elf, target), Random(0), 2 if space == "mlk" else 4
    lengths = product((0, 1, 17, 100, 256), (0, 3, 21, 27, 171, 270))
    for name, (wanted, given) in product(names, lengths):
        machine.release()
        data, out = random.randbytes(given), machine.place(bytes(size * wanted))
        arguments = out, wanted, machine.place(data, writable=False), given
        count = machine.call(f"{space}_rej_uniform{name}_native", *arguments).value
        found = np.frombuffer(machine.read(out, size * count), f"<i{size}").tolist()
        assert found == candidates(f"{space}_rej_uniform{name}", data)[:wanted]


@pytest.mark.parametrize("target", swept((QUICK_CORE, "mips64", "avx2"), but=[QUICK_CORE]))
def test_the_permutation_keeps_plain_lanes(tmp_path, target):
    folder, keccak = backend("mlkem-native", target), keccak_for(target)
    files = [adapter_alone(tmp_path, "mlkem-native", folder, "permutation")]
    files += [keccak / name for name in read_manifest(keccak).sources]
    machine = Machine(toolchain("gnu", target).build(files, tmp_path / "a.elf", [keccak]), target)
    lane = ">u8" if target == "mips64" else "<u8"
    for ways in (1, 4)[: 1 + (target == "avx2")]:
        texts = [Random(k).randbytes(167) for k in range(ways)]
        padded = np.frombuffer(b"".join(text + b"\x9f" + bytes(32) for text in texts), "<u8")
        states = machine.place(padded.astype(lane).tobytes())
        assert machine.call(f"mlk_keccak_f1600_x{ways}_native", states).value == 0
        found = np.frombuffer(machine.read(states, 200 * ways), lane).astype("<u8")
        blocks = [state[:21].tobytes() for state in found.reshape(ways, 25)]
        assert blocks == [shake_128(text).digest(168) for text in texts]


def adapter_alone(tmp_path, library, folder, header="backend"):
    space, source = LIBRARIES[library].namespace.upper(), tmp_path / "user.c"
    source.write_text(
        f"#define {space}_INLINE __attribute__((used))\n"
        f"#define {space}_CONFIG_MULTILEVEL_WITH_SHARED\n"
        f'#include "{next(folder.glob(f"*_{header}.h"))}"\n'
    )
    return source


@pytest.mark.sweep
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("library", LEVELS)
def test_the_kernels_are_verified_and_proved(library, target):
    invoke("verify", backend(library, target))
    invoke("prove", backend(library, target))


Q, B = 8380417, 94279698
# From each library's api.h: what a kernel must take, the most that it may give, and its factor.
CONTRACTS = {
    "mlkem-native": {
        "ntt": (Range(-3328, 3328), Range(-26631, 26631), 1),
        "invntt": (Range(-32768, 32767), Range(-26631, 26631), 2285),
        "basemul": (Range(-32768, 32767), Range(-32768, 32767), 169),
        "basemul_acc": (Range(-32768, 32767), Range(-32768, 32767), 169),
        "reduce": (Range(-32768, 32767), Range(0, 3328), 1),
        "scale": (Range(-32768, 32767), Range(-3328, 3328), 2285),
    },
    "mldsa-native": {
        "ntt": (Range.within(Q - 1), Range.within(B - 1), 1),
        "invntt": (Range.within(Q - 1), Range.within(Q - 1), 2**32 % Q),
        "basemul": (Range.within(B - 1), Range.within(Q - 1), pow(2, -32, Q)),
        "basemul_acc": (Range.within(B - 1), Range.within(Q - 1), pow(2, -32, Q)),
    },
}


@pytest.mark.parametrize("library", CONTRACTS)
def test_the_contracts_cover_the_librarys(library):
    manifest = read_manifest(backend(library, QUICK_CORE))
    dots = {f"dot{k}": CONTRACTS[library]["basemul"] for k in LIBRARIES[library].lengths}
    assert manifest.kernels.keys() == CONTRACTS[library].keys() | dots.keys()
    for name, (taken, given, factor) in (CONTRACTS[library] | dots).items():
        contract = manifest.kernels[name].contract
        assert contract.input_range.holds(taken)
        assert given.holds(contract.output_range)
        assert contract.factor % manifest.ring.q == factor


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (("--preset", "mldsa"), "drop --preset"),
        (("--order", "natural"), "drop --order"),
        (("--kernels", "ntt,add"), "takes some of the kernels"),
        (("--kernels", "basemul"), "together or not at all"),
    ],
)
def test_options_against_the_librarys_contract_are_refused(tmp_path, options, words):
    request = ("generate", "--backend", "mlkem-native", "--target", "m4", "-o", tmp_path / "out")
    assert words in invoke(*request, *options, status=2).output
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("level", ["-O0", "-Os", "-O3"])
@pytest.mark.parametrize("library", LEVELS)
def test_the_adapter_needs_no_c_library(tmp_path, library, level):
    source = adapter_alone(tmp_path, library, backend(library, QUICK_CORE))
    made = toolchain("gnu", QUICK_CORE).compile(source, tmp_path / "user.o", [level, "-fbuiltin"])
    assert b"_native" in made.read_bytes()
    assert b"memset" not in made.read_bytes() and b"memcpy" not in made.read_bytes()
