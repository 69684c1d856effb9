"""Schemes under random options are verified and proved, or refused with the option named."""

from random import Random

import pytest
from support.commands import check_request
from support.tools import ASSEMBLY_TARGETS

from nttgen.generator.request import REDUCTIONS
from nttgen.generator.schemes.config import SCHEME_OBJECTIVES
from nttgen.isa_models.cores import CORES

# The smallest of each kind.
NAMES = ("keccak", "chacha20", "mlkem512", "newhope512cca", "compact512", "newhope2016", "mldsa44")


def draw_options(random, target):
    core = CORES[target]
    abi = core.isa.abi
    numbers = (*abi.saved, *abi.scratch[-2:])
    spare = [core.isa.registers[n] for n in numbers if n not in (*abi.arguments, *abi.in_calls)]
    choices = [
        "--pic",
        "--execute-only",
        f"--optimize={random.choice(SCHEME_OBJECTIVES)}",
        f"--registers={random.randint(8, 13 if target.startswith('cortex') else 24)}",
        f"--reserve={','.join(random.sample(spare, 2))}",
        f"--wait-states={random.randint(1, 3)}",
        f"--toolchain={random.choice(['gnu', 'zig'])}",
        *(f"--tune={design}" for design in list(core.tunings)[:1]),
    ]
    return random.sample(choices, 3)


@pytest.mark.sweep(sliced=False)
@pytest.mark.parametrize("seed", range(10 * len(NAMES)))
def test_a_scheme_under_random_options(seed, tmp_path):
    random, name = Random(seed), NAMES[seed % len(NAMES)]
    target = random.choice(ASSEMBLY_TARGETS)
    options = draw_options(random, target)
    if name not in NAMES[:2] and random.random() < 0.3:
        options.append(f"--reduction={random.choice(REDUCTIONS)}")
    check_request(["scheme", name, f"--target={target}"], options, tmp_path / "out")
