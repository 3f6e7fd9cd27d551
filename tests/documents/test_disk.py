"""Another program's write, at each moment of ours."""

import errno
import fcntl
import os
import subprocess
import sys
import threading
from contextlib import nullcontext
from pathlib import Path

import pytest

from jupyter_agents.notebook import disk
from tests.support.waiting import until

pytestmark = pytest.mark.fast
IN_PLACE = "import sys; open(sys.argv[1], 'w').write('theirs')"


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "n.ipynb").write_text("old")
    return path


def replace(file):
    disk.replace(file, b"old", b"ours, which is longer", file.with_suffix(".backup"))


def after_the_check(monkeypatch, action):
    """The backup is made between the check and the write."""
    write = disk.write_private
    monkeypatch.setattr(disk, "write_private", lambda *args: (action(), write(*args)))


def test_a_write_before_the_check_stands(file):
    file.write_text("theirs")
    with pytest.raises(disk.OvertakenError):
        replace(file)
    assert file.read_text() == "theirs"


def test_a_rename_after_the_check_stands(file, monkeypatch):
    (draft := file.with_suffix(".new")).write_text("theirs")
    after_the_check(monkeypatch, lambda: draft.replace(file))
    with pytest.raises(disk.OvertakenError):
        replace(file)
    assert file.read_text() == "theirs" and [*file.parent.iterdir()] == [file]


def test_a_write_in_place_after_the_check_stands(file, monkeypatch):
    writers = []

    def write():
        writers.append(subprocess.Popen([sys.executable, "-c", IN_PLACE, file]))
        while writers[0].poll() is None and not is_waited_for(file):
            os.sched_yield()

    after_the_check(monkeypatch, write)
    with pytest.raises(disk.OvertakenError):
        replace(file)
    assert writers[0].wait() == 0 and file.read_text() == "theirs"


def is_waited_for(file):
    locks = Path("/proc/locks").read_text().splitlines()
    return any("BREAKING" in lock and f":{file.stat().st_ino} " in lock for lock in locks)


async def test_a_read_waits_for_a_write_that_has_begun(file, monkeypatch):
    read, waits = [], threading.Event()
    monkeypatch.setattr(disk, "CLOSE_SECONDS", 3600)
    monkeypatch.setattr(disk.random, "uniform", lambda *_: waits.set() or 0.01)
    with file.open("w") as writer:
        reader = threading.Thread(target=lambda: read.append(disk.read_whole(file)))
        reader.start()
        await until(lambda: waits.is_set() or read)
        writer.write("theirs")
    reader.join()
    assert read == [b"theirs"]


def test_a_pager_that_keeps_the_file_open_does_not_stop_a_save(file, monkeypatch):
    monkeypatch.setattr(disk, "CLOSE_SECONDS", 0.05)
    with file.open():
        replace(file)
    assert file.read_text() == "ours, which is longer"


@pytest.fixture
def no_leases(monkeypatch):
    """NFS refuses a lease in this way."""
    control = fcntl.fcntl

    def refuse(file, order, *args):
        if order == fcntl.F_SETLEASE:
            raise OSError(errno.EINVAL, "Invalid argument")
        return control(file, order, *args)

    monkeypatch.setattr(fcntl, "fcntl", refuse)


def test_with_no_lease_a_write_after_the_check_stands(file, monkeypatch, no_leases):
    after_the_check(monkeypatch, lambda: file.write_text("theirs"))
    with pytest.raises(disk.OvertakenError):
        replace(file)
    assert file.read_text() == "theirs" and [*file.parent.iterdir()] == [file]


def test_with_no_lease_a_read_waits_for_the_rest(file, monkeypatch, no_leases):
    parts = ['{"cells": [{}', "]}"]
    monkeypatch.setattr(disk, "FILL_SECONDS", 3600)
    with file.open("wb", buffering=0) as writer:
        # The reader's every pause lets the writer take one step.
        monkeypatch.setattr(
            disk.random, "uniform", lambda *_: writer.write(parts.pop(0).encode()) * 0
        )
        assert disk.read_whole(file) == b'{"cells": [{}]}'


@pytest.mark.parametrize(("text", "age"), [("{\n<<<<<<< HEAD", 0), ("{", 7200)])
def test_with_no_lease_a_file_that_stays_broken_is_read(file, monkeypatch, no_leases, text, age):
    monkeypatch.setattr(disk, "FILL_SECONDS", 3600)
    file.write_text(text)
    os.utime(file, (0, file.stat().st_mtime - age))
    assert disk.read_whole(file) == text.encode()


OURS = b'{\n "cells": [%b]\n}\n' % b", ".join([b'"ours"'] * 5)
SHORT, LONG = (b'{\n "cells": [%b]\n}\n' % b", ".join([b'"theirs"'] * n) for n in (1, 9))


@pytest.mark.parametrize(
    ("before", "after", "left"),
    [(b"", SHORT, SHORT), (b"", LONG, LONG), (LONG, b"", OURS), (LONG[:22], LONG[22:], OURS)],
    ids=["shorter after", "longer after", "before", "around"],
)
def test_with_no_lease_two_writes_at_once_leave_a_whole_notebook(
    file, monkeypatch, no_leases, before, after, left
):
    """The other program empties the file after our last check, and writes around our write."""

    def write(*to):
        monkeypatch.setattr(os, "pwrite", pwrite)
        with file.open("wb", buffering=0) as other:
            other.write(before)
            done = pwrite(*to)
            other.write(after)
        return done

    pwrite = os.pwrite
    monkeypatch.setattr(os, "pwrite", write)
    monkeypatch.setattr(disk, "PAUSE_SECONDS", 0)
    with nullcontext() if left == OURS else pytest.raises(disk.OvertakenError):
        disk.replace(file, b"old", OURS, file.with_suffix(".backup"))
    assert file.read_bytes() == left
    remains = [path.read_bytes()[-20:] for path in file.parent.glob("*.invalid")]
    assert remains == [LONG[-20:]] * (left == OURS)


@pytest.mark.parametrize(("theirs", "left"), [(SHORT, SHORT), (LONG, OURS)], ids=["short", "long"])
def test_with_no_lease_a_write_just_before_our_cut_leaves_a_whole_notebook(
    file, monkeypatch, no_leases, theirs, left
):
    def then_write(opened, data):
        return holds(opened, data) and (not data.endswith(b" ") or file.write_bytes(theirs))

    holds = disk._holds
    monkeypatch.setattr(disk, "_holds", then_write)
    monkeypatch.setattr(disk, "PAUSE_SECONDS", 0)
    file.write_bytes(old := b"old" * 100)
    with nullcontext() if left == OURS else pytest.raises(disk.OvertakenError):
        disk.replace(file, old, OURS, file.with_suffix(".backup"))
    assert file.read_bytes() == left


@pytest.mark.parametrize(
    "theirs", [b'{\n "cells": [NaN]}', b'{\n "cells": [\n<<<<<<< HEAD', b"{", b"text"]
)
def test_with_no_lease_a_write_that_follows_ours_is_left_alone(
    file, monkeypatch, no_leases, theirs
):
    monkeypatch.setattr(disk.linkless, "unlink", lambda _: file.write_bytes(theirs))
    monkeypatch.setattr(disk, "FILL_SECONDS", 0.05)
    monkeypatch.setattr(disk, "PAUSE_SECONDS", 0)
    with pytest.raises(disk.OvertakenError):
        disk.replace(file, b"old", OURS, file.with_suffix(".backup"))
    assert file.read_bytes() == theirs
