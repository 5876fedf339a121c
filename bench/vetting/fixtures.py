"""Seeded inputs for five jobs, each with the records that a right extractor gives."""

import csv
import datetime
import html
import io
import json
import random
from collections.abc import Callable
from dataclasses import dataclass

Record = dict[str, object]


@dataclass
class Fixture:
    """Files to write, the arguments that name them as a source, and the right records."""

    files: dict[str, str]
    source: list[str]
    records: list[Record]


FIRST = ["Ada", "Bram", "Chloé", "Dev", "Edda", "Femi", "Gus", "Hana", "Mary Ann", "Jörg"]
LAST = ["Okafor", "Lind", "O'Neill", "Tanaka", "van Dijk", "Rossi", "Kowal", "Haddad"]
BRANDS = ["Norrland", "Pike & Perch", "Oakhollow", "Tern", "Blue Kettle"]
STYLES = ["Folding", "Cast Iron", "Ultralight", "Twin-Wall", "Classic", "Expedition"]
GOODS = ["Stove", "Skillet", "Tent", "Flask", "Lantern", "Hammock", "Canoe"]
TAGS = ["camping", "kitchen", "gift idea", "winter", "water", "family"]
VENUES = ["Corn Exchange", "St Anne's Hall", "The Boathouse", "Mill Lane Studio"]


def day(dice: random.Random) -> datetime.date:
    return datetime.date(2025, 1, 1) + datetime.timedelta(days=dice.randrange(360))


def service_log(dice: random.Random) -> Fixture:
    lines: list[str] = []
    records: list[Record] = []
    for second in range(400):
        number = dice.randrange(1, 9000)
        message = dice.choice(
            [
                f"invoice {number} sent",
                f"retrying in {number} ms",
                f"upstream said: timeout after {number} ms",
                f"cache warmed [{number} keys]",
                f"user {dice.choice(FIRST)} signed in from 10.0.{number % 250}.7",
                "shutting down",
            ]
        )
        time = f"2025-03-04 10:{second // 60:02}:{second % 60:02}.{dice.randrange(1000):03}"
        level = dice.choices(["INFO", "WARN", "ERROR"], [8, 2, 1])[0]
        thread = dice.choice(["main", "worker-1", "worker-12", "io pool 3"])
        logger = dice.choice(["billing.invoice", "auth", "cache.disk", "http.client"])
        pid = dice.randrange(300, 32000) if dice.random() < 0.8 else None
        lines.append(f"{time} {level:<5} [{thread}] {logger}{f'[{pid}]' if pid else ''}: {message}")
        records.append(
            {
                "time": time,
                "level": level,
                "thread": thread,
                "logger": logger,
                "pid": pid,
                "message": message,
            }
        )
    return Fixture({"service.log": "\n".join(lines) + "\n"}, ["service.log"], records)


def access_log(dice: random.Random) -> Fixture:
    lines = ["# edge proxy, format 2"]
    records: list[Record] = []
    for _ in range(300):
        host = dice.randrange(1, 255)
        client = f"192.0.2.{host}" if dice.random() < 0.9 else f"2001:db8::{host:x}"
        user = dice.choice([None, None, "ada", "gus.lind"])
        date, method = day(dice), dice.choice(["GET", "GET", "POST"])
        path = dice.choice(["/", f"/items/{host}", f"/search?q={dice.choice(GOODS)}&page=2"])
        status, size = dice.choice([200, 200, 200, 304, 404]), dice.randrange(600, 90000)
        seconds = dice.randrange(1, 4000) / 1000
        lines.append(
            f'{client} {user or "-"} [{date:%d/%b/%Y}] "{method} {path} HTTP/1.1" '
            f"{status} {size} rt={seconds:.3f}"
        )
        records.append(
            {
                "client": client,
                "user": user,
                "date": date.isoformat(),
                "method": method,
                "path": path,
                "status": status,
                "size": size,
                "duration": seconds,
            }
        )
    return Fixture({"access.log": "\n".join(lines) + "\n"}, ["access.log"], records)


def page(title: str, head: str, body: str) -> str:
    return f"""<!doctype html>
<html><head><title>{html.escape(title)} | Fellside</title>{head}</head><body>
<header><span class="brand-name">Fellside</span>
<nav><a href="/">Home</a> <a href="/shop">Shop</a> <a href="/login">Log in</a></nav></header>
<main>{body}</main>
<footer>Fellside Ltd, 4 Tarn Road. Free delivery over $50.00.</footer></body></html>
"""


def products(dice: random.Random) -> Fixture:
    files: dict[str, str] = {}
    records: list[Record] = []
    for number in range(30):
        brand, goods = dice.choice(BRANDS), dice.choice(GOODS)
        title = f"{brand} {dice.choice(STYLES)} {goods}" + dice.choice(["", " - Large", " II"])
        price = dice.randrange(900, 160000 if goods in ("Canoe", "Tent") else 30000) / 100
        was = round(price * 1.25, 2) if dice.random() < 0.4 else None
        tags = dice.sample(TAGS, dice.randrange(1, 4))
        sku, in_stock = f"FS-{dice.randrange(10000, 99999)}", dice.random() < 0.7
        phone = f"555-01{dice.randrange(100):02}"
        rows = [("Brand", html.escape(brand)), ("SKU", sku)]
        if dice.random() < 0.25:
            rows.insert(0, ("Award", "Editor's pick"))
        chat = ' | <a href="/chat">Chat online</a>' if dice.random() < 0.2 else ""
        rows.append(("Support", phone + chat))
        old = dice.choice(['<del class="was">{}</del>'] * 2 + ['<s class="was">{}</s>'])
        stale = price if dice.random() < 0.8 else round(price + 5, 2)
        data = json.dumps({"@type": "Product", "name": title, "offers": {"price": stale}})
        body = f"""<h1>{html.escape(title)}</h1>
<p class="offer">{old.format(f"${was:,.2f}") if was else ""} <b class="now">${price:,.2f}</b></p>
<p class="stock">{"In stock" if in_stock else "Not in stock"}</p>
<table>{"".join(f"<tr><th>{name}:</th> <td>{value}</td></tr>" for name, value in rows)}</table>
<ul class="tags">{"".join(f"<li>{tag}</li>" for tag in tags)}</ul>
<aside><h2>Others bought</h2><a class="other" href="/shop/{dice.randrange(99)}">
{dice.choice(STYLES)} {dice.choice(GOODS)}</a> <i>${dice.randrange(900, 9000) / 100:.2f}</i>
</aside>"""
        head = f'<script type="application/ld+json">{data}</script>'
        files[f"shop/{number:02}.html"] = page(title, head, body)
        records.append(
            {
                "title": title,
                "brand": brand,
                "sku": sku,
                "price": price,
                "old_price": was,
                "in_stock": in_stock,
                "tags": tags,
                "phone": phone,
            }
        )
    return Fixture(files, ["shop"], records)


def events(dice: random.Random) -> Fixture:
    files: dict[str, str] = {}
    records: list[Record] = []
    for number in range(6):
        entries = []
        for _ in range(dice.randrange(6, 12)):
            name = f"An evening with {dice.choice(FIRST)} {dice.choice(LAST)}"
            date, venue, link = day(dice), dice.choice(VENUES), f"/e/{dice.randrange(10**6)}"
            kind = "event featured" if dice.random() < 0.2 else "event"
            entries.append(
                f'<div class="{kind}"><h3><a href="{link}">{html.escape(name)}</a></h3>'
                f'<span class="when">{date:%d/%m/%Y}</span> '
                f'<span class="where">{html.escape(venue)}</span></div>'
            )
            url = f"https://fellside.example{link}"
            records.append({"name": name, "date": date.isoformat(), "venue": venue, "url": url})
        body = "<h1>What's on</h1>" + "\n".join(entries)
        files[f"events/{number}.html"] = page(f"Events, page {number + 1}", "", body)
    return Fixture(files, ["events"], records)


def orders(dice: random.Random) -> Fixture:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["Order", "Customer", "Contact", "Ordered", "Shipped", "Total", "Items", "Note"])
    records: list[Record] = []
    for number in range(5000, 5200):
        customer, ordered = f"{dice.choice(FIRST)} {dice.choice(LAST)}", day(dice)
        shipped = ordered + datetime.timedelta(days=dice.randrange(1, 9))
        email = f"buyer{dice.randrange(999)}@example.org"
        total = dice.randrange(500, 250000) / 100 * (-1 if dice.random() < 0.08 else 1)
        items = dice.sample(GOODS, dice.randrange(1, 4))
        note = dice.choice([None, None, "Leave at the door", "Gift, no receipt"])
        dates = [ordered.isoformat(), shipped.isoformat()]
        table.writerow([number, customer, email, *dates, f"{total:,.2f}", "; ".join(items), note])
        records.append(
            {
                "order": number,
                "customer": customer,
                "email": email,
                "ordered": dates[0],
                "shipped": dates[1],
                "total": total,
                "items": items,
                "note": note,
            }
        )
    return Fixture({"orders.csv": text.getvalue()}, ["orders.csv"], records)


JOBS: dict[str, Callable[[random.Random], Fixture]] = {
    "service": service_log,
    "access": access_log,
    "products": products,
    "events": events,
    "orders": orders,
}
