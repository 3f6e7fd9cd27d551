"""A message as keys that Claude Code's input box takes for text, and for nothing else."""

import re
import unicodedata

from .prompt_box import PromptBox

# A longer paste, or one of several lines, is folded, and the model is told that its words may not
# be the user's. So we make many small ones.
PIECE_LENGTH = 500
# Past these the box folds its content anyway, and it slows with each paste.
MAX_LENGTH, MAX_LINES = 9000, 200

_AS_TEXT = {
    **{code: 0x2400 + code for code in range(0x20) if chr(code) not in "\t\n"},  # ␛ and the like
    **dict.fromkeys(range(0x7F, 0xA0), 0xFFFD),
}
# A paste that ends like an image's name is taken for a dropped file, and swallows the next Enter.
_CUTS = re.compile(r"(?<=\n)|(?<=\.)(?=png|jpe?g|gif|webp)", re.IGNORECASE)
_FOLDED = re.compile(r"\s*\[Pasted text #\d+[^\]]*\]\s*")
_QUITTING = ("exit", "quit", ":q", ":q!", ":wq", ":wq!")


class Paste:
    def __init__(self, message: str) -> None:
        text = re.sub(r"\r\n?", "\n", message).translate(_AS_TEXT).replace("\t", "    ").strip("\n")
        self.is_command = text.startswith("/")
        # The space in front keeps `!` from meaning the shell. The one behind closes the list of
        # completions, and keeps a last backslash from escaping Enter.
        lead = "" if self.is_command or text[:1].isalnum() else " "
        self._text = f"{lead}{text}{'.' if text.strip() in _QUITTING else ''} "
        self._folded = len(text) > MAX_LENGTH or text.count("\n") > MAX_LINES

    @property
    def keys(self) -> bytes:
        pieces = [
            part[start : start + PIECE_LENGTH]
            for part in _CUTS.split(self._text)
            for start in range(0, len(part), PIECE_LENGTH)
        ]
        return b"".join(map(bracket, [self._text] if self._folded else pieces))

    def fills(self, box: PromptBox | None) -> bool:
        """Whether the box holds this message, whole and alone."""
        if box is None or box.cursor_at_start:
            return False
        if self._folded:
            return bool(_FOLDED.fullmatch(box.before_cursor))
        shown, whole = _essence(box.before_cursor), _essence(self._text)
        return whole.endswith(shown) if box.scrolled else whole == shown

    def is_prompt(self, prompt: str) -> bool:
        return _essence(self._text) in _essence(prompt)


def bracket(text: str) -> bytes:
    return b"\x1b[200~" + text.encode(errors="replace") + b"\x1b[201~"


def _essence(text: str) -> str:
    """What is left of text however it is wrapped, and whatever a terminal makes of its emoji."""
    letters = unicodedata.normalize("NFC", text)
    return "".join(char for char in letters if "!" <= char <= "~" or char.isalnum())
