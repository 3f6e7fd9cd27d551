import pytest

from jupyter_agents.errors import InvalidError
from jupyter_agents.model import Start
from tests.support.waiting import screen_shows


async def test_a_profile_adds_an_agent_with_its_arguments_environment_and_wrapper(client, sandbox):
    greeter = {
        "command": "sh",
        "args": ["-c", 'echo "$WORD $WRAPPED $0"'],
        "env": {"WORD": "hello"},
        "wrap": ["env", "WRAPPED=inside"],
    }
    sandbox.configure(profiles={"greeter": greeter})
    session = await client.start(Start(agent="greeter", args=["you"]))
    await screen_shows(client, session.id, "hello inside you")


async def test_an_agent_does_not_start_without_its_wrapper(client, sandbox):
    sandbox.configure(profiles={"shell": {"wrap": ["no-sandbox-here"]}})
    with pytest.raises(InvalidError, match="no-sandbox-here"):
        await client.start(Start(agent="shell"))
    (spec,) = [spec for spec in await client.specs() if spec.name == "shell"]
    assert not spec.available


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("py", 'c.Agents.offered = ["shell"]\n'),
        ("py", '\ufeffc = get_config()\r\nc.Agents.offered = ["shell"]\r\n'),
        ("py", 'c.Agents.offered = "shell"\n'),
        ("json", '{"Agents": {"offered": ["shell"]}}'),
    ],
)
async def test_only_the_offered_agents_start(client, sandbox, suffix, text):
    (sandbox.config / f"jupyter_agents_config.{suffix}").write_text(text)
    assert [spec.name for spec in await client.specs()] == ["shell"]
    with pytest.raises(InvalidError, match="The agents are: shell"):
        await client.start(Start(agent="command", args=["cat"]))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"Agents": {"offered": ["shell",]}}', "jupyter_agents_config.json cannot be read"),
        ('{"Agents": {"max_session": 3}}', "no setting Agents.max_session"),
        ('{"Agents": {"max_sessions": 0}}', "max_sessions"),
        ('{"Agents": {"profiles": {"shell": {"arg": []}}}}', "unknown field `arg`"),
        ('{"Agents": {"profiles": {"shell": {"adapter": "x"}}}}', "no adapter 'x'"),
        ('{"agents": {"offered": []}}', "Agents"),
    ],
)
async def test_a_wrong_setting_is_named(client, sandbox, text, words):
    (sandbox.config / "jupyter_agents_config.json").write_text(text)
    with pytest.raises(InvalidError) as refusal:
        await client.start(Start(agent="shell"))
    assert words in str(refusal.value)
