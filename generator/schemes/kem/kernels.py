"""The kernels of a KEM."""

from __future__ import annotations

from dataclasses import replace

from nttgen.generator.coding.products import MONTGOMERY_BITS
from nttgen.generator.contract import Range
from nttgen.generator.ir.target import Target
from nttgen.generator.request import Request
from nttgen.generator.schemes.kem.config import KemConfig
from nttgen.generator.schemes.kernels import KernelBuilder, OperandRange, output_of

# What a transform usually takes, by the kind of scheme. Twice as much would save 1 % at most.
_TRANSFORM_BYTES = {"mlkem": 2560, "exchange": 4608}


class KemKernels(KernelBuilder):
    def __init__(self, config: KemConfig, request: Request, target: Target) -> None:
        self.scheme = scheme = config.scheme
        self.q = q = scheme.ring.q
        self.residues, self.below_q = Range(0, q - 1), Range.within(q - 1)
        self.noise = Range.within(scheme.secret_eta)
        self.fields = OperandRange("unpacked fields", range=Range.unsigned(scheme.key_bits))
        self.noisy = OperandRange("an inverse transform plus noise", "invntt", self.noise)
        self.plain = [OperandRange("noise", range=self.noise)]
        if scheme.kind == "mlkem":
            self.plain.append(OperandRange("decompressed fields", range=self.residues))
        plain, transformed = scheme.orders
        request = replace(request, order=transformed, input_order=plain, output_order=plain)
        super().__init__(request, target, config.optimize, self.below_q)
        if target.logic and config.unrolled and not request.max_bytes:
            self.preferred_limit = _TRANSFORM_BYTES.get(scheme.kind, 0)

    def whole(self) -> int:
        """Kernels on whole polynomials. Gives the factor that products leave."""
        self._forward(*self.plain)
        uniform = OperandRange("uniform samples", range=self.residues)
        operands = [output_of("ntt"), self.fields, uniform]
        # ML-KEM's public key holds exact products. NewHope's sampler makes up for any factor.
        name, wanted = ("dot", 1) if self.scheme.rank > 1 else ("basemul", None)
        self.request = replace(self.request, dot=self.scheme.rank)
        factor = self._pointwise(name, operands, self.below_q, wanted)
        self._inverse(factor, output_of(name))
        return factor

    def streamed(self) -> int:
        """Routines multiply, and noise is added between the two transforms."""
        self._forward(*self.plain, self.noisy)
        factor = pow(2, -MONTGOMERY_BITS, self.q)
        self._inverse(factor, OperandRange("streamed products", range=self._streamed_products()))
        return factor

    def _streamed_products(self) -> Range:
        """Sums of `degree` products, reduced once. A root times an operand is no larger than it."""
        held = self._hull([output_of("ntt"), self.fields]).size
        total = self.scheme.ring.degree * held * self.fields.range.size
        assert total + (self.q << MONTGOMERY_BITS - 1) < 1 << 31
        reduced = -(-(total + (self.q << MONTGOMERY_BITS - 1)) >> MONTGOMERY_BITS)
        return Range.within(self.scheme.rank * reduced)
