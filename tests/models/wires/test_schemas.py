import json
from typing import Literal

import pydantic
import pytest

from scrimmage import Agent, get_model
from scrimmage.core.tools.adapters.base import ForeignTool
from scrimmage.core.tools.signatures import schema_of
from scrimmage.models.wires.schemas import enforceable, plain
from tests.support.claude import message
from tests.support.server import failure

TEXT = {"type": "string"}


class Outline(pydantic.BaseModel):
    parts: list["Outline"]


class Ticket(pydantic.BaseModel):
    priority: int = pydantic.Field(description="1 is the most urgent")


def nested(field, number, *, required):
    fields = {f"f{n}": field for n in range(number)}
    row = {"type": "object", "properties": fields, "required": list(fields) if required else []}
    return {"type": "object", "properties": {"rows": {"type": "array", "items": row}}, "required": ["rows"]}


@pytest.mark.parametrize(
    ("field", "required", "most"), [(TEXT, False, 24), ({"anyOf": [TEXT, {"type": "null"}]}, True, 16)]
)
def test_anthropics_limits_count_fields_at_any_depth(field, required, most):
    assert enforceable(nested(field, most, required=required))
    assert enforceable(nested(field, most + 1, required=required)) is None


async def test_a_schema_that_is_too_complex_is_given_in_words(serve):
    server = serve([failure(400, "Schema is too complex for compilation."), message('{"priority": 1}')])
    model = get_model("anthropic:x", base_url=server.origin, api_key="k", price=(1, 1))
    assert (await Agent("a", model=model, output_type=Ticket).run("go")).output.priority == 1
    assert "most urgent" in server.bodies[1]["system"][0]["text"]


@pytest.mark.parametrize("name", ["vllm:qwen3", "ollama:qwen3", "openai:qwen3"])
async def test_an_open_model_reads_the_schema_that_it_is_held_to(serve, name):
    server = serve(['{"priority": 1}'])
    await Agent("a", model=get_model(name, base_url=server.url, price=(1, 1)), output_type=Ticket).run("go")
    assert "response_format" in server.bodies[0]
    assert "most urgent" in server.bodies[0]["messages"][0]["content"]


async def test_gemini_gets_its_subset_and_the_rest_in_words(serve):
    def book(kind: Literal["seat"], row: Literal[1, 2], note: str | None, extras: dict[str, int], plan: Outline):
        """Book."""

    server = serve(["Hi."])
    await Agent("a", tools=[book], model=get_model("gemini:x", base_url=server.url, price=(1, 1))).run("go")
    schema = server.bodies[0]["tools"][0]["function"]["parameters"]
    assert schema["properties"] == {
        "kind": {"type": "string", "enum": ["seat"]},
        "row": {"type": "integer", "description": '{"enum": [1, 2]}'},
        "note": {"type": "string", "nullable": True},
        "extras": {"type": "object", "description": '{"additionalProperties": {"type": "integer"}}'},
        "plan": {
            "type": "object",
            "properties": {"parts": {"type": "array", "items": {"type": "object"}}},
            "required": ["parts"],
        },
    }
    assert "$" not in json.dumps(schema)
    assert plain({"type": ["string", "null"]}) == {"type": "string", "nullable": True}


def test_a_recursive_schema_has_an_object_at_its_root():
    schema = schema_of(Outline)
    assert (schema["type"], list(schema["properties"]), list(schema["$defs"])) == ("object", ["parts"], ["Outline"])


@pytest.mark.parametrize("reference", ["#/$defs/City", "#/definitions/City", "#/properties/origin"])
def test_references_in_a_foreign_tools_schema_are_written_out(reference):
    fields = {"origin": TEXT, "to": {"$ref": reference, "description": "Where"}}
    tool = ForeignTool("fly", "Fly.", {"properties": fields, "$defs": {"City": TEXT}, "definitions": {"City": TEXT}})
    assert tool.parameters == {
        "type": "object",
        "properties": {"origin": TEXT, "to": TEXT | {"description": "Where"}},
    }


def test_references_that_multiply_or_lead_nowhere_are_left():
    doubling = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)} | {"d40": TEXT}
    for reference in ("#/$defs/d0", "#/$defs/missing", "other.json#/a"):
        schema = {"type": "object", "properties": {"a": {"$ref": reference}}, "$defs": doubling}
        assert ForeignTool("t", "T.", schema).parameters == schema
