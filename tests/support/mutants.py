"""Seeded faults in a generated kernel's source or contract, and two judges for each."""

import re
from dataclasses import replace

from nttgen.driver.generate import compile_request
from nttgen.driver.options.commands import RequestOptions
from nttgen.driver.options.requests import build_request
from nttgen.driver.output.folder import write_files
from nttgen.driver.output.outputs import library_output
from nttgen.generator.contract import Range
from nttgen.generator.manifest import KernelEntry
from nttgen.generator.platform import PlatformOptions
from nttgen.isa_models.cores import CORES
from nttgen.verify.checks.kernels import check_kernel
from nttgen.verify.checks.runners import EmulatedRunner
from nttgen.verify.emulator import Machine
from nttgen.verify.image import Image
from nttgen.verify.lemmas.sequences import decide
from nttgen.verify.prover.kernel import Subject, prove_kernel
from nttgen.verify.toolchain import BuildError, find_toolchain

_INSTRUCTION = re.compile(r"\s+[a-z][\w.]*\s+[^\s@#/]")
_TABLE = re.compile(r"\s+\.(word|[248]?byte|h?word|half|short|long|quad|dword)\s+-?\d")
_REGISTER = re.compile(r"\$\d+|\b(?:[rast]\d+|lr|ra)\b")
_X86_REGISTER = re.compile(r"\b(?:[xy]mm\d+|[re](?:[a-d]x|[sd]i|bp)|r\d+d?)\b")
_NUMBER = re.compile(r"(?<![\w$.])-?(?:0x[0-9a-f]+|\d+)\b")
# Mnemonics that take the same operands.
_ALIKE = [
    line.split()
    for line in (
        "add sub rsb and orr eor or xor mul mulh mulhu mulhsu",
        "adds subs ands eors muls",
        "addu subu daddu dsubu",
        "asr lsr lsl",
        "asrs lsrs lsls",
        "srai srli slli",
        "sra srl sll dsra dsrl dsll",
        "mla mls smmla smmlar smmls",
        "smmul smmulr mul",
        "smulbb smulbt smultb smultt smulwb smulwt smuad smuadx smusd",
        "smlabb smlabt smlatb smlatt smlawb smlawt smlad smladx",
        "uadd16 usub16 sadd16 ssub16 uadd8 qadd16 add sub",
        "smull umull smlal umlal",
        "mult multu madd msub dmult",
        "mfhi mflo",
        "sxth uxth sxtb",
        "ldrsh ldrh ldr",
        "strh str strb",
        "lh lhu lw lwu",
        "sh sw sb",
        "bne beq",
        "vpaddw vpaddd vpaddq vpsubw vpsubd vpand vpandn vpor vpxor vpmullw vpmulhw vpmulhrsw",
        "vpmulld vpmuldq vpmaddwd vpcmpgtw vpcmpgtd vpshufb",
        "vpsllw vpslld vpsllq vpsrlw vpsrld vpsrlq vpsraw vpsrad",
        "vpsllvd vpsrlvd vpsllvq vpsrlvq",
        "vmovdqu vmovdqa",
        "shl shr sar",
        "jne je",
    )
]
# A branch on a register to the next instruction: it changes the time and nothing else.
_LEAKS = {
    "cortex": "\tcmp {0}, #0\n\tbeq 987f\n\tnop\n987:",
    "rv32im": "\tbeqz {0}, 987f\n\tnop\n987:",
    "avx2": "\t{test} {0}, {0}\n\tje 987f\n\tnop\n987:",
    "mips64": "\tbeqz {0}, 987f\n\tnop\n\tnop\n987:",
}


class Bench:
    """Generated kernels, each in a source of its own."""

    def __init__(self, options, folder):
        library = compile_request(build_request(RequestOptions(options)))
        self.ring, self.target = library.request.ring, library.request.platform.target
        self.contracts = {name: kernel.contract for name, kernel in library.kernels.items()}
        self.sources, self._folder = {}, folder
        for name, kernel in library.kernels.items():
            product = library_output(replace(library, kernels={name: kernel}), "")
            self.sources[name] = product.files[product.manifest.sources[0]]
            write_files(folder, product.files)

    def build(self, source):
        path = self._folder / "mutant.S"
        path.write_text(source)
        tools = find_toolchain("zig", self.target)
        return Image(tools.build([path], path.with_suffix(".elf"), [self._folder]))

    def refusal(self, image, contract):
        """Without z3's lemmas, which only refuse more and might hide a fault in the forms."""
        proof = prove_kernel(Subject(image, CORES[self.target], self.ring, contract), decide)
        return proof.explanation if proof.failure else None

    def runner(self, image):
        return EmulatedRunner(Machine(image, self.target), self.ring)

    def verdicts(self, source, contract):
        """What the prover and the emulator each hold against a kernel, if it assembles."""
        try:
            image = self.build(source)
        except BuildError:
            return None
        entry = KernelEntry(contract, stack_bytes=1 << 16)
        report = check_kernel("mutant", entry, self.ring, PlatformOptions(), self.runner(image))
        return self.refusal(image, contract), next(iter(report.failures), None)


def _code(line):
    return re.split(r"\s(?:@|//|# |/\*)", line)[0]


def _change_one(line, pattern, change, random):
    matches = list(pattern.finditer(_code(line)))
    if not matches:
        return line
    match = random.choice(matches)
    return line[: match.start()] + change(match[0]) + line[match.end() :]


def _nudged(text, random):
    value = int(text, 0)
    bit = 1 << random.randrange(max(value.bit_length(), 4))
    return str(random.choice([value + 1, value - 1, value + 4, value - 4, value ^ bit, -value]))


def _other_mnemonic(line, random):
    mnemonic = line.split()[0].partition(".")[0]
    others = [other for group in _ALIKE if mnemonic in group for other in group]
    return line.replace(mnemonic, random.choice(others), 1) if others else line


def mutate_source(text, target, random):
    """The source with one fault. It may be unchanged, or fail to assemble."""
    lines, registers = text.split("\n"), _X86_REGISTER if target == "avx2" else _REGISTER
    kind = random.choice(
        ["drop", "repeat", "exchange", "register", "number", "mnemonic", "twiddle", "branch"]
    )
    pattern = _TABLE if kind == "twiddle" else _INSTRUCTION
    places = [i for i, line in enumerate(lines) if pattern.match(line)]
    if not places:
        return text
    i = random.choice(places)
    line = lines[i]
    if kind == "drop":
        lines[i] = ""
    elif kind == "repeat":
        lines[i] = f"{line}\n{line}"
    elif kind == "exchange":
        lines[i : i + 2] = lines[i + 1], line
    elif kind == "register":
        known = sorted({name for j in places for name in registers.findall(_code(lines[j]))})
        lines[i] = _change_one(line, registers, lambda _: random.choice(known), random)
    elif kind == "mnemonic":
        lines[i] = _other_mnemonic(line, random)
    elif kind == "branch":
        for register in registers.findall(_code(line))[:1]:
            test = "vptest" if "mm" in register else "test"
            lines[i] = f"{line}\n{_LEAKS[target[:6]].format(register, test=test)}"
    else:
        lines[i] = _change_one(line, _NUMBER, lambda number: _nudged(number, random), random)
    return "\n".join(lines)


def mutate_contract(contract, word, random):
    """A promise of more than the kernel was built for."""
    given, made = contract.input_range, contract.output_range
    times, cut = random.choice([2, 3, 5, 16]), random.choice([1, made.size // 16, made.size // 2])
    wider = Range(max(given.lo * times, word.lo), min(given.hi * times, word.hi))
    return random.choice(
        [
            replace(contract, input_range=wider),
            replace(contract, output_range=Range(made.lo + cut, made.hi)),
            replace(contract, output_range=Range(made.lo, made.hi - cut)),
        ]
    )
