"""Every build of a scheme that is worth its flash and stack, and the one for given bounds."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from math import inf
from typing import NamedTuple

from nttgen.driver.budget.forms import (
    STACK_MARGIN,
    Form,
    build_forms,
    flash_with_margin,
    output_of,
    wiping_of,
)
from nttgen.driver.options.commands import SchemeOptions
from nttgen.driver.options.schemes import SchemeRequest
from nttgen.driver.output.flash import measured
from nttgen.driver.output.outputs import Output
from nttgen.generator.errors import InfeasibleError, RequestError
from nttgen.generator.manifest import Bounds
from nttgen.generator.schemes.build import CompiledScheme
from nttgen.generator.schemes.division import Way, front
from nttgen.generator.schemes.variants import Built, Variant, function_of, parts_of, with_parts
from nttgen.verify.report import Progress

# A rung must gain this share of the cycles. That is more than prices err, which keeps their order.
_GAIN = 1e-3
_SAME_STACK = 64  # bytes by which forms that hold the same differ in their frames


@dataclass(frozen=True, eq=False)
class Rung:
    """Flash and stack include the margins. All three figures are sums of prices."""

    flash: int
    stack: int
    cycles: float
    form: Form
    variants: tuple[Variant, ...]


class Needs(NamedTuple):
    """The least bounds that admit a rung."""

    flash: float
    stack: float


class Ladder:
    def __init__(self, request: SchemeRequest, progress: Progress) -> None:
        self.request = request
        forms = build_forms(request, progress)
        ways = [
            Way(*way[:3], (Rung(*way[:3], form, way.picks),)) for form in forms for way in form.ways
        ]
        streamed = [form.own.stack for form in forms if form.objective == "stack"]
        if request.config.optimize == "stack" and streamed:
            ways = [way for way in ways if way.stack <= streamed[0] + _SAME_STACK]
        self.rungs = [way.picks[0] for way in front(ways, _GAIN)]  # smallest first
        shallowest = min(self.rungs, key=lambda rung: rung.stack)
        # Without a bound on flash, no more is spent than an objective or the least stack takes.
        self._usual_flash = max(shallowest.flash, *(form.own.flash for form in forms))
        self._linked = cache(self._link)

    def choose(self, flash: int | None, stack: int | None) -> Rung:
        """The fastest within the bounds, or under `--optimize size` the smallest."""
        rungs = [rung for rung in self.rungs if flash or rung.flash <= self._usual_flash]
        if self.request.config.optimize != "size":
            rungs.sort(key=lambda rung: rung.cycles)
        most = Needs(flash or inf, stack or inf)
        if found := next((rung for rung in rungs if self.fits(rung, most)), None):
            return found
        raise RequestError(self._refusal(rungs, most))

    def needs(self, rung: Rung) -> Needs:
        return self._linked(rung)[1]

    def output(self, options: SchemeOptions) -> Output:
        """`options` are those of the ladder's request, with any bounds."""
        request, flash, stack = self.request, options.max_flash, options.max_stack
        built = self._linked(self.choose(flash, stack))[0]
        assert built
        command = options.replace(calls=request.calls).command("scheme", request.config.name)
        output = output_of(built, request, command)
        bounds = Bounds(flash, stack, request.roots, self._beneath(built))
        return replace(output, manifest=replace(output.manifest, bounds=bounds))

    def fits(self, rung: Rung, most: Needs) -> bool:
        """Prices come first, since a link takes a second."""
        if rung.flash > most.flash or rung.stack > most.stack:
            return False
        flash, stack = self.needs(rung)
        return flash <= most.flash and stack <= most.stack and flash < inf

    def _link(self, rung: Rung) -> tuple[Built | None, Needs]:
        """The bounds rest on this measurement, and on no price."""
        try:
            built = with_parts(rung.form.built, (variant.build() for variant in rung.variants))
        except InfeasibleError:  # a plan that was priced for another form
            return None, Needs(inf, inf)
        roots, spare = self.request.roots, self._beneath(built) + STACK_MARGIN
        with measured(output_of(built, self.request, "nttgen")) as footprint:
            flash, stack = flash_with_margin(footprint, roots), footprint.frames(roots) + spare
        if isinstance(built, CompiledScheme):
            groups = built.family.symbols_by_operation(built.prefix)
            stated = {name: footprint.frames(symbols) + spare for name, symbols in groups.items()}
            built = replace(built, stack=replace(built.stack, optimized=stated))
        return built, Needs(max(flash, rung.flash), max(stack, rung.stack))

    def _beneath(self, built: Built) -> int:
        return wiping_of(self.request, [function_of(part) for part in parts_of(built)]).overshoot

    def _refusal(self, rungs: list[Rung], most: Needs) -> str:
        flash = self._least(rungs, lambda x: x.flash, most._replace(flash=inf))
        stack = self._least(rungs, lambda x: x.stack, most._replace(stack=inf))
        advice = [f"--max-flash {flash}"] * bool(flash) + [f"--max-stack {stack}"] * bool(stack)
        if not advice:
            stack = self._least(rungs, lambda x: x.stack, Needs(inf, inf))
            flash = self._least(rungs, lambda x: x.flash, Needs(inf, stack))
            advice = [f"--max-flash {flash} --max-stack {stack}"]
        room = (f"{size:,} bytes of {what}" for what, size in most._asdict().items() if size < inf)
        request, objective = self.request, self.request.config.optimize
        return (
            f"{request.config.name} does not fit in {' and '.join(room)} on "
            f"{request.platform.target}{' under --optimize stack' * (objective == 'stack')}; "
            f"{' or '.join(advice)} would work"
        )

    def _least(
        self, rungs: Iterable[Rung], figure: Callable[[Rung | Needs], float], most: Needs
    ) -> int:
        """The least of one figure that any rung within `most` needs; 0 if there is none."""
        least = inf
        for rung in sorted(rungs, key=figure):
            if figure(rung) < least and self.fits(rung, most):
                least = min(least, figure(self.needs(rung)))
        return int(least) if least < inf else 0
