"""The KEMs on a target with vectors: four hashes at a time, and whole polynomials."""

from __future__ import annotations

from dataclasses import replace

from nttgen.generator.coding.packing import choose, compare
from nttgen.generator.coding.routine import compile_routines
from nttgen.generator.contract import Range
from nttgen.generator.ir.target import Target
from nttgen.generator.pointwise.build import build_pointwise
from nttgen.generator.request import Request
from nttgen.generator.schemes.config import SchemeConfig
from nttgen.generator.schemes.family import Support
from nttgen.generator.schemes.kem.family import KemFamily
from nttgen.generator.schemes.kem.kernels import KemKernels
from nttgen.generator.schemes.kem.parameters import KEMS, SEED_BYTES
from nttgen.generator.schemes.kernels import OperandRange, SchemeKernels, output_of
from nttgen.generator.vector_coding.functions import Functions
from nttgen.generator.vector_coding.kem import MESSAGE_BITS, KemCoder
from nttgen.generator.vector_coding.sampling import Uniform, mark_below, noise

_GROUP = 64  # coefficients that one of NewHope's uniform streams gives
_SMALL_BUFFER_BYTES = 2560  # four states and one more, a sponge, the queue and seeds


class _Kernels(KemKernels):
    def natural(self) -> int:
        """NewHope's. The coders take v in the order in which it is sent."""
        if self.scheme.bit_reversed:
            self.request = replace(self.request, output_order="natural")
        factor = self.whole()
        self._reduce()
        self._pointwise("add", [output_of("basemul"), output_of("ntt")], self.residues, 1)
        return factor

    def rows(self) -> int:
        """ML-KEM's, with one call for each row of the matrix."""
        self._forward(*self.plain)
        self._reduce()
        uniform = OperandRange("uniform samples", range=self.residues)
        operands = [output_of("ntt"), output_of("reduce"), self.fields, uniform]
        self.request = replace(self.request, dot=self.scheme.rank)
        factor = self._pointwise("dot", operands, self.below_q, None)
        if factor != 1:
            self._rescale(pow(factor, -1, self.q))
        self._inverse(factor, output_of("dot"))
        self._pointwise("add", [output_of("dot"), output_of("ntt")], self.residues, 1)
        return factor

    def _reduce(self) -> None:
        self._pointwise("reduce", [output_of("ntt")], self.residues, 1)

    def _rescale(self, factor: int) -> None:
        """ML-KEM's public key holds exact products, so its secret is scaled before them."""
        request = replace(self.request, prefix=f"{self.request.prefix}_scaled")
        self.sources["rescale"] = (output_of("reduce"),)
        accepted = self.kernels["dot"].contract.input_range
        self.kernels["rescale"] = build_pointwise(
            request, self.target, "reduce", self.residues, accepted, factor
        )
        self.sources["dot"] += (output_of("rescale"),)


class VectorKemFamily(KemFamily):
    folder, four_way, hashes_at_once = "vector/kem", True, False

    @staticmethod
    def suits(config: SchemeConfig) -> bool:
        """The exchange has one uniform stream and no Keccak in its noise: nothing to share."""
        return KEMS[config.name].kind != "exchange" and not config.direct_noise

    def kernels(self, request: Request, target: Target) -> SchemeKernels:
        builder = _Kernels(self.config, request, target)
        return builder.result(builder.rows() if self._standard else builder.natural())

    @property
    def _standard(self) -> bool:
        return self.config.scheme.kind == "mlkem"

    @property
    def _uniform(self) -> Uniform:
        """Three blocks of SHAKE128 for ML-KEM, and one for NewHope."""
        scheme = self.config.scheme
        if self._standard:
            return Uniform(scheme.ring.n, scheme.key_bits, 336)
        return Uniform(_GROUP, 16, 80)

    def support(self, kernels: SchemeKernels, target: Target, prefix: str) -> Support:
        scheme, uniform = self.config.scheme, self._uniform
        n, q = scheme.ring.n, scheme.ring.q
        functions, coder = Functions(target, prefix, n), KemCoder(target, n, q)
        add, inverse = functions.add, kernels.library.kernels["invntt"].contract.output_range
        noisy = inverse.plus(Range.within(scheme.eta))
        scale = scheme.wire_factor * pow(kernels.product_factor, -1, q) % q
        functions.add_accept(uniform, q, None if self._standard else scale)
        add("noise", noise(target, scheme.secret_eta, n), "sample_noise", eta=scheme.secret_eta)
        eta = scheme.eta
        add("add_noise", noise(target, eta, n, adds=True), "sample_noise", eta=eta, adds=True)

        bits = scheme.key_bits
        key = {"bits": bits, "coefficient_bytes": 2}
        add("pack", coder.pack(bits), "pack", **key, input_range=[0, q - 1])
        add("unpack", coder.unpack(bits), "unpack", **key)
        v, step = {"q": q, "bits": scheme.v_bits}, scheme.message_step
        nest = coder.compress(scheme.v_bits, noisy, step)
        message = {"step": step, "message_bits": MESSAGE_BITS, "input_range": list(noisy)}
        add("compress_v", nest, "compress", **v, **message)
        if self._standard:
            u = {"q": q, "bits": scheme.u_bits}
            add("mark_reduced", mark_below(target, bits, q, n), "mark_below", bits=bits, limit=q)
            nest = coder.compress(scheme.u_bits, noisy)
            add("compress_u", nest, "compress", **u, input_range=list(noisy))
            add("decompress_u", coder.decompress(scheme.u_bits), "decompress", **u)
            nest = coder.decode(scheme.v_bits, inverse)
            add("decode", nest, "decode", **v, input_range=list(inverse))
        else:
            nest = coder.distances(scheme.v_bits, inverse)
            add("distances", nest, "distances", **v, input_range=list(inverse))
            rows = n // MESSAGE_BITS
            sums = {"rows": rows, "threshold": rows * q // 4, "input_range": [0, q // 2]}
            add("gather", coder.gather(), "gather", count=MESSAGE_BITS, **sums)
        rejection = {"compare": compare({scheme.ct_bytes}), "choose": choose(SEED_BYTES)}
        routines = compile_routines(rejection if scheme.rejects else {}, target, prefix, "speed")
        return Support(uniform, functions, routines)

    def buffer_bytes(self) -> dict[str, int]:
        scheme, uniform = self.config.scheme, self._uniform
        n, rank = scheme.ring.n, scheme.rank
        streams = rank * rank * n // uniform.group * uniform.size
        streams += (2 * rank + 1) * n * scheme.secret_eta // 4
        polynomials = 2 * rank + 1 + (scheme.ring.degree > 2)
        held = streams + 2 * (n * polynomials + 2 * uniform.candidates)
        held += _SMALL_BUFFER_BYTES
        expanded = scheme.sk_bytes if self.config.short_key and scheme.rejects else 0
        again = scheme.ct_bytes * scheme.rejects
        return {"keypair": held + expanded, "encaps": held, "decaps": held + again + expanded}
