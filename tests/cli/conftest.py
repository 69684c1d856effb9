import shutil

import pytest
from support.commands import TINY
from support.outputs import output


@pytest.fixture
def generated(tmp_path):
    """A copy of tiny kernels or of a scheme, with every extra that it can have."""

    def copy(target, what="tiny", name="generated"):
        words = ["generate", *TINY] if what == "tiny" else ["scheme", what]
        extras = "self-test,zephyr,rust" + ",pqm4" * (what != "tiny")
        return shutil.copytree(
            output(*words, "--target", target, "--extras", extras), tmp_path / name
        )

    return copy
