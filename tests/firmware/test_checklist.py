"""What a firmware build asks of generated files, with the GNU tools, LLVM and zig."""

import re
from functools import cache
from io import BytesIO
from itertools import product

import pytest
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from support.commands import invoke, run
from support.folders import sources
from support.outputs import output, pinned
from support.tools import ASSEMBLY_TARGETS, ONE_OF_EACH_SET, program, swept, toolchain

from nttgen.generator.manifest import read_manifest
from nttgen.generator.presets import PRESETS
from nttgen.isa_models.cores import CORES
from nttgen.verify.checks.kernels import check_kernel
from nttgen.verify.checks.runners import EmulatedRunner
from nttgen.verify.emulator import Machine
from nttgen.verify.folder import verify_folder
from nttgen.verify.image import Image
from nttgen.verify.reference.schemes import reference_for
from nttgen.verify.reference.schemes.base import replay
from nttgen.verify.toolchain import TOOLCHAINS

SMALL = ("generate", "--n", "64", "--q", "3329", "--layers", "5", "--prefix", "k")
REQUESTS = {
    "small": (*SMALL, *pinned("3+2")),
    "newhope1024": ("generate", "--preset", "newhope1024"),
    "mldsa": ("generate", "--preset", "mldsa"),
    "mlkem512": ("scheme", "mlkem512", *pinned("2+2+3")),
    "newhope2016": ("scheme", "newhope2016", "--optimize", "stack"),
}
SCHEMES = ("mlkem512", "newhope2016")
ARM = tuple(target for target in ASSEMBLY_TARGETS if target.startswith("cortex"))
RESERVED = {"c": ("r7", "r9", "r10"), "r": ("s0", "s1", "t6"), "m": ("s0", "s7", "t9")}


def cases(
    whats=REQUESTS, targets=ASSEMBLY_TARGETS, quick=(*ONE_OF_EACH_SET, "cortex-m4"), scheme_too=True
):
    """All of them under `-m sweep`; by default the small ring, and one scheme on one core."""
    quickest = {*product(["small"], quick), *[("mlkem512", "cortex-m4")] * scheme_too}
    every = list(product(whats, targets))
    return pytest.mark.parametrize(("what", "target"), swept(every, but=quickest & {*every}))


def made(what, target, *options):
    if what == "small" and options:
        options += ("--kernels", "ntt,basemul,bitrev")
    return output(*REQUESTS[what], "--target", target, *options)


@pytest.fixture(scope="module")
def objects(tmp_path_factory):
    @cache
    def compiled(source, name, flags):
        tools = toolchain(name, read_manifest(source.parent).target)
        path = tmp_path_factory.mktemp("objects") / "source.o"
        return tools.compile(source, path, ["-Werror", "-Wall", "-Wa,--fatal-warnings", *flags])

    def of(folder, name, *flags, suffix=""):
        return [compiled(source, name, flags or ("-Os",)) for source in sources(folder, suffix)]

    return of


def elf(path):
    return ELFFile(BytesIO(path.read_bytes()))


def loaded_sections(path):
    sections = (s for s in elf(path).iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC)
    return {s.name: s for s in sections if s["sh_size"] and not re.match(r"\.(MIPS|ARM)", s.name)}


def symbols(path):
    table = elf(path).get_section_by_name(".symtab").iter_symbols()
    named = (s for s in table if s["st_info"]["type"] not in ("STT_SECTION", "STT_FILE"))
    return [s for s in named if s.name and not s.name.startswith(("$", ".L"))]


def disassembly(paths):
    """Each instruction's text, by another disassembler than the emulator's."""
    features = "--mattr=+m,+dsp,+fp-armv8d16"  # LLVM 14 does not read these from the attributes
    listing = run(program("llvm-objdump-14"), "-d", features, "--no-show-raw-insn", *paths)
    found = re.findall(r"^ *[0-9a-f]+:\s+(\w.*?)(?:\s*[@<].*)?$", listing, re.M)
    assert len(found) > 50
    return found


def caller(folder, scratch):
    """A `main` that calls one function of the folder, and that function's symbol."""
    manifest = read_manifest(folder)
    if manifest.scheme:
        symbol, call = manifest.scheme.decaps, "(b, b + 32, b + 3000)"
    else:
        symbol, call = manifest.kernels["ntt"].contract.symbol, "((void *)b)"
    source = scratch / "main.c"
    source.write_text(
        f'#include "{manifest.header}"\n#include <stddef.h>\n'
        "int randombytes(uint8_t *out, size_t size) { return -1; }\n"
        "int main(int count, char **words) { uint8_t *b = (void *)words; "
        f"{'return ' * bool(manifest.scheme)}{symbol}{call}; }}\n"
    )
    return source, symbol


def assert_verified(folder, name="zig", *wanted):
    toolchain(name, read_manifest(folder).target)
    report = verify_folder(folder, name)
    assert report.passed, report.failures
    assert set(wanted) <= {check.name for check in report.checks}
    return report


@cases(scheme_too=False)
def test_registers_stack_instructions_and_traces_are_as_stated(what, target):
    folder = made(what, target)
    rules = ("saved registers", "stack", "instructions", "alignment", "constant time", "range")
    report, manifest = assert_verified(folder, "gnu", *rules), read_manifest(folder)
    header = (folder / manifest.header).read_text()
    for name, kernel in manifest.kernels.items():
        measured = report.figures[name]
        assert (measured["stack_bytes"], measured["cycles"]) == (kernel.stack_bytes, kernel.cycles)
        if not manifest.scheme:
            assert f"_{name.upper()}_STACK_BYTES {kernel.stack_bytes}\n" in header


@cases(quick=["rv32im"], scheme_too=False)
def test_every_kernel_is_proved(what, target):
    invoke("prove", made(what, target))


@cases(quick=["cortex-m4f", "mips64"], scheme_too=False)
def test_reserved_registers_are_never_named(objects, what, target):
    reserved = RESERVED[target[0]]
    folder = made(what, target, "--reserve", ",".join(reserved))
    numbers = {"s0": "16", "s7": "23", "t9": "25"} if target.startswith("mips") else {}
    named = re.compile("|".join(rf"\${numbers[r]}\b" if numbers else rf"\b{r}\b" for r in reserved))
    assert not list(filter(named.search, disassembly(objects(folder, "zig", suffix=".S"))))
    assert_verified(folder, "zig", "reserved registers")


@cases(targets=ARM)
def test_arm_objects_say_that_they_keep_the_stack_aligned(objects, what, target):
    for path in objects(made(what, target), "gnu", suffix=".S"):
        assert "Tag_ABI_align_preserved: 8-byte" in run("arm-none-eabi-readelf", "-A", path)


@pytest.mark.parametrize("name", ["gnu", "llvm"])
@cases(targets=("cortex-m4", "cortex-m4f"), scheme_too=False)
def test_the_m4_links_under_each_float_abi(objects, tmp_path, what, target, name):
    folder, tools = made(what, target), toolchain(name, target)
    for abi in ["soft"] * (target == "cortex-m4") + ["softfp", "hard"]:
        flags = [f"-mfloat-abi={abi}", *["-mfpu=fpv4-sp-d16"] * (abi != "soft")]
        inputs = [caller(folder, tmp_path)[0], *sources(folder)]
        options = ["--fatal-warnings"]
        tools.build(inputs, tmp_path / "image.elf", [folder], flags=flags, options=options)
        if target == "cortex-m4":
            code = disassembly(objects(folder, name, *flags, suffix=".S"))
            assert not [text for text in code if text.startswith("v")]


@cases()
def test_every_assembler_gives_the_same_bytes(objects, what, target):
    def words(name):
        return {
            (number, key, at): data[at : at + 4].hex()
            for number, path in enumerate(objects(made(what, target), name, suffix=".S"))
            for key, section in loaded_sections(path).items()
            for data in [section.data()]
            for at in range(0, len(data), 4)
        }

    assert words("gnu") == words("llvm") == words("zig") != {}
    for source in sources(made(what, target), ".c"):
        assert not re.search(r"\b(__)?asm(__)?\b", source.read_text()), source.name


@cases()
def test_each_symbol_is_prefixed_and_has_a_type_a_size_and_a_section(objects, what, target):
    folder = made(what, target)
    prefix = read_manifest(folder).header.removesuffix(".h")
    for path in objects(folder, "gnu", suffix=".S"):
        defined = [symbol for symbol in symbols(path) if symbol["st_shndx"] != "SHN_UNDEF"]
        assert len({symbol["st_shndx"] for symbol in defined}) == len(defined) > 0
        for symbol in defined:
            assert symbol["st_info"]["type"] in ("STT_FUNC", "STT_OBJECT"), symbol.name
            assert symbol["st_size"] > 0
            assert elf(path).get_section(symbol["st_shndx"])["sh_addralign"] >= 2
    for path in objects(folder, "gnu"):
        public = {s.name for s in symbols(path) if s["st_info"]["bind"] != "STB_LOCAL"}
        outside = {name for name in public if not name.startswith(f"{prefix}_")}
        assert outside <= {"memcpy", "memset", "randombytes"}
        assert not any(s["sh_flags"] & SH_FLAGS.SHF_WRITE for s in loaded_sections(path).values())
    for header in folder.glob("*.h"):
        macros = re.findall(r"^\s*#\s*define (\w+)", header.read_text(), re.M)
        assert all(macro.startswith(prefix.upper()) for macro in macros), macros


@pytest.mark.parametrize("name", ["gnu", "llvm"])
@cases(["small", "newhope1024", "mldsa"])
def test_the_manifest_states_what_gc_sections_keeps(objects, tmp_path, what, target, name):
    folder = made(what, target)
    for kernel in read_manifest(folder).kernels.values():
        options = ["--gc-sections", "-e", kernel.contract.symbol]
        path = toolchain(name, target).link(objects(folder, name), tmp_path / "image.elf", options)
        kept = [symbol for symbol in Image(path).symbols.values() if symbol.size]
        assert [symbol.name for symbol in kept if symbol.is_function] == [kernel.contract.symbol]
        assert sum(symbol.size for symbol in kept) == kernel.code_bytes + kernel.table_bytes


@pytest.mark.parametrize("lto", ["-fno-lto", "-flto"])
@cases(quick=ONE_OF_EACH_SET, scheme_too=False)
def test_the_default_link_warns_of_nothing_and_drops_the_unused(tmp_path, what, target, lto):
    folder, path = made(what, target), tmp_path / "image.elf"
    source, symbol = caller(folder, tmp_path)
    memory = tmp_path / "memory.c"
    memory.write_text("void memcpy(void) {}\nvoid memset(void) {}\n")
    tools = toolchain("gnu", target)
    flags = ["-Os", lto, "-ffreestanding", "-ffunction-sections", "-fdata-sections", f"-I{folder}"]
    inputs = [source, *sources(folder), tools.compile(memory, tmp_path / "memory.o")]
    options = "-Wl,--gc-sections,--fatal-warnings,-e,main"
    assert run(*tools.linker, "-static", *flags, options, *inputs, "-o", path) == ""
    kept, manifest = Image(path).symbols, read_manifest(folder)
    unused = manifest.scheme.keypair if manifest.scheme else symbol.replace("_ntt", "_invntt")
    assert unused not in kept
    assert symbol in kept or (manifest.scheme and lto == "-flto")


@cases()
def test_only_linux_objects_mark_the_stack(objects, what, target):
    for path in objects(made(what, target), "gnu", suffix=".S"):
        assert elf(path).has_section(".note.GNU-stack") == target.startswith("mips")


@pytest.mark.parametrize("option", ["--execute-only", "--pic"])
@cases(quick=ONE_OF_EACH_SET, scheme_too=False)
def test_execute_only_and_position_independent_forms_run(tmp_path, what, target, option):
    folder = made(what, target, option)
    check = "execute only" if option == "--execute-only" else "position independence"
    assert_verified(folder, "gnu" if option == "--pic" else "zig", check, "no writable data")
    manifest = read_manifest(folder)
    path = toolchain("gnu", target).build(sources(folder, ".S"), tmp_path / "image.elf", [folder])
    image = Image(path)
    if option == "--pic":  # load the image away from where it was linked
        image.segments = [s._replace(address=s.address + 0x70_3000) for s in image.segments]
        moved = {n: s._replace(address=s.address + 0x70_3000) for n, s in image.symbols.items()}
        image.symbols = moved
    runner = EmulatedRunner(Machine(image, target), manifest.ring)
    for name, kernel in manifest.kernels.items():
        report = check_kernel(name, kernel, manifest.ring, manifest.platform, runner)
        assert report.passed, report.failures


@cases(SCHEMES)
def test_byte_buffers_may_lie_at_any_address(objects, tmp_path, what, target):
    folder = made(what, target)
    scheme, oracle = read_manifest(folder).scheme, reference_for(what)
    inputs = [caller(folder, tmp_path)[0], *sources(folder)]
    path = toolchain("zig", target).build(inputs, tmp_path / "image.elf", [folder])
    machine, coins = Machine(path, target), bytes(range(64))
    pk, sk = oracle.keypair(replay(coins))
    ct, secret = oracle.encaps(pk, replay(coins))
    calls = [
        (scheme.extra["keypair_derand"], [pk, sk], [coins]),
        (scheme.extra["encaps_derand"], [ct, secret], [pk, coins[:32]]),
        (scheme.decaps, [secret], [ct, sk]),
    ]
    for offset in range(8):
        for symbol, results, given in calls:
            written = [machine.place(bytes(len(data)), offset=offset) for data in results]
            read = [machine.place(data, False, (3 * offset) % 8) for data in given]
            assert machine.call(symbol, *written, *read).value == 0
            assert [
                machine.read(*pair) for pair in zip(written, map(len, results), strict=True)
            ] == results


@pytest.mark.sweep
@pytest.mark.parametrize("level", ["-O0", "-Os", "-O2"])
@pytest.mark.parametrize("name", TOOLCHAINS)
@cases(SCHEMES)
def test_compiled_glue_neither_divides_nor_calls_a_library(objects, what, target, name, level):
    folder = made(what, target)
    paths, prefix = objects(folder, name, level), read_manifest(folder).header.removesuffix(".h")
    slow = r"[sud]?div|rem" + "|[su]m(ull|lal)" * ("mull" in CORES[target].timing.variable_time)
    assert not [text for text in disassembly(paths) if re.match(slow, text)]
    called = {s.name for path in paths for s in symbols(path) if s["st_shndx"] == "SHN_UNDEF"}
    # clang names memcpy and memset as Arm's ABI does.
    allowed = rf"{prefix}_\w+|memcpy|memset|randombytes|__aeabi_mem(cpy|set|clr)[48]?"
    assert not [symbol for symbol in called if not re.fullmatch(allowed, symbol)]


@pytest.mark.sweep(sliced=False)
@pytest.mark.parametrize("target", ONE_OF_EACH_SET)
def test_every_preset_runs_in_one_image(tmp_path, target):
    folders = [output("generate", "--preset", preset, "--target", target) for preset in PRESETS]
    source = tmp_path / "headers.c"
    source.write_text("".join(f'#include "{read_manifest(f).header}"\n' for f in folders))
    inputs = [source, *(path for folder in folders for path in sources(folder))]
    path = toolchain("gnu", target).build(inputs, tmp_path / "all.elf", folders, flags=["-Werror"])
    machine = Machine(path, target)
    for manifest in map(read_manifest, folders):
        runner = EmulatedRunner(machine, manifest.ring)
        for name, kernel in manifest.kernels.items():
            report = check_kernel(name, kernel, manifest.ring, manifest.platform, runner)
            assert report.passed, report.failures
