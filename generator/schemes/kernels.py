"""A scheme's kernels, each built for the ranges that its callers give, and no wider."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from nttgen.generator.contract import Range
from nttgen.generator.ir.library import Kernel, Library
from nttgen.generator.ir.target import Target
from nttgen.generator.pipeline import compile_transform, sharing_with
from nttgen.generator.pointwise.build import build_pointwise
from nttgen.generator.request import Request

# Who chooses `stack` has a small part. Two transforms of this size leave room in 32 KiB of flash.
_STREAMED_MAX_BYTES = 6144
_NOTHING = Range(0, 0)


@dataclass(frozen=True)
class OperandRange:
    """One way in which a kernel gets an operand: the output of a kernel, plus `range`."""

    what: str
    kernel: str | None = None  # None: C makes the operand alone
    range: Range = _NOTHING


@dataclass(frozen=True)
class SchemeKernels:
    library: Library
    sources: dict[str, tuple[OperandRange, ...]]  # by the kernel that takes them
    product_factor: int  # what products leave, and invntt removes

    @property
    def outputs(self) -> dict[str, Range]:
        return {name: each.contract.output_range for name, each in self.library.kernels.items()}


def output_of(kernel: str) -> OperandRange:
    return OperandRange(f"the output of {kernel}", kernel)


class KernelBuilder:
    """A family's subclass names the kernels in the order in which their ranges follow."""

    def __init__(self, request: Request, target: Target, optimize: str, inverse: Range) -> None:
        """`request` has any limits on the search. `inverse` is the most that invntt may give."""
        self.request = replace(request, optimize="size" if optimize == "size" else "speed")
        self.target, self.inverse_output = target, inverse
        self.limit = _STREAMED_MAX_BYTES if optimize == "stack" else None
        self.preferred_limit = 0  # bytes of a transform, if any; other kernels get a third
        self.kernels: dict[str, Kernel] = {}
        self.sources: dict[str, tuple[OperandRange, ...]] = {}

    def result(self, product_factor: int) -> SchemeKernels:
        library = Library(replace(self.request, kernels=tuple(self.kernels)), self.kernels)
        return SchemeKernels(library, self.sources, product_factor)

    def _forward(self, *sources: OperandRange) -> None:
        self._transform("ntt", replace(self.request, input_range=self._hull(sources)), sources)

    def _inverse(self, factor: int, *sources: OperandRange) -> None:
        request = replace(
            sharing_with(self.request, self.target, self.kernels.get("ntt")),
            inverse_input_range=self._hull(sources),
            output_range=self.inverse_output,
            product_factor=factor,
        )
        self._transform("invntt", request, sources)

    def _transform(self, name: str, request: Request, sources: tuple[OperandRange, ...]) -> None:
        self.sources[name] = sources
        request = replace(request, usual_bytes=self.preferred_limit or self.limit)
        self.kernels[name] = compile_transform(request, self.target, name)

    def _pointwise(
        self, name: str, sources: list[OperandRange], allowed: Range, factor: int | None
    ) -> int:
        self.sources[name] = tuple(sources)
        given = self._hull(sources)
        request = replace(self.request, usual_bytes=self.preferred_limit // 3)
        kernel = build_pointwise(request, self.target, name, given, allowed, factor)
        self.kernels[name] = kernel
        return kernel.contract.factor

    def _hull(self, sources: Sequence[OperandRange]) -> Range:
        return Range.spanning(source.range.plus(self._output(source.kernel)) for source in sources)

    def _output(self, kernel: str | None) -> Range:
        if kernel == "invntt":  # it feeds kernels that are built before it
            return self.inverse_output
        return self.kernels[kernel].contract.output_range if kernel else _NOTHING
