"""Named rings, and the conventions of their authors' own code. No preset holds a tuned plan."""

from dataclasses import dataclass, field

from nttgen.generator.ring import Ring, make_ring


@dataclass(frozen=True)
class Convention:
    """Orders and factors of a reference implementation, in the terms of `Request`."""

    order: str = "bitreversed"
    input_order: str = "natural"
    output_order: str = "natural"
    product_factor_bits: int = 0  # basemul divides by 2^bits, and invntt multiplies by it


@dataclass(frozen=True)
class Preset:
    title: str
    n: int
    q: int
    root: int
    kind: str = "negacyclic"
    reference: Convention = field(default_factory=Convention)

    def ring(self) -> Ring:
        return make_ring(self.n, self.q, self.kind, self.root)


_NEWHOPE = Convention(order="natural", input_order="bitreversed")
_COMPACT = Convention("rows", "rows", "rows", product_factor_bits=16)

PRESETS = {
    "newhope512": Preset("NewHope-512", 512, 12289, 10968, reference=_NEWHOPE),
    "newhope1024": Preset("NewHope-1024", 1024, 12289, 7, reference=_NEWHOPE),
    "newhope2048": Preset("NewHope's modulus, doubled length", 2048, 12289, 41, reference=_NEWHOPE),
    "compact512": Preset("NewHope-Compact-512", 512, 3329, 17, reference=_COMPACT),
    "compact768": Preset("NewHope-Compact-768", 768, 3457, 55, "trinomial", _COMPACT),
    "compact1024": Preset("NewHope-Compact-1024", 1024, 3329, 17, reference=_COMPACT),
    "mlkem": Preset("ML-KEM (Kyber)", 256, 3329, 17, reference=Convention(product_factor_bits=16)),
    "mldsa": Preset(
        "ML-DSA (Dilithium)", 256, 8380417, 1753, reference=Convention(product_factor_bits=32)
    ),
    "mldsa769": Preset("ML-DSA's small products", 256, 769, 7),
    "falcon512": Preset("Falcon-512", 512, 12289, 49),
    "falcon1024": Preset("Falcon-1024", 1024, 12289, 7),
    "toy256": Preset("A small complete transform", 256, 7681, 62),
    "haetae": Preset("HAETAE", 256, 64513, 426),
    "hawk512": Preset("HAWK-512 signing", 512, 18433, 361),
    "hawk1024": Preset("HAWK-1024 signing", 1024, 18433, 19),
    "saber": Preset("Saber, lifted from 2^13", 256, 25166081, 1708789),
    "nttru": Preset("NTTRU", 768, 7681, 20, "trinomial"),
    "ntruplus768": Preset("NTRU+768", 768, 3457, 22, "trinomial"),
    "ntruplus864": Preset("NTRU+864", 864, 3457, 9, "trinomial"),
    "ntruplus1152": Preset("NTRU+1152", 1152, 3457, 9, "trinomial"),
}
