"""5,000 product pages from a sitemap into a table, on two nights."""

from dataclasses import dataclass
from http import HTTPStatus

from harness import Project, serving

PRODUCTS = 5000
SAMPLES = 200
MENU = "".join(
    f'<li class="menu-item"><a href="/category/{n}"><span>Category {n}</span></a></li>'
    for n in range(600)
)


@dataclass
class Product:
    number: int
    cents: int

    @property
    def path(self) -> str:
        return f"/product/{self.number}"

    def as_row(self) -> tuple[str, str, float, bool]:
        name = f"Sieve & pan, {self.number % 90 + 10} cm"
        return f"SV-{self.number:04}", name, self.cents / 100, self.number % 7 != 0

    def page(self) -> str:
        sku, name, price, in_stock = self.as_row()
        name = name.replace("&", "&amp;")
        return (
            f"<!doctype html><html><head><title>{name}</title></head><body>"
            f"<nav><ul>{MENU}</ul></nav><main><h1>{name}</h1>"
            f'<p class="price"><del>${price + 5:,.2f}</del> <ins>${price:,.2f}</ins></p>'
            f"<dl><dt>SKU:</dt><dd>{sku}</dd></dl>"
            f"{'<button class=buy>Add to basket</button>' if in_stock else '<p>Sold out</p>'}"
            "</main></body></html>"
        )


def run(project: Project) -> None:
    products = [Product(number, 199 + number * 7919 % 150_000) for number in range(PRODUCTS)]
    by_path = {product.path: product for product in products}

    def content(path: str) -> str | HTTPStatus:
        if path == "/sitemap.xml":
            paths = ["/about", *by_path]
            urls = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in paths)
            return f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>'
        return by_path[path].page() if path in by_path else HTTPStatus.NOT_FOUND

    def expect_every_product() -> None:
        query = "SELECT sku, name, price, in_stock FROM records ORDER BY sku"
        project.expect_rows("shop.db", query, map(Product.as_row, products))

    samples = project.folder / "samples"
    samples.mkdir()
    for product in products[:SAMPLES]:
        (samples / f"{product.number}.html").write_text(product.page(), "utf-8")
    project.prepare("samples --extractor product")
    with serving(content) as site:
        command = f"{site.url}/sitemap.xml --match /product/ --extractor product"
        command += " --out shop.db --incremental"

        project.extract("shop, first night", command, records=PRODUCTS)
        site.expect_answers(whole=PRODUCTS + 1, not_modified=0)
        expect_every_product()

        repriced = products[::100]
        for product in repriced:
            product.cents += 100
        unchanged = PRODUCTS - len(repriced)
        project.extract("shop, second night", command, records=len(repriced), unchanged=unchanged)
        site.expect_answers(whole=len(repriced), not_modified=unchanged + 1)
        expect_every_product()
