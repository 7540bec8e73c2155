"""What the built-in architectures are made of. Yours can use the same names."""

from scrimmage.agents.member import Member
from scrimmage.agents.turn import Answer, Outcome
from scrimmage.core.addresses import SYSTEM
from scrimmage.core.conversation import TurnContext
from scrimmage.core.tools.handoff import HandoffRequest, HandoffTool
from scrimmage.core.tools.tool import as_text, awaited
from scrimmage.teams.base.agent_graph import AgentGraph
from scrimmage.teams.base.attempts import best_of
from scrimmage.teams.base.decisions import decide, named, one_of
from scrimmage.teams.base.handoffs import answer_handoffs, handoff_tool
from scrimmage.teams.base.keywords import matching
from scrimmage.teams.base.lead import coordinator
from scrimmage.teams.base.members import check_count, find, free_name, listed, refuse_foreign, roster
from scrimmage.teams.base.merging import flatten, loading_team, merged_team
from scrimmage.teams.base.parallel import together
from scrimmage.teams.base.planners import Manager
from scrimmage.teams.base.router import Router
from scrimmage.teams.base.turns import addresses, conclude, passed_on, reply_of, say, teammates, try_turn, turn_for

__all__ = [
    "SYSTEM", "AgentGraph", "Answer", "HandoffRequest", "HandoffTool", "Manager", "Member", "Outcome", "Router",
    "TurnContext", "addresses", "answer_handoffs", "as_text", "awaited", "best_of", "check_count", "conclude",
    "coordinator", "decide", "find", "flatten", "free_name", "handoff_tool", "listed", "loading_team", "matching",
    "merged_team", "named", "one_of", "passed_on", "refuse_foreign", "reply_of", "roster", "say", "teammates",
    "together", "try_turn", "turn_for",
]  # fmt: skip
