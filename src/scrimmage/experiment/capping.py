"""What `--max-cost` needs of a model."""

from scrimmage.core.model import Model
from scrimmage.models.custom import with_policy
from scrimmage.util.errors import InputError


async def require_price(model: Model) -> None:
    """Refuse a cap on cost that could not be kept."""
    if not await with_policy(model).is_priced():
        raise InputError(
            f"--max-cost cannot be kept, as the price of {model.name} is unknown. "
            f"Give it in dollars per million tokens: --price {model.name}=INPUT,OUTPUT"
        )
