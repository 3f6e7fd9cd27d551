"""The verbs for conversations, and the Python API, with the real Claude Code."""

import asyncio
import io
import json
import re
import signal
import subprocess
import sys

import psutil
import pytest

import jupyter_agents as agents
from jupyter_agents.client import Client
from tests.support.lab import write_notebook
from tests.support.waiting import PATIENCE, session_has, until


async def requests_open(client, session_id, count=1):
    return await until(lambda: client.requests(session_id), lambda found: len(found) == count)


@pytest.fixture
def a(claude, cli):
    """Claude Code in the session `a`."""
    cli("run", "claude", "--id", "a")


@pytest.fixture
def agent(claude, as_user):
    return agents.start("claude", mode="remote")


def test_send_prints_the_reply_and_log_the_conversation(claude, cli):
    cli("run", "claude", "--id", "a", "--prompt", "say: first")
    assert cli("send", "a", "say:", "one\\ntwo", "--wait").out == "one\ntwo\n"
    assert cli("log", "a").out.startswith("user:\n  say: first\nassistant:\n  first\n")
    assert json.loads(cli("log", "a", "-n1", "--json").out)["text"] == "one\ntwo"


def test_a_message_from_a_pipe(claude, a, cli, monkeypatch):
    def pipe(data):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))

    for data, cause in {b"": "empty", "é".encode("utf-16"): "UTF-8", b"x" * 10**6: "kB"}.items():
        pipe(data)
        assert cause in cli("send", "a", fails=True).err
    pipe("\ufeffFrom Windows\r\nsay: {x} $y\r\n".encode())
    assert cli("send", "a", "-w").out == "{x} $y\n"
    assert claude.heard()[-1] == "From Windows\nsay: {x} $y"


def test_an_attached_file(claude, sandbox, a, cli):
    (sandbox.work / "my notes.txt").write_text("the notes' words")
    assert "No such file" in cli("send", "a", "--file", "nothing", "hello", fails=True).err
    assert cli("send", "a", "--file", "my notes.txt", "-w", "say: got it\nRead").out == "got it\n"
    assert "the notes' words" in str(claude.requests[-1])


async def test_approve_and_deny(sandbox, client, a, cli):
    assert "no open request" in cli("approve", "a", fails=True).err
    cli("send", "a", "run: touch allowed")
    [first] = await requests_open(client, "a")
    assert "command: touch allowed" in cli("show", "a").out
    assert "touch allowed" in cli("approve", "a").out
    await until((sandbox.work / "allowed").exists)
    await session_has(client, "a", status="idle")

    cli("send", "a", "run: touch refused")
    await requests_open(client, "a")
    assert "is not open" in cli("approve", "a", "-r", first.id[:8], fails=True).err
    cli("deny", "a", "not", "today")
    await until(lambda: cli("log", "a", "--full").out, lambda log: "not today" in log)
    await session_has(client, "a", status="idle")
    assert not (sandbox.work / "refused").exists()


async def test_for_session_says_all_that_it_allows(client, a, cli):
    cli("send", "a", "run: git push origin feature")
    [request] = await requests_open(client, "a")
    assert "git push" in request.grant and request.grant in cli("show", "a").out
    assert request.grant in cli("approve", "a", "--for-session").out


async def test_answering_questions(client, a, cli):
    cli("send", "a", "ask:")
    await requests_open(client, "a")
    assert "2. Blue: Cool" in cli("show", "a").out
    assert "answer a" in cli("approve", "a", fails=True).err
    assert "Give 2" in cli("answer", "a", "Blue", fails=True).err
    cli("answer", "a", "2", "png, 3")
    assert re.search(r"Blue.*PNG.*PDF", agents.get("a").wait(PATIENCE), re.S)


async def test_a_switch_waits_for_the_turn(claude, client, a, cli):
    assert "after 0 s" in cli("send", "a", "hold: g", "--timeout", "0", fails=True).err
    await until(lambda: claude.holding("g"))
    assert "when its turn ends" in cli("mode", "a", "remote").out
    cli("interrupt", "a")
    await session_has(client, "a", mode="remote", status="idle")
    assert "permissions: plan" in cli("mode", "a", "--permission-mode", "plan").out


async def test_a_narrowing_that_waits_is_said_and_can_be_forced(claude, client, cli):
    cli("run", "claude", "--id", "a", "--permission-mode", "acceptEdits", "-p", "hold: g")
    await until(lambda: claude.holding("g"))
    for said in cli("mode", "a", "--permission-mode", "manual").out, cli("show", "a").out:
        assert "still acceptEdits" in said and "mode a --force" in said
    cli("mode", "a", "--force")
    await session_has(client, "a", permission_mode="manual", status="idle")


def test_a_turn_that_fails_fails_the_command(a, cli):
    assert "boom" in cli("send", "a", "-w", "fail: boom", fails=True).err
    assert "turn failed" in cli("list").out


def test_rm_says_that_the_agents_transcript_stays(sandbox, a, cli):
    cli("send", "a", "-w", "say: hello")
    assert "transcript stays" in cli("rm", "a").err
    assert [*sandbox.home.glob(".claude/projects/*/*.jsonl")]


def test_rm_can_remove_the_agents_transcript(sandbox, a, cli):
    cli("send", "a", "-w", "say: hello")
    assert "stays" not in cli("rm", "a", "--transcript").err
    assert not [*sandbox.home.glob(".claude/projects/*/*.jsonl")]


async def test_search_finds_a_word_and_says_when_there_are_more(a, cli):
    cli("send", "a", "-w", "say: The Zebra is striped")
    # A search reads what is saved, and the prompt is the title until Claude Code gives one.
    await until(
        lambda: {hit.item and hit.item.kind for hit in agents.search("striped zebra")},
        lambda kinds: kinds == {"user", "assistant"},
    )
    found = cli("search", "zebra", "-n", "1")
    assert re.search("^a .* assistant .*Zebra is striped", found.out, re.M) and "more" in found.err
    assert {hit.session for hit in agents.search("striped zebra")} == {"a"}
    assert "Nothing was found" in cli("search", "okapi").out


def test_export_goes_by_the_files_suffix_and_replaces_no_file(sandbox, a, cli):
    cli("send", "a", "-w", "say: **Bold**")
    cli("export", "a", "talk.html")
    assert ">Bold</" in (sandbox.work / "talk.html").read_text()
    assert "exists already" in cli("export", "a", "talk.html", fails=True).err
    assert "**Bold**" in cli("export", "a").out and "**Bold**" in agents.get("a").export()


def test_a_scheduled_message_is_listed_and_can_be_sent_now(agent, cli):
    agent.wait(PATIENCE)
    cli("send", agent.id, "--after", "time:1h", "say: early")
    assert "waiting for" in cli("list").out and "scheduled: say: early" in cli("show", agent.id).out
    cli("message", agent.id, "now")
    assert agent.wait(PATIENCE) == "early"


def test_a_scheduled_message_can_be_cancelled(agent):
    message = agent.send("say: never", after="time:1h")
    assert [found.state for found in agent.messages] == ["scheduled"]
    agent.cancel(message)
    assert agent.messages == []


def test_binding_to_a_notebook(claude, sandbox, cli):
    for name in "one.ipynb", "two.ipynb":
        write_notebook(sandbox.work / name)
    cli("run", "claude", "--id", "a", "--mode", "remote", "--notebook", "one.ipynb")
    assert "one.ipynb" in cli("list").out
    cli("bind", "a", "two.ipynb")
    assert agents.get("a").session.notebook == str(sandbox.work / "two.ipynb")
    assert agents.get("a").change(notebook="").notebook is None


async def test_a_wait_says_when_the_terminal_needs_a_person(claude, sandbox, cli):
    cli("run", "claude", "--id", "a", "--cwd", str(sandbox.bin))  # A folder that is not trusted.
    command = ["jupyter-agents", "send", "a", "--wait", "say: hello"]
    wait = await asyncio.create_subprocess_exec(*command, stderr=subprocess.PIPE, env=sandbox.env)
    await wait.stderr.readuntil(b"`jupyter agents attach a`")
    assert "A message is queued: say: hello" in cli("show", "a").out
    cli("interrupt", "a")
    assert b"not delivered. It was cancelled." in await wait.stderr.read()
    assert await wait.wait() == 1 and not claude.requests


async def test_following_the_log(claude, sandbox, client, cli):
    cli("run", "claude", "--id", "a", "--mode", "remote")
    cli("send", "a", "-w", "say: before")
    command = ["jupyter-agents", "log", "a", "-f"]
    log = await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE, env=sandbox.env)
    past = await log.stdout.readuntil(b"assistant:\n  before\n")
    claude.pace = 0.05
    cli("send", "a", "-w", "say: a reply that grows \x1b[2J")
    cli("stop", "a")
    said = (past + await log.stdout.read()).decode()
    assert said.count("assistant:") == 2 and "assistant:\n  a reply that grows " in said
    assert "\x1b" not in said and await log.wait() == 0


def test_a_turn_that_begins_while_the_log_looks_is_printed_once(claude, a, cli, monkeypatch):
    async def begin(client):
        await client.send("a", r"say: half\n ;; hold: gate ;; say: whole")
        await until(lambda: client.conversation("a"), lambda page: len(page.items) == 2)

    async def finish(client):
        claude.release("gate")
        await session_has(client, "a", status="idle")
        await client.stop("a")

    async def late_requests(client, session_id):
        """A look asks for these between the status and the items."""
        if steps:
            await steps.pop(0)(client)
        return []

    steps = [begin, finish]
    monkeypatch.setattr(Client, "requests", late_requests)
    said = cli("log", "a", "-f").out
    assert said.count("assistant:") == 1 and "whole" in said


async def test_following_a_session_whose_host_died_fails(claude, client, cli):
    cli("run", "claude", "--id", "a", "--mode", "remote")
    psutil.Process((await client.get("a")).host_pid).kill()
    await session_has(client, "a", state="interrupted")
    assert "The session is interrupted." in cli("log", "a", "--follow", fails=True).err


async def test_the_api_inside_a_running_loop(claude, sandbox, as_user):
    agent = agents.start("claude", "say: one", cwd=sandbox.work, title="Mine", mode="remote")
    assert agent.wait(PATIENCE) == agent.wait(PATIENCE) == "one"
    assert agents.list() == [agent] == [agents.get("mine")]
    assert repr(agent) == f"<Agent {agent.id} claude 'Mine': idle>"


async def test_ask_gives_the_reply_to_its_own_message(claude, agent):
    agent.send("say: earlier ;; hold: g")
    await until(lambda: claude.holding("g"))
    with pytest.raises(TimeoutError, match="still working"):
        agent.wait(0)
    asking = asyncio.create_task(asyncio.to_thread(agent.ask, "say: later"))
    claude.release("g")
    assert await asking == "later"


def test_events_and_answers(agent):
    events = agent.events(PATIENCE)
    agent.send("think: hm ;; ask:")
    kinds = set()
    for event in events:
        if isinstance(event, agents.Request):
            answers = {"Which colour?": "Red", "Which formats?": ["SVG"]}
            agent.answer(event, "allow", answers=answers)
        elif isinstance(event, agents.Item):
            kinds.add(event.kind)
    assert kinds == {"user", "thinking", "tool", "assistant"}
    assert re.search("Red.*SVG", agent.wait(), re.S)


async def test_nothing_is_approved_by_default(sandbox, agent, caplog):
    asking = asyncio.create_task(asyncio.to_thread(agent.ask, "run: touch unasked"))
    await until(lambda: caplog.text, lambda text: "waits for an answer about 'Bash'" in text)
    assert len(agent.requests) == 1 and agent.losses().stop
    assert agent.stop().state == "exited"
    with pytest.raises(agents.AgentsError, match="ended before its turn did"):
        await asking
    assert not (sandbox.work / "unasked").exists()


def test_stop_resume_and_delete(agent):
    assert agent.stop().state == "exited"
    agent.resume()
    assert agent.ask("say: back", timeout=PATIENCE) == "back"
    agent.delete()
    assert "no session" in repr(agent)


def test_the_api_in_a_script(sandbox):
    script = """
import sys, jupyter_agents as agents
assert not {"jupyter_agents.client", "msgspec"} & set(sys.modules)
assert all(getattr(agents, name) for name in agents.__all__)
job = agents.start("command", args=["sh", "-c", "echo $WORD; exit 3"], env={"WORD": "hello"})
print(job.wait(), job.session.exit_code, "IPython" in sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], env=sandbox.env, capture_output=True)
    assert (done.stdout, done.stderr) == (b"hello 3 False\n", b"")


async def test_ctrl_c_in_ask_ends_the_turn(claude, sandbox, client):
    script = "import jupyter_agents as a; a.start('claude', id='a', mode='remote').ask('hold: g')"
    asking = subprocess.Popen([sys.executable, "-c", script], env=sandbox.env, cwd=sandbox.work)
    await until(lambda: claude.holding("g"))
    asking.send_signal(signal.SIGINT)
    await until(asking.poll)
    await session_has(client, "a", status="idle")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"args": "-c true"}, "Expected `array`, got `str` - at `args`"),
        ({"env": {"N": 1}}, "Expected `str`, got `int`"),
        ({"folder": "."}, "unknown field `folder`"),
    ],
)
def test_a_wrong_argument_is_named(as_user, arguments, cause):
    with pytest.raises(agents.AgentsError, match=cause):
        agents.start("shell", **arguments)
    assert agents.list() == []
