"""The agents from npm, set up to start with no dialogs against a scripted model.

Each fixture is its agent's model. List it before fixtures that start a server or a kernel.
"""

import json
import os
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.support.scripted_others import ScriptedOthers

PINNED = Path(__file__).parents[1] / "agents"
# `make test-latest` names another folder.
PROGRAMS = Path(os.environ.get("TESTED_AGENTS", PINNED)).absolute() / "node_modules" / ".bin"
DUMMY_KEY = "not-a-key-for-the-scripted-model"
SETTINGS = {
    "codex": ".codex/config.toml",
    "opencode": ".config/opencode/opencode.json",
    "gemini": ".gemini/settings.json",
}


def _install(sandbox, program, settings, **env):
    assert (PROGRAMS / program).exists(), f"Run `npm install` in {PINNED} first."
    # First on the PATH, so that no other copy on the machine is ever run.
    (sandbox.bin / program).symlink_to(PROGRAMS / program)
    path = sandbox.home / SETTINGS[program]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(settings)
    sandbox.env.update(env)


def install_codex(sandbox):
    model = ScriptedOthers()
    settings = f"""
        model = "first"
        model_provider = "scripted"
        approval_policy = "on-request"
        sandbox_mode = "read-only"
        check_for_update_on_startup = false
        analytics.enabled = false
        features = {{ plugins = false, apps = false }}
        [model_providers.scripted]
        name = "Scripted"
        base_url = "{model.url}/v1"
        wire_api = "responses"
        env_key = "SCRIPTED_KEY"
        [projects."{sandbox.work}"]
        trust_level = "trusted"
    """
    _install(sandbox, "codex", settings, SCRIPTED_KEY=DUMMY_KEY)
    return model


def install_opencode(sandbox):
    model = ScriptedOthers()
    sees = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{model.url}/v1", "apiKey": DUMMY_KEY},
        "models": {"first": sees, "second": sees, "big-pickle": sees, "gpt-5.5": sees},
    }
    settings = {
        "model": "scripted/first",
        "provider": {"scripted": provider},
        "enabled_providers": ["scripted"],
        "permission": {"bash": "ask", "edit": "ask"},
        "share": "disabled",
    }
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    env = {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
    # Half of a start would go on a catalogue of other providers' models, and on a try to fetch the
    # package that plugins import.
    env["OPENCODE_MODELS_PATH"] = str(sandbox.bin / "models.json")
    (sandbox.bin / "models.json").write_text("{}")
    # A run this short does not repay Bun's best compiler, nor its collecting of garbage.
    env |= {"BUN_JSC_useFTLJIT": "0", "BUN_JSC_largeHeapSize": "400000000"}
    env["MIMALLOC_PURGE_DELAY"] = "-1"
    _install(sandbox, "opencode", json.dumps(settings), **env)
    folder = (sandbox.home / SETTINGS["opencode"]).parent
    (folder / "node_modules").mkdir(exist_ok=True)
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    (folder / "package-lock.json").write_text(json.dumps(lock))
    return model


def install_gemini(sandbox):
    model = ScriptedOthers()
    settings = {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "model": {"name": "first"},
        "privacy": {"usageStatisticsEnabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    env = {"GEMINI_API_KEY": DUMMY_KEY, "GOOGLE_GEMINI_BASE_URL": model.url}
    # Or each start compiles the whole program again.
    env["NODE_COMPILE_CACHE"] = str(PROGRAMS.parent / ".cache")
    _install(sandbox, "gemini", json.dumps(settings), **env)
    trusted = json.dumps({str(sandbox.work): "TRUST_FOLDER"})
    (sandbox.home / ".gemini" / "trustedFolders.json").write_text(trusted)
    return model


@contextmanager
def settings_of(sandbox, agent):
    """OpenCode's or Gemini's settings, to change."""
    path = sandbox.home / SETTINGS[agent]
    settings = json.loads(path.read_text())
    yield settings
    path.write_text(json.dumps(settings))


def use_default_model(sandbox, agent):
    """Agents choose their tools by the model's name, so a made-up one hides the real set."""
    if agent == "codex":
        path = sandbox.home / SETTINGS[agent]
        path.write_text(path.read_text().replace('model = "first"', ""))
    elif agent == "opencode":
        with settings_of(sandbox, agent) as settings:
            settings["model"] = "scripted/big-pickle"
    elif agent == "gemini":
        with settings_of(sandbox, agent) as settings:
            del settings["model"]


@pytest.fixture
def codex(sandbox):
    with closing(install_codex(sandbox)) as model:
        yield model


@pytest.fixture
def opencode(sandbox):
    with closing(install_opencode(sandbox)) as model:
        yield model


@pytest.fixture
def gemini(sandbox):
    with closing(install_gemini(sandbox)) as model:
        yield model
