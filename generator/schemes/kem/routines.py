"""The routines that a KEM's C calls, each for the range that its callers give."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from nttgen.generator.coding import compression, packing, products, reconciliation
from nttgen.generator.coding.quotient import Scaling
from nttgen.generator.coding.routine import Routine
from nttgen.generator.contract import Range
from nttgen.generator.schemes.kem.config import KemConfig
from nttgen.generator.schemes.kem.numbers import GROUP, SPAN, WIDE_BLOCK, Numbers
from nttgen.generator.schemes.kem.parameters import SEED_BYTES
from nttgen.generator.symmetric.sampling.noise import Binomial, noise
from nttgen.generator.symmetric.sampling.rejection import accept
from nttgen.generator.symmetric.sampling.source import BYTES, start

Routines = dict[str, Routine]


class KemRoutines:
    def __init__(
        self, config: KemConfig, numbers: Numbers, outputs: Mapping[str, Range], factor: int
    ) -> None:
        """`outputs` are the kernels', and `factor` is what their products leave."""
        self.config, self.numbers, self.outputs, self.factor = config, numbers, outputs, factor
        self.scheme = scheme = config.scheme
        self.q = scheme.ring.q
        self.reversed_bits = (scheme.ring.n.bit_length() - 1) * scheme.bit_reversed
        self.inverse = outputs["invntt"]
        self.noisy = self.inverse.plus(Range.within(scheme.eta))
        self.errors = Binomial(scheme.eta, numbers.noise_source, singly=not config.unrolled)
        self.v_span = SPAN if scheme.kind == "mlkem" else numbers.noise_count

    def all(self) -> Routines:
        scheme, config = self.scheme, self.config
        routines = self._samplers() | self._message()
        transformed = self.outputs["ntt"]
        # Small code packs ML-KEM's secret as a sum with zeros.
        as_sum = scheme.kind == "mlkem" and not config.unrolled
        if config.streamed or not (config.keeps_seed or as_sum):
            routines["pack_residues"] = packing.pack_residues(SPAN, self.q, transformed)
        if not config.streamed:
            product = self.outputs["dot" if scheme.rank > 1 else "basemul"]
            routines["pack_residues_sum"] = packing.pack_residues(
                SPAN, self.q, product, transformed
            )
        routines["unpack"] = packing.unpack(self.numbers.unpacked, scheme.key_bits)
        if scheme.kind == "mlkem":
            routines["exceeds"] = packing.exceeds(SPAN, scheme.key_bits, self.q)
            routines["compress_u"] = compression.compress(SPAN, self.q, scheme.u_bits, self.noisy)
            routines["decompress_u"] = compression.decompress(SPAN, self.q, scheme.u_bits)
        if scheme.rejects:
            u = SPAN * (scheme.u_bits or scheme.key_bits)
            sizes = {u // 8, self.v_span * scheme.v_bits // 8}
            sizes |= {SEED_BYTES} if scheme.kind == "cca" else set()
            routines["compare"] = packing.compare(sizes, self.numbers.compared)
            routines["choose"] = packing.choose(SEED_BYTES)
        return routines | (self._products() if config.streamed else {})

    def _samplers(self) -> Routines:
        scheme, config, count = self.scheme, self.config, self.numbers.noise_count
        routines, secret = {}, (count, self.errors)
        if scheme.wide_secrets:
            secret = WIDE_BLOCK, replace(self.errors, eta=scheme.secret_eta, source=BYTES)
        if scheme.kind in ("mlkem", "exchange"):  # the others add theirs as they compress
            routines["add_error"] = noise(count, self.errors, True, self.reversed_bits)
        alike = scheme.kind == "mlkem" and not scheme.wide_secrets
        if config.unrolled or not alike:  # small code adds the secret to zeros
            routines["make_secret"] = noise(*secret, adds=False)
        if config.streamed and not alike:
            routines["add_secret"] = noise(*secret, adds=True)
        if self.numbers.keccak_source != BYTES:
            routines["start_lanes"] = start(self.numbers.keccak_source)
        return routines | {"accept_uniform": self._uniform()}

    def _uniform(self) -> Routine:
        scheme, q, source = self.scheme, self.q, self.numbers.keccak_source
        singly = not self.config.unrolled
        if scheme.kind == "mlkem":
            return accept(scheme.key_bits, q, source, singly=singly)
        # Streamed products all pass through invntt, which removes their factor.
        left = 1 if self.config.streamed else self.factor
        scale = Scaling(q, scheme.wire_factor * pow(left, -1, q) % q, Range.unsigned(16))
        return accept(16, (1 << 16) // q * q, source, scale, singly)

    def _message(self) -> Routines:
        scheme, q, order = self.scheme, self.q, self.reversed_bits
        block = self.numbers.block
        if scheme.kind == "exchange":
            return {
                "locate": reconciliation.locate(block, q, self.noisy, order),
                "make_hint": reconciliation.make_hint(block, q),
                "follow_hint": reconciliation.follow_hint(block, q, self.noisy, order),
                "gather": compression.gather(block, reconciliation.ROWS, 8 * q),
            }
        bits, step, rows = scheme.v_bits, scheme.message_step, scheme.ring.n // SPAN
        compress = partial(compression.compress, self.v_span, q, bits, step=step)
        if scheme.kind == "mlkem":
            decode = compression.decode(SPAN, q, bits, self.inverse)
            return {"compress_v": compress(self.noisy), "decode": decode}
        return {
            "compress_v": compress(self.inverse, reversed_bits=order, noise=self.errors),
            "distances": compression.distances(block, q, bits, self.inverse, order),
            "gather": compression.gather(block, rows, rows * q // 4),
        }

    def _products(self) -> Routines:
        ring, bits = self.scheme.ring, self.scheme.key_bits
        fields = Range.unsigned(bits)
        held = self.outputs["ntt"].hull(fields)
        if self.scheme.kind == "mlkem":
            return {"add_products": products.add_products(self.numbers.block, self.q, bits, held)}
        if ring.degree == 1:
            return {"multiply_entries": products.multiply_entries(GROUP, self.q, held, fields)}
        column = products.multiply_column(ring.degree, ring.blocks, self.q, held, fields)
        return {"multiply_column": column}
