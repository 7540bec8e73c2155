import asyncio
import threading
from collections import defaultdict

import pytest

from scrimmage import Limits, RunError
from scrimmage.toolkit import foreign_agent
from tests.support.peers import asgi_server

pytestmark = pytest.mark.xdist_group("a2a")
CANCELLED = threading.Event()
KEY = {"Authorization": "Bearer the-secret"}


def make_app(origin, streaming):
    from a2a.helpers import new_task_from_user_message, new_text_message
    from a2a.server.agent_execution import AgentExecutor
    from a2a.server.request_handlers import DefaultRequestHandler
    from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
    from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
    from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Part
    from starlette.applications import Starlette
    from starlette.responses import PlainTextResponse

    heard = defaultdict(list)

    class Parrot(AgentExecutor):
        async def execute(self, context, queue):
            text = context.get_user_input()
            heard[context.context_id].append(text)
            if text.startswith("say"):
                await queue.enqueue_event(
                    new_text_message(" ".join(heard[context.context_id]), context_id=context.context_id)
                )
                return
            if not context.current_task:
                await queue.enqueue_event(new_task_from_user_message(context.message))
            task = TaskUpdater(queue, context.task_id, context.context_id)
            ending = {"ask": task.requires_input, "fail": task.failed, "reject": task.reject}.get(text)
            if ending:
                await ending(task.new_agent_message([Part(text="Which one?")]))
                return
            await task.start_work()
            if text == "hang":
                await asyncio.Event().wait()
            await task.add_artifact([Part(text="resumed " if context.current_task else "new ")], "answer")
            await task.add_artifact([Part(text=text)], "answer", append=True)
            await task.complete()

        async def cancel(self, context, queue):
            CANCELLED.set()
            await TaskUpdater(queue, context.task_id, context.context_id).cancel()

    interface = AgentInterface(url=f"{origin}/rpc", protocol_binding="JSONRPC", protocol_version="1.0")
    card = AgentCard(
        name="parrot", supported_interfaces=[interface], capabilities=AgentCapabilities(streaming=streaming)
    )
    handler = DefaultRequestHandler(agent_executor=Parrot(), task_store=InMemoryTaskStore(), agent_card=card)
    app = Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc")])

    async def behind_a_key(scope, receive, send):
        is_allowed = scope["type"] != "http" or (b"authorization", b"Bearer the-secret") in scope["headers"]
        await (app if is_allowed else PlainTextResponse("No.", 401))(scope, receive, send)

    return behind_a_key


@pytest.fixture(scope="module", params=[True, False], ids=["streaming", "plain"])
def origin(request):
    with asgi_server(lambda origin: make_app(origin, request.param)) as origin:
        yield origin


async def test_each_chat_is_a_context_of_its_own(origin):
    agent = foreign_agent(origin, "parrot", headers=KEY)

    async def talk(number):
        chat = agent.chat()
        await chat.send(f"say-a{number}")
        return await chat.send(f"say-b{number}")

    ended = await asyncio.gather(*map(talk, range(4)))
    assert [result.output for result in ended] == [f"say-a{n} say-b{n}" for n in range(4)]
    assert (ended[0].usage.tokens, ended[0].usage.cost) == (None, None)


def test_a_task_that_asks_is_continued_and_a_finished_one_is_not(origin):
    chat = foreign_agent(origin, headers=KEY).chat()
    assert [chat.send_sync(text).output for text in ("ask", "red", "blue")] == ["Which one?", "resumed red", "new blue"]


@pytest.mark.parametrize(
    ("text", "headers", "ending"),
    [
        ("fail", KEY, ("provider_error", "task_failed")),
        ("reject", KEY, ("agent_error", "task_rejected")),
        ("say", {}, ("provider_error", "key_refused")),
    ],
)
async def test_how_a_run_fails(origin, text, headers, ending):
    with pytest.raises(RunError) as caught:
        await foreign_agent(origin, headers=headers).run(text)
    assert (caught.value.result.status, caught.value.result.reason) == ending


async def test_a_time_limit_cancels_the_remote_task(origin):
    CANCELLED.clear()
    agent = foreign_agent(origin, headers=KEY)
    await agent.run("say")
    with pytest.raises(RunError, match="time limit"):
        await agent.run("hang", limits=Limits(seconds=3))
    assert CANCELLED.is_set()


async def test_a_server_that_is_gone_is_an_outage():
    with asgi_server(lambda origin: make_app(origin, False)) as origin:
        agent = foreign_agent(origin, headers=KEY)
        await agent.run("say")
    with pytest.raises(RunError) as caught:
        await agent.run("say")
    assert (caught.value.result.status, caught.value.result.reason) == ("provider_error", "no_reply")
