"""Programs for this host that are built on AVX2 output, and run as on a chosen processor."""

import platform
import re

import pytest

from support.commands import run
from support.tools import program

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the host is no x86-64")


def in_qemu(processor, *words, status=0):
    return run(program("qemu-x86_64"), "-cpu", processor, *words, status=status)


def check_cmake(project, folder, prefix, main):
    """`main` exits 3 on a processor without AVX2, and may call the folder's self-test."""
    (project / "main.c").write_text(main)
    (project / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.19)\nproject(server C)\n"
        f"add_subdirectory({folder} p)\n"
        f"add_executable(main main.c {folder}/{prefix}_self_test.c)\n"
        f"target_link_libraries(main PRIVATE nttgen::{prefix})\n"
    )
    run(program("cmake"), "-S", project, "-B", project / "build")
    run("cmake", "--build", project / "build")
    in_qemu("Haswell", project / "build/main")
    in_qemu("core2duo", project / "build/main", status=3)


def check_cargo(project, folder, main):
    """`main` knows the folder's crate as `p`."""
    name = re.search(r'name = "(.*)"', (folder / "rust/Cargo.toml").read_text())[1]
    (project / "Cargo.toml").write_text(
        '[package]\nname = "server"\nversion = "0.0.0"\nedition = "2021"\n'
        '[[bin]]\nname = "server"\npath = "main.rs"\n'
        f'[dependencies]\np = {{ package = "{name}", path = "{folder}/rust" }}\n'
    )
    (project / "main.rs").write_text(main)
    run(program("cargo"), "build", "-q", "--target-dir", project / "built", cwd=project)
    in_qemu("max", project / "built/debug/server")
    assert "lacks AVX2" in in_qemu("SandyBridge", project / "built/debug/server", status=101)
