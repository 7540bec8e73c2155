"""The night: guard, wolves, seer and witch, each in secret."""

from collections import Counter

from scrimmage.suites.multiagentbench.werewolf.game import (
    GUARD,
    SEER,
    VILLAGE,
    WITCH,
    WOLF,
    WOLVES,
    Game,
    backers,
    read_out,
)
from scrimmage.suites.multiagentbench.werewolf.table import NOBODY, YES_OR_NO

WOLF_BALLOTS = 5


async def night(game: Game) -> list[str]:
    """Who died, in name order, which hides how."""
    game.day += 1
    game.table.tell(f"Night {game.day} falls.")
    await _guard(game)
    target = await _wolves(game)
    await _seer(game)
    dying = set() if target in (NOBODY, game.guarded) else {target}
    if target == game.guarded:
        game.achieve(VILLAGE, f"The guard blocked the attack on {target}", game.living(GUARD), 2)
    for witch in game.living(WITCH):
        await _witch(game, witch, target, dying)
    return [name for name in game.alive if name in dying]


async def _guard(game: Game) -> None:
    allowed = [name for name in game.alive if name != game.guarded]
    game.guarded = None
    for guard in game.living(GUARD):
        choice = await game.ask(guard, "Whom do you protect tonight?", [*allowed, NOBODY])
        game.guarded = None if choice == NOBODY else choice


async def _wolves(game: Game) -> str:
    wolves = game.living(WOLF)
    for _ in range(WOLF_BALLOTS):
        votes = await game.vote("attack", wolves, "Whom should the wolves attack?", game.alive)
        game.table.tell(f"Among the wolves, {read_out(votes)}.", wolves)
        target, count = Counter(votes.values()).most_common(1)[0]
        if target == NOBODY and count == len(wolves):
            break
        if target != NOBODY and 2 * count > len(wolves):
            game.achieve(WOLVES, f"The wolves agreed to attack {target}", backers(votes, target), 1)
            return target
    return NOBODY


async def _seer(game: Game) -> None:
    for seer in game.living(SEER):
        others = [name for name in game.alive if name != seer]
        checked = await game.ask(seer, "Whom do you check tonight?", [*others, NOBODY])
        if checked != NOBODY:
            is_wolf = game.roles[checked] == WOLF
            game.table.tell(f"Your check shows that {checked} is {'a wolf' if is_wolf else 'not a wolf'}.", [seer])
            if is_wolf and checked not in game.unmasked:
                game.unmasked.add(checked)
                game.achieve(VILLAGE, f"The seer found the wolf {checked}", [seer])


async def _witch(game: Game, witch: str, target: str, dying: set[str]) -> None:
    game.table.tell(f"Tonight the wolves attack {target}.", [witch])
    can_save = target != NOBODY and "antidote" in game.potions
    if can_save and await game.ask(witch, f"Do you use your antidote on {target}?", YES_OR_NO) == "yes":
        game.potions.remove("antidote")
        if target in dying:
            dying.remove(target)
            game.achieve(VILLAGE, f"The witch saved {target}", [witch], 2, "potion")
    elif "poison" in game.potions:
        poisoned = (await game.vote("poison", [witch], "Whom do you poison?", game.alive))[witch]
        if poisoned == NOBODY:
            return
        game.potions.remove("poison")
        dying.add(poisoned)
        if game.roles[poisoned] == WOLF:
            game.achieve(VILLAGE, f"The witch poisoned the wolf {poisoned}", [witch], 2, "potion")
        else:
            game.points[VILLAGE] -= 2
