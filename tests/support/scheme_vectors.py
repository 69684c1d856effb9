"""The scheme authors' known answers, where they are at hand, and digests of NIST's files."""

import json

from support.tools import shared_file

# The title and SHA-256 of each 100-case response file of the NewHope submission.
NIST_FILES = {
    "newhope512cpa": (
        "NewHope512-CPAKEM",
        "857f9ad02e25e7764604adc30501b31f0e516c292a166e54dbe80e81fd249d87",
    ),
    "newhope1024cpa": (
        "NewHope1024-CPAKEM",
        "03d289c0b6ea93aa415120a4d5b211950096bd066d3bc31602bc1d839a2e7932",
    ),
    "newhope512cca": (
        "NewHope512-CCAKEM",
        "abcd4809dd7580c281a91b41345d7866944c49124b6381f52633d3b5a2203944",
    ),
    "newhope1024cca": (
        "NewHope1024-CCAKEM",
        "74bb5fa3bf0795dcc72cda56816b76a0abf2dca428a4fbf45a213fb14d577d16",
    ),
}
WITH_VECTORS = (*NIST_FILES, "compact512", "compact768", "compact1024", "newhope2016")

_EXCHANGE_FIELDS = {
    "a_random": "keypair_random",
    "b_random": "encaps_random",
    "message_a": "pk",
    "a_secret_packed": "sk",
    "message_b": "ct",
    "key_b": "ss",
}


def known_answers(name):
    """The cases of a scheme, as bytes under a KEM's field names. Skips if there is no file."""
    path = shared_file(f"vectors/{'kex' if name == 'newhope2016' else 'kem'}-{name}.json")
    return [
        {_EXCHANGE_FIELDS.get(field, field): bytes.fromhex(text) for field, text in case.items()}
        for case in json.loads(path.read_text())["cases"]
    ]
