"""Runs nttgen, and outside programs, as a user would."""

import subprocess

from click.testing import CliRunner

from nttgen.main import nttgen

# A ring so small, and a plan so pinned, that generating it costs next to nothing.
TINY = ("--n", "16", "--q", "7681", "--prefix", "tiny", "--reduction", "montgomery")
TINY += ("--merge", "2+2", "--inverse-merge", "2+2", "--unroll", "1")


def invoke(*words, status=0):
    """One command, in this process. An exception that would be a traceback fails the test."""
    result = CliRunner().invoke(nttgen, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def check_request(words, options, folder):
    """It passes its checks, or is refused with one of `options` named and nothing written."""
    command = [*words, *options]
    result = CliRunner().invoke(nttgen, [*command, "-o", str(folder)], catch_exceptions=False)
    problem = f"nttgen {' '.join(command)}\n{result.output}"
    assert result.exit_code in ((0, 2) if options else (0,)), problem
    if result.exit_code == 2:
        assert not folder.exists(), problem
        assert any(option.partition("=")[0] in result.output for option in options), problem


def run(*words, status=0, **options):
    """What a program printed, on both streams. A `status` of None asks for any failure."""
    done = subprocess.run(
        list(map(str, words)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=1800,
        **options,
    )
    assert done.returncode != 0 if status is None else done.returncode == status, done.stdout
    return done.stdout
