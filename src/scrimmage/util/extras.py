"""Optional dependencies."""

from importlib.util import find_spec

from scrimmage.util.errors import InputError


def require(user: str, extra: str, *modules: str) -> None:
    """Refuse, with the install command, unless the extra's top-level modules are there."""
    if not all(map(find_spec, modules)):
        raise InputError(f"{user} needs the {extra} extra. Run: pip install 'scrimmage[{extra}]'")
