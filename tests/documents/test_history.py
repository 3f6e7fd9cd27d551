"""What becomes of a program's write, after a row of saves."""

import json
import re

import nbformat
import pytest

from jupyter_agents.notebook import history, origins
from jupyter_agents.notebook.cells import new_cell
from jupyter_agents.notebook.history_files import HistoryFile
from tests.documents.notebooks import printed

pytestmark = pytest.mark.fast

# A cell is id:source, with >output if it has run, and ; between its lines. A step that begins with
# @ is another program's write, and the others are saves. The last text is what the file then holds.
STALE = {
    "an edit of another cell": ["a:x b:y", "a:x+1 b:y", "@a:x b:z", "a:x+1 b:z"],
    "many saves": ["a:x", "a:x+1", "a:x n:y", "a:x+2 n:y", "@t:z a:x", "t:z a:x+2 n:y"],
    "it read the second save": ["a:x b:y", "a:w b:y", "a:w b:z", "@a:w+1 b:y", "a:w+1 b:z"],
    "a run of all cells": ["a:x b:y", "a:x b:y+1 n:new", "@a:x>1 b:y>2", "a:x>1 b:y+1>2 n:new"],
    "saved outputs": ["a:x b:y", "a:x>hours b:y", "@a:x b:z", "a:x>hours b:z"],
    "a deleted cell": ["a:x b:y c:z", "a:x c:z", "@a:w b:y c:z", "a:w c:z"],
    "a formatter": ["a:f('x')", "a:f('x');g()", '@a:f("x",)', "a:f('x');g() !:f(\"x\",)"],
    "an edit of the same cell": ["a:x=1", "a:x=1;y=3", "@a:x=2", "a:x=1;y=3 !:x=2"],
    "no ids": [":x+y :z", ":x+y+1 :z", "@:x+y :w", ":x+y+1 :w"],
    "it writes twice": ["a:x b:y", "a:x b:y+1", "@a:x>1 b:y", "@a:x>1 b:y>2", "a:x>1 b:y+1>2"],
    "a quick program between": ["a:x b:y", "a:x+1 b:y", "@a:x+2 b:y", "@a:x b:z", "a:x+2 b:z"],
}
WANTED = {
    "an edit of the last save": ["a:x b:y", "a:x+1 b:y", "@a:x+1 b:z"],
    "an earlier file": ["a:x b:y", "a:x+1 b:y>1 n:new", "@a:x b:y"],
    "an earlier file, after a program": ["a:x b:y", "a:w b:y", "@a:w b:z", "@a:x b:y"],
    "typing is taken back": ["a:x>1 b:y", "a:x+1>2 b:y", "@a:x>2 b:y"],
    "and its outputs are cleared": ["a:x>1 b:y>1", "a:x+1>2 b:y>1", "@a:x b:y>1"],
    "some of it is taken back": ["a:x b:y c:z", "a:x+1 b:y+1 c:z", "@a:x b:y+1 c:w"],
    "a typo is mended": ["a:df", "a:df.", "a:df.plto()", "@a:df.plot()"],
    "a draft is replaced": ["a:", "a:plot;it", "a:plot;it;by;year", "@a:df.hist()"],
    "an edit clears outputs": ["a:x+y", "a:x+y>1", "@a:x+y+1"],
    "all outputs are cleared": ["a:x>0 b:y", "a:x>0 b:y>2", "@a:x b:y"],
    "a program takes back its own": ["a:x b:y", "@a:x;debug b:y", "@a:x b:z"],
    "another notebook": ["a:", "a:x b:y", "@p:other q:cells"],
    "a notebook that is made afresh": ["a:x b:y", "a:x+1 b:y", "@p:x q:z"],
    "the same write again": ["a:x b:y", "a:x+1 b:y", "@a:x b:z", "@a:x b:z"],
}
# After the steps, the saves that are kept. The person is told of one that begins with a !.
KEPT = {
    "an earlier file": ["a:x", "a:x n:new>1", "@a:x", "!a:x n:new>1"],
    "an earlier text": ["a:x>1 b:y", "a:x;more>2 b:y", "@a:x b:y", "!a:x;more>2 b:y"],
    "made afresh": ["a:x b:y", "a:x+1 b:y", "@p:x q:z", "!a:x+1 b:y"],
    "no ids": [":x+y", ":x+y :new", "@:x+y", "!:x+y :new"],
    "a line that another cell has too": ["a:x", "a:x n:x", "@a:x", "!a:x n:x"],
    "after a quick program": ["a:x b:y", "a:x;new b:y", "@a:x;new b:z", "@p:q", "!a:x;new b:y"],
    "an ordinary edit": ["a:df", "a:df.plto()", "@a:df.plot()", "a:df.plto()"],
    "the same save again": ["a: b:", "a:x b:y", "@a:w b:y", "@a:w b:z", "a:x b:y"],
    "and then all of it": ["a: b:", "a:x b:y", "@a:w b:y", "@p:q", "!a:x b:y"],
    "two saves": ["a:", "a:x", "@a:", "a:y", "@a:z", "!a:x | a:y"],
    "a merged write": ["a:x b:y", "a:x+1 b:y", "@a:x b:z", ""],
    "an edit of text that no save added": ["a:x b:y", "a:x+1 b:y", "@a:x+1 b:z", ""],
    "a line that has moved": ["a:x b:y", "a:x;new b:y", "@a:w b:new;y", ""],
    "a program's own line": ["a:x", "@a:x;debug", "a:x;debug b:y", "@a:x b:y", ""],
    "a line that the person took out": ["a:x", "a:x;new", "a:x", "@a:x;new", "@p:q", ""],
    "a notebook that was only run": ["a:x", "a:x>1", "@p:q", ""],
}


def file_of(text):
    cells = []
    for name, source, output in re.findall(r"(\w*):([^ >]*)>?(\S*)", text):
        cells.append(new_cell(name, "code", source.replace(";", "\n")))
        cells[-1]["outputs"] = [printed(output)] if output else []
        if not name:
            del cells[-1]["id"]
    minor = 5 if "id" in cells[0] else 4
    content = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": minor}
    return json.dumps(content).encode()


def text_of(data, clashes=()):
    nbformat.validate(json.loads(data))

    def written(cell):
        name = "!" if cell.get("id") in clashes else cell.get("id", "")
        outputs = ["".join(output["text"]) for output in cell["outputs"]]
        return ">".join([f"{name}:{''.join(cell['source'])}", *outputs]).replace("\n", ";")

    return " ".join(map(written, json.loads(data)["cells"]))


class Past:
    """The first step is the file as it was found."""

    def __init__(self, root, restarts):
        self.root, self.restarts, self.clashes = root, restarts, []
        self.file = HistoryFile(root, root / "n.ipynb")

    def load(self):
        if self.restarts and self.file.exists():
            self.file = HistoryFile(self.root, self.root / "n.ipynb")
        return self.file.load()

    def take(self, first, *steps):
        self.load().found(file_of(first))
        for step in steps:
            past, data = self.load(), file_of(step)
            if not step.startswith("@"):
                self.file.append(past.saved(data))
                continue
            mended, dropped = past.mend(data), past.dropped(data)
            past.found(data, mended, bool(not mended and dropped and dropped.is_loss))
            self.file.store()
            self.clashes = mended.clashes if mended else []
        return text_of(self.load().content(), self.clashes)

    def kept(self):
        past = self.load()
        return ["!" * one.is_loss + text_of(past.content(one.save)) for one in past.overwritten]


@pytest.fixture(params=["one server", "a restart at each step"])
def past(request, tmp_path):
    return Past(tmp_path, request.param != "one server")


@pytest.mark.parametrize("name", STALE)
def test_a_write_from_an_older_copy_keeps_the_later_saves(past, name):
    assert past.take(*STALE[name][:-1]) == STALE[name][-1]


@pytest.mark.parametrize("name", WANTED)
def test_a_wanted_change_stands(past, name):
    assert past.take(*WANTED[name]) == WANTED[name][-1][1:]


@pytest.mark.parametrize("name", KEPT)
def test_a_save_that_loses_text_is_kept(past, name):
    past.take(*KEPT[name][:-1])
    assert " | ".join(past.kept()) == KEPT[name][-1]


def test_ordinary_edits_do_not_push_out_a_loss(past, monkeypatch):
    monkeypatch.setattr(history, "MAX_OVERWRITTEN", 2)
    past.take("a:", "a:lost", "@a:", "a:one", "@a:two", "a:three", "@a:four")
    assert past.kept() == ["!a:lost", "a:three"]


def test_a_version_that_is_too_old_is_no_programs_copy(past, monkeypatch):
    monkeypatch.setattr(origins, "MAX_SECONDS", -60)
    assert past.take(*STALE["an edit of another cell"][:-1]) == "a:x b:z"
    assert past.kept() == ["!a:x+1 b:y"]


@pytest.mark.parametrize(
    "cells", ['[{"source": ""}]', '[{"source": "", "cell_type": "raw", "id": [1]}]', "[1]", "["]
)
def test_what_is_no_notebook_is_passed_over(cells):
    past, data = history.History(), b'{"nbformat": 4, "metadata": {}, "cells": %b}' % cells.encode()
    past.saved(file_of("a:x"))
    past.saved(data)
    past.found(data, past.mend(data))
    assert past.ends_with(file_of("a:x"))


@pytest.mark.parametrize("damage", [(b'"z"', rb'"\ud800"'), (b'minor": 5', b'minor": null')])
def test_a_write_that_cannot_be_merged_is_left_as_it_is(damage):
    past = history.History()
    past.saved(file_of("a:x b:y"))
    past.saved(file_of("a:x+1 b:y"))
    assert past.mend(file_of("a:x b:z"))
    assert past.mend(file_of("a:x b:z").replace(*damage)) is None


def test_a_cell_that_was_written_without_its_outputs_field_is_merged():
    past = history.History()
    past.saved(file_of("a:x>1 b:y"))
    past.saved(file_of("a:x+1>1 b:y"))
    written = json.loads(file_of("a:x b:z"))
    del written["cells"][0]["outputs"]
    cells = json.loads(past.mend(json.dumps(written).encode()).data)["cells"]
    assert [(cell["source"], cell["outputs"]) for cell in cells] == [(["x+1"], []), (["z"], [])]
