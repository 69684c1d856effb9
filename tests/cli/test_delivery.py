"""What happens to the user's files. The checks are switched off, or replaced by their verdict."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from support.commands import invoke
from support.folders import edit_manifest

from nttgen.driver.options.groups import DeliveryGroup
from nttgen.driver.output import delivery
from nttgen.driver.output.outputs import Output
from nttgen.driver.output.record import SEAL, digest
from nttgen.driver.output.report_file import JUNIT
from nttgen.generator.errors import RequestError
from nttgen.generator.manifest import Manifest
from nttgen.templates.environment import MARK
from nttgen.verify.report import Check, Report

SMALL = ("--n", 16, "--q", 97, "--target", "rv32im", "--no-check")


def write(folder, prefix="one", body="", more=(), **options):
    names = (f"{prefix}.S", f"{prefix}.h", *more)
    manifest = Manifest("cortex-m4", f"nttgen generate {body}", names[:1], names[1])
    files = dict.fromkeys(names, f"/* {MARK} */\n{body}")
    given = DeliveryGroup({"output": folder, "no_check": True} | options)
    folder = delivery.destination(given, prefix, manifest.target)
    prepared = delivery.prepare(Output(prefix, manifest, files), given, folder)
    return delivery.publish([delivery.check(prepared)])[0]


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def refused(folder, message, **options):
    before = contents(folder)
    with pytest.raises(RequestError, match=message):
        write(folder, body="new", **options)
    assert contents(folder) == before


def test_only_our_own_unedited_files_are_removed(tmp_path):
    write(tmp_path / "plain")
    write(folder := tmp_path / "k", more=("edited.c", "deep/unedited.c"))
    (folder / "notes.txt").write_text("mine")
    (folder / "edited.c").write_text("edited")
    assert "kept edited.c: it is no longer generated, but was edited" in write(folder).notes
    assert set(contents(folder)) == {*contents(tmp_path / "plain"), "notes.txt", "edited.c"}


@pytest.mark.parametrize("name", ["one.S", "one.h", "CMakeLists.txt", "manifest.json"])
def test_an_edited_file_needs_force(tmp_path, name):
    write(tmp_path)
    whole = contents(tmp_path)
    (tmp_path / name).write_bytes(whole[name].replace(b"cortex-m4", b"mine") + b"\n")
    refused(tmp_path, f"{name} was edited.*--force")
    write(tmp_path, force=True)
    assert contents(tmp_path) == whole


def test_other_line_ends_and_a_reformatted_or_unsealed_manifest_are_no_edits(tmp_path):
    write(tmp_path)
    for body, edit in (("a", dict), ("b", lambda data: data.pop(SEAL))):
        (tmp_path / "one.S").write_bytes((tmp_path / "one.S").read_bytes().replace(b"\n", b"\r\n"))
        edit_manifest(tmp_path, edit)
        assert write(tmp_path, body=body).written


def test_without_its_manifest_a_file_may_have_been_edited(tmp_path):
    write(tmp_path)
    whole = contents(tmp_path)
    (tmp_path / "manifest.json").write_bytes(whole["manifest.json"][:100])
    refused(tmp_path, "one.S may have been edited")
    write(tmp_path, force=True)
    (tmp_path / "manifest.json").unlink()
    write(tmp_path)
    assert contents(tmp_path) == whole


@pytest.mark.parametrize("name", ["one.h", "manifest.json"])
@pytest.mark.parametrize("text", ['{"sources": ["main.c"]}', '{"a": 1 /* ours */}', "{}", "[1,]"])
def test_a_users_file_of_the_same_name_stops_everything(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    refused(tmp_path, f"{name} is in the way", force=True)


def test_another_output_and_a_link_stop_everything(tmp_path):
    write(tmp_path)
    refused(tmp_path, "holds another output, that of one.h", prefix="two", force=True)
    (tmp_path / "one.h").rename(tmp_path / "moved.h")
    (tmp_path / "one.h").symlink_to("moved.h")
    refused(tmp_path, "one.h is a symbolic link", force=True)


def test_a_users_cmake_lists_is_kept(tmp_path):
    (tmp_path / "CMakeLists.txt").write_text("project(mine)")
    for _ in range(2):
        assert "include one.cmake" in write(tmp_path).notes[0]
    assert (tmp_path / "CMakeLists.txt").read_text() == "project(mine)"


def test_a_file_saved_during_the_checks_is_kept(tmp_path, monkeypatch):
    def save(*_):
        (tmp_path / "one.h").write_text("saved")
        return {}

    write(tmp_path)
    monkeypatch.setattr(delivery, "emulate_and_prove", save)
    with pytest.raises(RequestError, match=r"one\.h was edited"):
        write(tmp_path, body="new", no_check=False)
    assert (tmp_path / "one.h").read_text() == "saved"


def test_a_failed_check_leaves_the_old_output(tmp_path, monkeypatch):
    write(tmp_path / "old")
    before = contents(tmp_path)
    verdict = {"proof": Report([Check("ntt", "range", False, "overflows")])}
    monkeypatch.setattr(delivery, "emulate_and_prove", lambda *_: verdict)
    for folder in ("old", "new/deeper"):
        outcome = write(tmp_path / folder, body="nop", no_check=False)
        assert (outcome.passed, outcome.written) == (False, False)
    assert contents(tmp_path) == before


def before_move(monkeypatch, number, action):
    moves, move = count(), os.replace
    monkeypatch.setattr(
        os, "replace", lambda *paths: (next(moves) == number and action(), move(*paths))
    )


@pytest.mark.parametrize("number", range(12))
def test_no_move_mixes_two_outputs_and_an_error_undoes_all(tmp_path, monkeypatch, number):
    def fail():
        seen = {b"second" in path.read_bytes() for path in tmp_path.glob("[!.]*.*")}
        assert len(seen) <= 1
        raise OSError(28, os.strerror(28))

    write(tmp_path, body="first")
    before = contents(tmp_path)
    before_move(monkeypatch, number, fail)
    with pytest.raises(OSError, match="space"):
        write(tmp_path, body="second", more=["deep/new.c"])
    assert contents(tmp_path) == before


def test_a_signal_waits_for_the_last_move(tmp_path, monkeypatch):
    write(tmp_path / "a", body="second")
    write(tmp_path / "b", body="first")
    before_move(monkeypatch, 8, lambda: signal.raise_signal(signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "b", body="second")
    signal.signal(signal.SIGINT, handler)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")


def test_runs_at_the_same_time_take_turns(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda _: write(tmp_path).written, range(40)))


def test_a_file_or_a_looping_link_is_no_destination(tmp_path):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "loop").symlink_to("loop")
    for folder in ("file", "file/below", "loop", "loop/below"):
        with pytest.raises(RequestError, match=r"is not a folder|is a link to no folder"):
            write(tmp_path / folder)


@pytest.mark.parametrize("name", ["link/x.c", "../elsewhere/x.c"])
def test_nothing_outside_the_folder_is_removed(tmp_path, name):
    folder, outside = tmp_path / "out", tmp_path / "elsewhere"
    write(folder)
    outside.mkdir()
    (outside / "x.c").write_text("mine")
    (folder / "link").symlink_to(outside)
    edit_manifest(folder, lambda data: data["files"].update({name: digest(b"mine")}))
    write(folder, force=True)
    assert (outside / "x.c").exists()


def test_a_report_goes_through_a_link_or_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    (link := tmp_path / "link").symlink_to(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    for path in (pipe, link):
        JUNIT.write(path, "report")
        assert os.read(reader, 100) == b"report"
    os.close(reader)
    assert link.is_symlink()


def test_a_report_replaces_only_its_own_kind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    generate = ("generate", *SMALL, "--kernels", "reduce", "--prefix", "p", "-o", "k")
    invoke(*generate, "--junit", "k/p.S", status=2)
    assert not contents(tmp_path)
    for _ in range(2):
        invoke(*generate, "--junit", "report.xml")
        invoke("prove", "k", "--smtlib", "lemmas.smt2")
    before = contents(tmp_path)
    for words in ("verify k --junit", "prove k --junit", "prove k --smtlib", "kat k -o"):
        assert "k/p.S is in the way" in invoke(*words.split(), "k/p.S", status=2).output
    assert contents(tmp_path) == before


def test_explore_keeps_foreign_and_edited_files(tmp_path):
    explore = ("explore", *SMALL, "--kernel", "basemul", "--jobs", 1, "-o", tmp_path)
    (table := tmp_path / "explore.csv").write_text("mine")
    assert "is in the way" in invoke(*explore, "--force", status=2).output
    table.unlink()
    invoke(*explore)
    invoke(*explore, "--registers", 20)
    table.write_text(table.read_text() + "my row")
    assert "explore.csv was edited" in invoke(*explore, status=2).output
    invoke(*explore, "--force")
