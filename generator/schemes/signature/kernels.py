"""The kernels of ML-DSA."""

from __future__ import annotations

from dataclasses import replace

from nttgen.generator.contract import Range
from nttgen.generator.ir.target import Target
from nttgen.generator.pointwise.build import build_pointwise
from nttgen.generator.request import Request
from nttgen.generator.schemes.kernels import KernelBuilder, OperandRange, output_of
from nttgen.generator.schemes.signature.config import BLOCK, SignatureConfig
from nttgen.generator.schemes.signature.parameters import DROPPED_BITS


class SignatureKernels(KernelBuilder):
    def __init__(self, config: SignatureConfig, request: Request, target: Target) -> None:
        self.scheme = scheme = config.scheme
        self.q = q = scheme.ring.q
        # With this much room under q, a product with the challenge comes back as the small number
        # that it is. Any other result stays below q in size with two of those added, or a hint.
        room = scheme.tau * ((1 << DROPPED_BITS - 1) + (1 << scheme.bits["s"]))
        room = max(room, scheme.gamma2 + 1)
        # Each layer adds about q. Beyond that, products on limbs would have to reduce first.
        request = replace(request, transformed_range=Range.within((scheme.ring.layers + 1) * q))
        if config.optimize == "size" and target.words.has_wide_sum and request.reduction == "auto":
            # One table of single words serves both directions, which neither search sees alone.
            request = replace(request, tables="shared", reduction="montgomery")
        super().__init__(request, target, config.optimize, Range.within(q - 1 - room))
        self.operands = [output_of("ntt"), OperandRange("uniform samples", range=Range(0, q - 1))]
        self._forward(
            OperandRange("masks and responses", range=Range(1 - scheme.gamma1, scheme.gamma1)),
            OperandRange("keys and challenges", range=Range.within(1 << DROPPED_BITS)),
        )

    def whole(self) -> int:
        """Gives the factor that products leave."""
        columns, prefix = self.scheme.columns, self.request.prefix
        factor = self._product("dot", replace(self.request, dot=columns), None)
        # The verifier's rows have one more term: the challenge times t1.
        longer = replace(self.request, dot=columns + 1, prefix=f"{prefix}_long")
        self._product("long_dot", longer, factor)
        self._product("basemul", self.request, factor)
        self._inverse(factor, *map(output_of, ("dot", "long_dot", "basemul")))
        return factor

    def streamed(self) -> int:
        """Products are taken a block at a time, and the C sums them in 24 bits."""
        added = self._hull([output_of("ntt")]).hull(Range.within(self.q)).size
        # Taking off the nearest multiple of 2^23, as one of q, errs by their difference each.
        multiples = (added >> 23) + 2
        sums = Range.within((1 << 22) + multiples * ((1 << 23) - self.q))
        narrow = OperandRange("sums in 24 bits", range=sums)
        assert self.inverse_output.holds(sums)
        self.operands.append(narrow)
        part = replace(self.request, ring=self.scheme.ring.part(BLOCK))
        factor = self._product("basemul", part, None)
        kernel = self.kernels["basemul"]
        self.kernels["basemul"] = replace(kernel, contract=replace(kernel.contract, length=BLOCK))
        wide = kernel.contract.output_range.scaled(self.scheme.columns)
        self._inverse(factor, narrow, OperandRange("the sum of a row's products", range=wide))
        return factor

    def _product(self, name: str, request: Request, factor: int | None) -> int:
        self.sources[name] = tuple(self.operands)
        given, allowed = self._hull(self.operands), Range.within(self.q - 1)
        operation = name.removeprefix("long_")
        self.kernels[name] = build_pointwise(
            request, self.target, operation, given, allowed, factor
        )
        return self.kernels[name].contract.factor
