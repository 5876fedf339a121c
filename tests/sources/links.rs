//! Getting from one address to the next as a browser and a polite crawler do.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::{echo, echo_file, html, project, texts};
use crate::support::script::extractor;
use crate::support::site::{Reply, Site};

#[test]
fn an_extractor_resolves_links_by_the_base_and_the_encoding() {
    let site = Site::start();
    site.page("/a/based", "<!-- <base href=/no/> --><BASE href='&#x2F;b/'><p>Text");
    site.serve("/a/old", Reply::ok("text/html; charset=latin1", "<p>Text"));
    site.serve(
        "/feed",
        Reply::ok(
            "text/xml",
            "<feed xml:base='/c/'><entry><content xml:base='d/'>x</content></entry></feed>",
        ),
    );
    let project = project();
    project.write("x.rs", extractor(r#"out.emit(record! { "text": input.resolve("é?é") })"#));
    let resolved = |paths: &[&str]| {
        let urls: Vec<_> = paths.iter().map(|path| site.url(path)).collect();
        texts(
            &project
                .run(&format!("extract {} --extractor x.rs --fields text", urls.join(" ")))
                .exits(0),
        )
    };
    assert_eq!(
        resolved(&["/a/based", "/a/old"]),
        ["/b/%C3%A9?%C3%A9", "/a/%C3%A9?%E9"].map(|it| site.url(it))
    );
    assert_eq!(resolved(&["/feed"]), [site.url("/c/d/%C3%A9?%C3%A9")]);
}

#[test]
fn a_next_link_is_in_its_pages_encoding() {
    let site = Site::start();
    site.serve("/1", Reply::ok("text/html", b"<meta charset=latin1><a href='2?q=\xe9'>next</a>"));
    site.page("/2?q=%E9", &html("Two"));
    echo(&project(), &format!("{} --next a", site.url("/1"))).exits(0).prints("Two");
}

#[test]
fn only_the_standard_places_name_an_encoding() {
    let page =
        "<meta name=description content='Set charset=koi8-r'><!-- <meta charset=gbk> --><p>Grüße";
    assert_eq!(texts(&echo_file("a.html", page, "").exits(0)), [page]);
    let old = b"<meta content='text/html; charset=latin1' http-equiv=Content-Type><p>Gr\xfc\xdfe";
    echo_file("a.html", old, "").exits(0).prints("Grüße");
}

#[test]
fn a_page_that_only_redirects_is_followed_and_one_to_be_read_is_not() {
    let refresh = |content: &str| format!("<meta http-equiv=Refresh content=\"{content}\"><p>Here");
    let site = Site::start();
    site.page("/new", &html("Lamp"));
    for (content, shown) in [
        ("0; URL='/new'", "Lamp"),
        ("5;new", "Lamp"),
        ("600; url=/new", "Here"),
        ("1", "Here"),
        ("1; url=/old", "Here"),
    ] {
        site.page("/old", &refresh(content));
        echo(&project(), &site.url("/old")).exits(0).prints(shown);
    }
    site.page("/old", &refresh("0; url=/back")).page("/back", &refresh("0; url=/old"));
    echo(&project(), &site.url("/old")).exits(3).says("only redirects");
    echo_file("a.html", refresh("0; url=b.html"), "").exits(3).says("only redirects to `b.html`");
}

#[test]
fn a_redirect_keeps_its_cookies_to_their_own_site() {
    let (site, other) = (Site::start(), Site::start());
    let away = other.url("/end").replace("127.0.0.1", "localhost");
    site.serve("/start", Reply::redirect("/gate").header("set-cookie", "id=new; Path=/"));
    site.serve("/gate", Reply::redirect(&away));
    other.page("/end", &html("In"));
    echo(&project(), &format!("{} --header 'Cookie: id=old; lang=da'", site.url("/start")))
        .exits(0);
    assert_eq!(site.visits_to("/gate")[0].headers["cookie"], "lang=da; id=new");
    assert!(!other.visits_to("/end")[0].headers.contains_key("cookie"));
}

#[test]
fn a_sitemap_may_have_any_form_of_the_protocol() {
    let site = Site::start();
    let entry = |tag: &str, path: &str| format!("<{tag}><loc>{}</loc></{tag}>", site.url(path));
    let listed = ["/nested.xml", "/urls", "/feed"].map(|path| entry("sitemap", path)).concat();
    site.serve(
        "/index.xml",
        Reply::ok("text/xml", format!("<sitemapindex>{listed}</sitemapindex>")),
    );
    site.serve(
        "/nested.xml",
        Reply::ok("text/xml", format!("<urlset><urlset>{}</urlset></urlset>", entry("url", "/a"))),
    );
    site.serve(
        "/feed",
        Reply::ok("text/xml", "<rss><channel><item><link>/c</link></item></channel></rss>"),
    );
    for path in ["/urls", "/sitemap.txt"] {
        site.serve(path, Reply::ok("text/plain", format!("\u{feff}{}\r\n", site.url("/b"))));
    }
    site.page("/a", "<p>A").page("/b", "<p>B").page("/c", "<p>C");
    assert_eq!(
        texts(&echo(&project(), &site.url("/index.xml")).exits(0)),
        ["<p>A", "<p>B", "<p>C"]
    );
    assert_eq!(texts(&echo(&project(), &site.url("/sitemap.txt")).exits(0)), ["<p>B"]);
}

#[test]
fn robots_txt_is_read_as_the_rfc_says() {
    for (rules, path) in [
        ("Disallow:\nDisallow: /", "/a"),
        ("Disallow: /caf%c3%a9", "/caf%C3%A9"),
        ("Disallow: /café", "/caf%c3%a9"),
        ("Disallow: /%7Eada", "/~ada"),
        ("Disallow: /a", "/moved"),
    ] {
        let site = Site::start();
        site.serve("/robots.txt", Reply::ok("text/plain", format!("User-agent: *\n{rules}\n")));
        site.serve("/moved", Reply::redirect("/a"));
        echo(&project(), &site.url(path)).exits(1).says("does not allow");
        assert!(
            site.visits().iter().all(|it| ["/robots.txt", "/moved"].contains(&&*it.path)),
            "{rules}"
        );
    }
    let site = Site::start();
    let rules = "User-agent: trommel\nDisallow:\nUser-agent: *\nDisallow: /\n";
    site.serve("/robots.txt", Reply::ok("text/plain", rules)).page("/a", "<p>A");
    echo(&project(), &site.url("/a")).exits(0);
}

#[test]
fn the_cache_honours_no_store_and_keeps_validators_to_their_target() {
    let (site, project) = (Site::start(), project());
    let page = |text: &str| Reply::ok("text/html", html(text)).header("etag", "\"1\"");
    site.script("/latest", ["/may", "/may", "/june"].map(Reply::redirect));
    site.serve("/may", page("May")).serve("/june", page("June"));
    for shown in ["May", "May", "June"] {
        echo(&project, &site.url("/latest")).exits(0).prints(shown);
    }
    assert!(site.visits_to("/may")[1].headers.contains_key("if-none-match"));

    let private =
        Reply::ok("text/html", html("Secret")).header("cache-control", "private, No-Store");
    site.script("/account", [page("Open"), private]);
    for shown in ["Open", "Secret"] {
        echo(&project, &site.url("/account")).exits(0).prints(shown);
    }
    echo(&project, &format!("{} --offline", site.url("/account")))
        .exits(1)
        .says("not in the cache");
}

#[test]
fn an_endless_page_stops_at_the_limit_for_pages() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/page", listener.local_addr().unwrap());
    let server = std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let request: Vec<_> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|it| !it.is_empty())
                .collect();
            if request[0].contains("robots") {
                stream.write_all(b"HTTP/1.1 404 No\r\nconnection: close\r\n\r\n").unwrap();
                continue;
            }
            stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/html\r\n\r\n").unwrap();
            let megabyte = "<p>x".repeat(1 << 18);
            return (0..).take_while(|_| stream.write_all(megabyte.as_bytes()).is_ok()).count();
        }
        unreachable!("a listener accepts for ever")
    });
    echo(&project(), &url).exits(1).says("larger than 64");
    assert!(server.join().unwrap() < 100);
}

#[test]
fn a_page_is_a_shell_only_if_nothing_in_it_holds_data() {
    let page = |inside: &str| {
        format!(
            "<html><meta name=viewport content=x>{inside}<div id=app></div><script src=a.js></script>"
        )
    };
    for inside in [
        "<meta property=og:title content='Brass lamp'>",
        "<noscript><h1>Brass lamp</h1></noscript>",
        "<div data-page='{&quot;price&quot;:4}'></div>",
    ] {
        echo_file("a.html", page(inside), "").exits(0);
    }
    let shell = page("<noscript>This app needs JavaScript.</noscript>");
    echo_file("a.html", &shell, "").exits(3).says("`--as page`");
    echo_file("a.html", &shell, "--as page").exits(0);
}

#[test]
fn the_hosts_tree_stops_where_parsing_would_outgrow_the_page() {
    let attributes: String = (0..5000).map(|nth| format!(" a{nth}")).collect();
    let formatting: String = (0..3000).map(|nth| format!("<p><b id={nth}></p>")).collect();
    for costly in ["<span>".repeat(30_000), format!("<p{attributes}>"), formatting] {
        // A NUL leaves the whole page to html5ever's tokenizer, which must be stopped too.
        for nul in ["", "\0"] {
            let page = trommel_read::parse_html(&format!("<h1>A</h1>{costly}<h2>End</h2>{nul}"));
            assert!(page.select("h1").exists() && !page.select("h2").exists(), "{costly:.20}");
            assert!(page.text().contains("End"), "{costly:.20}");
        }
    }
    let ordinary = "<div>".repeat(100) + &"<p><b>é</b>".repeat(50_000) + "<h2>End</h2>";
    assert!(trommel_read::parse_html(&ordinary).select("h2").exists());
}
