"""Checks made when a tool is built, so that a mistake stops the program before any model is paid."""

from yarl import URL

from scrimmage.toolkit.web.download import web_address
from scrimmage.util.errors import InputError
from scrimmage.util.extras import require


def require_web_extra(user: str) -> None:
    require(user, "web", "bs4", "markdownify")


def require_positive(**options: float) -> None:
    for name, value in options.items():
        if not isinstance(value, int | float) or not value > 0:
            raise InputError(f"{name} must be a number above 0, not {value!r}.")


def service_url(base_url: str) -> URL:
    url = web_address(base_url)
    if url is None or url.user or url.password:  # The message leaves the address out, as it may hold a key.
        raise InputError("base_url must be an http:// or https:// address, without a user name or password.")
    return url


def clean_key(key: str | None) -> str:
    key = (key or "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError("The API key has a line break or a character that no key has. Copy it again.")
    return key
