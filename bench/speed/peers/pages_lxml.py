"""The page extractors with lxml and XPath. Usage: pages_lxml.py FOLDER..."""

import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from lxml import html

Records = Iterator[dict[str, Any]]
PARSER = html.HTMLParser(encoding="utf-8")


def text(node: Any, path: str) -> str:
    return " ".join(node.xpath(f"string({path})").split())


def auto_aol(page: Any) -> Records:
    yield {
        "model": text(page, "//div[@id='page_title']/h1"),
        "price": text(page, "//span[@class='msrp']"),
        "fuel_economy": text(page, "//li[@class='mpg']/div[@class='value']"),
    }


def book_booksamillion(page: Any) -> Records:
    details = page.xpath("//ul[@class='overview-details']")[0]

    def labelled(label: str) -> str:
        return text(details, f"li[strong='{label}']/text()").lstrip(": ")

    yield {
        "title": text(page, "//div[@class='module details']/h2/text()"),
        "author": [text(link, ".") for link in page.xpath("//h3[@class='author']/a")],
        "isbn_13": labelled("ISBN-13"),
        "publisher": labelled("Publisher"),
        "publication_date": labelled("Date"),
    }


def camera_amazon(page: Any) -> Records:
    yield {
        "model": text(page, "//span[@id='btAsinTitle']"),
        "manufacturer": text(page, "//h1[@class='parseasinTitle']/following-sibling::span/a"),
        "price": text(page, "//*[@class='priceLarge']") or text(page, "//span[@class='price']"),
    }


def camera_beachaudio(page: Any) -> Records:
    model = text(page, "//h5")
    price = text(page, "//div[@class='price2']/span/span//text()[normalize-space()]")
    yield {"model": model, "manufacturer": model.split(" ")[0], "price": price}


def job_dice(page: Any) -> Records:
    labels = {"title": "Title", "company": "Company", "location": "Location", "date_posted": "Date"}
    yield {
        field: text(page, f"//dt[.='{label}:']/following-sibling::dd")
        for field, label in labels.items()
    }


def redesign_matprat(page: Any) -> Records:
    blocks = map(json.loads, page.xpath("//script[@type='application/ld+json']/text()"))
    objects = (it for block in blocks for it in (block if isinstance(block, list) else [block]))
    recipe = next(it for it in objects if it.get("@type") == "Recipe")
    ingredients = [line.strip() for line in recipe["recipeIngredient"]]
    yield {"title": recipe["name"], "ingredients": ingredients}


def redesign_sccourts(page: Any) -> Records:
    date = None
    blocks = "//div[contains(@class, 'result-heading') or contains(@class, 'case-result')]"
    for block in page.xpath(blocks):
        if "result-heading" in block.classes:
            date = datetime.strptime(text(block, ".//h3"), "%B %d, %Y").date().isoformat()
        else:
            yield {
                "number": text(block, ".//p[contains(@class, 'case-number')]"),
                "date": date,
                "url": text(block, ".//a[@class='download-link']/@href"),
            }


def restaurant_fodors(page: Any) -> Records:
    yield {
        "name": text(page, "//div[@id='destinationname']/h1").removesuffix(" Review"),
        "phone": text(page, "//li[span='Phone:']").removeprefix("Phone: "),
        "cuisine": text(page, "//li[span='Cuisine:']").removeprefix("Cuisine: "),
    }


for folder in map(Path, sys.argv[1:]):
    extract = globals()[folder.name.replace("-", "_")]
    for path in sorted(folder.iterdir()):
        for record in extract(html.fromstring(path.read_bytes(), parser=PARSER)):
            print(json.dumps(record))
