"""What the chat says when a launch of the agent ends or is refused."""

from ..model import Session
from .backend import Parts
from .chat import Chat
from .loop import Loop

ERROR_LINES = 12


def screen_lines(parts: Parts) -> list[str]:
    return [line.rstrip() for line in parts.terminal.screen.text().splitlines() if line.strip()]


def tell_exit(chat: Chat, code: int | None, earlier: list[str], shown: list[str]) -> None:
    """`earlier` are the screen's lines from before the launch, and `shown` those to quote from."""
    text = f"The agent exited with code {code}."
    if lines := _added(earlier, shown):
        text = "\n".join([f"{text} Its terminal showed:\n", *lines[-ERROR_LINES:]])
    chat.notice(text, "error")


def tell_cut_short(chat: Chat, loop: Loop) -> None:
    """An agent that is ended tells nothing of it, and half a reply would pass for a whole."""
    if loop.in_turn:
        chat.notice("The turn was stopped, to restart the agent.")
    if loop.seen.background:
        chat.notice("The background work was ended, to restart the agent.")


def tell_refused(chat: Chat, session: Session, settings: dict[str, str | None]) -> None:
    for name, value in settings.items():
        earlier = getattr(session, name) or "its default"
        chat.notice(
            f"The agent would not start with the {name.replace('_', ' ')} {value},"
            f" so it has gone back to {earlier}."
        )


def _added(earlier: list[str], now: list[str]) -> list[str]:
    """The screen's lines below those of earlier programs, some of which may have scrolled off."""
    left = (count for count in range(len(now) - 1, 0, -1) if now[:count] == earlier[-count:])
    return now[next(left, 0) :]
