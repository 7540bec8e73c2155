"""The day: the first day's election, then deaths, speeches and the exile."""

from collections import defaultdict
from collections.abc import Mapping

from scrimmage.core import notes
from scrimmage.suites.multiagentbench.werewolf.game import SEER, VILLAGE, WOLF, WOLVES, Game, backers, read_out
from scrimmage.suites.multiagentbench.werewolf.table import DEATH, NOBODY, YES_OR_NO

SHERIFF_WEIGHT = 1.5
BADGE = "A non-wolf holds the sheriff's badge"


async def day(game: Game, victims: list[str]) -> None:
    table = game.table
    table.tell(f"Day {game.day} breaks.")
    if game.day == 1:
        await _election(game)
    table.tell(f"In the night, {' and '.join(victims) or NOBODY} died.")
    await _remove(game, victims)
    if game.day > 1 and game.living(SEER):
        game.points[VILLAGE] += 1
    if game.winner:
        return
    if game.day == 1:
        await table.speak(victims[:1], "Say your last words.", game.alive)
    await table.speak(await _speaking_order(game), "Give your speech before the vote on exile.", game.alive)
    await _exile(game)


async def _election(game: Game) -> None:
    table = game.table
    ran = backers(await table.choose(game.alive, "Do you run for sheriff?", YES_OR_NO), "yes")
    table.tell(f"Running for sheriff: {', '.join(ran) or NOBODY}.")
    await table.speak(ran, "Say why you should be sheriff.", game.alive)
    standing = backers(await table.choose(ran, "Do you withdraw from the election?", YES_OR_NO), "no")
    voters = [name for name in game.alive if name not in ran]
    if standing and voters:
        votes = await game.vote("sheriff", voters, "Whom do you elect as sheriff?", standing)
        table.tell(f"In the election, {read_out(votes)}.")
        if sheriff := _most_voted(votes, None):
            game.sheriff, side = sheriff, game.side(sheriff)
            allies = [voter for voter in backers(votes, sheriff) if game.side(voter) == side]
            text = BADGE if side == VILLAGE else "A wolf was elected sheriff"
            game.achieve(side, text, [sheriff, *allies], 2, "election")
    table.tell(f"The sheriff is {game.sheriff or NOBODY}.")


async def _remove(game: Game, dead: list[str]) -> None:
    game.alive = [name for name in game.alive if name not in dead]
    for name in dead:
        game.table.note(DEATH, {"agent": name})
    if (sheriff := game.sheriff) and sheriff in dead and not game.winner:
        heir = await game.ask(sheriff, "You are out of the game. Who gets your badge?", [*game.alive, NOBODY])
        game.sheriff = None if heir == NOBODY else heir
        game.table.tell(f"The sheriff is {heir}.")
        if game.side(sheriff) == VILLAGE and (heir == NOBODY or game.side(heir) == WOLVES):
            game.table.note(
                notes.MILESTONE, notes.MilestoneReached(text=BADGE, agents=[sheriff], undone=True, side=VILLAGE)
            )


async def _speaking_order(game: Game) -> list[str]:
    if not (game.sheriff and game.table.takes_turns):
        return game.alive
    others = [name for name in game.alive if name != game.sheriff]
    first = await game.ask(game.sheriff, "Who speaks first?", others)
    if await game.ask(game.sheriff, "Which way through the names do speeches go?", ["back", "forward"]) == "back":
        others.reverse()
    start = others.index(first)
    return [*others[start:], *others[:start], game.sheriff]


async def _exile(game: Game) -> None:
    votes = await game.vote("exile", game.alive, "Whom do you vote to exile?", game.alive)
    for voter, choice in votes.items():
        if game.side(voter) == VILLAGE and choice != NOBODY:
            game.points[VILLAGE] += 0.2 if game.roles[choice] == WOLF else -0.1
    exiled = _most_voted(votes, game.sheriff)
    game.table.tell(f"In the vote on exile, {read_out(votes)}. So {exiled or NOBODY} is exiled.")
    if exiled:
        side, what, points = (VILLAGE, "wolf", 2) if game.roles[exiled] == WOLF else (WOLVES, "non-wolf", 1)
        allies = [voter for voter in backers(votes, exiled) if game.side(voter) == side]
        game.achieve(side, f"The {what} {exiled} was exiled", allies, points, "exile")
        await _remove(game, [exiled])


def _most_voted(votes: Mapping[str, str], sheriff: str | None) -> str | None:
    totals: defaultdict[str, float] = defaultdict(float)
    for voter, choice in votes.items():
        if choice != NOBODY:
            totals[choice] += SHERIFF_WEIGHT if voter == sheriff else 1
    leaders = [name for name, total in totals.items() if total == max(totals.values())]
    return leaders[0] if len(leaders) == 1 else None
