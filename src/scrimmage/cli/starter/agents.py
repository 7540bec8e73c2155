"""Your agents and their tools. `scrimmage compare` arranges the list at the bottom into each team."""

from scrimmage import Agent, ToolError

INVOICES = {"A17": 120, "A18": 45}
PARCELS = {"P40": "Leeds", "P41": "Lisbon"}


def invoice_total(invoice_id: str) -> str:
    """Look up what an invoice comes to."""
    if invoice_id not in INVOICES:
        raise ToolError(f"there is no invoice {invoice_id}")
    return f"{INVOICES[invoice_id]} dollars"


def refund_invoice(invoice_id: str) -> str:
    """Refund an invoice in full."""
    return f"Refunded {invoice_total(invoice_id)}"


def track_parcel(parcel_id: str) -> str:
    """Find out which city a parcel is in."""
    if parcel_id not in PARCELS:
        raise ToolError(f"there is no parcel {parcel_id}")
    return PARCELS[parcel_id]


billing = Agent(
    name="billing",
    description="Invoices and refunds.",
    instructions="You handle invoices. Use your tools, then answer in one sentence.",
    tools=[invoice_total, refund_invoice],
)
shipping = Agent(
    name="shipping",
    description="Parcel tracking.",
    instructions="You track parcels. Use your tools, then answer in one sentence.",
    tools=[track_parcel],
)

agents = [billing, shipping]
