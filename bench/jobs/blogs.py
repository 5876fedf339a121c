"""40 blogs into one table, on three nights."""

from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http import HTTPStatus

from harness import Project, serving

BLOGS = 40
POSTS_IN_A_FEED = 25
COMMAND = "@feeds.txt --extractor article --out blogs.db --table posts --incremental"


@dataclass
class Post:
    url: str
    title: str
    published: datetime
    words: int

    @property
    def html(self) -> str:
        return f"<![CDATA[<p>{'sieve ' * self.words}</p>]]>"

    def as_rss(self) -> str:
        return (
            f"<item><guid>{self.url}</guid><link>{self.url}</link><title>{self.title}</title>"
            f"<pubDate>{format_datetime(self.published)}</pubDate>"
            f"<description>{self.html}</description></item>"
        )

    def as_atom(self) -> str:
        return (
            f'<entry><id>{self.url}</id><link href="{self.url}"/><title>{self.title}</title>'
            f"<published>{self.published.isoformat()}</published>"
            f'<content type="html">{self.html}</content></entry>'
        )

    def as_row(self) -> tuple[str, str, str, int]:
        return self.url, self.title, f"{self.published:%Y-%m-%dT%H:%M:%SZ}", self.words


@dataclass
class Blog:
    number: int
    posts: list[Post] = field(default_factory=list)
    is_down: bool = False

    def publish(self) -> None:
        nth = len(self.posts)
        url = f"https://blog-{self.number}.example/{nth}"
        published = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=nth, minutes=self.number)
        self.posts.append(Post(url, f"Café note {nth}", published, 600 + 31 * nth + self.number))

    def feed(self) -> str | HTTPStatus:
        if self.is_down:
            return HTTPStatus.SERVICE_UNAVAILABLE
        title, latest = f"<title>Blog {self.number}</title>", self.posts[::-1][:POSTS_IN_A_FEED]
        if self.number % 2:
            entries = "".join(post.as_atom() for post in latest)
            return f'<feed xmlns="http://www.w3.org/2005/Atom">{title}{entries}</feed>'
        items = "".join(post.as_rss() for post in latest)
        return f'<rss version="2.0"><channel>{title}{items}</channel></rss>'


def run(project: Project) -> None:
    blogs = [Blog(number) for number in range(BLOGS)]
    for blog in blogs * POSTS_IN_A_FEED:
        blog.publish()
    listed = BLOGS * POSTS_IN_A_FEED

    def expect_every_post() -> None:
        rows = sorted(post.as_row() for blog in blogs for post in blog.posts)
        query = "SELECT url, title, published, word_count FROM posts ORDER BY url"
        project.expect_rows("blogs.db", query, rows)

    (project.folder / "sample.xml").write_text(str(blogs[0].feed()), "utf-8")
    project.prepare("sample.xml --extractor article")
    with serving(lambda path: blogs[int(path.removeprefix("/"))].feed()) as site:
        urls = [f"{site.url}/{blog.number}" for blog in blogs]
        (project.folder / "feeds.txt").write_text("\n".join(urls), "utf-8")

        project.extract("blogs, first night", COMMAND, records=listed)
        site.expect_answers(whole=BLOGS, not_modified=0)
        expect_every_post()

        # Each new post pushes an old one out of its feed, and the table must keep both.
        for blog in blogs[:5]:
            blog.publish()
        for blog in blogs[5:8]:
            blog.posts[-1].title += ", corrected"
        down = blogs[20]
        down.is_down = True
        project.extract(
            "blogs, second night",
            COMMAND,
            records=8,
            unchanged=listed - POSTS_IN_A_FEED - 8,
            failed_sources=[urls[down.number]],
        )
        site.expect_answers(whole=8, not_modified=BLOGS - 9)
        expect_every_post()

        down.is_down = False
        down.publish()
        project.extract("blogs, third night", COMMAND, records=1, unchanged=listed - 1)
        site.expect_answers(whole=1, not_modified=BLOGS - 1)
        expect_every_post()
