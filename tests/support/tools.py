"""Outside tools and files that a test may need. Where one is absent, the test is skipped.

Under --no-skips, only an absent file is a reason for that.
"""

import os
import shutil
import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import pytest

from nttgen.isa_models.cores import CORES
from nttgen.verify.toolchain import MissingToolError, find_toolchain
from support import NOT_IN_REPOSITORY

ROOT = Path(__file__).resolve().parents[2]
ASSEMBLY_TARGETS = tuple(name for name, core in CORES.items() if not core.ports)  # of firmware
# Those that the referee prices.
REFEREED = ("cortex-m0", "cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m4f", "rv32im")
REFEREED += ("mips64", "mips64el")
ONE_OF_EACH_SET = ("cortex-m0", "cortex-m4f", "rv32im", "mips64")
STRICT = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror")


def swept(cases, but):
    """As parameters, with a tuple for several arguments. All `but` some belong to the sweeps."""
    cases = list(cases)
    assert set(but) <= set(cases), "a default case is not among the cases"
    return [
        pytest.param(
            *(case if type(case) is tuple else [case]),
            marks=() if case in but else pytest.mark.sweep,
        )
        for case in cases
    ]


def every_target(*quick):
    """Beyond the referee's cores and those named, they belong to the sweeps."""
    return swept(ASSEMBLY_TARGETS, but=(*REFEREED, *quick))


def toolchain(name, target):
    try:
        return find_toolchain(name, target)
    except MissingToolError as error:
        pytest.skip(str(error))


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def shared_file(name):
    path = Path(os.environ.get("NTTGEN_OUTSIDE_FILES", ROOT.parent / "shared"), name)
    return path if path.exists() else pytest.skip(f"{name} {NOT_IN_REPOSITORY}")


@cache
def referee():
    """The independent cycle counter, as a module."""
    spec = spec_from_file_location("referee", shared_file("tools/referee.py"))
    module = sys.modules["referee"] = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
