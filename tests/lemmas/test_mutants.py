"""The mutation campaign: whatever the prover accepts must also pass in the emulator.

`pytest -m sweep -s tests/lemmas/test_mutants.py` runs it in full and prints the counts.
"""

from collections import Counter
from random import Random

import pytest
from support.mutants import Bench, mutate_contract, mutate_source

from nttgen.generator.contract import coefficient_range

SMALL = {"n": 32, "layers": 4, "merge": "2+2", "inverse_merge": "2+2", "unroll": 1}
# Every target, every reduction, both coefficient sizes.
SETTINGS = [
    {"target": "cortex-m4f", "q": 3329, "reduction": "plantard"},
    {"target": "cortex-m0", "q": 12289, "reduction": "montgomery", "montgomery_bits": 18},
    {"target": "rv32im", "q": 12289, "reduction": "fraction", "output_range": "0:12288"},
    {"target": "mips64", "q": 8380417, "reduction": "barrett"},
    {"target": "cortex-m4", "q": 12289, "reduction": "montgomery"},
    {"target": "cortex-m4", "q": 8380417},
    {"target": "cortex-m0plus", "q": 3329},
    {"target": "cortex-m3", "q": 8380417},
    {"target": "cortex-m3", "q": 7681, "reduction": "barrett"},
    {"target": "rv32im", "q": 8380417, "reduction": "montgomery"},
    {"target": "mips64el", "q": 12289, "reduction": "k-red"},
    {"target": "mips64", "q": 3457, "ring": "trinomial", "n": 48},
    {"target": "avx2", "q": 3329, "n": 128, "layers": 6, "merge": None, "inverse_merge": None},
]
KERNELS = ["ntt", "invntt", "basemul", "basemul_acc", "add", "sub", "reduce", "bitrev"]
WEIGHTS = [6, 6, 4, 2, 1, 1, 1, 1]


def campaign(settings, kernels, count, folder):
    """Counts mutants that assemble, by the prover's verdict and the emulator's."""
    bench = Bench(SMALL | settings | {"kernels": kernels}, folder)
    random, counts, seen = Random(str(settings)), Counter(), set()
    word = coefficient_range(bench.ring)
    weights = [WEIGHTS[KERNELS.index(name)] for name in bench.contracts]
    for name, contract in bench.contracts.items():
        assert bench.verdicts(bench.sources[name], contract) == (None, None)
        seen.add((bench.sources[name], contract))
    while counts.total() < count:
        [name] = random.choices(list(bench.contracts), weights)
        source, contract = bench.sources[name], bench.contracts[name]
        if random.random() < 0.1:
            contract = mutate_contract(contract, word, random)
        else:
            source = mutate_source(source, settings["target"], random)
        if (source, contract) in seen or not (verdicts := bench.verdicts(source, contract)):
            continue
        seen.add((source, contract))
        refusal, fault = verdicts
        assert refusal or not fault, f"proved, but {fault}; see {folder} with {contract}"
        counts["refused" if refusal else "proved", "fails" if fault else "passes"] += 1
    return counts


@pytest.mark.parametrize("settings", SETTINGS[:4], ids=lambda settings: settings["target"])
def test_a_sample_of_mutants(settings, tmp_path):
    counts = campaign(settings, "ntt,invntt,basemul", 12, tmp_path)
    assert counts["refused", "fails"] >= 6


@pytest.mark.sweep(sliced=False)
@pytest.mark.parametrize("settings", SETTINGS, ids=lambda x: f"{x['target']}-{x['q']}")
def test_the_whole_campaign(settings, tmp_path):
    counts = campaign(settings, KERNELS, 100, tmp_path)
    print(settings, dict(counts))
    assert counts["refused", "fails"] >= 50
