"""The knapsack, against trying every combination."""

from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from nttgen.generator.schemes.division import Way, combined, front

FIGURES = st.tuples(st.integers(0, 40), st.integers(0, 3), st.integers(1, 1000))
CHOICES = st.lists(st.lists(FIGURES, min_size=1, max_size=4), min_size=1, max_size=4)


def fastest(ways, flash, stack):
    return min((way[2] for way in ways if way[0] <= flash and way[1] <= stack), default=None)


def total(picks):
    flash, stack, cycles = zip(*picks, strict=True)
    return sum(flash), max(stack), sum(cycles)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(CHOICES)
def test_every_budget_gets_the_fastest_combination(choices):
    ways = [[Way(*figures, (figures,)) for figures in choice] for choice in choices]
    found, every = combined(Way(0, 0, 0, ()), ways, 0), list(map(total, product(*choices)))
    assert all(way[:3] == total(way.picks) for way in found)
    for flash, stack, _ in every:
        assert fastest(found, flash, stack) == fastest(every, flash, stack)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(FIGURES, min_size=1, max_size=30))
def test_thinning_loses_no_budget_and_no_more_than_its_gain(every):
    kept = front((Way(*figures, ()) for figures in every), 0.1)
    for flash, stack, cycles in every:
        assert 0.9 * fastest(kept, flash, stack) <= cycles
