"""Keeping prose from IPython, which tidies a cell as if it were code before any magic sees it."""

import re

_CELL = re.compile(r"\s*%%agent(?![^ \t\n])([^\n]*)\n(.+)", re.DOTALL)
_QUESTION = re.compile(r"(\s*)%agent +(\S+ .*\?)\s*")


class KeepProse:
    """An input transformer, to run first. It turns what is at risk into the magic's call."""

    # Keeps it out of a console's test for whether a cell is complete.
    has_side_effects = True

    def __call__(self, lines: list[str]) -> list[str]:
        cell = "".join(lines)
        # A pasted session would lose its >>> prompts.
        if found := _CELL.fullmatch(cell):
            return [f"get_ipython().run_cell_magic('agent', {found[1]!r}, {found[2]!r})\n"]
        if cell.lstrip().startswith("%%"):
            return lines
        # `%agent send ID why?` would be a call for help on `why`.
        return [
            f"{found[1]}get_ipython().run_line_magic('agent', {found[2]!r})\n"
            if (found := _QUESTION.fullmatch(line))
            else line
            for line in lines
        ]
