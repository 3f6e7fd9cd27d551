"""The conversation and the open requests, and who is told of them."""

import asyncio
import uuid
from functools import partial

from msgspec.structs import replace

from ..errors import ConflictError, InvalidError
from ..model import Answer, Item, Json, Request
from ..store.conversation import Conversation
from ..terminal.saver import Saver
from .state import Listeners, State

LAST_LINE_LENGTH = 160


class Chat:
    def __init__(self, conversation: Conversation, state: State) -> None:
        self.conversation = conversation
        self.followers = Listeners()
        self.saver = Saver("conversation", conversation.save, partial(state.warn, "chat"))
        self._state = state
        self._open: dict[str, tuple[Request, asyncio.Future[Answer]]] = {}

    def put(self, item: Item) -> None:
        earlier = self.conversation.recent(item.id)
        if stored := self.conversation.put(item):
            self.followers.tell(_change(earlier, stored))
            self.saver.wake()
            if stored.kind in ("user", "assistant") and (text := stored.text.strip()):
                self._state.update(last_line=text.rpartition("\n")[2][:LAST_LINE_LENGTH])
            self._state.wake()

    def notice(self, text: str) -> None:
        self.put(Item(id=uuid.uuid4().hex, kind="notice", text=text))

    @property
    def requests(self) -> list[Request]:
        return [request for request, answer in self._open.values() if not answer.done()]

    def ask(self, request: Request) -> asyncio.Future[Answer]:
        # Random, so that a late answer can never fit a later request, even of a later host.
        return self.show(replace(request, id=uuid.uuid4().hex))

    def show(self, request: Request) -> asyncio.Future[Answer]:
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        answer.add_done_callback(lambda _: self._retire(request.id))
        self._open[request.id] = request, answer
        self._state.watchers.tell({"type": "request", "request": request})
        self._state.wake()
        return answer

    def answer(self, request_id: str, answer: Answer) -> None:
        request, future = self._open.get(request_id, (None, None))
        if request is None or future is None or future.done():
            raise ConflictError("That request is no longer open.")
        if answer.decision not in request.decisions:
            raise InvalidError(
                f"This request takes these decisions: {', '.join(request.decisions)}."
            )
        if answer.decision != "deny":
            for question in request.questions:
                if not any(answer.answers.get(question.text, [])):
                    raise InvalidError(f"`answers` has no answer to {question.text!r}.")
        future.set_result(answer)

    def drop_requests(self) -> None:
        for _, answer in self._open.values():
            answer.cancel()

    def _retire(self, request_id: str) -> None:
        del self._open[request_id]
        self._state.watchers.tell({"type": "resolved", "request": request_id})
        self._state.wake()


def _change(earlier: Item | None, item: Item) -> Json:
    """The event for a changed item: only the new text, if that is all there is."""
    if (
        earlier
        and item.text.startswith(earlier.text)
        and replace(earlier, text=item.text, seq=item.seq) == item
    ):
        added = item.text[len(earlier.text) :]
        return {"type": "delta", "id": item.id, "seq": item.seq, "text": added}
    return {"type": "item", "item": item}
