"""The options of each command: the shared groups, and its own."""

from __future__ import annotations

from dataclasses import replace

from nttgen.driver.options.base import Option, Options, optional
from nttgen.driver.options.groups import (
    KERNEL,
    ORDER,
    TARGET,
    ArithmeticGroup,
    BudgetGroup,
    CheckGroup,
    ContractGroup,
    DeliveryGroup,
    FolderGroup,
    FreedomGroup,
    PlanGroup,
    PlatformGroup,
    PrefixGroup,
    RingGroup,
    TargetGroup,
    TimingGroup,
    ToolchainGroup,
)
from nttgen.driver.options.values import (
    FACTOR,
    FILE,
    FLAG,
    FOLDER,
    RANGE,
    REGISTERS,
    SIZE,
    WORDS,
    Kind,
    choice,
    integer,
    several,
)
from nttgen.generator.contract import DEFAULT_KERNELS, MOST_TERMS
from nttgen.generator.hardware_entry import PRNGS
from nttgen.generator.request import REDUCTIONS
from nttgen.generator.schemes.config import KECCAKS, SCHEME_OBJECTIVES

REDUCTION_NAMES = tuple(name for name in REDUCTIONS if name != "auto")


class RequestOptions(
    RingGroup,
    PlatformGroup,
    ContractGroup,
    ArithmeticGroup,
    PlanGroup,
    PrefixGroup,
    section="Output",
):
    """Everything that decides the kernels."""

    kernels = Option(several(KERNEL), f"Some of {', '.join(DEFAULT_KERNELS)}.", DEFAULT_KERNELS)
    dot = optional(integer(2, MOST_TERMS), "Also write dot: the inner product of N polynomials.")
    scale = optional(FACTOR, "Also write scale: the product with this constant, such as 2^16.")
    backend = optional(
        choice("library", ("mlkem-native", "mldsa-native")),
        "Kernels and headers that plug into this library. It fixes the ring and the contract.",
    )


class GenerateOptions(RequestOptions, DeliveryGroup):
    pass


class ProtocolGroup(Options, section="Scheme"):
    optimize = Option(choice("objective", SCHEME_OBJECTIVES), "What to minimise.", "speed")
    short_key = Option(FLAG, "Keep a seed as the secret key, and expand it on use.", False)
    direct_noise = Option(
        FLAG, "Take noise straight from randombytes, where the protocol allows it.", False
    )
    keccak = Option(
        choice("Keccak", KECCAKS),
        "external: call the sponge that `nttgen scheme keccak`, or your hardware, supplies.",
        "own",
    )
    prng = Option(
        choice("generator", PRNGS),
        "What the samplers draw on, in Verilog. trivium is not NewHope, and has 80-bit keys.",
        "shake",
    )


class KernelLimitGroup(Options, section="Kernels"):
    reduction = ArithmeticGroup.reduction.again()
    max_bytes = PlanGroup.max_bytes.again()
    merge = PlanGroup.merge.again()
    inverse_merge = PlanGroup.inverse_merge.again()
    unroll = PlanGroup.unroll.again()


class BoundGroup(Options, section="Bounds on a whole scheme"):
    max_flash = optional(SIZE, "Assembly, tables and compiled C together.")
    max_stack = optional(SIZE, "Of the deepest call.")
    calls = Option(
        replace(WORDS, metavar="NAME,..."),
        "Count only these functions, such as verify, for a program that calls no others.",
        (),
    )


class SchemeOptions(
    PlatformGroup, ProtocolGroup, BoundGroup, KernelLimitGroup, PrefixGroup, DeliveryGroup
):
    pass


class BuildOptions(CheckGroup):
    check = Option(FLAG, "Write nothing; fail if files are missing, stale or edited.", False)
    force = FolderGroup.force.again()


class VerifyOptions(ToolchainGroup, BudgetGroup, section="Checks"):
    peer = optional(
        FOLDER, "Exchange secrets or signatures with another folder of the scheme, for any target."
    )


class _FunctionGroup(Options, section="A function in a file"):
    symbol = optional(Kind("NAME", str), "The function.")
    target = TargetGroup.target.again()
    arguments = Option(
        WORDS,
        "Its arguments in order: buffers (a, or r, a and b), numbers, and tables as SYMBOL "
        "or SYMBOL+OFFSET. Also r=a for a product in place, r:int32, an accumulator c:int32, and "
        "scratch as NAME:BYTES. Default: the buffers alone.",
        (),
    )
    prepare = Option(
        replace(WORDS, metavar="SYMBOL,A,..."),
        "A function to call first, such as one that fills a cache, and its arguments.",
        (),
    )
    include = optional(FOLDER, "Where included files are, beside the sources' own folders.")
    define = Option(replace(WORDS, metavar="NAME[=VALUE]"), "Macros for the sources.", ())


class ForeignGroup(_FunctionGroup, RingGroup, section="Its contract"):
    """What describes a function of other people's, in place of a manifest."""

    kernel = Option(KERNEL, "What it computes.", "ntt")
    input_range = optional(RANGE, "Default: found, trying below q in size first.")
    output_range = optional(RANGE, "Default: any coefficient; the range found is shown.")
    accumulator_range = optional(RANGE, "Of what basemul_acc adds to. Default: the output range.")
    factor = optional(FACTOR, "The output is this times the result, such as 2^16. Default: found.")
    order = Option(ORDER, "Of transformed polynomials.", "bitreversed")
    coefficient_order = Option(ORDER, "Of the other polynomials.", "natural")
    coefficient_bytes = optional(choice("size", ("2", "4")), "Default: 2 for q below 2^15.")
    may_alias = Option(FLAG, "Also prove that r may be a, b or both.", False)
    borrow = Option(REGISTERS, "Reserved registers that it may use and restore: gp,tp.", ())
    widest_input = Option(FLAG, "Find the widest input range that can be proved.", False)


class _TimeGroup(Options, section="Limits"):
    time_limit = optional(
        replace(integer(1), metavar="SECONDS"),
        "Of processor time for one proof. Default: 120, and more for a folder's long kernels.",
    )


class ProveOptions(ToolchainGroup, ForeignGroup, _TimeGroup, section="Reports"):
    smtlib = optional(FILE, "Write z3's lemmas, for a second solver.")


class _ExplorationGroup(Options, section="Exploration"):
    target = Option(several(TARGET), "One or more of " + TargetGroup.target.help, ())
    kernel = Option(
        choice("kernel", ("ntt", "invntt", "basemul", "product"), {"intt": "invntt"}),
        "product is two of ntt, basemul and invntt.",
        "ntt",
    )


class AxesGroup(FreedomGroup, TimingGroup, ContractGroup, ArithmeticGroup, PlanGroup, PrefixGroup):
    """What tells one plan from another, for the same ring and target."""


class ExploredSchemeGroup(Options, section="A whole scheme, in place of a ring"):
    scheme = optional(Kind("NAME", str), "As for `nttgen scheme`; NAME alone does the same.")
    short_key = ProtocolGroup.short_key.again()
    direct_noise = ProtocolGroup.direct_noise.again()
    keccak = ProtocolGroup.keccak.again()
    max_flash = BoundGroup.max_flash.again()
    max_stack = BoundGroup.max_stack.again()
    calls = BoundGroup.calls.again()


class _ObjectiveGroup(Options, section="Plan"):
    optimize = ProtocolGroup.optimize.again()


class ExploreOptions(
    RingGroup,
    ExploredSchemeGroup,
    _ExplorationGroup,
    AxesGroup,
    _ObjectiveGroup,
    FolderGroup,
    CheckGroup,
    section="Exploration",
    shapes_output=False,
):
    jobs = optional(integer(1, 256), "Processes to use. Default: one for each core.")


class KatOptions(ToolchainGroup, section="Output"):
    output = optional(FILE, "The file to write. Default: standard output.", "-o")
    force = Option(FLAG, "Replace a response file that holds other cases.", False)
    count = Option(integer(1, 10_000), "The number of cases.", 100)


class _ReductionGroup(Options, section="Reduction"):
    q = RingGroup.q.again()
    preset = RingGroup.preset.again()
    reduction = optional(
        choice("reduction", REDUCTION_NAMES), "Default: the one that the constants name."
    )
    montgomery_bits = ArithmeticGroup.montgomery_bits.again()
    barrett_shift = ArithmeticGroup.barrett_shift.again()
    barrett_multiplier = ArithmeticGroup.barrett_multiplier.again()
    rounded = Option(FLAG, "Round Barrett's quotient to the nearest.", False)
    twiddle = optional(integer(), "What the fraction form multiplies by. Default: 1.")


class BoundsOptions(_ReductionGroup, section="Words"):
    word_bits = optional(choice("word size", ("16", "32", "64")), "Default: 32, or 64 if needed.")
    signed = Option(FLAG, "Signed words and arithmetic shifts.", False)
    unsigned = Option(FLAG, "Unsigned words and logical shifts.", False)
    input_range = optional(RANGE, "Inputs to check, and to find the output range for.")
