import asyncio

import pytest

from scrimmage import Agent, Limits, RunError, ScriptedModel, teams
from scrimmage.core.errors import ProviderError
from scrimmage.core.events import Round
from scrimmage.core.log import replies_to_user
from scrimmage.util.errors import InputError
from tests.support.crews import crew, deciding, notes, order_of_turns, questions, turns_of

a, b, c = agents = crew("abc")


async def test_each_stage_gets_only_its_predecessors_reply_and_remembers_its_own_past():
    model = deciding()
    chat = teams.sequential(agents, model=model).chat()
    result = await chat.send("First.")
    await chat.send("Second.")
    assert [turns_of(model, name)[0].strip() for name in "abc"] == ["First.", "[a]: <a>", "[b]: <b>"]
    assert turns_of(model, "b")[1].split() == ["[a]:", "<a>", "<b>", "[a]:", "<a>"]
    assert replies_to_user(result.events) == ["<c>"]
    assert list(result.usage_by_agent) == ["a", "b", "c"]


async def test_later_stages_can_hear_the_user_too():
    model = deciding()
    await teams.sequential(agents, model=model, share_input=True).run("First.")
    assert turns_of(model, "c")[0].strip() == "[user]: First.\n\n[b]: <b>"


async def test_a_fanout_is_concurrent_and_its_results_keep_the_agents_order():
    finished = {name: asyncio.Event() for name in "abc"}

    async def last_first(request):
        if waits_for := {"a": "b", "b": "c"}.get(request.instructions):
            await finished[waits_for].wait()
        finished[request.instructions].set()
        return request.instructions.upper()

    result = await teams.fanout(agents, model=ScriptedModel(last_first)).run("Go.")
    assert result.output == "a: A\n\nb: B\n\nc: C"
    assert list(result.usage_by_agent) == ["a", "b", "c"]


async def test_the_members_of_a_fanout_never_hear_each_other():
    model = deciding()
    chat = teams.fanout(agents, model=model).chat()
    await chat.send("One.")
    await chat.send("Two.")
    assert turns_of(model, "c")[1].split() == ["One.", "<c>", "Two."]


@pytest.mark.parametrize("error", [ProviderError("down", "It is down."), RuntimeError("It is down.")])
async def test_one_failure_is_reported_and_loses_nothing(error):
    broken = b.replace(model=ScriptedModel([error]))
    result = await teams.fanout([a, broken, c], model=deciding()).run("Go.")
    assert result.output == "a: <a>\n\nb failed: It is down.\n\nc: <c>"
    assert [note.agent for note in notes(result.events, "failure")] == ["b"]


async def test_a_fanout_fails_when_all_fail_or_at_a_limit():
    down = ScriptedModel(lambda request: ProviderError("down", "It is down."))
    with pytest.raises(RunError) as all_failed:
        await teams.fanout(agents, model=down).run("Go.")
    with pytest.raises(RunError) as limited:
        await teams.fanout(agents, model=deciding()).run("Go.", limits=Limits(model_calls=2))
    assert (all_failed.value.result.status, limited.value.result.status) == ("provider_error", "limit")


@pytest.mark.parametrize(("said", "winner"), [(["No", "Yes.", " yes"], "Yes."), (["x", "y", "z"], "x")])
async def test_a_vote_takes_the_commonest_answer_and_a_tie_the_first(said, winner):
    assert (await teams.fanout(agents, model=ScriptedModel(said), reducer="vote").run("Go.")).output == winner


async def test_a_function_or_an_agent_can_reduce():
    model = deciding()
    as_dict = await teams.fanout([a, b], model=model, reducer=dict).run("Go.")
    judged = await teams.fanout([a, b], model=model, reducer=c).run("Go.")
    assert (as_dict.output, judged.output) == ({"a": "<a>", "b": "<b>"}, "<c>")
    assert turns_of(model, "c")[0].strip() == "[user]: Go.\n\n[a]: <a>\n\n[b]: <b>"


async def test_a_group_chat_goes_round_and_everyone_hears_everything():
    model = deciding()
    result = await teams.group_chat(agents, model=model).run("Go.")
    assert (order_of_turns(model), result.output) == ("abcabc", "Final.")
    assert "[b]: <b>\n\n[c]: <c>" in turns_of(model, "a")[1]
    assert [event.number for event in result.events if isinstance(event, Round)] == [1, 2]


@pytest.mark.parametrize("until", ["<b>", lambda transcript: transcript[-1][0] == "b"])
async def test_a_stop_condition_ends_the_chat(until):
    result = await teams.group_chat(agents, model=deciding(), until=until, summarise=False).run("Go.")
    assert (result.output, result.usage.model_calls) == ("<b>", 2)


async def test_the_chat_ends_once_all_have_passed_and_a_pass_is_never_the_answer():
    model = ScriptedModel(["Pass.", "It is 4.", "PASS", "pass", "**PASS**"])
    result = await teams.group_chat(agents, model=model, rounds=9, summarise=False).run("Go.")
    assert (replies_to_user(result.events), model.unused) == (["It is 4."], [])


async def test_a_moderator_chooses_speakers_and_a_wrong_name_goes_back_to_it():
    model = deciding({"next": "c"}, {"next": "zed"}, {"next": "A"}, {"next": "nobody"})
    await teams.group_chat(agents, model=model, speaker="model").run("Go.")
    assert order_of_turns(model) == "ca"
    assert "'zed' is not one of: a, b, c" in questions(model)[2]


async def test_a_function_chooses_speakers():
    model = deciding()
    await teams.group_chat(agents, model=model, speaker=lambda said: [c, "b", None][len(said)]).run("Go.")
    assert order_of_turns(model) == "cb"


@pytest.mark.parametrize(
    ("build", "options", "message"),
    [
        (teams.fanout, {"reducer": "mean"}, "reducer='mean' is unknown"),
        (teams.fanout, {"reducer": Agent("a")}, "Rename one"),
        (teams.group_chat, {"speaker": "random"}, "speaker='random' is unknown"),
        (teams.group_chat, {"until": 3}, "no condition"),
        (teams.group_chat, {"rounds": 0}, "rounds=0 is not a count"),
    ],
)
def test_bad_options_are_named(build, options, message):
    with pytest.raises(InputError, match=message):
        build(agents, **options)


async def test_a_group_chats_functions_may_be_async():
    async def speaker(transcript):
        return "b"

    async def until(transcript):
        return len(transcript) == 2

    team = teams.group_chat(agents, model=deciding(), speaker=speaker, until=until, summarise=False)
    assert (await team.run("Go.")).usage_by_agent["b"].model_calls == 2
