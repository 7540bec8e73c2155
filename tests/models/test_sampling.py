import pytest

from scrimmage import Agent, Suite, Task, compare, get_model
from tests.support.claude import message
from tests.support.server import failure

SUITE = Suite(name="s", tasks=[Task("t", "Hi", expected="Hi")], temperature=0)


def play(serve, out, name, respond=None, own=None, agents=("a",), teams=("single",), **settings):
    server = serve(respond or (lambda _: message("Hi") if name.startswith("anthropic:") else "Hi"), validate=False)
    model = get_model(name, base_url=server.url, api_key="k", price=(1, 1), **own or {})
    agents = [Agent(agent) for agent in agents]
    result = compare(SUITE, agents=agents, teams=teams, model=model, out=out, floor=False, progress=False, **settings)
    return server.bodies, " ".join(result.notes)


@pytest.mark.parametrize(
    ("name", "chosen", "sent"),
    [
        ("gemini:gemini-2.5-flash", None, 0),
        ("gemini:gemini-3.5-flash", None, None),
        ("openrouter:google/gemini-3-pro", None, None),
        ("gemini:gemini-3.5-flash", 0, 0),
        ("anthropic:claude-haiku-4-5", None, None),
        ("anthropic:claude-haiku-4-5", 0.3, 0.3),
        ("anthropic:claude-sonnet-5-5", 0.3, None),
    ],
)
def test_a_suites_temperature_yields_and_the_users_is_sent_or_reported(serve, tmp_path, name, chosen, sent):
    (body,), notes = play(serve, tmp_path, name, temperature=chosen)
    assert (body.get("temperature"), "user_temperature" in body) == (sent, False)
    assert ("temperature" in notes) == (chosen not in (None, sent))


def test_a_temperature_that_is_refused_or_overridden_is_reported(serve, tmp_path):
    refusing = [failure(400, "Unsupported value: 'temperature'"), "Hi"]
    assert "temperature" in play(serve, tmp_path / "refused", "vllm:x", refusing, temperature=0.3)[1]
    assert "temperature" in play(serve, tmp_path / "own", "vllm:x", own={"temperature": 1}, temperature=0.3)[1]


def test_the_seed_repeats_a_run_and_differs_by_trial_and_agent(serve, tmp_path):
    def seeds(out, seed):
        bodies, _ = play(serve, tmp_path / out, "vllm:x", agents="ab", teams=["sequential"], seed=seed, trials=2)
        return {body.get("seed") for body in bodies}

    first = seeds("first", 7)
    assert len(first) == 4
    assert (seeds("again", 7), seeds("other", 8) & first, seeds("none", 0)) == (first, set(), {None})


@pytest.mark.parametrize(
    ("name", "fields"), [("mistral:x", ["random_seed"]), ("anthropic:x", []), ("ollama:x", ["seed"])]
)
def test_the_seed_goes_by_each_providers_name_for_it(serve, tmp_path, name, fields):
    (body,), _ = play(serve, tmp_path, name, seed=7)
    assert [field for field in body if "seed" in field] == fields


def test_a_server_that_takes_no_seed_is_sent_none(serve, tmp_path):
    bodies, _ = play(serve, tmp_path, "gemini:x", [failure(400, 'Unknown name "seed"'), "Hi"], seed=7)
    assert ["seed" in body for body in bodies] == [True, False]
