"""The retail tools. Their oddities are tau-bench's, and scores depend on them."""

import json

from scrimmage.core.errors import ToolError
from scrimmage.suites.tau.common_tools import CommonTools
from scrimmage.suites.tau.database import Record, copied


class RetailTools(CommonTools):
    STILL_PENDING: tuple[str, ...] = ()
    """The statuses besides `pending` in which an order's address and payment can be changed."""
    WRONG_REFUND_METHOD = "payment method should be either the original payment method or a gift card"

    def find_user_id_by_email(self, email: str) -> str:
        wanted = email.lower()
        for user_id, user in self.database.table("users").items():
            if user["email"].lower() == wanted:
                return user_id
        raise ToolError("user not found")

    def find_user_id_by_name_zip(self, first_name: str, last_name: str, zip: str) -> str:
        wanted = first_name.lower()
        for user_id, user in self.database.table("users").items():
            name = user["name"]
            same_name = name["first_name"].lower() == wanted and name["last_name"].lower() == last_name.lower()
            if same_name and user["address"]["zip"] == zip:
                return user_id
        raise ToolError("user not found")

    def get_order_details(self, order_id: str) -> str:
        return json.dumps(self._find("orders", order_id, "order"))

    def get_product_details(self, product_id: str) -> str:
        return json.dumps(self._find("products", product_id, "product"))

    def list_all_product_types(self) -> str:
        products = self.database.table("products").values()
        return json.dumps({product["name"]: product["product_id"] for product in products}, sort_keys=True)

    def modify_user_address(
        self, user_id: str, address1: str, address2: str, city: str, state: str, country: str, zip: str
    ) -> str:
        self._find("users", user_id, "user")
        user = self.database.edit("users", user_id)
        user["address"] = self._address(address1, address2, city, state, country, zip)
        return json.dumps(user)

    def modify_pending_order_address(
        self, order_id: str, address1: str, address2: str, city: str, state: str, country: str, zip: str
    ) -> str:
        order = self._edit_order(order_id, "pending", "modified", also=self.STILL_PENDING)
        order["address"] = self._address(address1, address2, city, state, country, zip)
        return json.dumps(order)

    def cancel_pending_order(self, order_id: str, reason: str) -> str:
        order = self._edit_order(order_id, "pending", "cancelled")
        if reason not in ("no longer needed", "ordered by mistake"):
            raise ToolError("invalid reason")
        # Earlier refunds are refunded too.
        for entry in list(order["payment_history"]):
            self._transact(order, "refund", entry["amount"], entry["payment_method_id"])
        order.update(status="cancelled", cancel_reason=reason)
        return json.dumps(order)

    def return_delivered_order_items(self, order_id: str, item_ids: list[str], payment_method_id: str) -> str:
        order = self._edit_order(order_id, "delivered", "returned")
        self._payment_method(order["user_id"], payment_method_id)
        if (
            "gift_card" not in payment_method_id
            and payment_method_id != order["payment_history"][0]["payment_method_id"]
        ):
            raise ToolError(self.WRONG_REFUND_METHOD)
        if _items_not_held(order, item_ids):
            raise ToolError("some item not found")
        order.update(
            status="return requested", return_items=sorted(item_ids), return_payment_method_id=payment_method_id
        )
        return json.dumps(order)

    def exchange_delivered_order_items(
        self, order_id: str, item_ids: list[str], new_item_ids: list[str], payment_method_id: str
    ) -> str:
        order = self._edit_order(order_id, "delivered", "exchanged")
        difference = round(self._price_swap(order, item_ids, new_item_ids, is_exchange=True), 2)
        _check_funds(self._payment_method(order["user_id"], payment_method_id), difference, "the price difference")
        order.update(
            status="exchange requested",
            exchange_items=sorted(item_ids),
            exchange_new_items=sorted(new_item_ids),
            exchange_payment_method_id=payment_method_id,
            exchange_price_difference=difference,
        )
        return json.dumps(order)

    def modify_pending_order_items(
        self, order_id: str, item_ids: list[str], new_item_ids: list[str], payment_method_id: str
    ) -> str:
        order = self._edit_order(order_id, "pending", "modified")
        difference = self._price_swap(order, item_ids, new_item_ids, is_exchange=False)
        _check_funds(self._payment_method(order["user_id"], payment_method_id), difference, "the new item")
        self._transact(order, "payment" if difference > 0 else "refund", abs(difference), payment_method_id)
        self._swap_items(order, item_ids, new_item_ids)
        order["status"] = "pending (item modified)"
        return json.dumps(order)

    def modify_pending_order_payment(self, order_id: str, payment_method_id: str) -> str:
        order = self._edit_order(order_id, "pending", "modified", also=self.STILL_PENDING)
        method = self._payment_method(order["user_id"], payment_method_id)
        if [entry["transaction_type"] for entry in order["payment_history"]] != ["payment"]:
            raise ToolError("there should be exactly one payment for a pending order")
        (paid,) = order["payment_history"]
        if paid["payment_method_id"] == payment_method_id:
            raise ToolError("the new payment method should be different from the current one")
        _check_funds(method, paid["amount"], "the order")
        self._transact(order, "payment", paid["amount"], payment_method_id)
        self._transact(order, "refund", paid["amount"], paid["payment_method_id"])
        return json.dumps(order)

    def _edit_order(self, order_id: str, required_status: str, verb: str, also: tuple[str, ...] = ()) -> Record:
        if self._find("orders", order_id, "order")["status"] not in (required_status, *also):
            raise ToolError(f"non-{required_status} order cannot be {verb}")
        return self.database.edit("orders", order_id)

    def _address(self, *lines: str) -> Record:
        return dict(zip(("address1", "address2", "city", "state", "country", "zip"), lines, strict=True))

    def _variants(self, item: Record) -> Record:
        variants: Record = self.database.table("products")[item["product_id"]]["variants"]
        return variants

    def _price_swap(self, order: Record, item_ids: list[str], new_item_ids: list[str], *, is_exchange: bool) -> float:
        """Checks a swap of items, and gives what the new ones cost over the old, unrounded."""
        if missing := _items_not_held(order, item_ids):
            raise self._not_held(missing[0], is_exchange)
        if len(item_ids) != len(new_item_ids):
            raise self._unequal_counts(is_exchange)
        difference: float = 0  # A running total, not sum(): its rounding noise ends up in the hash.
        for old_id, new_id in zip(item_ids, new_item_ids, strict=True):
            item = first_item(order, old_id)
            difference += self._new_variant(item, new_id, is_exchange)["price"] - item["price"]
        return difference

    def _not_held(self, item_id: str, is_exchange: bool) -> Exception:
        return ToolError(f"{item_id} not found")

    def _unequal_counts(self, is_exchange: bool) -> Exception:
        return ToolError("the number of items to be exchanged should match")

    def _new_variant(self, item: Record, new_id: str, is_exchange: bool) -> Record:
        variant: Record | None = self._variants(item).get(new_id)
        if variant is None or not variant["available"]:
            raise ToolError(f"new item {new_id} not found or available")
        return variant

    def _swap_items(self, order: Record, item_ids: list[str], new_item_ids: list[str]) -> None:
        for old_id, new_id in zip(item_ids, new_item_ids, strict=True):
            item = first_item(order, old_id)
            variant = self._variants(item)[new_id]
            item.update(item_id=new_id, price=variant["price"], options=copied(variant["options"]))

    def _transact(self, order: Record, kind: str, amount: float, method_id: str) -> None:
        """Records a payment or a refund, and moves the money if the method is a gift card."""
        order["payment_history"].append({"transaction_type": kind, "amount": amount, "payment_method_id": method_id})
        if "gift_card" in method_id:
            card = self.database.edit("users", order["user_id"])["payment_methods"][method_id]
            card["balance"] = round(card["balance"] + (amount if kind == "refund" else -amount), 2)


def _items_not_held(order: Record, item_ids: list[str]) -> list[str]:
    held = [item["item_id"] for item in order["items"]]
    return [item_id for item_id in item_ids if item_ids.count(item_id) > held.count(item_id)]


def first_item(order: Record, item_id: str) -> Record:
    items: list[Record] = order["items"]
    return next(item for item in items if item["item_id"] == item_id)


def _check_funds(method: Record, amount: float, purchase: str) -> None:
    if method["source"] == "gift_card" and method["balance"] < amount:
        raise ToolError(f"insufficient gift card balance to pay for {purchase}")
