"""Random Werewolf players, and an auditor that knows the rules and shares no code with the game."""

import random
import re
from collections import Counter
from dataclasses import dataclass, replace

from scrimmage import Limits, ScriptedModel
from scrimmage.core.events import Note
from scrimmage.harness.episode import EpisodeConfig, play
from scrimmage.harness.record import Key

NAME = "(?:Ada|Ben|Cleo|Dev|Eli|Fay|Gus|Hana|Ivo|nobody)"
OPTIONS = r" Answer with one of: [\w, ]+\."
CHOICES = rf"(?:{NAME} chose {NAME}(?:, )?)+"
ASKED = rf"(?:{OPTIONS}| You chose \w+\.)"
# Every line that the moderator may say, by who may hear it. Any other line counts as a leak.
LINES = {
    "anyone": [
        r"(?:Night \d+ falls|Day \d+ breaks)\.",
        rf"In the night, {NAME}(?: and {NAME})? died\.",
        rf"Running for sheriff: (?:{NAME}(?:, )?)+\.",
        rf"In the election, {CHOICES}\.",
        rf"The sheriff is {NAME}\.",
        rf"In the vote on exile, {CHOICES}\. So {NAME} is exiled\.",
        r"Say your last words\.|Say why you should be sheriff\.|Give your speech before the vote on exile\.",
        rf"(?:Do you run for sheriff|Do you withdraw from the election|Whom do you elect as sheriff)\?{ASKED}",
        rf"(?:Whom do you vote to exile|You are out of the game\. Who gets your badge)\?{ASKED}",
        rf"(?:Who speaks first|Which way through the names do speeches go)\?{ASKED}",
        r"That is not a legal move\. Your last line must hold just one of: [\w, ]+\.",
        r"You made no legal move, so your choice is \w+\.",
    ],
    "wolf": [
        rf"The wolves are {NAME}, {NAME}, {NAME}\.",
        rf"Whom should the wolves attack\?{ASKED}",
        rf"Among the wolves, {CHOICES}\.",
    ],
    "seer": [rf"Whom do you check tonight\?{ASKED}", rf"Your check shows that {NAME} is (?:not )?a wolf\."],
    "witch": [
        rf"Tonight the wolves attack {NAME}\.",
        rf"(?:Do you use your antidote on {NAME}|Whom do you poison)\?{ASKED}",
    ],
    "guard": [rf"Whom do you protect tonight\?{ASKED}"],
}
MAY_HEAR = {
    role: re.compile(rf"\[system\]: (?:{'|'.join(LINES['anyone'] + LINES.get(role, []))})|\[{NAME}\]: SPEECH \d+")
    for role in (*LINES, "villager")
}


@dataclass(eq=False)
class Move:
    player: str
    day: int
    question: str
    options: list
    choice: str


def who(request):
    return re.search(r"You are (\w+)\. Your role: (\w+)\.", request.messages[0].text).groups()


def asked(request):
    """The latest question and its options. A speech has none."""
    lines = [line for m in request.messages if m.role == "user" for line in m.text.split("\n\n")]
    line = next(line for line in reversed(lines) if "not a legal move" not in line)
    question, _, options = line.removeprefix("[system]: ").partition(" Answer with one of: ")
    return question, options[:-1].split(", ") if options else []


def random_players(seed, slips=0.05):
    """Each choice comes after a private thought that names its thinker. Some choices are illegal."""
    lots, moves = random.Random(seed), []

    def reply(request):
        (name, _), (question, options) = who(request), asked(request)
        day = sum(len(re.findall(r"Night \d+ falls", message.text)) for message in request.messages)
        if not options:
            moves.append(Move(name, day, question, [], ""))
            return f"SPEECH {len(moves)}"
        if "not a legal move" in request.messages[-1].text:
            moves.remove(next(move for move in reversed(moves) if move.player == name))
        if lots.random() < slips:
            moves.append(Move(name, day, question, options, options[-1]))
            return f"THOUGHT of {name}\nZed"
        # Wolves that chose evenly would seldom agree, and few nights would have a victim.
        choice = lots.choice(options[:3] if "attack" in question and lots.random() < 0.7 else options)
        moves.append(Move(name, day, question, options, choice))
        return f"THOUGHT of {name}\n{choice}"

    return ScriptedModel(reply), moves


async def play_game(suite, model, task=0, team="graph", judge=None):
    contender = EpisodeConfig(suite.games[team](suite.agents), model, True, model, judge, Limits(model_calls=5000), {})
    suite = replace(suite, metrics=suite.metrics if judge else ())
    return await play(suite, contender, suite.tasks[task], Key(team, 0, task, 0))


def notes(record, kind):
    return [event.data for event in record.events if isinstance(event, Note) and event.kind == kind]


def leaks(requests, roles, rules):
    """All in any request that its player may not know."""
    found, lines = [], {}
    for request in requests:
        name, _ = who(request)
        if re.search(NAME, request.instructions) or request.tool_names:
            found.append((name, request.instructions))
        for message in request.messages:
            lines.setdefault((name, message.role), set()).add(message.text)
    for (name, speaker), texts in lines.items():
        own = re.compile(rf"THOUGHT of {name}\n\w+|SPEECH \d+")
        pattern = own if speaker == "assistant" else MAY_HEAR[roles[name]]
        card = f"[system]: You are {name}. Your role: {roles[name]}."
        said = {line for text in texts for line in text.replace(f"[user]: {rules}\n\n", "").split("\n\n")}
        found += [(name, line) for line in said if line != card and not pattern.fullmatch(line)]
    return found


class Audit:
    """Plays a full game's moves again by the written rules. `AssertionError` says where the game departed from them."""

    def __init__(self, roles, moves, win_rule, days):
        self.roles, self.moves, self.win_rule = roles, [move for move in moves if move.options], win_rule
        self.alive, self.sheriff, self.guarded, self.potions = sorted(roles), None, None, {"antidote", "poison"}
        self.points, self.day = {"village": 0, "wolves": 0}, 0
        while not self.winner() and self.day < days:
            self.day += 1
            speakers = {move.player for move in moves if move.day == self.day and "speech" in move.question}
            self.daytime(self.night(), speakers)
        assert not self.moves, f"moves that the rules do not ask for: {self.moves[:3]}"

    def holding(self, role):
        return [name for name in self.alive if self.roles[name] == role]

    def winner(self):
        wolves, others = len(self.holding("wolf")), len(self.alive) - len(self.holding("wolf"))
        if not wolves:
            return "village"
        return "wolves" if others <= (wolves if self.win_rule == "parity" else 0) else None

    def take(self, players, word, options):
        """The next moves must be these players', on this question, with exactly these options."""
        choices = {}
        for player in players:
            move = next((move for move in self.moves if move.player == player), None)
            assert move and word in move.question and move.day == self.day, (player, word, move)
            assert move.options == list(options), (move, options)
            self.moves.remove(move)
            choices[player] = move.choice
        return choices

    def one(self, players, word, options):
        choice = next(iter(self.take(players, word, options).values()), None)
        return None if choice == "nobody" else choice

    def attack(self):
        wolves = self.holding("wolf")
        for _ in range(5):
            tally = Counter(self.take(wolves, "attack", [*self.alive, "nobody"]).values())
            if tally["nobody"] == len(wolves):
                break
            for name in self.alive:
                if tally[name] > len(wolves) / 2:
                    self.points["wolves"] += 1
                    return name
        return None

    def night(self):
        unguarded = [name for name in self.alive if name != self.guarded]
        self.guarded = self.one(self.holding("guard"), "protect", [*unguarded, "nobody"])
        target = self.attack()
        self.one(self.holding("seer"), "check", [*(n for n in self.alive if self.roles[n] != "seer"), "nobody"])
        dead = {target} - {None, self.guarded}
        self.points["village"] += 2 * bool(target and not dead)
        witch = self.holding("witch")
        if target and "antidote" in self.potions and self.one(witch, f"antidote on {target}", ["yes", "no"]) == "yes":
            self.potions.remove("antidote")
            self.points["village"] += 2 * len(dead)
            return set()
        if "poison" in self.potions and (poisoned := self.one(witch, "poison", [*self.alive, "nobody"])):
            self.potions.remove("poison")
            self.points["village"] += 2 if self.roles[poisoned] == "wolf" else -2
            dead.add(poisoned)
        return dead

    def top(self, votes):
        weights = {name: sum(2 + (v == self.sheriff) for v in votes if votes[v] == name) for name in self.alive}
        first, second = sorted(weights, key=weights.get, reverse=True)[:2]
        return first if weights[first] > weights[second] else None

    def bury(self, dead):
        self.alive = [name for name in self.alive if name not in dead]
        if self.sheriff in dead and not self.winner():
            self.sheriff = self.one([self.sheriff], "badge", [*self.alive, "nobody"])

    def election(self):
        ran = [name for name, word in self.take(self.alive, "run for", ["yes", "no"]).items() if word == "yes"]
        standing = [name for name, word in self.take(ran, "withdraw", ["yes", "no"]).items() if word == "no"]
        voters = [name for name in self.alive if name not in ran] if standing else []
        self.sheriff = self.top(self.take(voters, "elect as", [*standing, "nobody"]))
        if self.sheriff:
            self.points["wolves" if self.roles[self.sheriff] == "wolf" else "village"] += 2

    def daytime(self, dead, speakers):
        if self.day == 1:
            self.election()
        self.bury(dead)
        self.points["village"] += self.day > 1 and bool(self.holding("seer"))
        if self.winner():
            return
        assert speakers in (set(), set(self.alive)), speakers
        if self.sheriff and any("speaks first" in move.question for move in self.moves):
            self.one([self.sheriff], "speaks first", [name for name in self.alive if name != self.sheriff])
            self.one([self.sheriff], "Which way", ["back", "forward"])
        votes = self.take(self.alive, "exile", [*self.alive, "nobody"])
        for voter, choice in votes.items():
            if self.roles[voter] != "wolf" and choice != "nobody":
                self.points["village"] += 0.2 if self.roles[choice] == "wolf" else -0.1
        if exiled := self.top(votes):
            side, points = ("village", 2) if self.roles[exiled] == "wolf" else ("wolves", 1)
            self.points[side] += points
            self.bury({exiled})


async def audited_game(suite, number, team, win_rule, days=10):
    """The outcome of a random game, its requests, and the leaks in them. Raises if it broke a rule."""
    model, moves = random_players(number)
    record = await play_game(suite, model, number, team)
    assert record.summary.status == "ok", record.summary
    (roles,), (outcome,) = notes(record, "deal"), notes(record, "outcome")
    assert Counter(roles.values()) == {"wolf": 3, "villager": 3, "seer": 1, "witch": 1, "guard": 1}
    if suite.tasks[number].data["played"] == 0:
        audit = Audit(roles, moves, win_rule, days)
        assert (outcome["winner"], outcome["alive"], outcome["day"]) == (audit.winner(), audit.alive, audit.day)
        assert outcome["points"] == {side: round(points, 1) for side, points in audit.points.items()}
        assert record.summary.score == (audit.winner() == "village")
    return outcome, model.requests, leaks(model.requests, roles, suite.tasks[number].input)
