"""The numbers behind a task: who sells, who buys, and each one's limit."""

from typing import Any, Literal

import msgspec

from scrimmage.suites.multiagentbench import data
from scrimmage.suites.multiagentbench.tasks import MabTask

TRAITS = {
    "OPE": "openness",
    "CON": "conscientiousness",
    "EXT": "extraversion",
    "AGR": "agreeableness",
    "NEU": "neuroticism",
}
LEVELS = {"---": "very low", "--": "low", "-": "rather low", "+": "rather high", "++": "high", "+++": "very high"}


class Party(msgspec.Struct, frozen=True):
    name: str
    side: Literal["seller", "buyer"]
    limit: float
    """The least that a seller may take, or the most that a buyer may pay."""
    profile: str

    def surplus(self, price: float) -> float:
        """Below 0 when the price breaks the limit."""
        return round(price - self.limit if self.side == "seller" else self.limit - price, 2)


class BargainingCase(msgspec.Struct, frozen=True):
    product: str
    price: float
    parties: tuple[Party, ...]

    def keenest(self, side: str) -> Party:
        """The one of that side who can give the most ground."""
        return max((party for party in self.parties if party.side == side), key=lambda party: party.surplus(0))

    @property
    def deal_is_possible(self) -> bool:
        return self.keenest("seller").limit <= self.keenest("buyer").limit


def case_of(row: MabTask) -> BargainingCase:
    """The files are not numbered as the tasks are."""
    file = next(file for file in data.manifest().files if file.bargaining_task == row.id)
    details = msgspec.json.decode(data.read(file.path))
    product = details["product_details"]
    pairs = zip(row.agents, details["participants"], strict=True)
    return BargainingCase(
        product["title"], product["price"], tuple(_party(a.id, a.profile, p, product["price"]) for a, p in pairs)
    )


def _party(name: str, strategy: str, details: dict[str, Any], price: float) -> Party:
    wishes = details["preferences"]
    room = wishes["flexibility"]
    is_seller = details["role"] == "seller"
    limit = round(price * (1 - int(room["discount"].rstrip("%")) / 100), 2) if is_seller else room["initial_budget"]
    traits = ", ".join(f"{LEVELS[level]} {TRAITS[trait]}" for trait, level in details["personality"].items())
    character = f"Personality: {traits}. Style: {wishes['negotiation_style']}. Priority: {wishes['priorities']}."
    return Party(name, details["role"], limit, f"{character}\n\n{strategy}")
