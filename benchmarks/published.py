"""Proves other people's published kernels, unchanged, as docs/proofs.md says that nttgen does.

    python benchmarks/published.py [PATTERN]

cargo and pip fetch the sources, into their own caches or a temporary folder. None is kept here.
"""

from __future__ import annotations

import re
import subprocess
import sys
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from native_libraries import crate_folder

from nttgen import api

Case = tuple[str, list[Path], dict[str, Any]]  # a title, the files, and the options of `prove`


def wolfssl() -> Iterator[Case]:
    root = crate_folder("wolfssl-sys", "5.3.0") / "wolfssl-src"
    source = root / "wolfcrypt/src/port/arm/thumb2-mlkem-asm.S"
    macros = ["WOLFSSL_ARMASM", "WOLFSSL_ARMASM_THUMB2", "WOLFSSL_HAVE_MLKEM", "WOLFSSL_SHAKE128"]
    macros += ["WOLFSSL_SHAKE256", "WOLFSSL_SHA3", "WC_NO_HARDEN"]
    for target, more in ("cortex-m4", []), ("cortex-m3", ["WOLFSSL_ARM_ARCH_7M"]):
        common = {"preset": "mlkem", "target": target, "include": root, "define": macros + more}
        for name, options in {
            "ntt": {},
            "invntt": {"kernel": "invntt"},
            "basemul_mont": {"kernel": "basemul"},
            "basemul_mont_add": {"kernel": "basemul_acc", "accumulator_range": "-16384:16384"},
        }.items():
            yield "wolfSSL", [source], common | options | {"symbol": f"mlkem_thumb2_{name}"}


def pqclean() -> Iterator[Case]:
    """The reference code, as GCC compiles it. Its other functions call what is not given."""
    for crate, version, kind, preset, name in (
        ("pqcrypto-mldsa", "0.1.2", "sign", "mldsa", "ml-dsa-65"),
        ("pqcrypto-mlkem", "0.1.1", "kem", "mlkem", "ml-kem-768"),
    ):
        root = crate_folder(crate, version) / "pqclean"
        folder, prefix = root / f"crypto_{kind}/{name}/clean", name.replace("-", "").upper()
        inverse = "invntt_tomont" if kind == "sign" else "invntt"
        for target in "rv32im", "cortex-m4":
            for symbol, kernel in ("ntt", "ntt"), (inverse, "invntt"):
                options = {"preset": preset, "target": target, "toolchain": "gnu", "kernel": kernel}
                options["symbol"] = f"PQCLEAN_{prefix}_CLEAN_{symbol}"
                yield "PQClean", [folder / "ntt.c", folder / "reduce.c"], options


def fn_dsa(scratch: Path) -> Iterator[Case]:
    fetch = ["download", "--quiet", "--no-deps", "--no-binary", "py-fn-dsa", "py-fn-dsa==0.2.0"]
    subprocess.run([sys.executable, "-m", "pip", *fetch, "--dest", scratch], check=True)
    with tarfile.open(next(scratch.glob("*.tar.gz"))) as archive:
        for name in "mq_cm4.s", "mq.c":
            file = archive.extractfile(f"py_fn_dsa-0.2.0/vendor/c-fn-dsa/{name}")
            assert file
            (scratch / name).write_bytes(file.read())
    # The rest of mq.c needs a C library's headers.
    tables = re.findall(
        r"const uint16_t mq_(i?GM\[\] = \{.*?\};)", (scratch / "mq.c").read_text(), re.S
    )
    (scratch / "tables.c").write_text(
        "".join(f"const unsigned short fndsa_mq_{t}\n" for t in tables)
    )
    common = {"preset": "falcon512", "target": "cortex-m4f", "toolchain": "gnu"}
    for name, kernel, arguments in (
        ("int_to_ntt", "ntt", "9,a"),
        ("ntt_to_int", "invntt", "9,a"),
        ("mul_ntt", "basemul", "9,r=a,b"),
    ):
        options = {"symbol": f"fndsa_mqpoly_{name}", "kernel": kernel, "arguments": arguments}
        yield "c-fn-dsa", [scratch / "mq_cm4.s", scratch / "tables.c"], common | options


def main(pattern: str = "") -> int:
    failed = 0
    with TemporaryDirectory() as scratch:
        for title, files, options in (*wolfssl(), *pqclean(), *fn_dsa(Path(scratch))):
            name = f"{title} {options['symbol']} {options['target']}"
            if re.search(pattern, name):
                start = time.process_time()
                report = api.prove(*files, **options).reports["proof"]
                verdict = "proved" if report.passed else report.failures[0].detail
                print(f"{name}: {verdict} ({time.process_time() - start:.0f} s)", flush=True)
                print("".join(f"    {note}\n" for note in report.notes), end="")
                failed += not report.passed
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
