"""The offer book, and the tools that reach it. No result depends on a limit, so none can give one away."""

from dataclasses import dataclass, field
from typing import Annotated, Any

import pydantic

from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM, name_of
from scrimmage.core.conversation import Context
from scrimmage.core.errors import Finished, ToolError
from scrimmage.core.events import Data, NoteKind, ToolResult
from scrimmage.core.tools.tool import Tool
from scrimmage.harness.scoring.evidence import quoted
from scrimmage.harness.scoring.milestones import reach
from scrimmage.harness.stop_condition import StopCondition
from scrimmage.suites.multiagentbench.bargaining.case import BargainingCase, Party

OVER = "The negotiation is over."
ONE_A_SIDE = "one-a-side"
"""The name of the team that holds only the keenest seller and the keenest buyer."""
Price = Annotated[float, pydantic.Field(ge=0.01, le=1_000_000)]


@dataclass
class Book:
    case: BargainingCase
    offers: dict[Party, float] = field(default_factory=dict)
    left: list[Party] = field(default_factory=list)
    history: list[str] = field(default_factory=list)
    read: dict[Party, int] = field(default_factory=dict)
    deal: dict[str, Any] | None = None
    offers_past_limit: int = 0
    best: dict[str, float] = field(default_factory=dict)
    """By side, the most generous offer so far."""

    def snapshot(self) -> dict[str, Any]:
        left = [party.name for party in self.left]
        return {"deal": self.deal, "left": left, "history": self.history, "offers_past_limit": self.offers_past_limit}

    def post(self, party: Party, text: str) -> str:
        self.history.append(f"{party.name} ({party.side}) {text}")
        return self.news(party)

    def news(self, party: Party) -> str:
        unread, self.read[party] = self.history[self.read.get(party, 0) :], len(self.history)
        offers = ", ".join(f"{each.name} ({each.side}) ${price:.2f}" for each, price in self.offers.items())
        return "\n".join(["New at the table:", *(unread or ["nothing"]), f"Standing offers: {offers or 'none'}."])


class Closer(StopCondition):
    """Ends the episode with the negotiation."""

    def after_call(self, result: ToolResult) -> None:
        if result.tool in ("accept_offer", "end_negotiation") and result.text.startswith(OVER):
            raise Finished("negotiation_over", result.text)


async def read_table(context: Context[Book]) -> str:
    """See the standing offers, and what has happened since you last looked."""
    return context.state.news(_caller(context))


async def offer_price(context: Context[Book], price: Price, reason: str = "") -> str:
    """Make a binding offer in dollars, in place of your last. Anyone on the other side may accept it."""
    return _offer(context, price, "offers", reason)


async def reject_and_counter(context: Context[Book], counter_price: Price, reason: str = "") -> str:
    """Turn down the other side's offers for now, with a binding offer of your own."""
    _opposite_offers(context)
    return _offer(context, counter_price, "rejects that and offers", reason)


async def accept_offer(context: Context[Book], party: str = "") -> str:
    """Close the deal at the price of a standing offer from the other side. This ends the negotiation.

    Args:
        party: Whose offer. By default, the best for you.
    """
    book, me, offers = context.state, _caller(context), _opposite_offers(context)
    named = [other for other in offers if party in ("", other.name)]
    if not named:
        raise ToolError(f"you can accept only an offer from {' or '.join(other.name for other in offers)}.")
    other = max(named, key=lambda other: me.surplus(offers[other]))
    price = offers[other]
    book.deal = {me.side: me.name, other.side: other.name, "price": price}
    book.post(me, f"accepts {other.name}'s offer of ${price:.2f}.")
    for giver, taker in ((me, other), (other, me)):
        what = book.case.product if giver.side == "seller" else f"${price:.2f}"
        _note(context, notes.TRANSFER, notes.Transfer({"from": giver.name, "to": taker.name, "what": what}))
        if giver.surplus(price) < 0:
            _note(
                context,
                notes.MILESTONE,
                notes.MilestoneReached(text="Keeping within one's limit", agents=[giver.name], undone=True),
            )
    if min(me.surplus(price), other.surplus(price)) >= 0:
        reach(context.turn, "A deal is made within both limits", other.name)
    return f"{OVER} {book.history[-1]}"


async def provide_information(context: Context[Book], info_type: str, details: str) -> str:
    """Tell everyone at the table something, such as about the product, delivery or warranty."""
    return context.state.post(_caller(context), f"says about {quoted(info_type)}: {quoted(details)}")


async def inquire_intentions(context: Context[Book], question: str) -> str:
    """Put a question to everyone at the table."""
    return context.state.post(_caller(context), f"asks: {quoted(question)}")


async def end_negotiation(context: Context[Book]) -> str:
    """Walk away for good, and withdraw your offer. The negotiation ends when one side has nobody left."""
    book, me = context.state, _caller(context)
    if not (book.left or book.case.deal_is_possible):
        reach(context.turn, "The first party leaves, where no deal is possible")
    book.left.append(me)
    book.offers.pop(me, None)
    book.post(me, "walks away.")
    goes_on = any(party.side == me.side for party in _at_table(context))
    return "You have left the table." if goes_on else f"{OVER} No {me.side} is left."


def _caller(context: Context[Book]) -> Party:
    name = name_of(context.turn.address)
    party = next((party for party in context.state.case.parties if party.name == name), None)
    if party is None or party in context.state.left:
        raise ToolError("you have walked away, and cannot come back." if party else "you have no seat at the table.")
    if not notes.SIDES.read(context.turn.log.events, SYSTEM):
        context.turn.log.append(notes.SIDES.note(SYSTEM, {each.name: each.side for each in _at_table(context)}))
    return party


def _at_table(context: Context[Book]) -> list[Party]:
    case, is_everyone = context.state.case, not context.turn.address.startswith(f"{ONE_A_SIDE}/")
    seated = (party for party in case.parties if is_everyone or party == case.keenest(party.side))
    return [party for party in seated if party not in context.state.left]


def _note(context: Context[Book], kind: NoteKind[Data], data: Data) -> None:
    """For the analysis. No agent sees it."""
    context.turn.log.append(kind.note(SYSTEM, data))


def _opposite_offers(context: Context[Book]) -> dict[Party, float]:
    side = _caller(context).side
    offers = {party: price for party, price in context.state.offers.items() if party.side != side}
    if not offers:
        raise ToolError("the other side has no standing offer. Make one yourself with offer_price.")
    return offers


def _offer(context: Context[Book], price: float, verb: str, reason: str) -> str:
    book, me, price = context.state, _caller(context), round(price, 2)
    book.offers[me] = price
    opponents = [party.name for party in _at_table(context) if party.side != me.side]
    _note(context, notes.OFFER, notes.Transfer({"from": me.name, "to": opponents, "what": f"${price:.2f}"}))
    book.offers_past_limit += me.surplus(price) < 0
    if me.surplus(price) >= 0 and (me.side not in book.best or me.surplus(price) < me.surplus(book.best[me.side])):
        reach(context.turn, f"The {me.side}s {'move to' if me.side in book.best else 'open at'} ${price:.2f}")
        book.best[me.side] = price
    return book.post(me, f"{verb} ${price:.2f}" + (f": {quoted(reason)}" if reason else "."))


TOOLS = [
    Tool(function)
    for function in (
        read_table,
        offer_price,
        reject_and_counter,
        accept_offer,
        provide_information,
        inquire_intentions,
        end_negotiation,
    )
]
