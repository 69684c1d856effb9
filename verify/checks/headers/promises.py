"""What each header must say, going by the manifest."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePath

from nttgen.generator.contract import ALIGNMENT
from nttgen.generator.manifest import Manifest
from nttgen.verify.toolchain import HOST

_BYTES, _READ = "uint8_t *", "const uint8_t *"
_SCHEME_FUNCTIONS = {
    "keypair": (_BYTES, _BYTES),
    "encaps": (_BYTES, _BYTES, _READ),
    "decaps": (_BYTES, _READ, _READ),
    "decaps_trusted": (_BYTES, _READ, _READ),
    "keypair_derand": (_BYTES, _BYTES, _READ),
    "encaps_derand": (_BYTES, _BYTES, _READ, _READ),
    "check_pk": (_READ,),
    "check_sk": (_READ,),
}
_SCHEME_SIZES = {
    "pk_bytes": "CRYPTO_PUBLICKEYBYTES",
    "sk_bytes": "CRYPTO_SECRETKEYBYTES",
    "ct_bytes": "CRYPTO_CIPHERTEXTBYTES",
    "ss_bytes": "CRYPTO_BYTES",
    "keypair_coin_bytes": "KEYPAIR_COIN_BYTES",
    "encaps_coin_bytes": "ENC_COIN_BYTES",
    "keypair_stack": "KEYPAIR_STACK_BYTES",
    "encaps_stack": "ENC_STACK_BYTES",
    "decaps_stack": "DEC_STACK_BYTES",
    "signature_bytes": "CRYPTO_BYTES",
    "sign_stack": "SIGN_STACK_BYTES",
    "verify_stack": "VERIFY_STACK_BYTES",
}
_SIGNED, _SPAN = (_BYTES, "size_t *"), (_READ, "size_t")
_DIGEST, _STATE = (*_SPAN, "int"), "{prefix}_mu_state *"
_SIGNATURE_FUNCTIONS = {
    "keypair": (_BYTES, _BYTES),
    "keypair_derand": (_BYTES, _BYTES, _READ),
    "sign_deterministic": (*_SIGNED, *_SPAN, *_SPAN, _READ),
    "sign_internal": (*_SIGNED, *_SPAN, _READ, _READ),
    "verify_internal": (*_SPAN, *_SPAN, _READ),
    **dict.fromkeys(("mu_start_pk", "mu_start_sk"), (_STATE, *_SPAN, _READ)),
    "mu_update": (_STATE, *_SPAN),
    "mu_finish": (_BYTES, _STATE),
}
for _form, _message in {"": _SPAN * 2, "_mu": (_READ,), "_prehash": _DIGEST + _SPAN}.items():
    _SIGNATURE_FUNCTIONS[f"sign{_form}"] = (*_SIGNED, *_message, _READ)
    _SIGNATURE_FUNCTIONS[f"sign{_form}_derand"] = (*_SIGNED, *_message, _READ, _READ)
    _SIGNATURE_FUNCTIONS[f"verify{_form}"] = (*_SPAN, *_message, _READ)


@dataclass
class Header:
    """What one header must say."""

    name: str
    macros: dict[str, int]
    functions: dict[str, tuple[str, tuple[str, ...]]]  # the types of the result and the parameters
    types: dict[str, tuple[str, str]]  # by the name that it is about: a C condition, and in words


def kernel_header(manifest: Manifest, prefix: str) -> Header:
    assert manifest.ring
    ring, upper = manifest.ring, prefix.upper()
    macros, functions = {"N": ring.n, "Q": ring.q, "ALIGNMENT": ALIGNMENT}, {}
    coefficient = f"int{8 * ring.coefficient_bytes}_t"
    for name, entry in manifest.kernels.items():
        contract = entry.contract
        values = {"FACTOR": contract.factor}
        values |= zip(("INPUT_MIN", "INPUT_MAX"), contract.input_range, strict=True)
        values |= zip(("OUTPUT_MIN", "OUTPUT_MAX"), contract.output_range, strict=True)
        values |= {"STACK_BYTES": entry.stack_bytes} if manifest.target != HOST else {}
        values |= {"TERMS": contract.terms} if contract.operation == "dot" else {}
        values |= {"LENGTH": contract.length} if contract.length else {}
        macros |= {f"{name.upper()}_{key}": value for key, value in values.items()}
        read = (f"const {coefficient} *" for _ in contract.parameters[1:])
        functions[contract.symbol] = "void", (f"{coefficient} *", *read)
    poly, aligned, size = f"{prefix}_poly", f"{upper}_ALIGNED", ring.n * ring.coefficient_bytes
    types = {
        f"{prefix}_coeff": (same_type(f"{prefix}_coeff", coefficient), f"be {coefficient}"),
        aligned: (
            f"__alignof__(struct {{ {aligned} char c; }}) >= {ALIGNMENT}",
            f"align to {ALIGNMENT} bytes",
        ),
        poly: (
            f"__alignof__({poly}) >= {ALIGNMENT} && sizeof({poly}) >= {size}",
            f"hold {ring.n} coefficients, aligned to {ALIGNMENT} bytes",
        ),
    }
    name = f"{prefix}.h" if manifest.whole else manifest.header
    return Header(name, {f"{upper}_{key}": n for key, n in macros.items()}, functions, types)


def scheme_header(manifest: Manifest) -> Iterator[Header]:
    if manifest.whole:
        stated, upper = (
            manifest.whole.extra | vars(manifest.whole),
            PurePath(manifest.header).stem.upper(),
        )
        if isinstance(stacks := stated.get("stack_bytes"), dict):
            stated |= {f"{name}_stack": size for name, size in stacks.items()}
        sizes = {
            f"{upper}_{m}": stated[k]
            for k, m in _SCHEME_SIZES.items()
            if type(stated.get(k)) is int
        }
        prefix, types = PurePath(manifest.header).stem, {}
        known = _SIGNATURE_FUNCTIONS if manifest.signature else _SCHEME_FUNCTIONS
        functions = {
            stated[key]: ("int", tuple(each.format(prefix=prefix) for each in parameters))
            for key, parameters in known.items()
            if str(stated.get(key, "")).isidentifier()
        }
        if type(size := stated.get("mu_state_bytes")) is int:
            state = f"{prefix}_mu_state"
            fits = f"sizeof({state}) >= {size} && __alignof__({state}) >= {ALIGNMENT}"
            types[state] = fits, f"hold {size} bytes, aligned to {ALIGNMENT}"
        yield Header(manifest.header, sizes, functions, types)


def same_type(one: str, other: str) -> str:
    return f"__builtin_types_compatible_p({one}, {other})"
