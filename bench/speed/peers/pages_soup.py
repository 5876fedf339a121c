"""The page extractors with Beautiful Soup, on lxml's parser. Usage: pages_soup.py FOLDER..."""

import json
import sys
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

Records = Iterator[dict[str, Any]]


def text(node: Any) -> str:
    return " ".join(node.get_text().split())


def auto_aol(page: Any) -> Records:
    yield {
        "model": text(page.select_one("#page_title h1")),
        "price": text(page.select_one("span.msrp")),
        "fuel_economy": text(page.select_one("li.mpg div.value")),
    }


def book_booksamillion(page: Any) -> Records:
    details = page.select_one("ul.overview-details")

    def labelled(label: str) -> str:
        return text(details.find("strong", string=label).next_sibling).lstrip(": ")

    yield {
        "title": text(page.select_one("div.details h2").contents[0]),
        "author": [text(link) for link in page.select("h3.author a")],
        "isbn_13": labelled("ISBN-13"),
        "publisher": labelled("Publisher"),
        "publication_date": labelled("Date"),
    }


def camera_amazon(page: Any) -> Records:
    yield {
        "model": text(page.select_one("#btAsinTitle")),
        "manufacturer": text(page.select_one("h1.parseasinTitle + span a")),
        "price": text(page.select_one(".priceLarge") or page.select_one("span.price")),
    }


def camera_beachaudio(page: Any) -> Records:
    model = text(page.h5)
    price = next(page.select_one("div.price2 span span").stripped_strings)
    yield {"model": model, "manufacturer": model.split(" ")[0], "price": price}


def job_dice(page: Any) -> Records:
    labels = {"title": "Title", "company": "Company", "location": "Location", "date_posted": "Date"}
    yield {
        field: text(page.find("dt", string=f"{label}:").find_next_sibling("dd"))
        for field, label in labels.items()
    }


def redesign_matprat(page: Any) -> Records:
    blocks = (json.loads(it.string) for it in page("script", type="application/ld+json"))
    objects = (it for block in blocks for it in (block if isinstance(block, list) else [block]))
    recipe = next(it for it in objects if it.get("@type") == "Recipe")
    ingredients = [line.strip() for line in recipe["recipeIngredient"]]
    yield {"title": recipe["name"], "ingredients": ingredients}


def redesign_sccourts(page: Any) -> Records:
    date = None
    for block in page.select("div.result-heading, div.case-result"):
        if "result-heading" in block["class"]:
            date = datetime.strptime(text(block.h3), "%B %d, %Y").date().isoformat()
        else:
            yield {
                "number": text(block.select_one("p.case-number")),
                "date": date,
                "url": block.select_one("a.download-link")["href"],
            }


def restaurant_fodors(page: Any) -> Records:
    def labelled(label: str) -> str:
        return text(page.find("span", string=label).parent).removeprefix(f"{label} ")

    yield {
        "name": text(page.select_one("#destinationname h1")).removesuffix(" Review"),
        "phone": labelled("Phone:"),
        "cuisine": labelled("Cuisine:"),
    }


for folder in map(Path, sys.argv[1:]):
    extract = globals()[folder.name.replace("-", "_")]
    for path in sorted(folder.iterdir()):
        for record in extract(BeautifulSoup(path.read_text("utf-8"), "lxml")):
            print(json.dumps(record))
