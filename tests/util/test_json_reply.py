import pytest

from scrimmage.util.json_reply import json_object, json_text


@pytest.mark.parametrize("pick", [False, True])
@pytest.mark.parametrize("reply", ['{"a": 1}', 'So: {"a": 1}. Bye', '```json\n{"a": 1}\n```', '{"a": 1,}', "{'a': 1}"])
def test_an_object_is_found_however_it_is_wrapped(reply, pick):
    assert json_object(reply, pick=pick) == {"a": 1}


@pytest.mark.parametrize("reply", ["", "No.", '{"a": 1', "{1, 2}", '{"a":' * 5000 + "}"], ids=range(5))
def test_a_reply_without_an_object_gives_none(reply):
    assert json_object(reply, pick=True) is None
    assert json_text(reply) == reply


@pytest.mark.parametrize(("reply", "picked"), [('{"a": 1} or {"a": 2}', 1), ('{"a": 1}? ```{"a": 2}```', 2)])
def test_one_of_several_objects_is_taken_only_on_request(reply, picked):
    assert (json_object(reply), json_object(reply, pick=True)) == (None, {"a": picked})


def test_a_list_is_validated_whole():
    assert json_text('```json\n[{"a": "```"}]\n```').strip() == '[{"a": "```"}]'
