"""What the kernel knows, as text for an agent: variables, and the last error."""

import re
import reprlib
import sys
import traceback
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

import IPython
from IPython.core.error import UsageError
from IPython.core.interactiveshell import ExecutionResult

from ...errors import InvalidError

MAX_CHARACTERS = 6000
MAX_ENTRIES = 50


def describe_variable(name: str, namespace: Mapping[str, object]) -> str:
    if name not in namespace:
        raise InvalidError(f"There is no variable {name[:80]!r} in this kernel.")
    value = namespace[name]
    kind = type(value)
    lines = [f"type: {kind.__module__}.{kind.__qualname__}".replace(" builtins.", " ")]
    if isinstance(value, str | bytes | list | tuple | dict | set):
        lines.append(f"length: {len(value)}")
    # What the repr of a large array or table leaves out.
    for attribute in "shape", "dtypes" if hasattr(kind, "columns") else "dtype":
        with suppress(Exception):
            lines.append(f"{attribute}: {_clipped(str(getattr(value, attribute)))}")
    lines.append(_clipped(_ShortRepr().repr(value)))
    return f"The notebook's variable `{name}`:\n" + fenced("\n".join(lines))


class _ShortRepr(reprlib.Repr):
    """Takes time in proportion to what it shows, however large and deep the containers."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = MAX_ENTRIES
        self.maxstring = self.maxother = self.maxlong = MAX_CHARACTERS
        self._left = MAX_CHARACTERS

    def repr1(self, x: object, level: int) -> str:
        if (left := self._left) <= 0:
            return "..."
        try:
            text = super().repr1(x, level)
        except Exception as error:
            text = f"<cannot be printed: {error!r}>"
        self._left = left - len(text)
        return text

    def repr_dict(self, x: dict[object, object], level: int) -> str:
        """In its own order, where reprlib would sort it."""
        shown = [*islice(x.items(), MAX_ENTRIES if level > 0 else 0)]
        pairs = [f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in shown]
        return "{" + ", ".join(pairs + ["..."] * (len(shown) < len(x))) + "}"


class LastError:
    """IPython's own record of it is overwritten by any mistyped magic."""

    def __init__(self) -> None:
        self._error: BaseException | None = getattr(sys, "last_value", None)
        self._source: str | None = None

    def note(self, result: ExecutionResult | None) -> None:
        error = result and (result.error_before_exec or result.error_in_exec)
        if result and error and not isinstance(error, UsageError):
            self._error, self._source = error, result.info and result.info.raw_cell

    def describe(self) -> str:
        if self._error is None or isinstance(self._error, UsageError):
            raise InvalidError("No cell has failed in this kernel, so there is no traceback.")
        report = traceback.TracebackException.from_exception(self._error)
        ipython = Path(IPython.__file__).parent
        report.stack[:] = [f for f in report.stack if not Path(f.filename).is_relative_to(ipython)]
        text = f"The notebook's last error:\n{fenced(_clipped(''.join(report.format())))}"
        if self._source:
            text += f"\n\nThe cell that raised it:\n{fenced(_clipped(self._source))}"
        return text


def fenced(text: str) -> str:
    fence = "`" * max(3, longest_backticks(text) + 1)
    return f"{fence}\n{text.rstrip()}\n{fence}"


def longest_backticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _clipped(text: str) -> str:
    if len(text) <= MAX_CHARACTERS:
        return text
    half = MAX_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters left out]\n{text[-half:]}"
