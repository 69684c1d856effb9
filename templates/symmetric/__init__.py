"""The C around Keccak and ChaCha20: headers, the sponge, the stream and the portable cores."""

from __future__ import annotations

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_ENVIRONMENT = Environment(
    loader=FileSystemLoader(Path(__file__).parent),
    undefined=StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)


def render_primitive(name: str, prefix: str, **context: object) -> dict[str, str]:
    """The header and the C source of "keccak" or "chacha20", by file name."""
    return {
        f"{prefix}_{name}.{suffix}": _ENVIRONMENT.get_template(f"{name}.{suffix}.j2").render(
            prefix=prefix, **context
        )
        for suffix in ("h", "c")
    }
