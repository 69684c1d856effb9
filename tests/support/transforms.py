"""Small rings, and transforms that are compiled, emulated and proved."""

from nttgen.driver.output.outputs import library_output
from nttgen.generator.ir.library import Library
from nttgen.generator.pipeline import compile_transform
from nttgen.generator.platform import Platform
from nttgen.generator.request import Request
from nttgen.generator.ring import make_ring
from nttgen.targets.registry import target_for
from nttgen.verify.folder import prove_folder, verify_folder
from support.outputs import write_output

NEWHOPE, KYBER, DILITHIUM = (
    make_ring(32, 12289),
    make_ring(64, 3329, layers=5),
    make_ring(32, 8380417),
)
WIDEST = make_ring(32, 1073741441)
TRINOMIAL = make_ring(48, 3457, "trinomial", root=pow(9, 12, 3457))  # split, 3, 2, 2
RADIX_3 = make_ring(48, 3457, "cyclic")


def transforms(ring, target, operations=("ntt", "invntt"), **options):
    request = Request(ring, Platform(target), "t", **{"unroll": 1, **options})
    made = {
        name: compile_transform(request, target_for(request.platform), name) for name in operations
    }
    return Library(request, made)


def assert_right(library, folder):
    write_output(folder, library_output(library, "test"))
    for report in (verify_folder(folder), prove_folder(folder)):
        assert report.checks and not report.failures, report.failures
