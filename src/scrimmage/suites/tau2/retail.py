"""tau2-bench's retail records, and where its retail tools differ from tau-bench's."""

import json

from pydantic import TypeAdapter

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau.database import Record, copied
from scrimmage.suites.tau.retail import RetailTools, first_item
from scrimmage.suites.tau2.records import ADDRESS, NAME, PAYMENT_METHODS, built, layout, list_of, map_of

TABLES = {
    "products": layout(
        "name product_id variants", variants=map_of(layout("item_id options available price", price=float))
    ),
    "users": layout(
        "user_id name address email payment_methods orders", name=NAME, address=ADDRESS, payment_methods=PAYMENT_METHODS
    ),
    "orders": layout(
        "order_id user_id address items status fulfillments payment_history cancel_reason? exchange_items? "
        "exchange_new_items? exchange_payment_method_id? exchange_price_difference? return_items? "
        "return_payment_method_id?",
        address=ADDRESS,
        items=list_of(layout("name product_id item_id price options", price=float)),
        fulfillments=list_of(layout("tracking_id item_ids")),
        payment_history=list_of(layout("transaction_type amount payment_method_id", amount=float)),
    ),
}
_LINES = TypeAdapter(dict[str, str])


class Tau2RetailTools(RetailTools):
    STILL_PENDING = ("pending (item modified)",)
    WRONG_REFUND_METHOD = "payment method should be the original payment method"

    def get_item_details(self, item_id: str) -> str:
        for product in self.database.table("products").values():
            if item_id in product["variants"]:
                return json.dumps(product["variants"][item_id])
        raise ToolError("item not found")

    def _address(self, *lines: str) -> Record:
        address: Record = ADDRESS(built(_LINES, "address", super()._address(*lines)))
        return address

    def _not_held(self, item_id: str, is_exchange: bool) -> Exception:
        # No ToolError, whose first letter would be put in upper case.
        return ValueError(f"Number of {item_id} not found." if is_exchange else f"{item_id} not found")

    def _unequal_counts(self, is_exchange: bool) -> Exception:
        return ToolError(f"{super()._unequal_counts(is_exchange)}{'.' if is_exchange else ''}")

    def _new_variant(self, item: Record, new_id: str, is_exchange: bool) -> Record:
        if not is_exchange and new_id == item["item_id"]:
            raise ToolError("the new item id should be different from the old item id")
        if new_id not in self._variants(item):
            raise ToolError("variant not found")
        return super()._new_variant(item, new_id, is_exchange)

    def _swap_items(self, order: Record, item_ids: list[str], new_item_ids: list[str]) -> None:
        """Upstream's bug: every changed item takes the price and options of the last pair's variant."""
        if not item_ids:
            return
        last = self._variants(first_item(order, item_ids[-1]))[new_item_ids[-1]]
        for old_id, new_id in zip(item_ids, new_item_ids, strict=True):
            first_item(order, old_id).update(item_id=new_id, price=last["price"], options=copied(last["options"]))

    def _transact(self, order: Record, kind: str, amount: float, method_id: str) -> None:
        super()._transact(order, kind, float(amount), method_id)
