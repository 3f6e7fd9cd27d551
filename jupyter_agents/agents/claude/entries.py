"""The entries of a transcript, as items of the conversation.

Every id comes from the transcript alone, so reading a file again adds nothing. A reply is named
after the user's entry that it follows, which lets it be shown before its own entry is written.
"""

import hashlib
import re
from collections import Counter
from typing import Literal

from msgspec.structs import replace

from ...model import Item, Json
from ..contract import Context
from . import tools

MAX_OUTPUT_LENGTH = 50_000
TITLE_LENGTH = 80
_USAGE = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
_STYLE = re.compile(r"\x1b\[[\d;]*m")
_PASTED = re.compile(r"<pasted_content[^<>]*>\n?|\n?</pasted_content[^<>]*>")
# Claude Code writes as the user, in tags like these, what the user did not say.
_OUTPUTS = ("local-command-stdout", "local-command-stderr", "bash-stdout", "bash-stderr")
_FILLER = "No response requested."
_INTERRUPTED = "Interrupted."
# A change through the SDK is written only behind the next message, where it would be out of place.
_MODEL_CHANGE = ("/model ", "Set model to ")

Kind = Literal["user", "notice"]


class Entries:
    def __init__(self, host: Context) -> None:
        # The kinds of entry and block that looked like messages but could not be read.
        self.unknown: Counter[str] = Counter()
        self.prompts = self.replies_read = self.interruptions = 0
        # The latest reply's text, and the id of the next one if one is due.
        self.last_reply = ""
        self.due_reply: str | None = None
        self.running: dict[str, Item] = {}
        self._host = host
        self._seen: set[str] = set()
        self._cause, self._replies = "", 0
        self._queued: dict[str, str] = {}
        self._queued_in_earlier_file: set[str] = set()
        self._last_prompt: tuple[str | None, str] | None = None
        self._answered: dict[str | None, str] = {}
        self._tasks = tools.TaskList()
        self._title_rank = 0

    def begin_file(self) -> None:
        self.due_reply, self._title_rank, self._last_prompt = None, 0, None
        self._answered.clear()
        self._queued_in_earlier_file = set(self._queued)

    def end_process(self) -> None:
        """Close what a process that is gone has left open."""
        self._abandon_calls()
        for name, text in self._queued.items():
            notice = f"Claude Code ended before it read this message:\n\n{text}"
            self._host.put(Item(id=f"{name}-unread", kind="notice", text=notice))
        self._queued.clear()
        self.due_reply = None

    def _abandon_calls(self) -> None:
        for call in self.running.values():
            self._host.put(replace(call, state="failed", output="Claude Code ended first."))
        self.running.clear()

    def take(self, entry: Json | None) -> None:
        if entry is None:
            self.unknown["not JSON"] += 1
            return
        try:
            if not entry.get("isSidechain") and entry.get("uuid") not in self._seen:
                self._seen.update(filter(None, [entry.get("uuid")]))
                self._read(entry)
        except (KeyError, TypeError, AttributeError):
            self.unknown[str(entry.get("type"))] += 1

    def _read(self, entry: Json) -> None:
        match entry:
            case {"type": "user"}:
                self._user(entry, entry["message"]["content"])
            case {"type": "attachment", "attachment": {"type": "queued_command"} as taken}:
                self._user(entry | {"isMeta": taken.get("isMeta")}, taken["prompt"])
            case {"type": "assistant"}:
                self._assistant(entry, entry["message"])
            case {"type": "system"}:
                self._system(entry)
            case {"type": "queue-operation"}:
                self._queue(entry)
            case {"type": "custom-title", "customTitle": str(title)}:
                self._entitle(3, title)
            case {"type": "ai-title", "aiTitle": str(title)}:
                self._entitle(2, title)
            case {"uuid": _, "type": kind} if kind not in ("attachment", "progress"):
                # Only messages have a uuid. The rest is bookkeeping, with new kinds every week.
                self.unknown[str(kind)] += 1

    def _put(self, entry: Json, item: Item) -> None:
        self._host.put(replace(item, time=str(entry.get("timestamp", ""))))

    def _entitle(self, rank: int, title: str) -> None:
        """A given name beats Claude Code's title, which beats the first prompt's words."""
        if title and rank >= self._title_rank:
            self._title_rank = max(rank, 2)
            self._host.report(title=title)

    def _user(self, entry: Json, content: str | list[Json]) -> None:
        if entry.get("isMeta") or entry.get("isCompactSummary"):
            return
        self._cause, self._replies = entry["uuid"], 0
        self.due_reply = self._reply_id
        results = [block for block in _blocks(content) if block["type"] == "tool_result"]
        for result in results:
            self._finish_call(result, entry.get("toolUseResult"))
        if "promptSource" in entry:  # a new turn
            self._abandon_calls()
        kind, text = _meaning(_text_of(content))
        if not text or (self._queued and text.startswith(_MODEL_CHANGE)):
            return
        if (kind, text) == ("notice", _INTERRUPTED):
            self.interruptions += 1
            self.due_reply = None
        if kind == "user":
            self._entitle(1, first_words(entry))
            self._note_rewind(entry, text)
            if entry.get("promptSource") != "typed" and self._was_queued(entry["uuid"], text):
                return
            self.prompts += 1
        self._put(entry, Item(id=entry["uuid"], kind=kind, text=text))

    def _note_rewind(self, entry: Json, text: str) -> None:
        """Entries form a tree. A second prompt at one place means that the first is forgotten."""
        parent = entry.get("parentUuid")
        if forgotten := self._answered.pop(parent, None):
            notice = f"The conversation was rewound to before: {forgotten}"
            self._put(entry, Item(id=f"{entry['uuid']}-rewind", kind="notice", text=notice))
        self._last_prompt = parent, text[:TITLE_LENGTH]

    def _queue(self, entry: Json) -> None:
        """A message that waits inside Claude Code is shown at once, and not again when taken."""
        kind, text = _meaning(_text_of(entry.get("content") or ""))
        if kind != "user" or not text or text.startswith("/"):
            return
        if entry["operation"] == "enqueue":
            name = hashlib.sha256(f"{entry['timestamp']} {text}".encode()).hexdigest()[:32]
            if name not in self._seen:
                self._seen.add(name)
                self._queued[name] = text
                self.prompts += 1
                self._put(entry, Item(id=name, kind="user", text=text))
        elif entry["operation"].startswith("pop"):  # taken back, to be edited
            self._unqueue(text)

    def _was_queued(self, entry_id: str, text: str) -> bool:
        """One queued behind a `/clear` is taken in the next file, and a resume reads only that."""
        carried_over = self._host.memory.get("carried_over", [])
        if entry_id in carried_over:
            return True
        taken = self._unqueue(text)
        if self._queued_in_earlier_file.intersection(taken):
            self._host.remember(carried_over=[*carried_over, entry_id])
        return bool(taken)

    def _unqueue(self, text: str) -> list[str]:
        """Several in a row may be taken as one. Older ones may be a dead process's, never read."""
        wanted, names = text.split(), list(self._queued)
        for first in reversed(range(len(names))):
            matched = 0
            for last in range(first, len(names)):
                words = self._queued[names[last]].split()
                if words != wanted[matched : matched + len(words)]:
                    break
                matched += len(words)
                if matched == len(wanted):
                    for name in (taken := names[first : last + 1]):
                        del self._queued[name]
                    return taken
        return []

    @property
    def _reply_id(self) -> str:
        return f"{self._cause}-{self._replies}"

    def _assistant(self, entry: Json, message: Json) -> None:
        if message.get("model") == "<synthetic>":
            text = _text_of(message["content"])
            if text != _FILLER:
                self._note_reply(text)
                self._put(entry, Item(id=entry["uuid"], kind="notice", text=text))
            return
        if self._last_prompt:
            self._answered[self._last_prompt[0]] = self._last_prompt[1]
        for block in _blocks(message["content"]):
            self._block(entry, block)
        usage = message.get("usage") or {}
        if tokens := sum(usage.get(name) or 0 for name in _USAGE):
            self._host.report(tokens=tokens)

    def _note_reply(self, text: str) -> None:
        self.last_reply, self.due_reply = text, None
        self.replies_read += 1

    def _block(self, entry: Json, block: Json) -> None:
        match block:
            case {"type": "text", "text": str(text)}:
                if text.strip():
                    self._put(entry, Item(id=self._reply_id, kind="assistant", text=text))
                    self._replies += 1
                    self._note_reply(text)
            case {"type": "thinking", "thinking": str(text)}:
                self._thought(entry, text)
            case {"type": "tool_use", "id": str(name), "name": str(tool), "input": dict(given)}:
                call = Item(id=name, kind="tool", text=tools.summary(given), tool=tool, input=given)
                call.state, call.view = "running", tools.view(tool, given)
                self.running[name], self.due_reply = call, None
                if not self._host.has_item(name):
                    self._put(entry, call)
            case {"type": kind} if not kind.endswith(("thinking", "tool_use", "tool_result")):
                self.unknown[str(kind)] += 1

    def _thought(self, entry: Json, text: str) -> None:
        name = thought_before(self._reply_id)
        if name in self._seen:
            name = entry["uuid"]
        self._seen.add(name)
        # No hook tells of thoughts. One that comes after its reply was shown has lost its place.
        too_late = self._host.has_item(self._reply_id) and not self._host.has_item(name)
        if text.strip() and not too_late:
            self._put(entry, Item(id=name, kind="thinking", text=text))

    def _finish_call(self, result: Json, details: object) -> None:
        if (call := self.running.pop(result["tool_use_id"], None)) is None:
            return
        output = _STYLE.sub("", _text_of(result.get("content") or ""))
        if len(output) > MAX_OUTPUT_LENGTH:
            output = f"{output[:MAX_OUTPUT_LENGTH]}\n[{len(output):,} characters in all]"
        if result.get("is_error"):
            output = _inside("tool_use_error", output) or output
            self._host.put(replace(call, state="failed", output=output))
        else:
            view = self._tasks.after(call.tool or "", call.input or {}, details) or call.view
            self._host.put(replace(call, state="done", output=output, view=view))

    def _system(self, entry: Json) -> None:
        kind: Kind = "notice"
        match entry:
            case {"subtype": "local_command", "content": str(content)}:
                kind, text = _meaning(content)
                self.prompts += kind == "user"
            case {"subtype": "compact_boundary"}:
                text = "The conversation was compacted."
                self._host.report(tokens=entry.get("compactMetadata", {}).get("postTokens"))
            case {"subtype": "api_error", "retryAttempt": 1}:
                text = "The model's service failed. Claude Code is trying again."
            case {"level": "warning" | "error", "content": str(content)}:
                text = _STYLE.sub("", content)
            case _:
                return
        if text:
            self._put(entry, Item(id=entry["uuid"], kind=kind, text=text))


def thought_before(reply_id: str) -> str:
    return f"{reply_id}-thought"


def first_words(entry: Json) -> str:
    """The start of a prompt, to name a conversation by. Empty for any other entry."""
    match entry:
        case {"type": "user", "message": {"content": str(content) | list(content)}}:
            kind, text = _meaning(_text_of(content))
            if kind == "user" and not entry.get("isMeta") and not text.startswith("/"):
                return " ".join(text[:TITLE_LENGTH].split())
    return ""


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text_of(content: str | list[Json]) -> str:
    blocks = [block for block in _blocks(content) if isinstance(block, dict)]
    texts = [str(block.get("text")) for block in blocks if block.get("type") == "text"]
    images = ["[image]" for block in blocks if block.get("type") == "image"]
    return "\n".join(texts or images)


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _meaning(text: str) -> tuple[Kind, str]:
    """What a user's entry says to a reader, and whether the user said it."""
    text = text.strip()
    tag = text[1:40].partition(">")[0] if text.startswith("<") and text.endswith(">") else ""
    if tag in ("command-name", "command-message"):
        return "user", f"{_inside('command-name', text)} {_inside('command-args', text)}".strip()
    if tag == "bash-input":
        return "user", f"! {_inside(tag, text)}"
    if tag in _OUTPUTS:
        return "notice", _STYLE.sub("", "\n".join(_inside(t, text) for t in _OUTPUTS)).strip()
    if text.startswith("<task-notification>"):
        return "notice", _inside("summary", text)
    if text.startswith("[Request interrupted by user"):
        return "notice", _INTERRUPTED
    return "user", _PASTED.sub("", text).strip()
