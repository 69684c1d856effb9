"""The routines that ML-DSA's C calls."""

from __future__ import annotations

from nttgen.generator.coding import packing, sums
from nttgen.generator.coding.rounding import Rounding, norm
from nttgen.generator.coding.routine import Routine
from nttgen.generator.schemes.signature.config import BLOCK, SignatureConfig
from nttgen.generator.schemes.signature.numbers import Numbers
from nttgen.generator.schemes.signature.parameters import DROPPED_BITS
from nttgen.generator.symmetric.sampling import bounded
from nttgen.generator.symmetric.sampling.rejection import accept

_CANDIDATE_BITS = 24


def signature_routines(config: SignatureConfig, numbers: Numbers) -> dict[str, Routine]:
    scheme, span = config.scheme, numbers.span
    q, bits, gamma1 = scheme.ring.q, scheme.bits, scheme.gamma1
    rounding = Rounding(span, q, scheme.gamma2)
    tops = {"s": scheme.eta, "t0": 1 << DROPPED_BITS - 1, "t1": 0, "z": gamma1}
    if not config.unrolled:  # only the verifier unpacks t1, and does so in one small loop of C
        del tops["t1"]
    routines = {
        "accept_uniform": accept(_CANDIDATE_BITS, q, numbers.matrix_source)
        if config.unrolled
        else accept(_CANDIDATE_BITS, q, numbers.matrix_source, singly=True, triples=1),
        "mark_halves": bounded.mark_halves(numbers.halves, scheme.eta),
        "keep_halves": bounded.keep_halves(numbers.halves),
        "encode_secret": bounded.pack_secret(scheme.ring.n, scheme.eta),
        **{f"{name}_unpack": packing.unpack(span, bits[name], 4, tops[name]) for name in tops},
        "z_pack": packing.pack(span, bits["z"], scheme.responses, 4, gamma1),
        "split_key": rounding.split_key(DROPPED_BITS),
        "packed_high": rounding.pack_high(),
        "low_part": rounding.low_part(),
        "mark_changes": rounding.mark_changes(),
        "norm": norm(span),
        "plus": sums.combine(span, subtracts=False),
    }
    if not config.streamed:
        return routines | {"minus": sums.combine(span, subtracts=True)}
    counts, run = (BLOCK, scheme.ring.n), 8 if config.unrolled else 1
    return routines | {
        "add_narrow": sums.add_narrow(counts, run, q),
        "widen_run": sums.widen(counts, run),
        "tabulate": sums.tabulate(BLOCK),
        "add_terms": sums.add_terms(BLOCK),
    }
