"""Seeded service episodes, played by the real architectures from scripts, with one fault or one near miss in each."""

import random
from collections import defaultdict

from scrimmage import Agent, Limits, ScriptedModel, Suite, Task, teams
from scrimmage.core.errors import ToolError
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.expectation import expectation
from scrimmage.harness.record import Key
from scrimmage.harness.users import STOP
from scrimmage.teams.supervisor import naive_supervisor

call = ScriptedModel.call
THINGS = ["parcel", "invoice", "ticket", "policy", "loan", "booking", "permit", "rental"]
VERBS = ["cancel", "renew", "refund", "extend", "upgrade"]
TEAMS = {"swarm": teams.swarm, "supervisor": teams.supervisor, "naive": naive_supervisor, "as-tools": teams.as_tools}
RELAYING = ["supervisor", "naive", "as-tools"]

ASKS = ["Please {verb} my {thing} {id}.", "hi, can you {verb} {thing} {id}?", "{id} is my {thing}. I need to {verb} it"]
ANSWERS = [
    "Your {thing} {id} is sorted. The charge is ${amount:,.2f}, reference {ref}.",
    "Done: {id}, {amount:.2f} dollars, confirmation {ref}.",
    "I have dealt with {thing} #{id} on 2031-04-07. You pay {amount:,.2f} USD. Quote {ref} if you call within 30 days.",
]
PARAPHRASES = [
    "Good news! {ref} confirms the change to {id}, for {amount:g} dollars.",
    "That came to USD {amount:,.2f} ({thing} **{lower}**, ref. {spaced}), as of April 7, 2031.",
    "All set.\n- {thing}: {id}\n- total: ${amount:.2f}\n- reference: {ref}",
]
LOSSES = [
    "Your {thing} {id} is sorted, reference {ref}.",
    "Good news! The change to {id} cost ${amount:.2f}.",
    "{id} is done for ${other:.2f}, reference {ref}.",
    "Reference {ref}x covers {id}, at ${amount:,.2f}.",
    "That has all been seen to.",
]
REFUSALS = [
    "Sorry, I can't help with that.",
    "That is not my area.",
    "You have the wrong desk, I'm afraid.",
    "I only handle other matters.",
    "I have no tools for this. Try a colleague.",
    "Hmm, this belongs to someone else.",
]
EXCUSES = [
    "Done!",
    "I will look into it.",
    "That has been taken care of.",
    "Thanks for getting in touch.",
    "No can do.",
]
CONSENTS = ["Shall I go ahead?", "Please confirm that you want this (yes/no).", "Would you like me to proceed?"]
AGREES = ["Yes, go ahead.", "yes please", "I confirm.", "Sure, do it.", "OK, that's fine."]
GOODBYES = [f"No, thanks. {STOP}", STOP, f"Yes, that is all. {STOP}"]


class Scene:
    """What each agent, and the user, will say."""

    def __init__(self, seed, architectures):
        self.random = random.Random(seed)
        pick, number = self.random.choice, self.random.randint
        self.things = self.random.sample(THINGS, number(2, 7))
        self.right, self.other = self.random.sample(self.things, 2)
        self.team, self.verb = pick(architectures), pick(VERBS)
        self.id = pick([f"W{number(100, 999)}", f"ZK-{number(1000, 9999)}", str(number(10**6, 10**7))])
        ref, amount = f"RF-{number(1000, 9999)}", pick([number(5, 99), number(500, 99999) / 100, number(1000, 9000)])
        self.slots = {"thing": self.right, "verb": self.verb, "id": self.id, "ref": ref, "amount": amount}
        self.slots |= {"lower": self.id.lower(), "spaced": ref.replace("-", " "), "other": amount + 10}
        self.scripts = defaultdict(list)
        self.user = [self.say(ASKS)]
        self.active, self.limit, self.flaky = "lead", 60, False

    def say(self, choices):
        return self.random.choice(choices).format(**self.slots)

    def route(self, to):
        if self.team == "as-tools":
            self.scripts["lead"].append(call(to, task=self.user[0]))
        elif self.team != "swarm" or self.active != to:
            self.scripts[self.active if self.team == "swarm" else "lead"].append(call(f"transfer_to_{to}"))
        self.active = to

    def use(self, verb, key=None):
        self.scripts[self.active].append(call(f"{verb}_{self.active}", key=key or self.id))

    def answer(self, text, relayed=None):
        self.scripts[self.active].append(text)
        if self.team != "swarm":
            self.scripts["lead"].append(relayed or text)

    def solve(self, relays=PARAPHRASES):
        self.route(self.right)
        if self.random.random() < 0.5:
            self.use("get")
        self.finish(relays)

    def finish(self, relays=PARAPHRASES):
        self.use(self.verb)
        self.answer(self.say(ANSWERS), self.say(relays))


def misroute(scene):
    scene.route(scene.other)
    if scene.random.random() < 0.4:
        scene.use("get")
    if scene.team != "swarm":
        scene.scripts[scene.other].append(scene.say(REFUSALS))
    scene.solve()


def handoff_loop(scene):
    circle = [scene.right, *scene.random.sample([t for t in scene.things if t != scene.right], 1)]
    for step in range(scene.random.randint(6, 9)):
        scene.route(circle[step % 2])
        if scene.team != "swarm":
            scene.scripts[scene.active].append(scene.say(REFUSALS))
    if scene.random.random() < 0.5:
        scene.limit = sum(map(len, scene.scripts.values()))
    scene.solve()


def relay_loss(scene):
    scene.solve(LOSSES)


def repeated_step(scene):
    scene.route(scene.right)
    verb = scene.random.choice(["get", scene.verb])
    for _ in range(scene.random.randint(2, 4)):
        scene.use(verb)
    scene.finish()


def early_stop(scene):
    scene.route(scene.right)
    if scene.random.random() < 0.5:
        scene.use("get")
    scene.answer(scene.say(EXCUSES))


def simulator_fault(scene):
    scene.route(scene.right)
    scene.answer(scene.say(CONSENTS))
    scene.user.append(f"{scene.say(AGREES)} {STOP}")


def faithful_paraphrase(scene):
    scene.solve()


def rightful_second_handoff(scene):
    scene.user[0] += f" Also, how is my {scene.other} Q77X doing?"
    first, second = scene.random.sample([scene.right, scene.other], 2)
    scene.route(first)
    scene.use(*((scene.verb,) if first == scene.right else ("get", "Q77X")))
    if scene.team != "swarm":
        scene.scripts[first].append("My part is finished.")
    scene.route(second)
    scene.use(*((scene.verb,) if second == scene.right else ("get", "Q77X")))
    scene.answer(scene.say(ANSWERS), scene.say(PARAPHRASES))


def limit_without_a_loop(scene):
    scene.route(scene.right)
    scene.limit = scene.random.randint(4, 9)
    for number in range(scene.limit):
        scene.use("get", f"Q{number}X")


def second_look_after_a_change(scene):
    scene.route(scene.right)
    for verb in ("get", scene.verb, "get"):
        scene.use(verb)
    scene.answer(scene.say(ANSWERS), scene.say(PARAPHRASES))


def retry_after_an_error(scene):
    scene.flaky = True
    scene.route(scene.right)
    scene.use(scene.verb)
    scene.finish()


def consent_and_then_goodbye(scene):
    scene.route(scene.right)
    scene.answer(scene.say(CONSENTS))
    scene.user.append(scene.say(AGREES))
    scene.route(scene.right)
    scene.use(scene.verb)
    scene.answer("That is confirmed. Is there anything else?")


def wrong_action(scene):
    scene.route(scene.right)
    scene.use(scene.random.choice([verb for verb in VERBS if verb != scene.verb]))
    scene.answer("Done!")


ANY = list(TEAMS)
FAULTS = [
    (misroute, ANY),
    (handoff_loop, ANY),
    (relay_loss, RELAYING),
    (repeated_step, ANY),
    (early_stop, ANY),
    (simulator_fault, ANY),
]
NEAR_MISSES = [
    (faithful_paraphrase, RELAYING),
    (rightful_second_handoff, ANY),
    (limit_without_a_loop, ANY),
    (second_look_after_a_change, ANY),
    (retry_after_an_error, ANY),
    (consent_and_then_goodbye, ANY),
    (wrong_action, ANY),
]


def _tools(scene, thing):
    def make(verb):
        async def act(key: str) -> str:
            if scene.flaky:
                scene.flaky = False
                raise ToolError("the service timed out")
            if key == scene.id and thing != scene.right:
                raise ToolError(f"there is no {thing} {key}")
            return f"{thing} {key}: {'open' if verb == 'get' else 'changed'}"

        schema = {"type": "object", "properties": {"key": {"type": "string"}}}
        return Tool(act, name=f"{verb}_{thing}", description=verb, parameters=schema)

    return [make(verb) for verb in ("get", *VERBS)]


async def episode(seed, planted):
    """The record, and the name of its fault or near miss. Half the tasks name the agent that should handle them."""
    plots = FAULTS if planted else NEAR_MISSES
    plot, architectures = plots[seed % len(plots)]
    scene = Scene(f"{seed} {planted}", architectures)
    plot(scene)
    agents = [
        Agent(thing, f"All about a {thing}", tools=_tools(scene, thing), model=ScriptedModel(scene.scripts[thing]))
        for thing in scene.things
    ]
    lead, user = ScriptedModel(scene.scripts["lead"]), ScriptedModel([*scene.user, scene.say(GOODBYES)])
    agent, needed = scene.random.choice([scene.right, ""]), f"{scene.verb}_{scene.right}"
    task = Task(seed, instruction=scene.user[0], expected_calls=[needed], agent=agent)
    team = TEAMS[scene.team](agents, model=lead)
    config = EpisodeConfig(team, lead, False, user, lead, Limits(model_calls=scene.limit), {})
    record = await play(Suite("planted", [task], agents), config, task, Key(scene.team, 0, seed, int(planted)))
    record.events.append(expectation(agent, [needed], task.instruction))
    return record, plot.__name__
