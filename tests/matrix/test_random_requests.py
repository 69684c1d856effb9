"""Random requests give proved kernels or a clear refusal; default options are never refused."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import check_request
from support.pointwise import DEGREES, QUIET, rings
from support.tools import ASSEMBLY_TARGETS

from nttgen.generator.request import BUTTERFLIES, REDUCTIONS


@st.composite
def merges(draw, layers):
    passes = []
    while left := layers - sum(passes):
        passes.append(draw(st.integers(1, min(left, 4))))
    return "+".join(map(str, passes))


@st.composite
def requests(draw, largest, degrees):
    """The words that name the ring and the target, and those of further options."""
    ring = draw(rings(largest, degrees))
    target = draw(st.sampled_from((*ASSEMBLY_TARGETS, "c")))
    named = {"n": ring.n, "q": ring.q, "ring": ring.kind, "layers": ring.layers, "target": target}
    choices = {
        "reduction": st.sampled_from(REDUCTIONS),
        "merge": merges(ring.layers),
        "inverse-merge": merges(ring.layers),
        "butterfly": st.sampled_from(BUTTERFLIES),
        "optimize": st.just("size"),
    }
    if target != "c":
        choices["registers"] = st.integers(4, 14 if target.startswith("cortex") else 26)
    options = draw(st.fixed_dictionaries({}, optional=choices))
    words, options = ([f"--{key}={x}" for key, x in part.items()] for part in (named, options))
    return ["generate", *words], options


@settings(max_examples=2, **QUIET)
@given(requests(32, (1, 2, 3)))
def test_random_requests(tmp_path_factory, request_words):
    check_request(*request_words, tmp_path_factory.mktemp("random") / "out")


@pytest.mark.sweep(sliced=False)
@settings(max_examples=150, **QUIET)
@given(requests(384, DEGREES))
def test_many_random_requests(tmp_path_factory, request_words):
    check_request(*request_words, tmp_path_factory.mktemp("random") / "out")
