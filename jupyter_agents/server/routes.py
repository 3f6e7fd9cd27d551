"""Every address, under the server's base URL. Those under `_/` are private."""

from tornado.web import RequestHandler

from ..model import ID_PATTERN
from . import changes, chat, devices, finding, notebooks, pages, sessions, sockets

_PART = "([^/]+)"

_API: dict[str, type[RequestHandler]] = {
    "specs": sessions.SpecsHandler,
    "sessions": sessions.SessionsHandler,
    f"sessions/{_PART}": sessions.SessionHandler,
    f"sessions/{_PART}/stop": sessions.StopHandler,
    f"sessions/{_PART}/resume": sessions.ResumeHandler,
    f"sessions/{_PART}/interrupt": sessions.InterruptHandler,
    f"sessions/{_PART}/mode": sessions.ModeHandler,
    f"sessions/{_PART}/input": sessions.InputHandler,
    f"sessions/{_PART}/screen": sessions.ScreenHandler,
    f"sessions/{_PART}/conversation": chat.ConversationHandler,
    f"sessions/{_PART}/messages": chat.MessagesHandler,
    f"sessions/{_PART}/messages/{_PART}": chat.MessageHandler,
    f"sessions/{_PART}/attachments": chat.AttachmentsHandler,
    f"sessions/{_PART}/requests": chat.RequestsHandler,
    f"sessions/{_PART}/requests/{_PART}": chat.AnswerHandler,
    f"sessions/{_PART}/terminal": sockets.TerminalSocket,
    "events": sockets.EventsSocket,
    f"_/sessions/{_PART}/clear": sessions.ClearHandler,
    f"_/sessions/{_PART}/changes": changes.ChangesHandler,
    f"_/sessions/{_PART}/unsaved": changes.UnsavedWorkHandler,
    f"_/sessions/{_PART}/binding": notebooks.BindingHandler,
    f"_/sessions/{_PART}/figures/{_PART}": notebooks.FigureHandler,
    f"_/sessions/{_PART}/file": notebooks.FileHandler,
    "_/bindings": notebooks.BindingsHandler,
    "_/conversations": finding.PastConversationsHandler,
    "_/folders": finding.FoldersHandler,
    "_/providers": finding.ProvidersHandler,
    "_/specs": finding.ProviderSpecsHandler,
    "_/search": finding.SearchHandler,
    "_/push": devices.DevicesHandler,
    "_/push/remove": devices.RemovalHandler,
    "_/push/test": devices.TrialHandler,
}

ROUTES: list[tuple[str, type[RequestHandler]]] = [
    *((f"/api/agents/{path}", handler) for path, handler in _API.items()),
    ("/agents", pages.SlashHandler),
    (f"/agents/(?:{ID_PATTERN})?", pages.PageHandler),
    (r"/agents/([\w-]{1,100}\.[\w.]{1,30})", pages.AssetHandler),
]
