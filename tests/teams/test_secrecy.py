"""Who may know what is worked out here from the rules alone, and never read from the log's audiences."""

import asyncio
import itertools
import json
import re
from contextlib import AsyncExitStack

from hypothesis import given
from hypothesis import strategies as st

from scrimmage import Limits, ScriptedModel, teams
from scrimmage.teams.base.hub import Hub
from tests.support.crews import crew
from tests.support.scripts import assert_valid, call, everything_in

NAMES = "abcdef"
AGENTS = dict(zip(NAMES, crew(NAMES), strict=True))
groups = st.sets(st.sampled_from(NAMES), min_size=1).map(sorted)
MOVES = ["speak", "whisper", "tell", "broadcast", "ballot", "secret_ballot", "add", "remove", "switch", "open", "close"]


def secrets_in(request):
    return set(re.findall(r"<[^<>]+>", everything_in(request)))


class Game:
    def __init__(self):
        self.knows = {name: set() for name in NAMES}
        self.counter = itertools.count()
        self.said = {}
        self.model = ScriptedModel(self.respond)
        self.rooms = []

    def respond(self, request):
        assert_valid(request)
        assert secrets_in(request) == self.knows[request.instructions]
        self.said[request.instructions] = self.secret([request.instructions])
        return self.said[request.instructions]

    def secret(self, knowers):
        text = f"<{next(self.counter)}>"
        self.tell(knowers, text)
        return text

    def tell(self, knowers, text):
        for name in knowers:
            self.knows[name].add(text)

    async def open(self, names):
        stack = AsyncExitStack()
        hub = Hub([AGENTS[name] for name in names], self.secret(names), model=self.model)
        self.rooms.append((await stack.enter_async_context(hub), set(names), stack))

    async def move(self, move, names, depth):
        hub, present, _ = self.rooms[depth % len(self.rooms)]
        here = [name for name in names if name in present]
        if move == "open":
            await self.open(names)
        elif move == "close" and len(self.rooms) > 1:
            await self.rooms.pop()[2].aclose()
        elif move == "add":
            hub.add([AGENTS[name] for name in names])
            present.update(names)
        elif move == "remove":
            hub.remove(here)
            present.difference_update(here)
        elif move == "switch":
            hub.auto_broadcast = not hub.auto_broadcast
        elif here:
            await self.talk(move, hub, present, here)

    async def talk(self, move, hub, present, here):
        everyone = present if hub.auto_broadcast else ()
        if move == "speak":
            self.tell(everyone, (await hub.speak(here[0], self.secret(here[:1]))).output)
        elif move == "whisper":
            self.tell(here, (await hub.speak(here[0], to=here[1:])).output)
        elif move == "tell":
            hub.broadcast(self.secret(here), to=here[1:], sender=here[0])
        elif move == "broadcast":
            hub.broadcast(self.secret(present))
        elif move in ("ballot", "secret_ballot"):
            for vote in (await hub.speak_at_once(here, reveal=None if move == "ballot" else False)).values():
                self.tell(everyone if move == "ballot" else (), vote)


@given(groups, st.lists(st.tuples(st.sampled_from(MOVES), groups, st.integers(-1, 2)), min_size=8, max_size=40))
def test_in_random_hubs_a_request_holds_exactly_what_its_agent_was_meant_to_hear(first, moves):
    async def play():
        await game.open(first)
        for move in moves:
            await game.move(*move)
        await game.move("add", NAMES, 0)
        await game.move("secret_ballot", NAMES, 0)

    game = Game()
    asyncio.run(play())
    assert len(game.model.requests) >= len(NAMES)


@st.composite
def trees(draw):
    size = draw(st.integers(2, len(NAMES)))
    return NAMES[:size], [(NAMES[draw(st.integers(0, index - 1))], NAMES[index]) for index in range(1, size)]


@given(trees(), st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(NAMES))), st.randoms(use_true_random=True))
def test_in_random_graphs_words_travel_only_along_edges(shape, extra, random):
    names, edges = shape
    edges += [(x, y) for x, y in extra if x != y and x in names and y in names]
    linked = {name: {name} | {x for edge in edges if name in edge for x in edge} for name in names}
    allowed, counter, asked_by = {}, itertools.count(), {}

    def respond(request):
        me, text = request.instructions, f"<{next(counter)}>"
        assert_valid(request)
        if me not in linked:
            assert all("lead" in allowed[secret] for secret in secrets_in(request))
            return '{"done": false}'
        assert all(me in allowed[secret] for secret in secrets_in(request))
        if me in asked_by:
            allowed[text] = {me, asked_by.pop(me)}
        elif request.tool_names and random.random() < 0.5:
            other = random.choice(names)
            allowed[text] = {me}
            if other != me and other in linked[me]:
                allowed[text], asked_by[other] = {me, other}, me
            return call("talk_to", agent=other, message=text)
        else:
            allowed[text] = linked[me] | {"lead"}
        return text

    team = teams.graph([AGENTS[name] for name in names], edges=edges, rounds=2, model=ScriptedModel(respond))
    result = team.run_sync("Go.", limits=Limits(model_calls=None))
    assert set(result.usage_by_agent) == {*names, "coordinator"}


@given(trees(), st.sampled_from(["star", "tree", "chain"]), st.randoms(use_true_random=True))
def test_in_random_hierarchies_and_chains_no_word_skips_a_link(shape, protocol, random):
    names, edges = shape
    parent = {child: above for above, child in edges}
    allowed, counter, latest = {}, itertools.count(), {}

    def secret(*knowers):
        allowed[text := f"<{next(counter)}>"] = set(knowers)
        return text

    def respond(request):
        me = request.instructions if request.instructions in AGENTS else "lead"
        assert_valid(request)
        assert all(me in allowed[text] for text in secrets_in(request))
        fields = (request.prompt.output_schema or {}).get("properties", {})
        if "next" in fields:
            successor = random.choice(fields["next"]["enum"][:-1])
            allowed[latest[me]].add(successor)
            return json.dumps({"next": successor, "task": secret(successor)})
        if fields:
            workers = fields["assignments"]["items"]["properties"]["agent"]["enum"]
            return json.dumps({"assignments": {worker: secret(me, worker) for worker in workers}})
        latest[me] = secret(me, parent.get(me) if protocol == "tree" else "lead")
        return latest[me]

    team = getattr(teams, protocol)([AGENTS[name] for name in names], edges=edges, model=ScriptedModel(respond))
    assert team.run_sync("Go.").output in allowed
