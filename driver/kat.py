"""`kat`: NIST's known-answer file, from a folder's scheme."""

from __future__ import annotations

from pathlib import Path

from nttgen.driver.options.commands import KatOptions
from nttgen.driver.output.report_file import RESPONSES, earlier_content
from nttgen.generator.errors import RequestError
from nttgen.verify.checks.schemes.kat import known_answers
from nttgen.verify.report import Progress


def kat(folder: Path, options: KatOptions, progress: Progress) -> str:
    if path := options.output:
        RESPONSES.check(path)
    text = known_answers(folder, options.toolchain, options.count, progress)
    if path:
        # NIST's format has no room for a mark, so the file may be somebody else's.
        earlier = earlier_content(path).replace(b"\r\n", b"\n")
        if not (options.force or text.encode().startswith(earlier)):
            raise RequestError(f"{path} holds other cases; name another file, or give --force")
        RESPONSES.write(path, text)
    return text
