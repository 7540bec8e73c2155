import json
from hashlib import sha256

from hypothesis import given
from hypothesis import strategies as st

from scrimmage.suites.tau.database import Base, Database, same_state

keys = st.sampled_from(["a", "b", "it's", "é"])
values = st.recursive(
    st.sampled_from([None, True, 1, 1.0, 0.0, -0.0, "1"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=2),
    max_leaves=3,
)
tables = st.dictionaries(keys, st.dictionaries(keys, values, max_size=2), max_size=2)


def plain_hash(data):
    def convert(value):
        if isinstance(value, dict):
            return tuple((key, convert(item)) for key, item in sorted(value.items()))
        return tuple(map(convert, value)) if isinstance(value, list) else value

    return sha256(repr(convert(data)).encode()).hexdigest()


def written(base, records):
    database = Database(base)
    for key, record in records.items():
        database.put("t", key, record)
    return database


@given(tables, tables, tables)
def test_hash_and_same_state_agree_with_hashing_everything(start, first, second):
    base = Base({"t": start, "empty": {}})
    one, other = written(base, first), written(base, second)
    assert one.hash() == plain_hash({"t": start | first, "empty": {}})
    assert other.hash() == plain_hash({"t": start | second, "empty": {}})
    assert same_state(json.loads(json.dumps(one.changes())), other.changes()) == (one.hash() == other.hash())


def test_number_types_count_as_changes_and_key_order_does_not():
    base = Base({"t": {"k": {"a": 100, "b": 2}}})
    assert written(base, {"k": {"b": 2, "a": 100}}).changes() == {}
    as_float = written(base, {"k": {"a": 100.0, "b": 3}}).changes()
    assert not same_state(as_float, written(base, {"k": {"a": 100, "b": 3}}).changes())
    assert same_state(as_float, written(base, {"k": {"b": 3, "a": 100.0}}).changes())
    assert list(written(base, {"k": {"a": 100.0, "b": 2}}).changes()["t"]) == ["k"]


def test_nothing_is_shared_with_the_base_the_caller_or_a_snapshot():
    base = Base({"t": {"old": {"items": [1]}}})
    given_record = {"items": [2]}
    database = written(base, {"new": given_record})
    database.edit("t", "old")["items"].append(3)
    snapshot = database.changes()
    database.edit("t", "new")["items"].append(4)

    assert base.tables == {"t": {"old": {"items": [1]}}}
    assert given_record == {"items": [2]}
    assert snapshot == {"t": {"old": {"items": [1, 3]}, "new": {"items": [2]}}}
    assert list(database.table("t").items()) == [("old", {"items": [1, 3]}), ("new", {"items": [2, 4]})]
