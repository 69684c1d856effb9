"""Whether each kernel's output meets the contract of the kernels that may follow it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from nttgen.generator.contract import Contract

_CONSUMERS = {
    "ntt": ("basemul", "basemul_acc", "add", "sub", "reduce"),
    "invntt": ("add", "sub", "reduce"),
    "basemul": ("invntt", "reduce"),
    "basemul_acc": ("invntt", "reduce"),
    "add": ("basemul", "basemul_acc", "invntt"),
    "sub": ("basemul", "basemul_acc", "invntt"),
}
_TRANSFORMED = ("ntt", "basemul", "basemul_acc", "invntt")


def chain_failures(contracts: Mapping[str, Contract]) -> Iterator[str]:
    """Describes each broken link among the contracts, which are named by their operations."""
    for producer, contract in contracts.items():
        given = contract.output_range
        for consumer in _CONSUMERS.get(producer, ()):
            if consumer in contracts and not (taken := contracts[consumer].input_range).holds(
                given
            ):
                yield f"{producer} gives {given}, but {consumer} takes only {taken}"
    if "basemul" in contracts and "basemul_acc" in contracts:
        first, later = contracts["basemul"], contracts["basemul_acc"]
        if not later.output_range.holds(first.output_range):
            yield f"basemul gives {first.output_range}, but basemul_acc takes {later.output_range}"
        if first.factor != later.factor:
            yield f"basemul leaves the factor {first.factor}, but basemul_acc {later.factor}"
    orders = {name: contracts[name].order for name in _TRANSFORMED if name in contracts}
    if len(set(orders.values())) > 1:
        yield "the transformed orders differ: " + ", ".join(f"{n} {o}" for n, o in orders.items())
