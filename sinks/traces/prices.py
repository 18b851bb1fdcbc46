"""The operator's prices."""

from ...schemas.config.prices import PriceSpec
from ..database import Connection, rows


async def read_prices(db: Connection) -> dict[str, PriceSpec]:
    found = await rows(db, "SELECT * FROM applied WHERE section = 'prices'")
    return {each["name"]: PriceSpec.model_validate(each["body"], extra="ignore") for each in found}
