"""The tools. The customer comes from the context, so no model can name another."""

from scrimmage import Context, ToolError, tool

from .database import Session


def order_status(context: Context[Session], order_id: int) -> str:
    """Look up one of the customer's orders."""
    query = "SELECT title, status FROM orders WHERE id = ? AND customer = ?"
    order = context.state.db.execute(query, [order_id, context.state.login]).fetchone()
    if order is None:
        raise ToolError(f"You have no order {order_id}.")
    return f"Order {order_id}, {order[0]}, is {order[1]}."


@tool(writes=True)
def cancel_order(context: Context[Session], order_id: int) -> str:
    """Cancel one of the customer's orders that has not been shipped."""
    query = "UPDATE orders SET status = 'cancelled' WHERE id = ? AND customer = ? AND status = 'open'"
    if not context.state.db.execute(query, [order_id, context.state.login]).rowcount:
        raise ToolError(f"You have no open order {order_id}.")
    return f"Order {order_id} is cancelled."


def points_balance(context: Context[Session]) -> str:
    """Look up the customer's loyalty points."""
    query = "SELECT points FROM customers WHERE login = ?"
    return f"You have {context.state.db.execute(query, [context.state.login]).fetchone()[0]} points."
