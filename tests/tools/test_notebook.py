"""The notebook's tools, on real files."""

import json
import re
import resource
from threading import Event

import nbformat
import pytest

from jupyter_agents.tools.calls import answer
from jupyter_agents.tools.notebook import Notebook
from tests.support.lab import write_notebook
from tests.tools.calling import PLOT, bind, tools_of


def valid_cells(path):
    content = nbformat.from_dict(json.loads(path.read_text()))
    assert not [*nbformat.validator.iter_validate(content)]
    return nbformat.read(path, 4).cells


async def test_reading_editing_and_running_cells(sandbox, kernel, notebook):
    notebook.chmod(0o640)
    (link := sandbox.root / "link").hardlink_to(notebook)
    bind(sandbox, "mine", notebook, kernel)
    async with tools_of(sandbox, "mine") as tools:

        async def insert(**arguments):
            return re.search(r"cell (\S+)\.", await tools.ask("insert_cell", **arguments))[1]

        drawing = f"print(rows)\n{PLOT}"
        plot = await insert(source=drawing)
        title = await insert(source="# Größe", cell_type="markdown", before="first")
        assert "NameError" in await tools.refusal("run_cell", cell=plot, source=drawing)
        assert valid_cells(notebook)[2].outputs[0].ename == "NameError"
        assert "markdown" in await tools.refusal("run_cell", cell=title, source="# Größe")
        await tools.ask("edit_cell", cell="first", source="rows = [6]\nrows")
        assert "Nothing was run" in await tools.refusal("run_cell", cell="first", source="rows")
        assert "no variables" in await tools.ask("list_variables")
        assert await tools.ask("run_cell", cell="first", source="rows = [6]\nrows\n") == "[6]"
        await tools.ask("run_cell", cell=plot, source=drawing)

        # A run that is stopped before it begins leaves the outputs.
        (stopped := Event()).set()
        call = {"name": "run_cell", "arguments": {"cell": plot, "source": drawing}}
        assert not answer(call, stopped, {}, str(sandbox.data), "mine", "no-host")["isError"]

        cells = valid_cells(notebook)
        assert [cell.id for cell in cells] == [title, "first", plot]
        assert [output.output_type for output in cells[2].outputs] == ["stream", "display_data"]
        assert cells[2].execution_count == cells[1].execution_count + 1
        assert notebook.stat().st_mode & 0o777 == 0o640 and link.samefile(notebook)

        text = await tools.ask("read_notebook")
        assert "# Größe" in text and "[6]\n[image/png]" in text
        assert len(text) < 500 and not tools.figures
        await tools.ask("read_notebook", cell=plot)
        assert len(tools.figures) == 1

        # The user's save, in the middle of a run, is not undone.
        rewrite = f"p = __import__('pathlib').Path({str(notebook)!r})\n"
        rewrite += "p.write_text(p.read_text().replace('# SAME'.lower(), '# saved'));  # same"
        assert "changed while it ran" in await tools.refusal(
            "run_cell", cell=await insert(source=rewrite), source=rewrite
        )
        assert valid_cells(notebook)[-1].source.endswith("# saved")

        # Nor is one between the agent's reading and its edit.
        notebook.write_text(notebook.read_text().replace("rows = [6]", "rows = [7]"))
        assert "since you last read" in await tools.refusal("edit_cell", cell="first", source="1")
        assert "rows = [7]" in await tools.ask("read_notebook")
        for source in "1", "2":
            await tools.ask("edit_cell", cell="first", source=source)


def test_a_write_that_fails_leaves_the_notebook_as_it_was(notebook):
    before, found = notebook.read_bytes(), Notebook(notebook, {})
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            found.edit("first", "x" * 200_000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert notebook.read_bytes() == before and [*notebook.parent.iterdir()] == [notebook]


async def test_old_long_and_broken_notebooks(sandbox, notebook):
    async with tools_of(sandbox, "mine") as tools:
        assert "%agent attach mine" in await tools.refusal("read_notebook")
        bind(sandbox, "mine", notebook)
        first = {"cell": "first", "source": "rows = [4, 5]"}
        assert "kernel is gone" in await tools.refusal("run_cell", **first)
        assert "no cell with the id '2'" in await tools.refusal("edit_cell", cell="2", source="")

        write_notebook(notebook, *({"source": f"cell_{n} = '{'x' * 5000}'"} for n in range(20)))
        old = json.loads(notebook.read_text()) | {"nbformat_minor": 2}
        for cell in old["cells"]:
            del cell["id"]
        notebook.write_text(json.dumps(old))
        text = await tools.ask("read_notebook")
        start = int(re.search(r"start=(\d+)", text)[1])
        assert f"cell_{start - 2} " in text and f"cell_{start - 1} " not in text
        assert f"cell_{start - 1} " in await tools.ask("read_notebook", start=start)
        assert "x" * 5000 in await tools.ask("read_notebook", cell="cell-2")
        await tools.ask("insert_cell", source="new", before="cell-1")
        # The outline does not show a change in the middle of a long cell.
        notebook.write_text(notebook.read_text().replace("x" * 5000, "xy".center(5000, "x")))
        await tools.ask("read_notebook")
        assert "since you last read" in await tools.refusal("edit_cell", cell="cell-2", source="")
        await tools.ask("read_notebook", cell="cell-2")
        await tools.ask("edit_cell", cell="cell-2", source="changed")
        assert [cell.source[:7] for cell in valid_cells(notebook)[:3]] == [
            "new",
            "cell_0 ",
            "changed",
        ]

        for broken in "{", "[]", json.dumps(old | {"surplus": 1}):
            notebook.write_text(broken)
            assert str(notebook) in await tools.refusal("insert_cell", source="1")
            assert notebook.read_text() == broken
        notebook.unlink()
        assert "is gone" in await tools.refusal("read_notebook")
