"""The groups of options that several commands share."""

from __future__ import annotations

from fractions import Fraction

from nttgen.driver.options.base import Option, Options, optional
from nttgen.driver.options.names import PRESET_SPELLINGS, TARGET_SPELLINGS, TARGETS, TUNINGS
from nttgen.driver.options.values import (
    BUDGET,
    FACTOR,
    FILE,
    FLAG,
    FOLDER,
    MERGE,
    PLAN,
    PREFIX,
    RANGE,
    REGISTERS,
    SIZE,
    choice,
    integer,
    several,
)
from nttgen.generator import request
from nttgen.generator.contract import ORDERS, PARAMETERS
from nttgen.generator.platform import GENERIC
from nttgen.generator.presets import PRESETS
from nttgen.generator.ring import KINDS

ORDER = choice("order", ORDERS, {"bitrev": "bitreversed", "normal": "natural"})
KERNEL = choice(
    "kernel",
    PARAMETERS,
    {"intt": "invntt", "inverse": "invntt", "forward": "ntt", "inner-product": "dot"},
)
TARGET = choice("target", TARGETS, TARGET_SPELLINGS, "NAME")
_BUTTERFLY = choice(
    "butterfly", request.BUTTERFLIES, {"ct": "cooley-tukey", "gs": "gentleman-sande"}
)


class RingGroup(Options, section="Ring"):
    preset = optional(
        choice("preset", PRESETS, PRESET_SPELLINGS, "NAME"),
        "A named ring; `nttgen list` shows them.",
    )
    n = optional(integer(), "Coefficients of a polynomial, 16 to 4096.")
    q = optional(integer(), "The modulus, a prime from 17 to 2^30.")
    ring = optional(choice("ring", KINDS), "X^n + 1 (the default), X^n - 1 or X^n - X^(n/2) + 1.")
    root = optional(integer(), "The root of unity. Default: the preset's, or the least.")
    layers = optional(integer(), "Layers of the transform. Default: as many as q allows.")


class TargetGroup(Options, section="Platform"):
    target = optional(TARGET, ", ".join(TARGETS) + ".")


class FreedomGroup(Options, section="Platform"):
    registers = optional(integer(1), "The most general registers that a kernel may write.")
    reserve = Option(REGISTERS, "Registers that a kernel must never write.", ())
    execute_only = Option(FLAG, "Read no data from the code sections.", False)
    pic = Option(FLAG, "Position-independent code.", False)


class TimingGroup(Options, section="Timing"):
    tune = Option(
        choice("tuning", TUNINGS, {"ri5cy": "cv32e40p"}),
        "A real RV32 design to choose arithmetic and count cycles for.",
        GENERIC,
    )
    slow_multiplier = Option(FLAG, "Tune for the 32-cycle multiplier of an M0, M0+ or M23.", False)
    multiplier_latency = Option(integer(1, 64), "Cycles until a product is ready, on RISC-V.", 1)
    wait_states = Option(integer(0, 64), "Of the flash that holds code and tables.", 0)


class PlatformGroup(TargetGroup, FreedomGroup, TimingGroup):
    """The fields of a `Platform`."""


class ContractGroup(Options, section="Contract"):
    contract = Option(
        choice("contract", request.CONTRACTS),
        "closed: no factors, and each kernel accepts what the others give. "
        "lazy: the cheapest that chains ntt, basemul and invntt.",
        "closed",
    )
    convention = Option(
        choice("convention", ("default", "reference"), {"ref": "reference"}),
        "reference: the orders and factors of the preset's authors.",
        "default",
    )
    input_range = optional(RANGE, "What ntt must accept. Default: below q in size.")
    transformed_range = optional(RANGE, "The most that ntt may give. Default: the plan decides.")
    inverse_input_range = optional(RANGE, "What invntt must accept.")
    output_range = optional(RANGE, "The most that invntt may give. Default: below q in size.")
    order = optional(ORDER, "Of transformed polynomials. Default: bitreversed.")
    input_order = optional(ORDER, "Of ntt's input. Default: natural.")
    output_order = optional(ORDER, "Of invntt's output. Default: natural.")
    product_factor = optional(
        FACTOR,
        "What basemul leaves and invntt removes, such as 2^-16. Default: 1; if lazy, the cheapest.",
    )
    factor = Option(FACTOR, "What invntt applies beyond that. Default: 1.", Fraction(1))


class ArithmeticGroup(Options, section="Arithmetic"):
    reduction = Option(choice("reduction", request.REDUCTIONS), "How products shrink.", "auto")
    montgomery_bits = optional(integer(1, 64), "R = 2^N for Montgomery reduction.")
    barrett_shift = optional(integer(1, 128), "The shift of Barrett reduction.")
    barrett_multiplier = optional(integer(1), "The multiplier of Barrett reduction.")


class PlanGroup(Options, section="Plan"):
    optimize = Option(choice("objective", request.OBJECTIVES), "What to minimise.", "speed")
    max_bytes = optional(
        SIZE,
        "Take the fastest plan within so many bytes of code and tables, for each kernel. Default: "
        f"the smallest plan that is nearly as fast as any within {request.DEFAULT_MAX_BYTES}, or "
        "twice that with vectors.",
    )
    merge = optional(MERGE, "Layers in each pass of ntt, such as 3+3+4.")
    inverse_merge = optional(MERGE, "Layers in each pass of invntt, in the order that they run.")
    butterfly = Option(_BUTTERFLY, "The kind of butterfly.", "auto")
    packing = Option(choice("packing", request.PACKINGS), "Coefficients in a register.", "auto")
    unroll = optional(integer(1), "The most copies of a loop's body.")
    twiddles = Option(choice("place", request.TWIDDLE_HOMES), "Where twiddles are held.", "auto")
    tables = Option(choice("table kind", request.TABLES), "How twiddles are stored.", "auto")
    plan = optional(PLAN, "ntt's whole plan, as `explore` and the manifest print it.")
    inverse_plan = optional(PLAN, "invntt's whole plan.")
    lanes = optional(integer(1), "Coefficients a cycle of a streaming core in Verilog. Default: 2.")


class PrefixGroup(Options, section="Output"):
    prefix = optional(
        PREFIX, "Starts every symbol, macro and file name. Default: the ring's or scheme's name."
    )


class ExtrasGroup(Options, section="Output"):
    extras = Option(
        several(choice("extra", ("self-test", "zephyr", "rust", "pqm4"), {"cargo": "rust"})),
        "Also write some of: self-test (for your board), zephyr, rust, pqm4.",
        (),
    )


class FolderGroup(Options, section="Output", shapes_output=False):
    output = optional(FOLDER, "The folder to write. Default: out/PREFIX-TARGET.", "-o")
    force = Option(FLAG, "Replace generated files that were edited.", False)


class ToolchainGroup(Options, section="Checks", shapes_output=False):
    toolchain = Option(
        choice("toolchain", ("zig", "gnu", "llvm"), {"gcc": "gnu", "clang": "llvm"}),
        "What builds the files for the checks.",
        "zig",
    )


class CheckGroup(ToolchainGroup, section="Checks", shapes_output=False):
    no_check = Option(FLAG, "Neither emulate nor prove the result.", False)


class BudgetGroup(Options, section="Checks", shapes_output=False):
    max_cycles = Option(BUDGET, "Fail if modelled cycles exceed a budget, such as ntt=30000.", ())


class DeliveryGroup(ExtrasGroup, FolderGroup, CheckGroup, BudgetGroup):
    """How an output is completed, checked and written."""


class JsonGroup(Options, section="Reports", shapes_output=False):
    json = Option(FLAG, "Print the report as JSON.", False)


class ReportGroup(JsonGroup, section="Reports", shapes_output=False):
    junit = optional(FILE, "Also write the report as JUnit XML.")
