"""`explore`: price many plans, find the Pareto front, check it, and write the reports."""

from __future__ import annotations

from typing import Any

from nttgen.driver.explore.results import Exploration
from nttgen.driver.explore.steps import Steps
from nttgen.driver.options.commands import ExploredSchemeGroup, ExploreOptions
from nttgen.driver.options.names import TARGETS
from nttgen.generator.errors import RequestError
from nttgen.generator.hardware_entry import VERILOG
from nttgen.verify.report import Progress, silent
from nttgen.verify.toolchain import HOST


def explore(options: ExploreOptions, progress: Progress = silent) -> Exploration[Any]:
    """After Ctrl-C the result holds what was found so far, and says `interrupted`."""
    from nttgen.driver.explore import hardware, kernels, schemes

    if not options.target or HOST in options.target:
        cores = ", ".join(name for name in TARGETS if name != HOST)
        raise RequestError(f"explore needs a core with a cycle model; --target takes {cores}")
    steps = Steps(options, progress)
    if options.scheme is not None:
        return schemes.explore_scheme(options.scheme, steps)
    if given := [f"--{options.table[key].name}" for key in options.changed(ExploredSchemeGroup)]:
        raise RequestError(
            f"{given[0]} is for a whole scheme; drop it, or name one in place of the ring, "
            "as in `nttgen explore mlkem768`"
        )
    if VERILOG in options.target:
        return hardware.explore_hardware(steps)
    return kernels.explore_kernels(steps)
