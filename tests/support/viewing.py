"""Folders for the viewer to show."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from scrimmage.core.events import Message, ToolResult
from scrimmage.core.messages import ToolCall
from scrimmage.harness.record import Record, Summary
from scrimmage.harness.store import Store


def off_thread(function, *arguments, **keywords):
    """This thread's event loop may be playwright's."""
    with ThreadPoolExecutor() as thread:
        return thread.submit(function, *arguments, **keywords).result()


def played_into(folder, episode):
    record = off_thread(asyncio.run, episode)
    with Store(folder, write=True) as store:
        store.save(record)
    return record


def save(folder, events=(), prompts=None, **fields):
    summary = {"team": "team", "distractors": 0, "task": 0, "trial": 0, "status": "ok", "score": 1.0} | fields
    with Store(folder, write=True) as store:
        store.save(Record(Summary(**summary), list(events), prompts or {}))


def says(name, text, *to):
    return Message(sender=f"team/{name}", audience=tuple(f"team/{each}" for each in (name, *to)), text=text)


def uses(name, tool, arguments="{}", result="Done."):
    own = {"sender": f"team/{name}", "audience": (f"team/{name}",)}
    asked = Message(**own, text="", calls=(ToolCall("1", tool, arguments),))
    return [asked, ToolResult(**own, call_id="1", tool=tool, text=result)]
