"""Crawls the shop at the given URL, and prints a record for each product."""

import sys
from collections.abc import Iterator

from scrapy.crawler import CrawlerProcess
from scrapy.http import Response
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule


class Shop(CrawlSpider):  # type: ignore[misc]
    name = "shop"
    # One rule, so that the links of a page are extracted once.
    rules = (Rule(LinkExtractor(), callback="product", follow=True),)

    def product(self, response: Response) -> Iterator[dict[str, object]]:
        if "/p/" in response.url:
            price, stock = (response.css(f"{it}::text").get() for it in (".price ins", ".stock"))
            yield {
                "sku": response.css("dd::text").get(),
                "name": response.css("h1::text").get(),
                "price": float(price.replace("$", "").replace(",", "")),
                "stock": 0 if stock == "Sold out" else int(stock.removesuffix(" in stock")),
            }


process = CrawlerProcess(
    {
        "FEEDS": {"stdout:": {"format": "jsonlines"}},
        "LOG_LEVEL": "WARNING",
        "ROBOTSTXT_OBEY": True,
        "TELNETCONSOLE_ENABLED": False,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
        "DOWNLOAD_DELAY": 0,
    }
)
process.crawl(Shop, start_urls=sys.argv[1:])
process.start()
