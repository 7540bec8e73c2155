"""All that one conversation keeps in the sandbox: a folder that its agents share, and an interpreter for each."""

import keyword
import os
import weakref
from collections.abc import Mapping
from typing import Any

from scrimmage.core.addresses import heard_by, is_within
from scrimmage.sandbox.folder import Folder
from scrimmage.sandbox.interpreter import Interpreter, pack
from scrimmage.sandbox.settings import Sandbox
from scrimmage.util.errors import InputError


class Workspace:
    def __init__(self) -> None:
        self.folder = Folder()
        self._interpreters: dict[str, Interpreter] = {}
        self._given: dict[str, dict[str, str]] = {}
        self.close = weakref.finalize(self, _close, self._interpreters, self.folder, os.getpid())
        """Also runs when the workspace is collected, and when the program exits."""

    def interpreter(self, address: str, sandbox: Sandbox) -> Interpreter:
        if address not in self._interpreters:
            interpreter = self._interpreters[address] = Interpreter(sandbox, self.folder)
            for audience in sorted(heard_by(address)):
                interpreter.give(self._given.get(audience, {}))
        return self._interpreters[address]

    def give(self, audience: str, variables: Mapping[str, Any]) -> None:
        """Set variables for every agent that hears what is said to the address."""
        packed = {name: _packed(name, value) for name, value in variables.items()}
        self._given.setdefault(audience, {}).update(packed)
        for address, interpreter in self._interpreters.items():
            if audience in heard_by(address):
                interpreter.give(packed)

    async def variables(self, audience: str, favourite: str) -> dict[str, Any]:
        """The variables of those agents. Where names clash, the favourite's win."""
        merged: dict[str, Any] = {}
        for address in sorted(self._interpreters, key=lambda address: address == favourite):
            if audience in heard_by(address):
                merged |= await self._interpreters[address].variables()
        return merged

    def release(self, thread: str) -> None:
        """End the workers of a thread that is over."""
        self._given.pop(thread, None)
        for address in [address for address in self._interpreters if is_within(address, thread)]:
            self._interpreters.pop(address).close()


def _packed(name: object, value: object) -> str:
    if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
        raise InputError(f"{name!r} cannot name a variable. Use a Python identifier.")
    try:
        return pack(value)
    except ValueError as error:
        raise InputError(
            f"The variable {name!r} cannot enter the sandbox: {error}. Pass JSON values, bytes, tables or images."
        ) from None


def _close(interpreters: dict[str, Interpreter], folder: Folder, owner: int) -> None:
    if os.getpid() == owner:  # A forked child must leave its parent's workers alone.
        for interpreter in list(interpreters.values()):
            interpreter.close()
        folder.delete()
