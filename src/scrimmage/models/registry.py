"""From a model's name to a model."""

from collections.abc import Mapping
from os import PathLike
from typing import Any
from weakref import WeakKeyDictionary

from scrimmage.core.model import Model
from scrimmage.models.providers import PROVIDERS
from scrimmage.util.errors import InputError

_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "base_url": ((str,), "text"),
    "api_key": ((str,), "text"),
    "stream": ((int,), "true or false"),
    "headers": ((Mapping,), "a table, by name"),
    "extra_headers": ((Mapping,), "a table, by name"),
    "ca_bundle": ((str, PathLike), "a file's path"),
}
_NOT_SETTINGS = ("self", "name", "quirks", "listed_as")
ARGUMENTS: WeakKeyDictionary[Model, dict[str, Any]] = WeakKeyDictionary()
"""The `name` and the settings that `get_model` made each model from, so that a file can name it again."""


def get_model(
    model: str | Model,
    *,
    base_url: str | None = None,
    api_key: str | None = None,
    stream: bool = False,
    **settings: Any,
) -> Model:
    """The model called `provider:name`, or `local`. Nothing is read, downloaded or contacted until it is used.

    Args:
        base_url: Instead of the provider's address, or the one in its variable, such as `OPENAI_BASE_URL`.
        api_key: Instead of the key in the provider's variable.
        stream: Stream replies on the wire even when nobody is reading them as they come.
        **settings: `price`, `retries`, `timeout`, `wire`, `headers` and `ca_bundle` are described in
            docs/agents/models.md. Anything else, such as `temperature`, is sent with each request.
    """
    if isinstance(model, Model):
        if base_url or api_key or stream or settings:
            raise InputError(f"{model!r} is set up already. To change its settings, give get_model its name.")
        if not (isinstance(name := getattr(model, "name", None), str) and name):
            raise InputError(f'{type(model).__name__} needs a name. Add name = "my-model" to the class.')
        return model
    if not isinstance(model, str):
        raise InputError(f"A model is a name such as 'openai:gpt-6.2-sol', or a Model, not {model!r}.")
    connection = {"base_url": base_url, "api_key": api_key, "stream": stream}
    _check_kinds(model, settings | connection)
    made = _make(model, base_url, api_key, stream, settings)
    ARGUMENTS[made] = {"name": model.strip()} | {name: value for name, value in connection.items() if value} | settings
    return made


def _make(model: str, base_url: str | None, api_key: str | None, stream: bool, settings: dict[str, Any]) -> Model:
    provider, _, name = model.strip().partition(":")
    if provider in ("local", "litellm") and "wire" in settings:
        raise InputError(f"{model} has no choice of wire format. Leave out wire.")
    if provider == "local" and not base_url:
        from scrimmage.models.local.model import LocalModel

        return LocalModel(name, stream=stream, **settings)
    if provider == "local":
        raise InputError("The embedded model has no base_url. For a server of your own, use openai:NAME.")
    if provider not in PROVIDERS and provider != "litellm":
        if not name:
            raise InputError(f"The model {model!r} names no provider. Write it like openai:{model}, or use local.")
        raise InputError.unknown("provider", provider, [*PROVIDERS, "litellm", "local"])
    if not name:
        raise InputError(f"{model!r} names a provider but no model. Write it like {provider}:MODEL.")
    if provider == "litellm":
        from scrimmage.models.litellm_model import LiteLLMModel

        return LiteLLMModel(name, base_url=base_url, api_key=api_key, stream=stream, **settings)
    from scrimmage.models.hosted import HostedModel

    return HostedModel(provider, name, base_url=base_url, api_key=api_key, stream=stream, **settings)


def _check_kinds(model: str, settings: Mapping[str, Any]) -> None:
    """Settings also come from flags and files. A value is never quoted, as it may be a key."""
    for name, value in settings.items():
        if name in _NOT_SETTINGS:
            raise InputError(f"{name} is not a setting of {model}. Leave it out.")
        if name in _KINDS and value is not None and not isinstance(value, _KINDS[name][0]):
            raise InputError(f"The {name} of {model} must be {_KINDS[name][1]}, not {type(value).__name__}.")
