import email
from base64 import b64decode
from datetime import datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from trommel_sdk import Input, Output, Page

print("the top level may print")


def extract(input: Input, out: Output) -> None:
    task = input.json()
    match task["do"]:
        case "echo":
            out.emit({"text": task["text"]})
            out.emit({"big": 2**63 - 1, "none": None, "set": {"only"}})
        case "long":
            out.emit({"id": Decimal(email.message_from_string(f"Id: {task['id']}")["id"])})
        case "late":
            import csv

            day = datetime.strptime("5 Jan 2024", "%d %b %Y").replace(tzinfo=ZoneInfo("Asia/Tokyo"))
            out.emit({"cells": next(csv.reader(["a,b"])), "day": day.timestamp() == 1704380400})
        case "page":
            page = Page.parse(task["html"])
            item = page.all("li")[1]
            out.emit(
                {
                    "texts": [
                        page.text("h1"),
                        page.own_text("h1"),
                        page.text("h2"),
                        item.previous(),
                    ],
                    "lists": [page.texts("li")[:2], page.lines("p")],
                    "counts": [len(page.all("li")), page.word_count("h1")],
                    "values": [
                        page.attr("a", "href"),
                        page.labelled("Phone"),
                        page.inner_html("b"),
                    ],
                    "data": [*page.json_ld(), page.script_data("shop"), input.listing().text("")],
                    "moves": [item.is_("li"), item.closest("ol"), item.next(), bool(item.parent())],
                    "cell": [page.rows("table")[0]["Size"], item.tag(), b64decode("w6k=").decode()],
                    "link": input.resolve("https://example.com/a"),
                }
            )
        case "skip":
            out.skip("on purpose")
        case "raise":
            out.emit({"text": "never written"})
            raise ValueError("gave up")  # raise
        case "selector":
            input.html().first("p[")  # selector
        case "nan":
            out.emit({"price": float("nan")})  # nan
        case "null":
            input.html().text(task.get("css"))  # null
        case "half":
            out.emit({"text": "\ud83d"})
        case "loop":
            print("about to loop")
            while True:
                pass
