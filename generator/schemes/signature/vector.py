"""ML-DSA on a target with vectors: four hashes at a time, and whole polynomials."""

from __future__ import annotations

from dataclasses import dataclass

from nttgen.generator.coding.quotient import Divider
from nttgen.generator.ir.target import Target
from nttgen.generator.schemes.family import Support
from nttgen.generator.schemes.kernels import SchemeKernels
from nttgen.generator.schemes.signature.family import SignatureFamily
from nttgen.generator.schemes.signature.numbers import derive_numbers
from nttgen.generator.schemes.signature.parameters import DROPPED_BITS, Prehash
from nttgen.generator.symmetric.sampling.small import half_limit
from nttgen.generator.vector_coding.functions import Functions
from nttgen.generator.vector_coding.sampling import Uniform, keep_marked, mark_below
from nttgen.generator.vector_coding.signature import SignatureCoder, unpack

_UNIFORM = Uniform(group=256, bits=24, candidates=280)  # five blocks of SHAKE128
_POLY_BYTES = 1024
_SMALL_BUFFER_BYTES = 4096  # four states and one more, sponges, the queue, seeds and hints


@dataclass(frozen=True)
class VectorNumbers:
    high_bits: Divider  # by 2 * gamma2
    prehashes: dict[int, Prehash]
    uniform: Uniform = _UNIFORM
    halves: int = 512  # the candidates for a secret that are made at a time
    mask_slots: int = 16  # an attempt's masks, and up to six that are made ahead


class VectorSignatureFamily(SignatureFamily):
    four_way = True

    def support(self, kernels: SchemeKernels, target: Target, prefix: str) -> Support:
        scheme, scalar = self.config.scheme, derive_numbers(self.config, target)
        n, q, bits, gamma1 = scheme.ring.n, scheme.ring.q, scheme.bits, scheme.gamma1
        numbers = VectorNumbers(scalar.high_bits, scalar.prehashes)
        functions = Functions(target, prefix, n)
        add, coder = functions.add, SignatureCoder(target, n, q, scheme.gamma2)
        functions.add_accept(numbers.uniform, q)

        values, halves = 2 * scheme.eta + 1, numbers.halves
        limit, s = half_limit(scheme.eta), bits["s"]
        nest = mark_below(target, 4, limit, halves)
        add("mark_halves", nest, "mark_below", count=halves, bits=4, limit=limit)
        add("keep_halves", keep_marked(target, 4, halves), "keep_marked", count=halves, bits=4)
        add("encode_s", coder.pack_secret(s, values, limit), "secret_fields", eta=scheme.eta)

        def fields(name: str) -> dict[str, int]:
            return {"bits": bits[name], "coefficient_bytes": 4}

        tops = {"s": scheme.eta, "t0": 1 << DROPPED_BITS - 1, "t1": 0, "z": gamma1}
        for name, top in tops.items():
            nest = unpack(target, n, bits[name], top)
            add(f"unpack_{name}", nest, "unpack", **fields(name), top=top)
        nest = coder.pack(bits["z"], gamma1, wraps=True)
        given = list(scheme.responses)
        add("pack_z", nest, "pack", **fields("z"), top=gamma1, input_range=given, wraps=True)
        given = [0, scheme.high_values - 1]
        add("pack_w1", coder.pack(bits["w1"]), "pack", **fields("w1"), input_range=given)
        for upper in (False, True):
            nest = coder.pack_part(DROPPED_BITS, upper)
            add(f"round_t{upper:d}", nest, "rounded_part", q=q, dropped=DROPPED_BITS, upper=upper)
        for key, subtracts in (("plus", False), ("minus", True)):
            add(key, coder.combine(subtracts), "unreduced_sum", subtracts=subtracts)
        rounding = {"q": q, "gamma2": scheme.gamma2}
        add("high_part", coder.high_bits(), "high_part", **rounding)
        add("differ", coder.differ(), "differ", values=scheme.high_values)
        add("count_marks", coder.count_marks(), "count_marks")
        bounds = {"s": scheme.eta + 1, "z": gamma1 - scheme.beta, "shift": scheme.gamma2}
        for name, bound in bounds.items():
            add(f"{name}_reaches", coder.reaches(bound), "reaches", q=q, bound=bound)
        bound = scheme.gamma2 - scheme.beta
        add("low_reaches", coder.low_bits_reach(bound), "reaches", **rounding, bound=bound)
        return Support(numbers, functions)

    def buffer_bytes(self) -> dict[str, int]:
        scheme, numbers = self.config.scheme, VectorNumbers
        rows, columns, sizes = scheme.rows, scheme.columns, scheme.sizes
        streams = rows * columns * numbers.uniform.size
        masks = numbers.mask_slots * scheme.ring.n * scheme.bits["z"] // 8
        held = {
            "keypair": streams + (rows + columns) * numbers.halves // 2,
            "sign": masks,
            "verify": streams,
        }
        polynomials = {
            "keypair": 2 * columns + 4,
            "sign": rows * columns + 2 * rows + 2 * columns + 6,
            "verify": 2 * columns + 3,
        }
        held = {name: size + polynomials[name] * _POLY_BYTES for name, size in held.items()}
        if self.config.short_key:
            held["keypair"] += sizes["sk_bytes"]
            held["sign"] = max(
                held["sign"] + sizes["sk_bytes"], held["keypair"] + sizes["pk_bytes"]
            )
        return {name: size + _SMALL_BUFFER_BYTES for name, size in held.items()}
