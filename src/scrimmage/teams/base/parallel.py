"""Independent work at the same time, logged as if it had been done in order."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from msgspec.structs import replace

from scrimmage.agents.approvals.journal import Paused, split, with_journal
from scrimmage.core.branch import BranchLog
from scrimmage.core.conversation import TurnContext

Item = TypeVar("Item")
Value = TypeVar("Value")


async def together(
    turn: TurnContext, items: Sequence[Item], work: Callable[[Item, TurnContext], Awaitable[Value]]
) -> list[Value]:
    """Run `work(item, turn)` for all `items` at the same time, and log it as if it had been done in order.

    Each gets its own copy of the `turn`. No two may use one member, or say what another can hear. They share
    `Context.state`. When one raises, the others still finish, since a reply that was paid for belongs in the log.
    """
    if len(items) < 2 or turn.conversation.after_tool_call:  # A stop condition counts steps on one shared environment.
        return [await work(item, turn) for item in items]

    async def run(item: Item, branch: BranchLog) -> Value:
        return await work(item, replace(turn, conversation=dataclasses.replace(turn.conversation, log=branch)))

    branches = [BranchLog(turn.log, number) for number in range(len(items))]
    parts = zip(split(turn, len(items)), items, branches, strict=True)
    tasks = [asyncio.create_task(with_journal(journal, run, item, branch)) for journal, item, branch in parts]
    try:
        for branch, task in zip(branches, tasks, strict=True):
            branch.publish()
            await asyncio.wait([task])
    finally:
        for task in tasks:
            task.cancel()
        try:
            await asyncio.gather(*tasks, return_exceptions=True)
        finally:
            for branch in branches:
                branch.publish()
    for task in tasks:  # A run that has failed does not wait for approval.
        if not isinstance(task.exception(), Paused):
            task.result()
    return [task.result() for task in tasks]
