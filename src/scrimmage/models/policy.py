"""What a sweep decides for every model that its episodes call, however deep in a team and whoever made it."""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field

from scrimmage.models.cache import ReplyCache
from scrimmage.models.prices import Price


@dataclass(frozen=True)
class CallPolicy:
    prices: Mapping[str, Price] = field(default_factory=dict)
    """By model name."""
    cache: ReplyCache | None = None
    retries: int | None = None


_NO_POLICY = CallPolicy()
POLICY: ContextVar[CallPolicy] = ContextVar("policy", default=_NO_POLICY)
