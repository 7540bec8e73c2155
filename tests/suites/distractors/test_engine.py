import json
import re
from copy import deepcopy
from itertools import product

import pytest
from jsonschema import validate

from scrimmage.core.errors import ToolError
from scrimmage.suites.distractors.domains import NAMES, load
from scrimmage.suites.distractors.engine import run

TOOLS = {tool.name: (load(name), tool) for name in NAMES for tool in load(name).tools}
every_tool = pytest.mark.parametrize(("domain", "tool"), TOOLS.values(), ids=list(TOOLS))


def candidates(name, parameter, state):
    """Values that a model could find: ids in the state, the choices, or the description's own example."""
    for table in state.values():
        if table["key"] == name:
            return [row[name] for row in table["rows"]]
    example = re.search(r"like '(.+?)'", parameter.description)
    if parameter.type == "boolean":
        return [True, False]
    if parameter.type == "integer":
        return [int(example[1]) if example else parameter.minimum]
    return parameter.enum or [example[1]]


def attempts(domain, tool):
    state = domain.new_state()
    choices = [candidates(name, parameter, state) for name, parameter in tool.properties.items()]
    return [dict(zip(tool.properties, values, strict=True)) for values in product(*choices)]


def working_arguments(domain, tool):
    """Arguments on which a read finds something, or a write changes something."""
    for arguments in attempts(domain, tool):
        state = domain.new_state()
        try:
            result = run(tool, state, arguments)
        except ToolError:
            continue
        if result and (tool.effect.action in ("get", "search") or state != domain.new_state()):
            return arguments
    pytest.fail(f"{tool.name} works on no arguments")


def call(state, tool_name, /, **arguments):
    return run(TOOLS[tool_name][1], state, arguments)


def assert_refused(tool, state, arguments, message):
    before = deepcopy(state)
    with pytest.raises(ToolError, match=re.escape(message)):
        run(tool, state, arguments)
    assert state == before


def empty_out(value):
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            empty_out(child)
        value.clear()


@every_tool
def test_a_tool_works_on_the_seed_and_only_writes_change_it(domain, tool):
    arguments = working_arguments(domain, tool)
    validate(arguments, tool.parameters)
    state, seed = domain.new_state(), domain.new_state()
    result = run(tool, state, arguments)
    assert json.loads(json.dumps(result)) == result
    changed = [name for name in state if state[name] != seed[name]]
    assert changed == ([] if tool.effect.action in ("get", "search") else [tool.effect.table])


@every_tool
def test_results_and_states_share_nothing(domain, tool):
    arguments = working_arguments(domain, tool)
    definition = deepcopy(domain)
    state = domain.new_state()
    result = run(tool, state, arguments)
    after = deepcopy(state)
    empty_out(result)
    assert state == after
    empty_out(state)
    assert domain == definition


@every_tool
def test_bad_arguments_are_named_and_change_nothing(domain, tool):
    good, state = working_arguments(domain, tool), domain.new_state()
    keys = {table["key"] for table in state.values()}
    assert_refused(tool, state, good | {"colour": "red"}, "Unexpected arguments: colour")
    for name in tool.required:
        assert_refused(tool, state, {key: good[key] for key in good if key != name}, f"Missing arguments: {name}")
    for name, parameter in tool.properties.items():
        for wrong in (None, 1.5, [good[name]], {}):
            assert_refused(tool, state, good | {name: wrong}, f"{name} must be a JSON {parameter.type}")
        if parameter.enum:
            assert_refused(tool, state, good | {name: "nonsense"}, json.dumps(parameter.enum))
        elif name in keys:
            assert_refused(tool, state, good | {name: "X-0"}, f"No record has {name} 'X-0'")


@pytest.mark.parametrize(
    ("tool_name", "arguments", "message"),
    [
        ("change_rental_length", {"rental_id": "RNT-701", "days": 0}, "days must be at least 1"),
        ("change_rental_length", {"rental_id": "RNT-701", "days": 15}, "days must be at most 14"),
        ("change_rental_length", {"rental_id": "RNT-701", "days": True}, "days must be a JSON integer"),
        ("move_installation", {"project_id": "PRJ-501", "start_date": "2025-02-30"}, "YYYY-MM-DD"),
        ("move_installation", {"project_id": "PRJ-501", "start_date": "20250616"}, "YYYY-MM-DD"),
        ("find_subscriber", {"username": " "}, "username must be some text"),
        ("withdraw_refill", {"refill_id": "RF-602"}, 'status "dispensed", but this tool needs "queued" or "ready"'),
        ("set_auto_refill", {"rx_number": "RX-4403", "auto_refill": True}, "RX-4403 has controlled true"),
        ("amend_table", {"table_ref": "TBL-401", "sitting_id": "SIT-302"}, 'SIT-302 has status "full"'),
        ("amend_table", {"table_ref": "TBL-401"}, "Nothing to change"),
        ("like_track", {"listener_id": "LSN-101", "track_id": "TRK-302"}, "already in liked_tracks"),
        ("unfollow_artist", {"listener_id": "LSN-101", "artist_id": "ART-21"}, 'can be removed: ["ART-22"]'),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(tool_name, arguments, message):
    domain, tool = TOOLS[tool_name]
    assert_refused(tool, domain.new_state(), arguments, message)


def test_search_matches_query_words_anywhere_and_other_fields_whole():
    state = load("music_playlists").new_state()

    def found(**arguments):
        return [track["track_id"] for track in call(state, "search_tracks", **arguments)]

    assert len(found()) == 4
    assert found(query="LANTERNS night") == ["TRK-301", "TRK-303"]
    assert found(query="night", explicit=False) == ["TRK-301"]
    assert found(query="night", genre="jazz") == []
    assert call(state, "open_listener_profile", handle="Mira_Beats")[0]["listener_id"] == "LSN-101"
    assert call(state, "open_listener_profile", handle="mira") == []


def test_a_created_row_can_be_changed_and_found():
    state = load("music_playlists").new_state()
    playlist_id = call(state, "create_playlist", listener_id="LSN-101", title="Gym")["playlist_id"]
    for track_id in ("TRK-303", "TRK-301", "TRK-302"):
        call(state, "add_track_to_playlist", playlist_id=playlist_id, track_id=track_id)
    call(state, "remove_track_from_playlist", playlist_id=playlist_id, track_id="TRK-301")
    call(state, "edit_playlist_details", playlist_id=playlist_id, title="Running")
    call(state, "delete_playlist", playlist_id=playlist_id)
    (found,) = call(state, "browse_playlists", listener_id="LSN-101", status="deleted")
    assert (found["playlist_id"], found["title"], found["track_ids"]) == ("PL-404", "Running", ["TRK-303", "TRK-302"])


def test_the_id_of_a_deleted_row_is_not_used_again():
    state = load("restaurant").new_state()
    party = {"guest_id": "GST-101", "sitting_id": "SIT-302", "party_size": 2}
    first = call(state, "join_waitlist", **party)
    assert call(state, "leave_waitlist", waitlist_id=first["waitlist_id"]) == {"deleted": first}
    call(state, "join_waitlist", **party)
    assert [row["waitlist_id"] for row in state["waitlist"]["rows"]] == ["WL-501", "WL-503"]
