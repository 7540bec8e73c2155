"""How often `why --replay` names a planted fault's agent and step, what that costs, and how often it blames wrongly.

    python benchmarks/why_replay.py [EPISODES_PER_ARCHITECTURE] [SEED]

A scripted model solves a task that needs two agents. Each stored episode gets one fault at a random reply: an id is
swapped for another, or the agent gives up, and whoever hears either believes it. In the reruns every reply has the
same faults by chance. The figures are about the search, and say nothing of any real model or architecture.
"""

import dataclasses
import random
import sys
import tempfile
from statistics import fmean

from msgspec.structs import replace

from scrimmage import Agent, ScriptedModel, Suite, Task, ToolCall, compare
from scrimmage.analysis.failures.explanation import blame, explain
from scrimmage.analysis.failures.groups import failed_episodes
from scrimmage.core.events import ModelCall
from scrimmage.experiment.replay.recorded_replies import replies_in
from scrimmage.experiment.replay.why import replay_failures
from scrimmage.harness.store import Store
from scrimmage.teams.testing import competent_player as player

ARCHITECTURES = ("single", "swarm", "supervisor", "as-tools", "star", "chain", "group-chat", "switchboard")
NOISES = (0.05, 0.15)
"""The chance of a fault in each reply of a rerun."""
SWAPS = {player.ORDER: "W175", player.CARD: "C955"}
GIVE_UP = "That cannot be done."


async def get_order(order_id: str) -> str:
    """Look up an order."""
    return player.PAID if order_id == player.ORDER else swapped(player.PAID, SWAPS)


async def freeze_card(card_id: str) -> str:
    """Freeze a card."""
    return player.FROZEN


def suite(tasks: int, card: str) -> Suite:
    tools = {"orders": get_order, "cards": freeze_card, "hotel": player.book_room}
    agents = [Agent(name, player.DESCRIPTIONS[name], f"You handle {name}.", [tool]) for name, tool in tools.items()]
    checks = {"expected": player.REFERENCE, "expected_calls": [("freeze_card", {"card_id": card})]}
    return Suite("cards", [Task(n, [player.FIND, player.FREEZE], **checks) for n in range(tasks)], agents)


def swapped(reply, swaps):
    if isinstance(reply, ToolCall):
        return replace(reply, arguments=swapped(reply.arguments, swaps))
    for old, new in swaps.items():
        reply = reply.replace(old, new)
    return reply


def sound_reply(request):
    """The competent reply, given that all it has heard is true."""
    heard = " ".join(message.text for message in request.messages)
    if GIVE_UP in heard and not request.prompt.output_schema:
        return GIVE_UP
    believed = {right: wrong for right, wrong in SWAPS.items() if wrong in heard}
    undone = {wrong: right for right, wrong in believed.items()}
    messages = [
        replace(m, text=swapped(m.text, undone), calls=tuple(swapped(call, undone) for call in m.calls))
        for m in request.messages
    ]
    return swapped(player._Situation(dataclasses.replace(request, messages=messages)).reply(), believed)


def faulty_reply(request, draw):
    sound = sound_reply(request)
    faults = [reply for pair in SWAPS.items() if (reply := swapped(sound, dict([pair]))) != sound]
    return draw.choice(faults + [GIVE_UP] * (not request.prompt.output_schema) or [sound])


def planting_model(draw, length, planted):
    """Gives each episode one fault, and notes in `planted` the number of the reply that has it."""
    episodes = {}

    def reply(request):
        log = request.watcher.turn.log
        _, at = episodes.setdefault(id(log), (log, draw.randrange(length)))
        if sum(isinstance(event, ModelCall) for event in log.events) != at:
            return sound_reply(request)
        planted[len(episodes) - 1] = at
        return faulty_reply(request, draw)

    return ScriptedModel(reply, price=(1, 4))


def measure(team, episodes, noise, draw, *, passable):
    """For each failed episode: whether the agent is right, the step is, anyone is blamed, it is confirmed; the cost."""
    tasks, planted = suite(episodes, player.CARD if passable else "C000"), {}
    settings = {"teams": team, "progress": False, "floor": False, "concurrency": 1, "max_episode_calls": 40}
    with tempfile.TemporaryDirectory() as folder:
        sound = compare(suite(1, player.CARD), model=ScriptedModel(sound_reply), out=f"{folder}/sound", **settings)
        assert sound.episodes[0].score == 1, f"the model cannot play {team}"
        model = planting_model(draw, sound.episodes[0].usage.model_calls, planted)
        compare(tasks, model=model, out=f"{folder}/faulty", **settings)
        noisy = ScriptedModel(
            lambda r: faulty_reply(r, draw) if draw.random() < noise else sound_reply(r), price=(1, 4)
        )
        with Store(f"{folder}/faulty") as store:
            replay_failures(store, failed_episodes(store), suite=tasks, model=noisy, progress=False, concurrency=1)
            found = explain(store, store.summaries())
            for failure in found.failures:
                events, finding = store.events(failure.key), found.findings[failure.key]
                step = replies_in(events)[planted[failure.key.task]].step
                agent, blamed_step, confirmed = blame(failure.diagnosis, finding)
                own = store.summary(failure.key).usage
                cost = max(finding.cost / own.cost, finding.model_calls / own.model_calls)
                yield (
                    agent == events[step].agent,
                    blamed_step == step,
                    agent is not None,
                    confirmed,
                    cost,
                    (failure.diagnosis.step == step),
                )


def line(name, rows):
    agent, step, blamed, confirmed, costs, by_log = zip(*rows, strict=True)
    wrong = sum(sure and not right for sure, right in zip(confirmed, step, strict=True))
    return (
        f"{name:<14}{len(rows):>5} failed  agent {fmean(agent):>4.0%}  step {fmean(step):>4.0%}  "
        f"(log alone {fmean(by_log):>4.0%})  blamed {fmean(blamed):>4.0%}  confirmed {fmean(confirmed):>4.0%} "
        f"({wrong} wrongly)  cost {fmean(costs):>4.1f}x, most {max(costs):.1f}x"
    )


def main(episodes=25, seed=0):
    draw = random.Random(seed)
    for noise in NOISES:
        print(f"A fault in {noise:.0%} of the reruns' replies")
        rows = {team: list(measure(team, episodes, noise, draw, passable=True)) for team in ARCHITECTURES}
        for team, some in rows.items():
            print(line(team, some))
        print(line("all", [row for some in rows.values() for row in some]))
        hopeless = [row for team in ARCHITECTURES for row in measure(team, episodes // 5, noise, draw, passable=False)]
        blamed, costs = fmean(row[2] for row in hopeless), [row[4] for row in hopeless]
        cost = f"cost {fmean(costs):.1f}x, most {max(costs):.1f}x"
        print(f"unpassable    {len(hopeless):>5} failed  blamed {blamed:.0%}  {cost}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
