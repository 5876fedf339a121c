"""Parquet as other programs read it."""

import json
import random
from datetime import UTC, date, datetime

import duckdb
import polars
import pyarrow
import pyarrow.parquet
import pytest
from pydantic import BaseModel

FIELDS = "name, count:int?, price:number, ok:bool, day:date, at:datetime, tags:list"
RECORD = {
    "name": "é",
    "count": None,
    "price": 2,
    "ok": True,
    "day": "1969-12-31",
    "at": "9999-12-31T01:02:03.000004+01:00",
    "tags": ["a", "b"],
}
ROW = {**RECORD, "day": date(1969, 12, 31), "at": datetime(9999, 12, 31, 0, 2, 3, 4, UTC)}


def test_columns_have_the_schema_s_types(copy):
    copy([RECORD], fields=FIELDS, out="o.parquet")
    assert pyarrow.parquet.read_table("o.parquet").to_pylist() == [ROW]
    types = duckdb.sql("from 'o.parquet'").types
    expected = "VARCHAR|BIGINT|DOUBLE|BOOLEAN|DATE|TIMESTAMP WITH TIME ZONE|VARCHAR[]"
    assert "|".join(map(str, types)) == expected


@pytest.mark.filterwarnings("ignore:.*matched nothing")
@pytest.mark.parametrize("count", [0, 1])
def test_frames_have_them_too_even_when_empty(copy, count):
    run = copy(
        [RECORD, {**RECORD, "name": "b"}],
        fields=FIELDS,
        grep='"b", "count"' if count else "^$",
        quiet=True,
    )
    assert run.to_arrow().num_rows == count
    assert run.to_arrow().schema.field("day").type == pyarrow.date32()
    assert run.to_polars().schema["at"] == polars.Datetime("us", "UTC")
    assert str(run.to_pandas().dtypes["count"]) == "int64[pyarrow]"


class Part(BaseModel):
    size: int | None
    marks: list[list[str | None] | None] | None


class Order(BaseModel):
    main: Part | None
    parts: list[Part | None] | None
    sent: date | None
    extra: dict[str, int]


def test_any_nesting_comes_back_as_it_was(copy):
    chance = random.Random(1)

    def maybe(make):
        return make() if chance.random() < 0.8 else None

    def some(make):
        return maybe(lambda: [make() for _ in range(chance.randrange(4))])

    def part():
        marks = some(lambda: some(lambda: maybe(lambda: chance.choice(["", "x", "é"]))))
        return maybe(lambda: {"size": maybe(lambda: chance.randrange(-9, 9)), "marks": marks})

    records = [
        {"main": part(), "parts": some(part), "sent": None, "extra": {"n": n}} for n in range(500)
    ]
    copy(records, schema=Order, out="o.parquet")
    by_arrow = pyarrow.parquet.read_table("o.parquet")
    assert by_arrow.schema.field("sent").type == pyarrow.date32()
    by_duckdb = duckdb.sql("from 'o.parquet'")
    by_duckdb = [dict(zip(by_duckdb.columns, row, strict=True)) for row in by_duckdb.fetchall()]
    for rows in (by_arrow.to_pylist(), by_duckdb):
        assert [{**it, "extra": json.loads(it["extra"])} for it in rows] == records
