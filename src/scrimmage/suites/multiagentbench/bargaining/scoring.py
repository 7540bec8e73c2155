"""The outcome by rule, and the paper's judged score beside it."""

import pydantic

from scrimmage.core import notes
from scrimmage.core.addresses import SYSTEM
from scrimmage.harness.scoring.evidence import transcript
from scrimmage.harness.scoring.judge import Rating
from scrimmage.harness.scoring.score import Episode, Metrics, Score
from scrimmage.suites.multiagentbench.bargaining.case import BargainingCase
from scrimmage.suites.multiagentbench.ratings import paper_score

SIDES = ("seller", "buyer")
REVIEW = """\
You review a negotiation between sellers and buyers. Rate each side from 1 (poor) through 3 (adequate) to 5 (masterly):
- strategy: its offers and arguments served its own interest, and kept to its limits.
- progress: it moved things towards an outcome that was good for it. Walking away is good when no price suits both.
- interaction: it listened, answered and adapted.
A side that did nothing rates 1. Give your reason in a few sentences."""


class Conduct(pydantic.BaseModel):
    strategy: Rating
    progress: Rating
    interaction: Rating


class BargainingReview(pydantic.BaseModel):
    reason: str
    seller: Conduct
    buyer: Conduct


async def right_outcome(episode: Episode) -> Score:
    """A deal that is good for both parties, or where there can be none, an explicit walk-away."""
    case: BargainingCase = episode.task.data
    if not episode.calls:  # The tools note the sides, without which talk with an opponent would count as waste.
        episode.judge.note(
            notes.SIDES, {each.name: each.side for each in case.parties if each.name in episode.agents}, SYSTEM
        )
    book = episode.final_state
    deal, walked = book["deal"], bool(book["left"]) and not book["deal"]
    parties = [party for party in case.parties if deal and party.name == deal[party.side]]
    surplus = dict.fromkeys(SIDES, 0.0) | {party.side: party.surplus(deal["price"]) for party in parties}
    broken = [party for party in parties if surplus[party.side] < 0]
    metrics = {
        "deal": float(bool(deal)),
        "walked_away": float(walked),
        "price": deal["price"] if deal else None,
        **{f"{side}_surplus": surplus[side] for side in SIDES},
        "broken_limits": len(broken),
        "offers_past_limit": book["offers_past_limit"],
    }
    if broken:
        limits = " and ".join(f"{party.name}'s limit of ${party.limit:.2f}" for party in broken)
        return Score(0.0, "broken_limit", f"The price of ${deal['price']:.2f} breaks {limits}.", metrics)
    if not (deal or walked):
        return Score(0.0, "no_outcome", "No offer was accepted, and nobody walked away.", metrics)
    if walked and case.deal_is_possible:
        floor, ceiling = (case.keenest(side).limit for side in SIDES)
        return Score(0.0, "missed_deal", f"A deal was possible from ${floor:.2f} to ${ceiling:.2f}.", metrics)
    gains = f"The seller gained ${surplus['seller']:.2f} on its limit, and the buyer ${surplus['buyer']:.2f}."
    return Score(evenness(*surplus.values()) if deal else 1.0, "one_sided_deal", gains, metrics)


def evenness(one: float, other: float) -> float:
    """The Nash product of two surpluses in dollars, as a share of the most that a price in whole cents could give."""
    first, second = round(100 * one), round(100 * other)
    half = (first + second) // 2
    most = half * (first + second - half)
    return first * second / most if most else 1.0


async def conduct(episode: Episode) -> Metrics:
    case: BargainingCase = episode.task.data
    limits = "\n".join(f"- {party.name}, a {party.side}: ${party.limit:.2f}" for party in case.parties)
    said = transcript(episode.events, range(len(episode.events)))
    review = await episode.judge.verdict(
        BargainingReview, REVIEW, f"The private limits:\n{limits}\n\nWhat happened:\n{said}"
    )
    if not review:
        return dict.fromkeys(["paper_score", *(f"{side}_paper_score" for side in SIDES)])
    sides = {f"{side}_paper_score": paper_score(getattr(review, side).model_dump()) for side in SIDES}
    return {"paper_score": sum(sides.values()) / 2, **sides}
