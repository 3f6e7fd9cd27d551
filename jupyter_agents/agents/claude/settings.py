"""The session's model and permission mode, as Claude Code tells them and as it is told them.

The model that it tells is the one in use, which may not be the one chosen: `opusplan` and `haiku`
stand for another model in plan mode. The session shows the first, and a launch gets the second.
"""

from ..contract import Context

BYPASS = "bypassPermissions"


def our_mode(mode: str) -> str:
    """Claude Code shows people `manual`, and says `default` to programs."""
    return "manual" if mode == "default" else mode


def their_mode(mode: str) -> str:
    return "default" if mode == "manual" else mode


def note_settings(host: Context, model: object = None, permission_mode: object = None) -> None:
    if model and isinstance(model, str) and model != host.session.model:
        note_choice(host, chosen=chosen_model(host), in_use=model)
    if permission_mode and isinstance(permission_mode, str):
        host.report(permission_mode=our_mode(permission_mode))


def note_choice(host: Context, chosen: str | None, in_use: str) -> None:
    host.remember(model_chosen=chosen, model_in_use=in_use)
    host.report(model=in_use)


def chosen_model(host: Context) -> str | None:
    # If the session's model is not the one that we reported, the user has just set it.
    is_ours = host.session.model == host.memory.get("model_in_use")
    return host.memory.get("model_chosen") if is_ours else host.session.model


def settings_args(host: Context) -> list[str]:
    model, mode = chosen_model(host), host.session.permission_mode
    args = [f"--model={model}"] if model else []
    return [*args, f"--permission-mode={their_mode(mode)}"] if mode else args
