import json
from os.path import commonprefix

import pytest

import tests.support.peers  # noqa: F401
from scrimmage import Agent, Task, compare, get_model
from scrimmage.toolkit import foreign_agent
from tests.support.server import completion

PRICE = (2, 10, 0.1, 2.5)
TASKS = [Task(n, f"Contract {n}: " + f"Clause {n} applies. " * 400, expected="fine") for n in range(2)]


def read_annex() -> str:
    """Read the annex."""
    return "The annex says so. " * 400


def caching_server(serve, *, reports_writes=True, **stated):
    """Reads the longest earlier request that a new one starts with, whichever episode sent it."""
    seen = []

    def answer(body):
        text = "".join(json.dumps(message.get("content") or "") for message in body["messages"])
        tokens = len(text) // 4
        cached = max((len(old) // 4 for old in seen if commonprefix([old, text]) == old), default=0)  # noqa: RUF071
        seen.append(text)
        details = {"cached_tokens": cached, "cache_write_tokens": (tokens - cached) * reports_writes}
        usage = {"prompt_tokens": tokens, "completion_tokens": 5, "prompt_tokens_details": details, **stated}
        usage["total_tokens"] = tokens + 5
        if body["messages"][-1]["role"] == "user":
            return completion(None, ("read_annex", {}), usage=usage)
        return completion("It is fine.", usage=usage)

    return serve(answer, validate=False)


def play(tmp_path, model=None, teams=("single",), **options):
    agents = [Agent("a", "Reviews.", "Review it.", tools=[read_annex])]
    options |= {"out": tmp_path / "out", "floor": False, "progress": False, "concurrency": 1}
    return compare(TASKS, agents=agents, teams=teams, model=model, **options)


@pytest.mark.parametrize("reports_writes", [True, False])
def test_later_trials_and_teams_cost_what_the_first_was_billed(serve, tmp_path, reports_writes):
    url = caching_server(serve, reports_writes=reports_writes).url
    model = get_model("openai:m", base_url=url, price=PRICE[: 3 + reports_writes])
    result = play(tmp_path, model, ["single", "sequential"], trials=2)
    episodes = result.episodes
    assert any(f"billed: ${sum(episode.spent for episode in episodes):.4f}" in note for note in result.notes)
    first = max(episodes, key=lambda episode: episode.spent)
    assert first.usage.cached_tokens > 1000  # Its second call read its first, and keeps that saving.
    assert [episode.usage.cost for episode in episodes] == pytest.approx([first.spent] * 8, rel=0.01)
    assert sum(episode.spent < first.spent / 5 for episode in episodes) == 6


async def test_outside_a_comparison_the_cost_is_what_was_billed(serve):
    agent = Agent("a", tools=[read_annex], model=get_model("openai:m", base_url=caching_server(serve).url, price=PRICE))
    cold, warm = [(await agent.run(TASKS[0].messages[0])).usage.cost for _ in range(2)]
    assert warm < cold / 5


def test_a_stated_cost_that_no_price_can_correct_is_warned_of(serve, tmp_path):
    model = get_model("openrouter:no/such-model", base_url=caching_server(serve, cost=0.01).url)
    result = play(tmp_path, model, trials=2)
    assert sum("shared_cache" in episode.flags for episode in result.episodes) == 2
    assert any("another episode" in note and "--price" in note for note in result.notes)


def langgraph_agent(url):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    return create_agent(ChatOpenAI(model="m", base_url=url, api_key="k"), [read_annex], system_prompt="Review it.")


def sdk_agent(url):
    import agents
    from openai import AsyncOpenAI

    model = agents.OpenAIChatCompletionsModel("m", AsyncOpenAI(base_url=url, api_key="k"))
    return agents.Agent("a", instructions="Review it.", model=model, tools=[agents.function_tool(read_annex)])


@pytest.mark.parametrize("build", [langgraph_agent, sdk_agent])
def test_a_foreign_agent_costs_what_ours_does(serve, tmp_path, build):
    model = get_model("openai:m", base_url=caching_server(serve).url, price=PRICE)
    theirs = foreign_agent(build(caching_server(serve).url), "theirs", price=PRICE)
    episodes = play(tmp_path, model, ["single", theirs], trials=2).episodes
    assert {episode.team for episode in episodes} == {"single", "theirs"}
    assert [episode.usage.cost for episode in episodes] == pytest.approx([episodes[0].usage.cost] * 8, rel=0.01)


async def test_a_function_reports_its_cache_use():
    def agent(text, report_usage):
        report_usage(3_000_000, 0, cached_tokens=1_000_000, cache_write_tokens=1_000_000)
        return "Done."

    assert (await foreign_agent(agent, price=PRICE).run("go")).usage.cost == pytest.approx(2 + 0.1 + 2.5)
