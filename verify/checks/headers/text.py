"""Reads a header as text: its prose, and the lines that another build might read otherwise."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from nttgen.generator.contract import tile_of
from nttgen.generator.manifest import Manifest
from nttgen.verify.checks.headers.promises import Header
from nttgen.verify.checks.preprocessor import Line, Reader, names_in

_DROPS_CALLS = re.compile(r"(?:__attribute\w*\s*\(\([^;)]*|gnu::)\b_*(const|pure|noreturn)_*\b")
_TYPE_WORDS = {"void", "const", "int", "uint8_t", "int16_t", "int32_t"}


def prose_faults(path: Path, manifest: Manifest) -> Iterator[str]:
    """The facts that the header gives in words alone, wherever it still gives them."""
    assert manifest.ring
    ring, text = manifest.ring, re.sub(r"\s*\n \*\s*", " ", path.read_text(errors="replace"))
    order = manifest.order
    places = {
        "bitreversed": "i" if ring.degree == 1 else f"{ring.degree}i + j",
        "natural": "rev(i)" if ring.degree == 1 else f"{ring.degree}rev(i) + j",
        "rows": "i" if ring.degree == 1 else f"{ring.blocks}j + i",
    }
    places.setdefault(order, f"place({places['bitreversed']})")
    facts = {
        r"coefficients modulo \d+ and (X[^,]+), for": ring.modulus,
        r"coefficients modulo \d+ and X[^,]+, for ([\w-]+)": manifest.target,
        r"transformed polynomial has (\d+) blocks": str(ring.blocks),
        r"block i stands at ([^.]+)\.": places[order],
        r"_TILE \{([^}]*)\}": ", ".join(map(str, tile_of(order))),
        r"_TILE_LENGTH (\d+)": str(len(tile_of(order))),
        r"the remainder modulo X\S* - (\d+)\^": str(ring.root),
    }
    for name, verb in (("ntt", "Takes"), ("invntt", "Gives")):
        if entry := manifest.kernels.get(name):
            words = entry.contract.coefficient_order.replace("bitr", "bit-r")
            facts[rf"{verb} coefficients in ([\w-]+)"] = words
    for pattern, stated in facts.items():
        if (found := re.search(pattern, text)) and found[1] != stated:
            yield f"{path.name} says `{found[0]}`, where the manifest has {stated}"


def unsteady_lines(header: Header, reader: Reader, lines: list[Line]) -> Iterator[str]:
    """Lines through which other flags or macros would change what the header says."""
    declared = {*header.functions, *(name for name in header.types if name.endswith("_coeff"))}
    watched = {*header.macros, *header.functions, *header.types, *_TYPE_WORDS}
    for name in list(watched):
        watched |= reader.macros.keys() & reader.macros.get(name, set())
    for line in lines:
        word, rest = line.directive
        name, *body = re.split(r"\b", rest, maxsplit=2)[1:] or [""]
        defines = word in ("define", "undef") and name in watched
        if word == "pragma" and ("trigraph" in rest or names_in(rest) & (watched | {"pack"})):
            yield line.refusal("compilers differ in their pragmas")
        elif word.startswith("include") and not re.fullmatch(r"<std\w+\.h>", rest):
            yield line.refusal("" if line.condition else "the file is not in this folder")
        elif defines and name in header.macros and (used := reader.foreign_names("".join(body))):
            yield line.refusal(f"it decides what {min(used)} is")
        elif defines and name.endswith("_ALIGNED"):  # each compiler has its own spelling
            if not re.search(rf"(?i)align(?:ed|as)\(({name[:-2]}MENT|8|16|32|64)\)", rest):
                yield f"{line.place}: {name} must align to {name[:-2]}MENT"
        elif found := _DROPS_CALLS.search(line.text):
            yield f"{line.place}: under the attribute {found[1]}, a call may not reach its function"
        elif defines and name in header.functions:
            yield f"{line.place}: {name} is a macro, so callers may not reach what was checked"
        elif line.condition and (defines or (not word and _declares(line.text, declared))):
            yield line.refusal()


def _declares(text: str, names: set[str]) -> bool:
    return any(re.search(rf"\b{re.escape(n)}\s*(?:[(;\[]|__attr)", text) for n in names)
