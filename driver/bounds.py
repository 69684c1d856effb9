"""The limits of one reduction with the user's constants, for `bounds` and for `generate`."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import Any

from nttgen.driver.options.commands import REDUCTION_NAMES, BoundsOptions
from nttgen.generator.contract import Range, coefficient_range
from nttgen.generator.errors import ConstantsError, RequestError
from nttgen.generator.presets import PRESETS
from nttgen.generator.request import Request
from nttgen.generator.ring import MAX_Q, MIN_Q, Ring
from nttgen.verify.lemmas import reductions
from nttgen.verify.lemmas.bounds import Analysis, Example, Outputs, SafeRange
from nttgen.verify.lemmas.reductions import Reduction, WordType
from nttgen.verify.lemmas.solver import UndecidedError

_SIGNED_MONTGOMERY_BITS = (16, 32)
# The options that only one reduction takes.
_OWNERS = {
    "montgomery_bits": "montgomery",
    "barrett_shift": "barrett",
    "barrett_multiplier": "barrett",
    "rounded": "barrett",
    "twiddle": "fraction",
}


@dataclass(frozen=True)
class Bounds:
    """What z3 established about one reduction."""

    name: str
    reduction: Reduction
    safe: SafeRange
    outputs: tuple[Outputs, ...]  # for the whole safe range first, then for narrower inputs
    failure: Example | None  # within the input range that was asked about, or at 0

    @property
    def passed(self) -> bool:
        return self.failure is None

    def as_json(self) -> dict[str, Any]:
        reduction = self.reduction
        return {
            "passed": self.passed,
            "reduction": self.name,
            "q": reduction.q,
            "word_bits": reduction.word.bits,
            "signed": reduction.word.signed,
            "constants": reduction.constants,
            "formula": reduction.formula,
            "factor": reduction.multiplier % reduction.q,
            "input_range": self.safe.inputs,
            "output_range": self.outputs[0].range if self.outputs else None,
            "counterexamples": [self._example(example) for example in self.safe.counterexamples],
            "ranges": [
                {"input_range": x.inputs, "output_range": x.range, "bits": x.bits, "tight": x.tight}
                for x in self.outputs
            ],
            "failure": self.failure and self._example(self.failure),
        }

    def _example(self, example: Example) -> dict[str, int]:
        return asdict(example) | {"residue": example.exact % self.reduction.q}


def find_bounds(options: BoundsOptions) -> Bounds:
    name = _reduction_name(options)
    reduction = _reduction(name, _modulus(options), options)
    word, asked = reduction.word, options.input_range
    if asked and not word.range.holds(asked):
        hint = "" if word.signed or asked.lo >= 0 else ", or give --signed"
        raise RequestError(
            f"--input-range: {asked} does not fit {word}; "
            f"stay within {word.range.lo}:{word.range.hi}{hint}"
        )
    analysis = Analysis(reduction)
    safe = analysis.safe_range()
    failure = analysis.first_failure(asked or Range(0, 0))
    spans = [safe.inputs] if safe.inputs else []
    if asked:
        spans += [] if failure else [asked]
    elif safe.inputs:
        usual = (WordType(bits, word.signed).range for bits in (32, 16))
        spans += filter(safe.inputs.holds, usual if name in ("barrett", "k-red") else ())
    return Bounds(
        name, reduction, safe, tuple(map(analysis.outputs, dict.fromkeys(spans))), failure
    )


def check_constants(request: Request) -> Request:
    """Refuse, with a counterexample, constants that no plan could use. Fills in Barrett's."""
    if request.montgomery_bits:
        _check_montgomery(request.ring, request.montgomery_bits)
    if request.barrett_shift or request.barrett_multiplier:
        step = _checked_barrett(request.ring, request.barrett_shift, request.barrett_multiplier)
        return replace(request, barrett_shift=step.shift, barrett_multiplier=step.estimate)
    return request


def _check_montgomery(ring: Ring, bits: int) -> None:
    q, signed = ring.q, bits in _SIGNED_MONTGOMERY_BITS
    word = WordType(64 if bits == 32 else 32, signed)
    products = Range.within((q - 1) * (q // 2)) if signed else Range(0, (q - 1) ** 2)
    cause: str | None = f"R = 2^{bits} leaves nothing of it"
    if bits < word.bits:
        cause = _unusable(reductions.Montgomery(q, word, bits), products, coefficient_range(ring))
    if cause:
        works = 8 * ring.coefficient_bytes
        raise ConstantsError(
            f"--montgomery-bits {bits} cannot reduce products of residues modulo {q} in {word}: "
            f"{cause}",
            f"--montgomery-bits {works}",
            {"montgomery_bits": works},
        )


def _checked_barrett(ring: Ring, shift: int | None, multiplier: int | None) -> reductions.Barrett:
    sums = Range.within(min(2 * ring.q, coefficient_range(ring).hi))
    try:
        step = _barrett(ring.q, WordType(32, True), shift, multiplier)
        if not (fault := _unusable(step, sums, Range.within(sums.hi - 1))):
            return step
        cause = (
            f"the Barrett step {step.formula} cannot reduce sums of residues in {step.word}: "
            f"{fault}"
        )
    except ConstantsError as error:
        cause = error.cause
    advice = "--barrett-shift 32" + " with no --barrett-multiplier" * bool(multiplier)
    raise ConstantsError(cause, advice, {"barrett_shift": 32, "barrett_multiplier": None})


def _unusable(reduction: Reduction, inputs: Range, allowed: Range) -> str | None:
    word = reduction.word.range
    analysis = Analysis(reduction)
    try:
        fitting = inputs.overlap(word)
        if failure := analysis.first_failure(fitting):
            return failure.describe(reduction.q)
        if fitting != inputs:
            return f"a = {inputs.hi} does not fit a word"
        if escape := analysis.escape(inputs, allowed):
            return f"a = {escape.input} gives {escape.computed}, which is outside {allowed}"
    except UndecidedError as error:
        return f"that is not proved, since {error}"
    return None


def _modulus(options: BoundsOptions) -> int:
    from sympy import isprime, nextprime, prevprime

    q = options.q
    if options.preset:
        if q not in (None, own := PRESETS[options.preset].q):
            raise RequestError(f"the preset {options.preset} has q = {own}, not {q}; drop one")
        return own
    if q is None:
        raise RequestError("name a modulus with --q, such as --q 12289, or with --preset")
    if not MIN_Q <= q <= MAX_Q:
        raise RequestError(f"q = {q} is out of range; q must be a prime from {MIN_Q} to 2^30")
    if not isprime(q):
        near = nextprime(q) if nextprime(q) <= MAX_Q else prevprime(q)
        raise RequestError(f"q = {q} is not prime; q = {near} would work")
    return q


def _reduction_name(options: BoundsOptions) -> str:
    named = {key: owner for key, owner in _OWNERS.items() if key in options.changed()}
    name = options.reduction or next(iter(named.values()), None)
    if name is None:
        raise RequestError(
            f"name a reduction with --reduction; choose from {', '.join(REDUCTION_NAMES)}"
        )
    for key, owner in named.items():
        if owner != name:
            option = options.table[key].name
            raise RequestError(f"--{option} belongs to --reduction {owner}, not {name}; drop it")
    return name


def _reduction(name: str, q: int, options: BoundsOptions) -> Reduction:
    bits, shift, estimate = (
        options.montgomery_bits,
        options.barrett_shift,
        options.barrett_multiplier,
    )
    if options.signed and options.unsigned:
        raise RequestError("--signed and --unsigned exclude each other; keep one")
    short_barrett = (shift or estimate) and not options.rounded
    usually_signed = not short_barrett and bits in (None, *_SIGNED_MONTGOMERY_BITS)
    signed = options.signed or (usually_signed and not options.unsigned)
    # These two reduce a product of residues, which takes twice the bits of one.
    doubled = bits >= 32 if bits else name in ("montgomery", "plantard") and q >= 1 << 15
    word = WordType(int(options.word_bits or (64 if doubled else 32)), signed)
    if q > word.range.hi:
        raise RequestError(f"q = {q} does not fit {word}; --word-bits 32 would work")
    if name == "montgomery":
        return _montgomery(q, word, bits or word.bits // 2)
    if name == "barrett":
        return _barrett(q, word, shift, estimate, options.rounded)
    if name == "fraction":
        return reductions.Fraction(q, word, 1 if options.twiddle is None else options.twiddle)
    return reductions.Plantard(q, word) if name == "plantard" else reductions.KRed(q, word)


def _montgomery(q: int, word: WordType, bits: int) -> Reduction:
    if bits >= word.bits:
        raise RequestError(
            f"R = 2^{bits} leaves nothing of {word}; --montgomery-bits {word.bits // 2} would work"
        )
    return reductions.Montgomery(q, word, bits)


def _barrett(
    q: int, word: WordType, shift: int | None, estimate: int | None, rounded: bool = False
) -> reductions.Barrett:
    # A multiplier alone goes with the power of two that is nearest to multiplier * q.
    shift = shift or (((estimate * q) ** 2).bit_length() // 2 if estimate else word.bits)
    estimate = estimate or (1 << shift) // q
    if estimate == 0:
        raise ConstantsError(
            f"--barrett-shift {shift} makes the multiplier floor(2^{shift} / {q}) zero, so "
            f"a = {2 * q} is left as it is",
            f"a shift of {q.bit_length()} or more",
            {"barrett_shift": q.bit_length()},
        )
    if estimate > word.range.hi or shift >= 2 * word.bits:
        most = (word.range.hi * q).bit_length() - 1
        raise ConstantsError(
            f"the Barrett multiplier {estimate} with the shift {shift} is too large for {word}",
            f"--barrett-shift {most} or less, with its own multiplier,",
            {"barrett_shift": most, "barrett_multiplier": None},
        )
    return reductions.Barrett(q, word, shift, estimate, rounded)
