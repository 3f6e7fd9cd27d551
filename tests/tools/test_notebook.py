"""The notebook's tools, on real files."""

import json
import re

import nbformat

from tests.support.lab import write_notebook
from tests.tools.calling import PLOT, bind, tools_of


def valid_cells(path):
    content = nbformat.from_dict(json.loads(path.read_text()))
    assert not [*nbformat.validator.iter_validate(content)]
    return nbformat.read(path, 4).cells


async def test_reading_editing_and_running_cells(sandbox, kernel, notebook):
    notebook.chmod(0o640)
    bind(sandbox, "mine", notebook, kernel)
    async with tools_of(sandbox, "mine") as tools:

        async def insert(**arguments):
            return re.search(r"cell (\S+)\.", await tools.ask("insert_cell", **arguments))[1]

        plot = await insert(source=f"print(rows)\n{PLOT}")
        title = await insert(source="# Größe", cell_type="markdown", before="first")
        assert "NameError" in await tools.refusal("run_cell", cell=plot)
        assert valid_cells(notebook)[2].outputs[0].ename == "NameError"
        assert "markdown" in await tools.refusal("run_cell", cell=title)
        await tools.ask("edit_cell", cell="first", source="rows = [6]\nrows")
        assert await tools.ask("run_cell", cell="first") == "[6]"
        await tools.ask("run_cell", cell=plot)

        cells = valid_cells(notebook)
        assert [cell.id for cell in cells] == [title, "first", plot]
        assert [output.output_type for output in cells[2].outputs] == ["stream", "display_data"]
        assert cells[2].execution_count == cells[1].execution_count + 1
        assert notebook.stat().st_mode & 0o777 == 0o640

        text = await tools.ask("read_notebook")
        assert "# Größe" in text and "[6]\n[image/png]" in text
        assert len(text) < 500 and not tools.figures
        await tools.ask("read_notebook", cell=plot)
        assert len(tools.figures) == 1

        # The user's save, in the middle of a run, is not undone.
        rewrite = f"p = __import__('pathlib').Path({str(notebook)!r})\n"
        rewrite += "p.write_text(p.read_text().replace('# SAME'.lower(), '# saved'));  # same"
        assert "changed while it ran" in await tools.refusal(
            "run_cell", cell=await insert(source=rewrite)
        )
        assert valid_cells(notebook)[-1].source.endswith("# saved")


async def test_old_long_and_broken_notebooks(sandbox, notebook):
    async with tools_of(sandbox, "mine") as tools:
        assert "%agent attach mine" in await tools.refusal("read_notebook")
        bind(sandbox, "mine", notebook)
        assert "kernel is gone" in await tools.refusal("run_cell", cell="first")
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
