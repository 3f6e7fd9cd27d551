"""Splitting a magic's line into words: as a shell would, but for what people type in prose."""

import re

from ...errors import InvalidError

_PART = re.compile(
    r"""
      (?P<space>\s+)
    | (?P<apostrophe>(?<=[^\W_])')      # as in "don't"
    | '(?P<single>[^']*)'
    | "(?P<double>(?:[^"\\]|\\.)*+)"
    | (?<![^\s=])[“„](?P<curly>[^“”]*)[“”]
    | (?P<unclosed>['"])
    | \\(?P<escaped>[\s'"\\])           # any other backslash is itself, as in \d+
    | (?P<comment>(?<!\S)\#(?=\s))
    | (?P<plain>[^\s'"\\“„]+|.)
    """,
    re.VERBOSE | re.DOTALL,
)


def split(line: str, comments: bool = True) -> list[str]:
    """Nothing is expanded. With `comments`, a lone # ends the line."""
    words: list[list[str]] = [[]]
    for part in _PART.finditer(line):
        kind = part.lastgroup or ""
        if kind == "unclosed":
            raise InvalidError(f"The quote before {line[part.end() :][:40]!r} is not closed.")
        if kind == "comment" and comments:
            break
        if kind == "space":
            words.append([])
        elif kind == "double":
            words[-1].append(re.sub(r'\\(["\\])', r"\1", part[kind]))
        else:
            words[-1].append(part[kind])
    return ["".join(parts) for parts in words if parts]
