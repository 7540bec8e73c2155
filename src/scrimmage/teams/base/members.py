"""Checking, finding and listing the members and options that an architecture is given."""

from collections.abc import Iterable, Sequence

from scrimmage.agents.member import Member
from scrimmage.core.tools.tool import legal_name
from scrimmage.teams.base.team import Team
from scrimmage.util.errors import InputError


def roster(agents: Iterable[Member]) -> tuple[Member, ...]:
    """The `agents` as a tuple. Raises `InputError` if there are none, or a model could not tell two names apart."""
    if not isinstance(agents, Iterable):
        raise InputError(f"A team is made from a list of agents, not {agents!r}.")
    members: dict[str, Member] = {}
    for member in agents:
        if not isinstance(member, Member):
            raise InputError(
                f"A team's members must be agents or teams, not {member!r:.80}. "
                "One from another library goes in toolkit.foreign_agent(...)."
            )
        key = legal_name(member.name)
        if key in members:
            raise InputError(
                f"{members[key].name!r} and {member.name!r} would both be known to the model as {key!r}. Rename one."
            )
        members[key] = member
    if not members:
        raise InputError("A team needs at least one agent.")
    return tuple(members.values())


def refuse_foreign(members: Iterable[Member], need: str, fix: str = "", *, handoffs: bool = False) -> None:
    """Raise `InputError` for an agent from another library, which only answers text.

    Args:
        members: Those to check.
        need: What the architecture needs of them, to start the message.
        fix: What to do instead, to end the message.
        handoffs: They will be offered handoffs, so check the last stage of a `sequential` team too.
    """
    for member in members:
        if handoffs and isinstance(member, Team) and member.kind == "sequential":
            refuse_foreign(member.members[-1:], need, fix, handoffs=True)
        if member.opaque:
            fix = fix or "Use switchboard, supervisor, as_tools, star, group_chat, sequential or fanout"
            raise InputError(f"{need}, and the foreign agent {member.name!r} only answers text. {fix}.")


def free_name(wanted: str, members: Sequence[Member]) -> str:
    """The name `wanted` for an added agent, made longer if one of the `members` has it."""
    while any(legal_name(member.name) == legal_name(wanted) for member in members):
        wanted += "_lead"
    return wanted


def find(wanted: object, members: Sequence[Member], kind: str = "agent") -> Member:
    """The one of `members` that a user's option `wanted` names. Otherwise `InputError`, for an unknown `kind`."""
    name = wanted.name if isinstance(wanted, Member) else str(wanted)
    for member in members:
        if member.name == name:
            return member
    raise InputError.unknown(kind, name, (member.name for member in members))


def check_count(option: str, value: object, least: int = 1) -> int:
    """The `value` of an `option`, if it is a whole number of `least` or more. Otherwise `InputError`."""
    if not isinstance(value, int) or value < least:
        raise InputError(f"{option}={value!r} is not a count. Give a whole number of {least} or more.")
    return value


def listed(members: Iterable[Member]) -> str:
    """The names and descriptions of `members`, one to a line, for a prompt."""
    return "\n".join(f"- {member.name}: {member.description}".removesuffix(": ") for member in members)
