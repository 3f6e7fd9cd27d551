"""The SDK's own Claude Code, set up to start with no dialogs against a scripted model."""

import json
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support.agents import DUMMY_KEY, PROGRAMS
from tests.support.scripted_anthropic import ScriptedAnthropic


def bundled_claude():
    return Path(find_spec("claude_agent_sdk").origin).with_name("_bundled") / "claude"


def prepare_claude(config_dir, model_url, trusted):
    """Write Claude Code's settings, and return the variables that make it use them."""
    config_dir.mkdir(parents=True, exist_ok=True)
    state = {
        "hasCompletedOnboarding": True,
        "hasSeenAutoDefaultNudge": True,
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]], "rejected": []},
        "projects": {str(folder): {"hasTrustDialogAccepted": True} for folder in trusted},
    }
    (config_dir / ".claude.json").write_text(json.dumps(state))
    # In its default mode it would ask the model what is safe, and ours cannot tell.
    settings = {"permissions": {"defaultMode": "default"}}
    (config_dir / "settings.json").write_text(json.dumps(settings))
    return {
        "CLAUDE_CONFIG_DIR": str(config_dir),
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        "ANTHROPIC_BASE_URL": model_url,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_INSTALLATION_CHECKS": "1",
        "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    }


def install_claude(sandbox):
    """Give a sandbox's user Claude Code. Returns its model, which the caller closes."""
    model = ScriptedAnthropic()
    sandbox.env.update(prepare_claude(sandbox.home / ".claude", model.url, [sandbox.work]))
    # First on the PATH, so that no other copy on the machine is ever run.
    latest = PROGRAMS / "claude"  # only under `make test-latest`
    (sandbox.bin / "claude").symlink_to(latest if latest.exists() else bundled_claude())
    return model


@pytest.fixture
def claude(sandbox):
    """The scripted model. List this before fixtures that start a server or a kernel."""
    model = install_claude(sandbox)
    yield model
    model.close()
