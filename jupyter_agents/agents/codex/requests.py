"""Codex's requests as ours, and our answers as its replies."""

from collections.abc import Callable
from typing import NamedTuple

from ...model import Answer, Decision, Item, Json, Option, Question, Request, ToolView
from .items import plain_command

# "decline" lets the turn go on. Codex takes it even where its own dialog offers only "cancel".
_DECISIONS = {"allow": "accept", "allow_session": "acceptForSession", "deny": "decline"}
_SHOWN = ("reason", "cwd", "networkApprovalContext", "additionalPermissions", "grantRoot")


class Asking(NamedTuple):
    request: Request
    reply: Callable[[Answer], Json]


def translate(method: str, params: Json, item: Item | None) -> Asking | None:
    """`item` is what the request is about. None for a kind of request that we do not know."""
    details = {name: params[name] for name in _SHOWN if params.get(name)}
    match method:
        case "item/commandExecution/requestApproval":
            command = plain_command(params.get("command") or "")
            lasting = "acceptForSession" in (params.get("availableDecisions") or [])
            view = ToolView(command=command) if command else None
            return Asking(_tool("Shell", {"command": command} | details, lasting, view), _decide)
        case "item/fileChange/requestApproval":
            changes, view = (item.input or {}, item.view) if item else ({}, None)
            return Asking(_tool("Edit", changes | details, True, view), _decide)
        case "item/permissions/requestApproval":
            return _permissions(params["permissions"], details)
        case "item/tool/requestUserInput":
            return _questions(params["questions"])
        case "mcpServer/elicitation/request":
            return _elicitation(params)
    return None


def _tool(name: str, shown: Json, lasting: bool, view: ToolView | None = None) -> Request:
    decisions: list[Decision] = ["allow", "deny"]
    if lasting:
        decisions.insert(1, "allow_session")
    return Request(kind="tool", tool=name, input=shown, decisions=decisions, view=view)


def _decide(answer: Answer) -> Json:
    return {"decision": _DECISIONS[answer.decision]}


def _permissions(wanted: Json, details: Json) -> Asking:
    wanted = {name: value for name, value in wanted.items() if value}

    def reply(answer: Answer) -> Json:
        return {
            "permissions": {} if answer.decision == "deny" else wanted,
            "scope": "session" if answer.decision == "allow_session" else "turn",
        }

    return Asking(_tool("Permissions", wanted | details, True), reply)


def _questions(asked: list[Json]) -> Asking:
    def reply(answer: Answer) -> Json:
        given = {} if answer.decision == "deny" else answer.answers
        return {"answers": {q["id"]: {"answers": given.get(q["question"], [])} for q in asked}}

    questions = [
        Question(
            text=question["question"],
            options=[Option(o["label"], o["description"]) for o in question.get("options") or []],
        )
        for question in asked
    ]
    request = Request(
        kind="question",
        tool="Question",
        input={"questions": asked},
        decisions=["allow", "deny"],
        questions=questions,
    )
    return Asking(request, reply)


def _elicitation(params: Json) -> Asking:
    """Leave to call an MCP tool comes as a form with no fields."""

    def reply(answer: Answer) -> Json:
        if answer.decision == "deny":
            return {"action": "decline"}
        lasting = {"persist": "session"} if answer.decision == "allow_session" else None
        return {"action": "accept", "content": {}, "_meta": lasting}

    meta = params.get("_meta") or {}
    shown = {"message": params["message"], "arguments": meta.get("tool_params")}
    shown = {name: value for name, value in (shown | {"url": params.get("url")}).items() if value}
    request = _tool(params["serverName"], shown, "session" in (meta.get("persist") or ""))
    if params["mode"] != "form" or params["requestedSchema"].get("properties"):
        request.decisions = ["deny"]  # Only its terminal can fill in a form.
    return Asking(request, reply)
