"""Claude Code's tool calls, in the forms that the chat draws."""

from contextlib import suppress

from ...errors import InvalidError
from ...model import Edit, Json, Todo, ToolView, parse

SUMMARY_LENGTH = 200
# The first of these that an input has says best what the call does.
_TELLING = (
    *("command", "file_path", "notebook_path", "pattern", "url", "query", "skill", "subject"),
    *("description", "code", "source", "variable", "title"),
)


def summary(arguments: Json) -> str:
    text = next((str(arguments[key]) for key in _TELLING if arguments.get(key)), "")
    return text.strip().partition("\n")[0][:SUMMARY_LENGTH]


def view(tool: str, arguments: Json) -> ToolView | None:
    """None for other tools, and for input that is not what the tool takes."""
    match tool, arguments:
        case "Bash" | "PowerShell", {"command": str(command)}:
            return ToolView(command=command)
        case "Write", {"file_path": str(path), "content": str(new)}:
            return ToolView(edits=[Edit(path, "", new)])
        case "Edit", {"file_path": str(path), "old_string": str(old), "new_string": str(new)}:
            return ToolView(edits=[Edit(path, old, new)])
        case "NotebookEdit", {"notebook_path": str(path), "new_source": str(new)} if new:
            return ToolView(edits=[Edit(path, "", new)])
        case "ExitPlanMode", {"plan": str(plan)}:
            return ToolView(markdown=plan)
        case "TodoWrite", {"todos": list(todos)}:
            with suppress(InvalidError, KeyError, TypeError):
                listed = [{"text": todo["content"], "state": todo["status"]} for todo in todos]
                return ToolView(todos=parse(list[Todo], listed))
    return None


class TaskList:
    """The to-do list that TaskCreate and TaskUpdate change, an entry at a time."""

    def __init__(self) -> None:
        self._todos: dict[str, Todo] = {}

    def after(self, tool: str, arguments: Json, result: object) -> ToolView | None:
        """The list after a call that succeeded, if the call was about it."""
        match tool, arguments, result:
            case "TaskCreate", {"subject": str(text)}, {"task": {"id": str(number)}}:
                self._todos[number] = Todo(text, "pending")
            case "TaskUpdate", {"taskId": str(number), "status": "deleted"}, _:
                self._todos.pop(number, None)
            case "TaskUpdate", {"taskId": str(number)}, _ if todo := self._todos.get(number):
                subject, state = arguments.get("subject"), arguments.get("status")
                self._todos[number] = Todo(subject or todo.text, state or todo.state)
            case _:
                return None
        return ToolView(todos=list(self._todos.values()))
