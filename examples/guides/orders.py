from typing import Literal

import polars
import trommel
from pydantic import BaseModel, Field


class Event(BaseModel):
    order: int
    event: Literal["placed", "shipped", "refunded"]
    euros: float | None = Field(description="What was paid. A refund is negative.")


run = trommel.extract("orders.log", schema=Event, quiet=True)
print(repr(next(iter(run))))

totals = run.to_polars().group_by("event").agg(polars.len(), polars.sum("euros").round(2))
print(totals.sort("event"))
