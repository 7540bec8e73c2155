import asyncio
import io
from contextlib import asynccontextmanager, contextmanager

import aiohttp
import openai
import pytest

from scrimmage import Agent, Context, InputError, ScriptedModel
from scrimmage.serve.server import Settings, serving
from scrimmage.serve.setup import Setup
from tests.serve.test_openai_api import ask
from tests.support.scripts import call, everything_in


class Bank:
    """Its tool says whose state it was given. `show` is answered with all that the agent saw."""

    def __init__(self):
        self.held, self.released, self.waiting = [], [], asyncio.Event()

        async def whose(context: Context) -> str:
            assert context.state in self.held
            return f"account of {context.state}"

        async def wait() -> str:
            self.waiting.set()
            return str(await asyncio.Event().wait())

        self.agent = Agent("bank", tools=[whose, wait], model=ScriptedModel(self._reply))

    def _reply(self, request):
        last = request.messages[-1]
        if last.role == "tool":
            return last.text if self.says_result else "Done."
        return {"show": everything_in(request), "fail": RuntimeError()}.get(last.text) or call(last.text)

    says_result = True

    def context(self, request):
        user = request.headers["x-user"]
        if user == "nobody":
            raise PermissionError("No such customer.")
        self.held.append(user)
        yield user
        self.held.remove(user)
        self.released.append(user)


@asynccontextmanager
async def clients(bank, folder, context=None):
    async with (
        serving(Setup(bank.agent, context=context or bank.context), Settings(out=folder)) as url,
        openai.AsyncOpenAI(base_url=f"{url}/v1", api_key="k") as client,
    ):
        yield lambda user, **more: client.with_options(default_headers={"X-User": user} | more if user else {})


@pytest.mark.parametrize("stream", [False, True])
async def test_each_request_has_its_own_context_which_is_released_before_the_reply_ends(tmp_path, stream):
    bank, users = Bank(), [f"user{number}" for number in range(5)]
    async with clients(bank, tmp_path) as client:
        answers = await asyncio.gather(*(ask(client(user), "whose", stream=stream) for user in users))
        assert answers == [f"account of {user}" for user in users] and sorted(bank.released) == users
        assert (await client("ada").responses.create(model="any", input="whose")).output_text == "account of ada"


@pytest.mark.parametrize("form", ["plain", "async", "manager", "async generator"])
async def test_the_function_may_take_any_form(tmp_path, form):
    bank = Bank()

    def plain(request):
        return next(bank.context(request))

    async def waiting(request):
        return plain(request)

    async def yielding(request):
        for state in bank.context(request):
            yield state

    forms = {"plain": plain, "async": waiting, "manager": contextmanager(bank.context), "async generator": yielding}
    async with clients(bank, tmp_path, forms[form]) as client:
        assert await ask(client("ada"), "whose") == "account of ada"
    assert bank.released == ([] if form in ("plain", "async") else ["ada"])


async def test_it_is_released_when_the_team_fails_and_when_the_caller_leaves(tmp_path):
    bank = Bank()
    async with clients(bank, tmp_path) as client:
        with pytest.raises(openai.InternalServerError):
            await ask(client("ada"), "fail")
        leaving = asyncio.create_task(ask(client("bo"), "wait"))
        await bank.waiting.wait()
        leaving.cancel()
    assert bank.released == ["ada", "bo"]


@pytest.mark.parametrize("name", [None, "same-id"])
async def test_callers_who_share_a_key_never_go_on_from_each_others_results(tmp_path, name):
    bank = Bank()
    bank.says_result = False
    async with clients(bank, tmp_path) as client:
        await ask(client("ada", **{"X-Other": "1"}), "whose", name=name)
        assert "account of ada" not in await ask(client("bo"), "whose", "Done.", "show", name=name)
        assert "account of ada" in await ask(client("ada", **{"X-Other": "2"}), "whose", "Done.", "show", name=name)


async def test_a_caller_that_is_named_outlasts_a_new_token(tmp_path):
    bank = Bank()

    def context(request):
        request.caller = request.headers["X-User"].partition(".")[0]
        yield from bank.context(request)

    async with clients(bank, tmp_path, context) as client:
        await ask(client("ada.1"), "whose", name="c")
        assert await ask(client("ada.2"), "whose", name="c") == "account of ada.2"
        assert "account of ada.1" in await ask(client("ada.3"), "show", name="c")
        assert "ada" not in await ask(client("bo.1"), "show", name="c")


async def test_an_a2a_task_has_its_context_too(tmp_path):
    message = {"messageId": "1", "role": "ROLE_USER", "parts": [{"text": "whose"}]}
    body = {"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": message}}
    async with clients(Bank(), tmp_path) as client, aiohttp.ClientSession(headers={"X-User": "ada"}) as session:
        reply = await session.post(str(client("").base_url).replace("v1/", "a2a"), json=body)
        assert "account of ada" in await reply.text()


@pytest.mark.parametrize(
    ("user", "context", "status", "message"),
    [
        ("", None, 400, "Send the header x-user."),
        ("nobody", None, 403, "No such customer."),
        (
            "ada",
            lambda request: {}["postgres://secret"],
            500,
            "The caller's context could not be made. The log says why.",
        ),
    ],
)
async def test_a_request_without_a_context_reaches_no_model(tmp_path, user, context, status, message):
    bank = Bank()
    async with clients(bank, tmp_path, context) as client:
        with pytest.raises(openai.APIStatusError) as raised:
            await ask(client(user), "whose")
    assert (raised.value.status_code, raised.value.body["message"], bank.agent.model.requests) == (status, message, [])


FILE = """
from __future__ import annotations
from typing import TypedDict
from scrimmage import Agent, Context, ScriptedModel, teams

class Deps: ...
class Filled(TypedDict): user: str
class Optional(TypedDict, total=False): user: str

def whose(context: {annotation}) -> str:
    return f"state={{context.state}}"

model = ScriptedModel(lambda r: r.messages[-1].text if r.messages[-1].role == "tool" else ScriptedModel.call("whose"))
agents = [Agent("bank", tools=[whose], model=model)]
{more}
team = teams.single(agents)
"""
ENVIRONMENT = "def environment(task): return 'measured'\n"
CONTEXT = "def context(request): return request.headers['X-User']\n"


@pytest.mark.parametrize(
    ("annotation", "more", "why"),
    [
        ("Context[Deps]", "", "The tool whose takes a context whose state is Deps"),
        ("Context[Filled]", "", "state is Filled"),
        ("Context[OnlyForTypeCheckers]", "", "state is OnlyForTypeCheckers"),
        ("Context", ENVIRONMENT, "came from `environment`"),
        ("Context", "agents = [Agent('a', '', lambda c: c.state['user'], model=model)]", "fail on an empty state"),
        ("Context[Deps]", "import os as context", "state is Deps"),
        ("Context", "", ""),
        ("Context[dict[str, int]]", "", ""),
        ("Context[Optional]", "", ""),
        ("Context[Deps]", ENVIRONMENT + CONTEXT, ""),
        ("str", ENVIRONMENT + "team = agents = [teams.supervisor(agents)]", ""),
    ],
)
async def test_a_team_that_needs_a_context_and_has_none_is_refused_at_the_start(tmp_path, annotation, more, why):
    (tmp_path / "bank.py").write_text(FILE.format(annotation=annotation, more=more))
    setup = Setup.load(str(tmp_path / "bank.py"), None)
    if why:
        with pytest.raises(InputError, match=f"(?s){why}.*def context"):
            await setup.check()
    else:
        assert await setup.check() is None


def test_chat_gives_a_winner_its_context_from_the_header(cli, tmp_path, monkeypatch):
    def chat(*options):
        monkeypatch.setattr("sys.stdin", io.StringIO("Whose?\n"))
        return cli("chat", "runs/winner.toml", *options)

    (tmp_path / "bank.py").write_text(FILE.format(annotation="Context", more=ENVIRONMENT))
    (tmp_path / "tasks.csv").write_text("input,expected\nWhose?,measured\n")
    (tmp_path / "web.py").write_text(CONTEXT + "def broken(): ...")
    assert cli("compare", "tasks.csv", "--agents", "bank.py", "--teams", "single", "--out", "runs").code == 0
    assert (ran := chat()).code == 2 and "needs a context" in ran.err
    assert chat("--context", "web.py", "--header", "x-user: Ada").out == "state=Ada\n"
    assert (ran := chat("--context", "web.py:broken")).code == 2 and "of one argument" in ran.err
    (tmp_path / "bank.py").write_text(FILE.format(annotation="Context", more=ENVIRONMENT + CONTEXT))
    assert chat("--header", "X-User=Bo").out == "state=Bo\n"
    assert (ran := chat()).code == 1 and "Send the header X-User. Start again with --header" in ran.err
