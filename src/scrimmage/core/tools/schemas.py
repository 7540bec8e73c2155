"""The JSON schema of a pydantic model, as a language model is shown it."""

from collections.abc import Iterable
from typing import Any

import pydantic
from pydantic.json_schema import GenerateJsonSchema

from scrimmage.core.tools.annotations import attribute_docstrings, fields_of, texts_in
from scrimmage.util.json_schema import written_out


def add_descriptions(field: dict[str, Any], texts: Iterable[str]) -> None:
    """Add each text that the field's schema does not hold already."""
    for text in texts:
        if text and text not in field.get("description", "") and repr(text) not in repr(field):
            field["description"] = f"{field.get('description', '')}\n{text}".strip()


class _WithoutTitles(GenerateJsonSchema):
    """Titles repeat the names, and are paid for on every call."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> dict[str, Any]:
        return {key: value for key, value in super().model_schema(schema).items() if key != "title"}


class WithDescriptions(_WithoutTitles):
    """With those that pydantic passes over: text in `Annotated`, and the string under a field."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        return _with_field_texts(super().model_schema(schema), schema["cls"])

    def dataclass_schema(self, schema: Any) -> dict[str, Any]:
        return _with_field_texts(super().dataclass_schema(schema), schema["cls"])

    def typed_dict_schema(self, schema: Any) -> dict[str, Any]:
        return _with_field_texts(super().typed_dict_schema(schema), schema.get("cls"))


def _with_field_texts(schema: dict[str, Any], kind: Any) -> dict[str, Any]:
    if kind is None:
        return schema
    docstrings = attribute_docstrings(kind)
    declared = getattr(kind, "model_fields", {})
    for name, annotation in fields_of(kind).items():
        shown = (declared[name].alias if name in declared else None) or name
        if (field := schema.get("properties", {}).get(shown)) is not None:
            add_descriptions(field, [*texts_in(annotation), docstrings.get(name, "")])
    return schema


def schema_of(model: type[pydantic.BaseModel], writer: type[GenerateJsonSchema] = _WithoutTitles) -> dict[str, Any]:
    """The model's schema, with references written out where that ends: many servers cannot follow them."""
    return written_out(model.model_json_schema(schema_generator=writer))
