"""A shop on loopback to try trommel on. It prints its address, and serves until it is stopped.

/          categories, their paged listings, and a page for each product
/trade/    the same at trade prices, after a POST of `user=demo&password=demo` to /login
/app/      the same products in a page that JavaScript fills, with a "Load more" button
"""

import argparse
import json
import secrets
from dataclasses import dataclass
from html import escape
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, urlsplit

PER_PAGE = 20
CATEGORIES = ["Sieves", "Pans", "Scoops", "Buckets", "Shovels"]
MAKES = ["Brass", "Oak & steel", "Copper", "Tinned", "Enamel", "Cast iron", "Miner's"]
HELP = ["delivery", "returns", "payment", "warranty", "contact", "privacy", "terms", "jobs"]
ABOUT = "Made by hand in small runs, and tested in the river behind our workshop. " * 12
APP = """let page = 1;
async function more() {
  const reply = await (await fetch(`/api/products?page=${page++}`)).json();
  for (const it of reply.products) {
    const card = Object.assign(document.createElement("article"), { className: "card" });
    const stock = it.stock ? `${it.stock} left` : "Sold out";
    const parts = { h2: it.name, code: it.sku, b: `$${(it.cents / 100).toFixed(2)}`, i: stock };
    for (const [tag, textContent] of Object.entries(parts))
      card.append(Object.assign(document.createElement(tag), { textContent }));
    button.before(card);
  }
  button.hidden = !reply.has_more;
}
const button = Object.assign(document.createElement("button"), { textContent: "Load more" });
button.onclick = more;
document.querySelector("#root").append(button);
more();
"""


@dataclass
class Product:
    number: int
    is_trade: bool = False

    @property
    def sku(self) -> str:
        return f"RV-{self.number:06}"

    @property
    def name(self) -> str:
        sort = CATEGORIES[self.number % len(CATEGORIES)].lower().removesuffix("s")
        return f"{MAKES[self.number % len(MAKES)]} {sort}, {self.number % 89 + 10} cm"

    @property
    def cents(self) -> int:
        return (499 + self.number * 7919 % 150_000) * (8 if self.is_trade else 10) // 10

    @property
    def stock(self) -> int:
        return self.number * 5 % 13


def listing(root: str, numbers: range, page: int) -> str | None:
    shown = [Product(it, root != "/") for it in numbers[(page - 1) * PER_PAGE : page * PER_PAGE]]
    cards = "".join(
        f'<li class="card"><a href="{root}p/{it.number}"><img src="/{it.sku}.jpg" alt=""></a>'
        f'<h3><a href="{root}p/{it.number}">{escape(it.name)}</a></h3>'
        f'<span class="price">${it.cents / 100:,.2f}</span></li>'
        for it in shown
    )
    has_more = page * PER_PAGE < len(numbers)
    pager = f'<a class="next" href="?page={page + 1}">Next</a>' if has_more else ""
    return f'<ul class="grid">{cards}</ul><div class="pager">{pager}</div>' if shown else None


def detail(root: str, product: Product, count: int) -> str:
    price = f"<ins>${product.cents / 100:,.2f}</ins>"
    before = f"<del>${product.cents / 80:,.2f}</del> " if product.number % 4 == 0 else ""
    others = (Product((product.number + step * 37) % count) for step in range(1, 5))
    related = "".join(f'<li><a href="{root}p/{it.number}">{escape(it.name)}</a>' for it in others)
    return (
        f'<h1>{escape(product.name)}</h1><p class="price">{before}{price}</p>'
        f'<p class="stock">{f"{product.stock} in stock" if product.stock else "Sold out"}</p>'
        f"<dl><dt>SKU</dt><dd>{product.sku}</dd></dl><p>{ABOUT}</p>"
        f"<aside><h2>Others bought</h2><ul>{related}</ul></aside>"
    )


def layout(root: str, main: str) -> str:
    menu = "".join(f'<li><a href="{root}c/{it.lower()}">{it}</a>' for it in CATEGORIES)
    footer = "".join(f'<li><a href="{root}help/{it}">{it.title()}</a>' for it in HELP)
    leave = '<a href="/logout">Log out</a>' if root != "/" else ""
    return (
        f'<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Riverside</title>'
        f'</head><body><header><a href="{root}">Riverside</a>{leave}</header>'
        f'<nav><ul class="menu">{menu}</ul></nav><main>{main}</main>'
        f"<footer><ul>{footer}</ul></footer></body></html>"
    )


class Shop(ThreadingHTTPServer):
    def __init__(self, port: int, count: int) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.count = count
        self.logins: set[str] = set()

    def main(self, root: str, path: str, page: int) -> str | None:
        categories = [it.lower() for it in CATEGORIES]
        match path.split("/"):
            case [""]:
                return f"<h1>Tools for panning and sifting</h1><p>{ABOUT}</p>"
            case ["c", name] if name in categories:
                numbers = range(categories.index(name), self.count, len(categories))
                return listing(root, numbers, page)
            case ["p", number] if number.isdecimal() and int(number) < self.count:
                return detail(root, Product(int(number), root != "/"), self.count)
            case ["help", topic] if topic in HELP:
                return f"<h1>{topic.title()}</h1><p>Write to us, and we answer within a day.</p>"
        return None

    def api(self, page: int) -> str:
        shown = map(Product, range(self.count)[(page - 1) * PER_PAGE : page * PER_PAGE])
        products = [
            {"sku": it.sku, "name": it.name, "cents": it.cents, "stock": it.stock} for it in shown
        ]
        return json.dumps({"products": products, "has_more": page * PER_PAGE < self.count})


class Handler(BaseHTTPRequestHandler):
    server: Shop
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        asked = dict(parse_qsl(url.query)).get("page", "")
        page = max(int(asked), 1) if asked.isdecimal() else 1
        root = "/trade/" if url.path.startswith("/trade/") else "/"
        if url.path == "/app/":
            self.answer('<!doctype html><div id="root"></div><script src="/app.js"></script>')
        elif url.path == "/app.js":
            self.answer(APP, "text/javascript")
        elif url.path == "/api/products":
            self.answer(self.server.api(page), "application/json")
        elif url.path == "/login":
            self.answer('<form method="post"><input name="user"><input name="password"></form>')
        elif url.path == "/logout":
            self.server.logins.discard(self.headers["Cookie"])
            self.redirect("/")
        elif root != "/" and self.headers["Cookie"] not in self.server.logins:
            self.redirect(f"/login?next={quote(self.path)}")
        elif main := self.server.main(root, url.path.removeprefix(root), page):
            self.answer(layout(root, main))
        else:
            self.answer("Not found", status=HTTPStatus.NOT_FOUND)

    def do_POST(self) -> None:
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        if form != {"user": "demo", "password": "demo"}:
            return self.answer("Wrong login", status=HTTPStatus.FORBIDDEN)
        self.server.logins.add(cookie := f"login={secrets.token_hex()}")
        return self.redirect("/trade/", {"Set-Cookie": f"{cookie}; HttpOnly"})

    def redirect(self, target: str, headers: dict[str, str] | None = None) -> None:
        self.answer(
            "", status=HTTPStatus.SEE_OTHER, headers={"Location": target, **(headers or {})}
        )

    def answer(
        self,
        body: str,
        kind: str = "text/html",
        status: HTTPStatus = HTTPStatus.OK,
        headers: dict[str, str] | None = None,
    ) -> None:
        self.send_response(status)
        own = {"Content-Type": kind, "Content-Length": str(len(body.encode()))}
        for name, value in (own | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass


def main() -> None:
    parser = argparse.ArgumentParser(description="Serves a shop on loopback.")
    parser.add_argument("--port", type=int, default=8000, help="0 takes a free one")
    parser.add_argument("--products", type=int, default=240)
    arguments = parser.parse_args()
    with Shop(arguments.port, arguments.products) as shop:
        print(f"http://127.0.0.1:{shop.server_port}/", flush=True)
        shop.serve_forever()


if __name__ == "__main__":
    main()
