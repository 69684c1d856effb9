"""The KEMs, as a family."""

from __future__ import annotations

from nttgen.generator.coding.routine import compile_routines
from nttgen.generator.ir.target import Target
from nttgen.generator.json_object import Json
from nttgen.generator.manifest import SchemeEntry
from nttgen.generator.request import Request
from nttgen.generator.schemes.config import SchemeConfig
from nttgen.generator.schemes.family import Family, Prototype, Support
from nttgen.generator.schemes.kem.config import KemConfig
from nttgen.generator.schemes.kem.kernels import KemKernels
from nttgen.generator.schemes.kem.numbers import derive_numbers
from nttgen.generator.schemes.kem.parameters import KEMS, SEED_BYTES
from nttgen.generator.schemes.kem.routines import KemRoutines
from nttgen.generator.schemes.kernels import SchemeKernels

_PARAMETERS = {
    "keypair": "uint8_t *pk, uint8_t *sk",
    "enc": "uint8_t *ct, uint8_t *ss, const uint8_t *pk",
    "dec": "uint8_t *ss, const uint8_t *ct, const uint8_t *sk",
    "dec_trusted": "uint8_t *ss, const uint8_t *ct, const uint8_t *sk",
    "keypair_derand": "uint8_t *pk, uint8_t *sk, const uint8_t *coins",
    "enc_derand": "uint8_t *ct, uint8_t *ss, const uint8_t *pk, const uint8_t *coins",
    "check_pk": "const uint8_t *pk",
    "check_sk": "const uint8_t *sk",
}
_SMALL_BUFFER_BYTES = 640  # seeds, one sponge, and a block or two of coefficients


class KemFamily(Family):
    folder, schemes, hashes_at_once = "kem", KEMS, True
    config: KemConfig

    def __init__(self, config: SchemeConfig) -> None:
        super().__init__(KemConfig(**vars(config)))

    def kernels(self, request: Request, target: Target) -> SchemeKernels:
        builder = KemKernels(self.config, request, target)
        return builder.result(builder.streamed() if self.config.streamed else builder.whole())

    def support(self, kernels: SchemeKernels, target: Target, prefix: str) -> Support:
        numbers = derive_numbers(self.config, target)
        routines = KemRoutines(self.config, numbers, kernels.outputs, kernels.product_factor).all()
        return Support(
            numbers, {}, compile_routines(routines, target, prefix, self.config.optimize)
        )

    def buffer_bytes(self) -> dict[str, int]:
        config, scheme = self.config, self.config.scheme
        poly, packed = 2 * scheme.ring.n, scheme.ring.n * scheme.key_bits // 8
        if scheme.kind != "mlkem":
            held = poly + packed * config.keeps_secret if config.streamed else 2 * poly
        else:
            held = poly + scheme.rank * packed if config.streamed else 2 * scheme.rank * poly + 160
        held += _SMALL_BUFFER_BYTES
        expanded = scheme.sk_bytes if config.short_key and scheme.rejects else 0
        return {"keypair": held + expanded, "encaps": held, "decaps": held + expanded}

    def prototypes(self, prefix: str) -> dict[str, Prototype]:
        return {
            name: Prototype(f"{prefix}_crypto_kem_{name}", _PARAMETERS[name])
            for name in self.config.functions
        }

    def entry(self, prefix: str, shared: Json) -> SchemeEntry:
        config, scheme = self.config, self.config.scheme
        extra: Json = {
            name.replace("enc", "encaps").replace("dec", "decaps"): prototype.symbol
            for name, prototype in self.prototypes(prefix).items()
        }
        keypair, encaps, decaps = (extra.pop(key) for key in ("keypair", "encaps", "decaps"))
        extra |= {
            "ss_bytes": SEED_BYTES,
            "keypair_coin_bytes": scheme.coin_bytes,
            "encaps_coin_bytes": SEED_BYTES,
            "direct_noise": config.direct_noise,
        }
        sizes = scheme.pk_bytes, config.sk_bytes, scheme.ct_bytes
        return SchemeEntry(config.name, keypair, encaps, decaps, *sizes, extra | shared)
