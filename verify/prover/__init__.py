"""Proves kernels on their assembled bytes, by executing them on affine forms."""

from nttgen.verify.prover.folder import prove_folder

__all__ = ["prove_folder"]
