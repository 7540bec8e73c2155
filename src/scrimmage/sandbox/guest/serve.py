"""The worker's loop: one line of JSON in, one out, with calls to the host in between."""

import json
import os
import site
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any

from . import snippet, values
from .confine import confine

EXPORT_SECONDS = 5
MAX_NAMES = 1000
NAME_TAKEN = "A variable with a function's name does not last beyond its block ({names}). Give it another name."


class ToolError(Exception):
    """A function of the host failed."""


class _Stop(BaseException):
    """The host has heard enough of this snippet."""


class _Worker:
    def __init__(self, channel: int) -> None:
        os.set_inheritable(channel, False)
        self._in, self._out = os.fdopen(channel, "rb"), os.fdopen(os.dup(channel), "wb")
        self._talking = threading.Lock()
        self._pid = os.getpid()
        self._stopped = True
        self._steps = 0
        # A real module, so that dataclasses and the like can find where a snippet's classes live.
        main = sys.modules["__main__"] = ModuleType("__main__")
        self._namespace = vars(main)
        self._namespace.update({"ToolError": ToolError, snippet.RERAISE: self._stop_if_told})

    def send(self, **message: Any) -> None:
        self._out.write(json.dumps(message).encode() + b"\n")
        self._out.flush()

    def receive(self) -> Any:
        line = self._in.readline()
        if not line:
            os._exit(0)
        return json.loads(line)

    def run(self, code: str, functions: list[str], imports: list[str], variables: dict[str, str]) -> None:
        namespace, error = self._namespace, ""
        self._steps += 1
        self._stopped = False
        provided = {name: self._function(name) for name in functions}
        try:
            namespace.update({name: values.loads(text) for name, text in variables.items()})
            namespace.update(provided)
            statements, last = snippet.compiled(code, f"<step {self._steps}>", imports, namespace)
            exec(statements, namespace)
            value = eval(last, namespace)
            if value is not None:
                print(value if isinstance(value, str) else repr(value))
        except _Stop:
            pass
        except BaseException as failure:
            error = snippet.explain(failure)
        if os.getpid() != self._pid:  # A forked copy must not answer as well.
            os._exit(0)
        taken = [name for name in functions if namespace.get(name) is not provided[name]]
        if taken and not self._stopped:
            error = f"{error}\n{NAME_TAKEN.format(names=', '.join(taken))}".strip()
        with self._talking:
            self._stopped = True
            self.send(type="Done", error=error, names=[name for name in self._names() if name not in functions])

    def export(self) -> None:
        """Send each variable that can cross, as far as size and time allow."""
        exported, room, deadline = {}, values.MAX_BYTES, time.monotonic() + EXPORT_SECONDS
        for name in self._names():
            with suppress(Exception):
                if time.monotonic() < deadline and len(text := values.dumps(self._namespace[name])) <= room:
                    exported[name] = text
                    room -= len(text)
        self.send(type="Done", variables=exported)

    def _names(self) -> list[str]:
        names = [name for name in list(self._namespace) if name.isidentifier() and not name.startswith("_")]
        return [name for name in names if name != "ToolError"][:MAX_NAMES]

    def _function(self, name: str) -> Callable[..., Any]:
        def call_host(*positional: Any, **named: Any) -> Any:
            arguments = values.dumps([positional, named], fallback=_plain)
            with self._talking:
                self._stop_if_told()
                self.send(type="Call", name=name, arguments=arguments)
                reply = self.receive()
                self._stopped = "stop" in reply
                self._stop_if_told()
            if "error" in reply:
                raise ToolError(reply["error"])
            return values.loads(reply["value"])

        call_host.__name__ = call_host.__qualname__ = name
        return call_host

    def _stop_if_told(self) -> None:
        if self._stopped:
            raise _Stop


def _plain(value: Any) -> Any:
    if hasattr(type(value), "__dataclass_fields__"):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    return list(value) if isinstance(value, type({}.keys()) | type({}.values()) | type({}.items())) else str(value)


def serve(channel: int) -> None:
    worker = _Worker(channel)
    setup = worker.receive()
    for folder in setup["packages"]:
        if folder not in sys.path:
            site.addsitedir(folder)
    confine(setup)
    worker.send(type="Done")
    while True:
        request = worker.receive()
        if request:
            worker.run(**request)
        else:
            worker.export()
