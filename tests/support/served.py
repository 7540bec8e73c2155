"""A small shop to serve, whose model answers from the request alone."""

import asyncio
from contextlib import asynccontextmanager

from scrimmage import Agent, Context, ScriptedModel, teams, tool
from scrimmage.core.errors import ProviderError
from scrimmage.serve.server import Settings, serving
from scrimmage.serve.setup import Setup
from tests.support.scripts import call, everything_in


class Shop:
    """`add X`, `refund N`, `wait` and `outage` do that. Anything else is answered with all that the agent saw."""

    def __init__(self):
        self.refunded = []
        self.waiting, self.release, self.cancelled = asyncio.Event(), asyncio.Event(), asyncio.Event()

        async def add(context: Context, item: str) -> str:
            context.state.setdefault("cart", []).append(item)
            return f"cart={'+'.join(context.state['cart'])}"

        async def wait() -> str:
            self.waiting.set()
            try:
                return str(await self.release.wait())
            except asyncio.CancelledError:
                self.cancelled.set()
                raise

        tools = [add, wait, tool(lambda item: self.refunded.append(item), name="refund", approval=True)]
        self.model = ScriptedModel(self._reply, price=(1000, 1000))
        self.team = teams.swarm([Agent("shop", instructions="shop", tools=tools)], model=self.model)

    @property
    def handoffs(self):
        return sum(request.instructions != "shop" for request in self.model.requests)

    def _reply(self, request):
        if request.instructions != "shop":
            return call("transfer_to_shop")
        said = [m.text for m in request.messages if m.role == "user"][-1].rpartition("[user]: ")[2]
        word, _, item = said.partition(" ")
        last_calls = request.messages[-2].calls if request.messages[-1].role == "tool" else ()
        if last_calls and last_calls[0].name == word:
            return "Done.\n"
        if word in ("add", "refund", "wait"):
            return ["One moment.", call(word, **({"item": item} if item else {}))]
        return ProviderError("outage", "http://inside is down") if word == "outage" else everything_in(request)


@asynccontextmanager
async def served(team, folder, **settings):
    async with serving(Setup(team), Settings(out=folder, **settings)) as url:
        yield url
