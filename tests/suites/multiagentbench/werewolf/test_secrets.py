from collections import Counter

import pytest

from scrimmage import ScriptedModel
from scrimmage.suites.multiagentbench.werewolf import players
from scrimmage.suites.multiagentbench.werewolf.game import Game
from scrimmage.suites.multiagentbench.werewolf.suite import werewolf
from tests.support.werewolf import asked, audited_game, notes, play_game, who


@pytest.mark.parametrize("team", ["graph", "sealed", "silent"])
@pytest.mark.parametrize("rule", ["elimination", "parity"])
async def test_random_games_end_legally_and_keep_their_secrets(team, rule):
    suite, winners = werewolf(win_rule=rule), Counter()
    for number in range(10):
        outcome, _, leaks = await audited_game(suite, number, team, rule)
        winners[outcome["winner"]] += 1
        assert leaks == []
    assert winners["village"] and winners["wolves"]


async def test_saved_positions_keep_their_secrets():
    suite = werewolf(mode="cycle")
    for number in (1, 2, 4, 5, 7, 8):
        outcome, _, leaks = await audited_game(suite, number, "graph", "elimination")
        assert leaks == [] and outcome["day"] == number % 3 + 1


@pytest.mark.parametrize("secret", ["You are Ivo", "The wolves are", "Among the wolves", "Your check", "Tonight the"])
async def test_the_audit_finds_a_secret_told_to_all(monkeypatch, secret):
    tell = players.HubTable.tell

    def blurt(table, text, to=None):
        tell(table, text, to)
        if text.startswith(secret):
            tell(table, text)

    monkeypatch.setattr(players.HubTable, "tell", blurt)
    _, _, leaks = await audited_game(werewolf(), 1, "graph", "elimination")
    assert leaks and all(secret in line for _, line in leaks)


async def test_the_audit_finds_a_private_thought_that_is_overheard(monkeypatch):
    speak = players.Hub.speak_at_once
    monkeypatch.setattr(players.Hub, "speak_at_once", lambda *given, reveal: speak(*given, reveal=len(given[1]) == 1))
    _, _, leaks = await audited_game(werewolf(), 1, "silent", "elimination")
    assert leaks and all("THOUGHT" in line for _, line in leaks)


async def test_the_audit_finds_a_broken_rule(monkeypatch):
    monkeypatch.setattr(Game, "guarded", property(lambda game: None, lambda game, value: None))
    with pytest.raises(AssertionError):
        await audited_game(werewolf(), 1, "silent", "elimination")


async def test_what_a_villager_is_sent_does_not_depend_on_the_deal():
    """A leak by order or by omission would pass a check of each line, but not this one."""

    def reply(request):
        question, options = asked(request)
        if "attack" in question:
            return "Ivo"
        if "run for" in question:
            return "yes" if who(request)[0] == "Ben" else "no"
        return "Ben" if "Ben" in options and "poison" not in question else options[-1] if options else "Hello."

    suite, seen, deals = werewolf(mode="cycle", played=0), set(), 0
    for number in range(25):
        model = ScriptedModel(reply)
        if notes(await play_game(suite, model, number), "deal")[0]["Ada"] == "villager":
            deals += 1
            seen.add(repr([(r.prompt, r.messages) for r in model.requests if who(r)[0] == "Ada"]))
    assert deals > 4 and len(seen) == 1
