import io

import pytest

from scrimmage.cli.options import parse_model_settings


def test_model_settings_are_json_or_text_and_dots_nest_them():
    given = ["reasoning_effort=none", "max_tokens = 9", "stream=True", "text.verbosity=low", 'stop=["a=b"]']
    settings = {"reasoning_effort": "none", "max_tokens": 9, "stream": True, "text": {"verbosity": "low"}}
    assert parse_model_settings(given) == settings | {"stop": ["a=b"]}


@pytest.mark.parametrize("given", [["low"], ["=low"], ["a="], ["a=1", "a=2"], ["a=1", "a.b.c=2"], ["a={b:1}"]])
def test_a_bad_model_setting_is_refused(given):
    with pytest.raises(ValueError, match="--model-setting"):
        parse_model_settings(given)


def test_compare_sends_model_settings_and_does_not_resume_under_others(cli, openai_server):
    server = openai_server(lambda _: "Hello.")
    command = ["compare", "--teams", "single", "--tasks", 1, "--out", "run", "--model-setting"]
    assert "--model names" in cli(*command, "reasoning_effort=low").err
    assert cli(*command, "reasoning_effort=low", "--model", "openai:x").code == 0
    assert {body["reasoning_effort"] for body in server.bodies} == {"low"}
    assert "reasoning_effort" in cli(*command, "reasoning_effort=high", "--model", "openai:x").err


def test_whatif_and_chat_take_model_settings_too(cli, openai_server, monkeypatch, tmp_path):
    server = openai_server(lambda _: "Hello.")
    model = ("--model", "openai:x", "--model-setting", "reasoning_effort=low")
    cli("compare", "--teams", "single", "--tasks", 1, "--out", "run", *model)
    assert cli("whatif", "run", "--step", 0, "--trials", 1, *model, "--json").json["notes"] == []
    (tmp_path / "team.py").write_text("from scrimmage import Agent\nteam = Agent('a')")
    monkeypatch.setattr("sys.stdin", io.StringIO("Hi\n"))
    assert "Hello." in cli("chat", "team.py", *model).out
    assert {body["reasoning_effort"] for body in server.bodies} == {"low"}


@pytest.mark.parametrize("setting", ["api_key=12345678", "base_url=5", "headers=a", "stream=no", "name=x", "model=x"])
def test_a_setting_of_the_wrong_kind_is_named(cli, setting):
    done = cli("check", "openai:x", "--model-setting", setting)
    assert (done.code, f"{setting.partition('=')[0]} " in done.err, "12345678" in done.err) == (2, True, False)
