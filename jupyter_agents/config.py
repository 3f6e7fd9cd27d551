"""Settings, read alike by the server, the magic and the command line."""

import copy
import os
from collections.abc import Mapping
from pathlib import Path

import msgspec
from jupyter_core.paths import jupyter_config_path, jupyter_data_dir
from traitlets import Bool, Dict, Enum, Float, Int, List, TraitError, Unicode
from traitlets.config import Config, Configurable
from traitlets.config.loader import (
    DeferredConfigList,
    DeferredConfigString,
    JSONFileConfigLoader,
    PyFileConfigLoader,
)

from .agents import PROFILES
from .errors import InvalidError
from .model import Profile, parse
from .notifications import Delivery, server_address
from .providers import make_provider
from .providers.contract import Provider

_LOADERS = {"py": PyFileConfigLoader, "json": JSONFileConfigLoader}


class Agents(Configurable):
    """The settings of jupyter_agents."""

    profiles = Dict(
        help="Agents to add or change, by name. docs/agents.md lists their fields."
    ).tag(config=True)
    providers = Dict(help="Other places to run agents, by name: `kind`, and its settings.").tag(
        config=True
    )
    offered = List(
        Unicode(), default_value=None, allow_none=True, help="The agents on offer. None means all."
    ).tag(config=True)
    max_sessions = Int(200, min=1, help="How many sessions may run at once.").tag(config=True)
    screen_engine = Enum(
        ["auto", "ghostty", "pyte"], "auto", help="`auto` is ghostty where it is installed."
    ).tag(config=True)
    expire_after_days = Float(
        None, min=0, allow_none=True, help="Remove ended sessions this long after their last use."
    ).tag(config=True)
    waiting_minutes = Float(
        240, min=0, help="How long an agent that waits for a person keeps the server running."
    ).tag(config=True)
    webhook = Unicode(help="A URL that is told of each notification, as ntfy expects.").tag(
        config=True
    )
    notification_content = Bool(
        True, help="Whether notifications hold titles, commands and replies."
    ).tag(config=True)
    notification_hosts = List(
        Unicode(), help="Hosts that may be notified without HTTPS, or at a private address."
    ).tag(config=True)
    public_url = Unicode(
        help="The server's address as a phone reaches it, for links. By default, the hub's word."
    ).tag(config=True)

    @property
    def delivery(self) -> Delivery:
        return Delivery(
            webhook=self.webhook.strip(),
            content=self.notification_content,
            trusted_hosts=self.notification_hosts,
            public_url=server_address(self.public_url)
            or os.environ.get("JUPYTERHUB_PUBLIC_URL", ""),
        )

    @property
    def agent_names(self) -> list[str]:
        names = list(PROFILES | self.profiles)
        return names if self.offered is None else [name for name in names if name in self.offered]

    def provider(self, name: str) -> Provider:
        if name not in self.providers or name == "local":
            raise InvalidError(
                f"There is no provider {name[:80]!r}."
                f" The providers are: {', '.join(['local', *self.providers])}."
                " Add others in the setting Agents.providers."
            )
        given = parse(
            dict[str, object], self.providers[name], f"setting Agents.providers[{name!r}]"
        )
        return make_provider(given | {"name": name})

    def profile(self, name: str) -> Profile:
        if name not in self.agent_names:
            raise InvalidError(
                f"There is no agent {name[:80]!r}. The agents are: {', '.join(self.agent_names)}."
                " Add others in the setting Agents.profiles."
            )
        what = f"setting Agents.profiles[{name!r}]"
        given = dict(parse(dict[str, object], self.profiles.get(name, {}), what))
        if isinstance(given.get("command"), str):
            given["command"] = [given["command"]]
        base = PROFILES.get(name, Profile(title=name))
        return parse(Profile, msgspec.to_builtins(base) | given, what)


def load_settings(overrides: Config | None = None) -> Agents:
    """Read the settings files afresh. `overrides` is the server's own configuration."""
    config = Config()
    for folder in reversed(jupyter_config_path()):
        for suffix, loader in _LOADERS.items():
            path = Path(folder, f"jupyter_agents_config.{suffix}")
            try:
                if path.is_file():
                    config.merge(loader(str(path)).load_config())
            except Exception as error:
                raise InvalidError(f"The settings in {path} cannot be read: {error}") from None
    if stray := set(config) - {"Agents"}:
        raise InvalidError(f"Settings belong under `Agents`, but the file has `{min(stray)}`.")
    if overrides:
        config.merge(Config(Agents=copy.deepcopy(overrides.Agents)))
    for name, trait in Agents.class_traits().items():
        # On the server's command line, traitlets would read a list of one word as None.
        if isinstance(trait, List) and isinstance(config.Agents.get(name), DeferredConfigString):
            config.Agents[name] = DeferredConfigList([config.Agents[name]])
    known = Agents.class_trait_names(config=True)
    if unknown := set(config.Agents) - set(known):
        raise InvalidError(
            f"There is no setting Agents.{min(unknown)}. The settings are: {', '.join(known)}."
        )
    try:
        return Agents(config=config)
    except TraitError as error:
        raise InvalidError(f"A setting is wrong: {error}") from None


def data_dir(environ: Mapping[str, str]) -> Path:
    chosen = environ.get("JUPYTER_AGENTS_DATA_DIR")
    return Path(chosen).expanduser().absolute() if chosen else Path(jupyter_data_dir(), "agents")
