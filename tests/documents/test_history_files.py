"""A history's file: what a save costs, its bounds, and what other processes do to it."""

import os
import stat

import pytest

from jupyter_agents.changes.turns import live
from jupyter_agents.notebook import history_files
from jupyter_agents.notebook.history_files import HistoryFile
from tests.documents.test_history import file_of, text_of

pytestmark = pytest.mark.fast
LARGE = "x" * 200_000


@pytest.fixture
def opened(tmp_path):
    """Each call gives the file as another server has it."""
    return lambda name="n.ipynb": HistoryFile(tmp_path, tmp_path / name)


@pytest.fixture
def stored(tmp_path):
    return lambda: [*tmp_path.glob("saves/*")]


def save(file, *texts):
    for text in texts:
        file.append(file.load().saved(file_of(text)))


def last(file):
    return text_of(file.load().content())


def test_a_notebook_that_is_only_read_is_not_stored(opened, stored):
    (file := opened()).load().found(file_of("a:x"))
    file.store()
    assert not stored()


def test_a_save_appends_only_what_it_has_changed(opened, stored):
    save(file := opened(), f"a:x>{LARGE} b:y")
    [path] = stored()
    before = path.stat()
    save(file, f"a:x+1>{LARGE} b:y>1")
    assert os.path.samestat(path.stat(), before) and path.stat().st_size < before.st_size + 1000
    assert last(opened()) == f"a:x+1>{LARGE} b:y>1"
    assert not any(stat.S_IMODE(one.stat().st_mode) & 0o077 for one in (path, path.parent))


def test_outputs_that_were_replaced_do_not_pile_up(opened, stored):
    save(opened(), *(f"a:x>{LARGE}{run}" for run in range(20)))
    assert stored()[0].stat().st_size < 8 * len(LARGE)
    assert last(opened()) == f"a:x>{LARGE}19"


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_BYTES", 500_000), ("MAX_FILES", 2), ("MAX_SECONDS", 5000)]
)
def test_the_oldest_history_goes(opened, stored, monkeypatch, limit, value):
    monkeypatch.setattr(history_files, limit, value)
    for name in "abc":
        for path in stored():
            os.utime(path, (0, path.stat().st_mtime - 3000))
        save(opened(name), f"a:x>{LARGE}")
    assert [opened(name).exists() for name in "abc"] == [False, True, True]


def test_a_notebook_that_has_grown_too_large_leaves_no_older_save(opened, stored, monkeypatch):
    monkeypatch.setattr(history_files, "MAX_BYTES", 300_000)
    save(file := opened(), "a:x", f"a:x>{2 * LARGE}")
    assert not stored() and last(file) == f"a:x>{2 * LARGE}"


def test_a_large_notebook_is_stored_without_its_largest_outputs(opened, stored, monkeypatch):
    monkeypatch.setattr(history_files, "MAX_OUTPUT_BYTES", 1000)
    save(opened(), f"a:x>{LARGE} b:y c:z", f"a:x+1>{LARGE} b:y c:z>small")
    assert stored()[0].stat().st_size < 10_000
    mended = opened().load().mend(file_of(f"a:x>{LARGE} b:w c:z"))
    assert text_of(mended.data) == f"a:x+1>{LARGE} b:w c:z>small"


def test_two_servers_share_a_history(opened):
    one, other = opened(), opened()
    save(one, "a:x b:y")
    save(other, "a:x+1 b:y")
    save(one, "a:x+1 b:y n:new")
    assert text_of(other.load().mend(file_of("a:x b:z")).data) == "a:x+1 b:z n:new"


@pytest.mark.parametrize(
    ("damage", "left"),
    [
        (lambda data: data[:-5], "a:x"),
        (lambda data: data[:-40] + bytes(40), "a:x"),
        (lambda data: data.replace(b"\xa4code\xa1y", b"\xa4code\xa1!"), "a:x"),
        (lambda data: data + bytes(100), "a:y"),
        (lambda data: data[:9], None),
        (lambda _: b"", None),
    ],
)
def test_a_file_that_was_damaged_is_used_as_far_as_it_goes(opened, stored, damage, left):
    save(opened(), "a:x", "a:y")
    stored()[0].write_bytes(damage(stored()[0].read_bytes()))
    assert (last(opened()) if opened().load().has_saves else None) == left
    save(opened(), "a:z")
    assert last(opened()) == "a:z"


def test_a_file_that_was_swept_away_comes_back_at_the_next_save(opened, stored):
    save(file := opened(), "a:x b:y", "a:x+1 b:y")
    stored()[0].unlink()
    save(file, "a:x+2 b:y")
    assert text_of(opened().load().mend(file_of("a:x b:z")).data) == "a:x+2 b:z"


@pytest.mark.parametrize("name", ["n.ipynb", "n.py"])
def test_an_undo_is_not_merged_even_if_no_server_hears_of_it(opened, tmp_path, name):
    save(file := opened(name), "a:x b:y", "a:x+1 b:y")
    live.write(tmp_path / name, undone := file_of("a:x b:z"), 0o100644, tmp_path, tmp_path)
    for history in file.load(), opened(name).load():
        assert not history.mend(undone) and not history.dropped(undone)
