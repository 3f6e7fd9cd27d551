"""From a request and the settings to the Launch of a far session's mirror."""

import secrets
from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ..agents import adapter_for
from ..config import Agents
from ..errors import InvalidError
from ..model import Json, Profile, ProviderSpec, Session, Start, parse
from ..protocol import FarLaunch, Launch
from ..providers.contract import Provider
from ..store.folder import Stored
from .launching import check_message_size, find_folder, require


def describe(name: str, settings: Agents) -> ProviderSpec:
    try:
        provider = settings.provider(name)
    except InvalidError as error:
        return ProviderSpec(name=name, title=name, reason=str(error))
    options = {option: str(getattr(provider, option)) for option in provider.launch_options}
    return ProviderSpec(name=name, title=provider.title or name, options=options)


def profiles_for(agent: str, settings: Agents) -> Json:
    """What the user has set for this agent holds at the far end too."""
    return {name: profile for name, profile in settings.profiles.items() if name == agent}


def environment_for(caller: Mapping[str, str], data_dir: Path) -> dict[str, str]:
    """For a provider's own commands. If they run a bridge here, it must find this store."""
    return {**caller, "JUPYTER_AGENTS_DATA_DIR": str(data_dir)}


class FarLauncher:
    def __init__(
        self, settings: Agents, caller: Mapping[str, str], data_dir: Path, runtime_root: Path
    ) -> None:
        self._settings = settings
        self._caller = caller
        self._data_dir = data_dir
        self._runtime_root = runtime_root

    def new(self, start: Start, base: Path) -> Launch:
        provider, profile = self._provider(start), self._settings.profile(start.agent)
        cwd = str(find_folder(start.cwd, base)) if provider.shares_files else start.cwd
        session = Session(
            id=start.id or secrets.token_hex(4),
            agent=start.agent,
            title=(start.title or "").strip() or profile.title,
            cwd=cwd or "~",
            provider=provider.name,
            cols=start.cols,
            rows=start.rows,
            model=start.model,
            permission_mode=start.permission_mode,
            capabilities=adapter_for(profile).capabilities_of(profile),
        )
        request = replace(start, id=session.id, cwd=cwd, prompt=None)
        launch = self._launch(session, profile, request, _order(request, resume=False))
        if (start.prompt or "").strip():
            require(session, "chat")
            check_message_size(start.prompt or "")
            launch.prompt = start.prompt
        return launch

    def resumed(self, stored: Stored) -> Launch:
        assert stored.record.request
        session = replace(
            stored.session, state="running", status="starting", exit_code=None, reason=None
        )
        request = replace(
            stored.record.request, model=session.model, permission_mode=session.permission_mode
        )
        profile = self._settings.profile(session.agent)
        return self._launch(session, profile, request, _order(request, resume=True), resume=True)

    def reconnected(self, stored: Stored) -> Launch:
        """A mirror in place of one that died. It starts nothing, so its profile may be gone."""
        assert stored.record.request
        profile = Profile(title=stored.record.agent_title)
        return self._launch(stored.session, profile, stored.record.request, None, resume=True)

    def _provider(self, start: Start) -> Provider:
        provider = self._settings.provider(start.provider)
        if unknown := start.provider_options.keys() - provider.launch_options:
            raise InvalidError(
                f"The provider {provider.name!r} has no option {min(unknown)[:80]!r}."
                f" Its options are: {', '.join(provider.launch_options) or 'none'}."
            )
        fields = msgspec.to_builtins(provider) | start.provider_options
        return parse(type(provider), fields, "provider option")

    def _launch(
        self,
        session: Session,
        profile: Profile,
        request: Start,
        order: Json | None,
        resume: bool = False,
    ) -> Launch:
        return Launch(
            session=session,
            resume=resume,
            profile=profile,
            env=environment_for(self._caller, self._data_dir),
            far=FarLaunch(
                provider=msgspec.to_builtins(self._provider(request)),
                profiles=profiles_for(session.agent, self._settings),
                request=replace(request, env={}),
                order=order,
            ),
            engine=self._settings.screen_engine,
            delivery=self._settings.delivery,
            data_dir=str(self._data_dir),
            runtime_root=str(self._runtime_root),
        )


def _order(request: Start, resume: bool) -> Json:
    return {"start": replace(request, provider="local", provider_options={}), "resume": resume}
