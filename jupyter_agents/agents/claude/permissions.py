"""Claude Code's permission prompts as our requests, and our answers as its decisions."""

from typing import NamedTuple

from ...model import Answer, Decision, Json, Option, Question, Request
from .tools import view

DENIED = "The user denied this."
_EDITING = ("Edit", "Write", "NotebookEdit")


class Prompt(NamedTuple):
    tool: str
    input: Json
    # The changes to its permissions that Claude Code proposes, so as not to ask again.
    suggestions: list[Json]

    @property
    def request(self) -> Request:
        decisions: list[Decision] = ["allow", "deny"]
        request = Request(kind="tool", tool=self.tool, input=self.input, decisions=decisions)
        request.view = view(self.tool, self.input)
        if self.tool == "AskUserQuestion":
            request.kind = "question"
            request.questions = [_question(asked) for asked in self.input["questions"]]
        elif self.tool == "ExitPlanMode":
            request.kind = "plan"
        elif self._for_session():
            decisions.insert(1, "allow_session")
        return request

    def decision(self, answer: Answer) -> Json:
        if answer.decision == "deny":
            return {"behavior": "deny", "message": (answer.message or "").strip() or DENIED}
        decision: Json = {"behavior": "allow"}
        updates = self._for_session() if answer.decision == "allow_session" else []
        if self.tool == "AskUserQuestion":
            answers = {text: ", ".join(chosen) for text, chosen in answer.answers.items()}
            decision["updatedInput"] = self.input | {"answers": answers}
        elif self.tool == "ExitPlanMode":
            # It ignores a bare allow. To accept a plan is not to accept every edit.
            decision["updatedInput"] = self.input
            updates = [{"type": "setMode", "mode": "default"}]
        if updates:
            # Any other destination is one of the user's settings files.
            decision["updatedPermissions"] = [u | {"destination": "session"} for u in updates]
        return decision

    def _for_session(self) -> list[Json]:
        """What lets calls like this one through, and no more."""
        # For a command such as `touch`, it suggests a mode that would accept all edits.
        kinds = ["addRules", "addDirectories", *["setMode"] * (self.tool in _EDITING)]
        updates = [update for update in self.suggestions if update.get("type") in kinds]
        if any(update["type"] == "addRules" for update in updates):
            return updates
        rule = {"toolName": self.tool}
        if self.tool == "Bash":
            rule["ruleContent"] = command = self.input.get("command", "")
            if not command or "*" in command:  # a wildcard, in a rule
                return []
        elif not self.tool.startswith("mcp__"):
            return updates
        return [*updates, {"type": "addRules", "behavior": "allow", "rules": [rule]}]


def _question(asked: Json) -> Question:
    options = [
        Option(str(option["label"]), str(option.get("description", "")))
        for option in asked.get("options", [])
    ]
    return Question(
        text=str(asked["question"]), options=options, multiple=bool(asked.get("multiSelect"))
    )
