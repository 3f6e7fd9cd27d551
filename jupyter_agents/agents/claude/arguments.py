"""The user's own arguments, sorted by which launches they belong to."""

from dataclasses import dataclass, field

from .settings import BYPASS, our_mode

# They choose or name a conversation, which a later launch must simply resume.
_ONE_TIME = {
    *("--continue", "-c", "--resume", "-r", "--session-id", "--fork-session", "--from-pr"),
    *("--teleport", "--worktree", "-w", "--name", "-n"),
}
# To tell a flag's value from a prompt. Any other flag takes one value, if one follows it.
_NO_VALUE = {
    *("--allow-account-switch", "--allow-dangerously-skip-permissions", "--ax-screen-reader"),
    *("--background", "--bare", "--bg", "--brief", "--chrome", "--continue", "-c"),
    *("--dangerously-skip-permissions", "--desktop", "--disable-slash-commands"),
    *("--exclude-dynamic-system-prompt-sections", "--fork-session", "--forward-subagent-text"),
    *("--help", "-h", "--ide", "--include-hook-events", "--include-partial-messages"),
    *("--no-chrome", "--no-session-persistence", "--print", "-p", "--replay-user-messages"),
    *("--restricted", "--safe-mode", "--strict-mcp-config", "--tmux", "--verbose"),
    *("--version", "-v"),
}
_MANY_VALUES = {
    *("--add-dir", "--allowedTools", "--allowed-tools", "--betas", "--disallowedTools"),
    *("--disallowed-tools", "--file", "--mcp-config", "--tools"),
}


@dataclass
class Arguments:
    """The model and the permission mode stand apart, since the session owns them once it runs."""

    lasting: list[str] = field(default_factory=list)
    one_time: list[str] = field(default_factory=list)
    # What is not a flag: a first prompt, or a subcommand.
    words: list[str] = field(default_factory=list)
    model: str | None = None
    permission_mode: str | None = None


def sort_arguments(args: list[str]) -> Arguments:
    found = Arguments()
    for group in _groups(args):
        flag, equals, inline = group[0].partition("=")
        value = inline if equals else "".join(group[1:])
        if flag == "--":
            found.words += group[1:]
        elif not flag.startswith("-"):
            found.words += group
        elif flag == "--model" and value:
            found.model = value
        elif flag == "--permission-mode" and value:
            found.permission_mode = our_mode(value)
        elif flag == "--dangerously-skip-permissions":
            # Kept as it is, it would undo a narrower mode at the next launch.
            found.permission_mode = BYPASS
            found.lasting.append("--allow-dangerously-skip-permissions")
        elif flag in _ONE_TIME or flag[:2] in _ONE_TIME:
            found.one_time += group
        else:
            found.lasting += group
    return found


def _groups(args: list[str]) -> list[list[str]]:
    """Each flag with its values, and each other word alone."""
    groups: list[list[str]] = []
    for arg in args:
        if groups and _takes(groups[-1], arg):
            groups[-1].append(arg)
        else:
            groups.append([arg])
    return groups


def _takes(group: list[str], arg: str) -> bool:
    flag = group[0]
    if flag == "--":
        return True
    if arg.startswith("-") or not flag.startswith("-") or "=" in flag or flag in _NO_VALUE:
        return False
    return flag in _MANY_VALUES or len(group) == 1
