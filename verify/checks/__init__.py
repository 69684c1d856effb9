"""`nttgen verify` for kernels: builds a folder as it stands and tests it against its manifest."""

from nttgen.verify.checks.folder import verify_folder

__all__ = ["verify_folder"]
