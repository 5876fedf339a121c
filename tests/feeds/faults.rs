//! Each kind of fault, against the entries it should give.

use serde_json::{Value, json};
use trommel_read::Labels;
use trommel_read::feed::{self, Feed};

use super::rss;

fn read(document: impl AsRef<[u8]>) -> Feed {
    feed::parse(document.as_ref(), None, Labels::default()).unwrap()
}

fn entries(document: impl AsRef<[u8]>) -> Value {
    json!(read(document).entries)
}

fn titles(document: impl AsRef<[u8]>) -> Vec<String> {
    read(document).entries.into_iter().map(|entry| entry.title.unwrap()).collect()
}

fn item(fields: &str) -> Value {
    entries(rss(&format!("<item>{fields}</item>")))[0].take()
}

fn atom_entry(fields: &str) -> Value {
    entries(format!("<feed xmlns='http://www.w3.org/2005/Atom'><entry>{fields}</entry></feed>"))[0]
        .take()
}

fn refusal(document: impl AsRef<[u8]>) -> String {
    trommel_error::render(&feed::parse(document.as_ref(), None, Labels::default()).unwrap_err())
}

#[test]
fn titles_are_plain_text() {
    for (written, meant) in [
        ("Salt & pepper, R&D", "Salt & pepper, R&D"),
        ("Caf&eacute; &mdash; open", "Café — open"),
        ("It&amp;#8217;s &amp;amp; more", "It’s & more"),
        ("It&#146;s &#x1F600; &#0;&unknown;", "It’s 😀 &unknown;"),
        ("1 < 2 > 0", "1 < 2 > 0"),
        ("A <em>raw</em> tag", "A raw tag"),
        ("<![CDATA[An <b>inner</b><br>tag]]>", "An inner tag"),
        ("Vec&lt;T&gt; and &lt;p&gt;", "Vec<T> and <p>"),
        ("\n  two\r\n  lines\u{b}\u{1b} ", "two lines"),
        ("a ]]&gt; b", "a ]]> b"),
        ("Why é shows as Ã©", "Why é shows as Ã©"),
        ("Ã©", "Ã©"),
        ("&#55357;&#xDE00; &#55357; &#56832;", "😀 \u{fffd} \u{fffd}"),
        ("Spaß…", "Spaß…"),
        ("SÃO JOÃO", "SÃO JOÃO"),
    ] {
        assert_eq!(item(&format!("<title>{written}</title>"))["title"], meant);
    }
    assert_eq!(
        atom_entry("<title>&lt;b&gt;x&lt;/b&gt; &amp;amp;</title>")["title"],
        "<b>x</b> &amp;"
    );
    assert_eq!(
        atom_entry("<title type='html'>&lt;b&gt;x&lt;/b&gt; &amp;amp;</title>")["title"],
        "x &"
    );
}

#[test]
fn bodies_are_html_however_they_are_typed() {
    for (written, meant) in [
        ("<content type='html'>&lt;p&gt;a &amp;lt; b&lt;/p&gt;</content>", "<p>a &lt; b</p>"),
        ("<content type='text'>a &lt; b</content>", "a &lt; b"),
        ("<content type='text/html'>raw <p>a<br>b</p></content>", "raw <p>a<br>b</p>"),
        ("<content type='markdown'># a &lt;b></content>", "# a &lt;b&gt;"),
        ("<content><![CDATA[<p>a</p>]]></content>", "<p>a</p>"),
        ("<content>a &lt;script> tag</content>", "a &lt;script&gt; tag"),
        ("<content type='xhtml'><div><i/>a<br></br></div></content>", "<i></i>a<br>"),
        ("<content type='xhtml'> <x:div><x:p>a &lt; b</x:p></x:div> </content>", "<p>a &lt; b</p>"),
        ("<content type='xhtml'><div>a</div><div>b</div></content>", "<div>a</div><div>b</div>"),
        ("<content src='http://a.test/' type='?'>a</content>", "a"),
    ] {
        assert_eq!(atom_entry(written)["content"], meant);
    }
}

#[test]
fn empty_elements_are_absent() {
    let entry = item(
        "<title/><link> </link><pubDate/><author></author><category/><enclosure/><media:title/><description/>",
    );
    for field in ["title", "url", "published", "summary"] {
        assert_eq!(entry[field], Value::Null, "{field}");
    }
    for field in ["authors", "categories", "enclosures"] {
        assert_eq!(entry[field], json!([]), "{field}");
    }
}

#[test]
fn any_version_or_namespace_is_read() {
    let item = "<item><title>a</title></item>";
    for document in [
        format!("<rss><channel>{item}</channel></rss>"),
        format!("<RSS version='0.94' xmlns='urn:mine'><channel></channel>{item}</RSS>"),
        format!("<rdf:RDF xmlns='http://my.netscape.com/rdf/simple/0.9/'><channel/>{item}</rdf:RDF>"),
        format!("<channel>{item}</channel>"),
        "<rdf:RDF xmlns:r='http://purl.org/rss/1.0/'><r:item><r:title>a</r:title></r:item></rdf:RDF>".into(),
        "<feed version='0.3' xmlns='http://purl.org/atom/ns#'><entry><title>a</title></entry></feed>".into(),
        "<a:feed xmlns:a='https://www.w3.org/2005/Atom'><a:entry><a:title>a</a:title></a:entry></a:feed>".into(),
        "<entry><title>a</title></entry>".into(),
    ] {
        assert_eq!(titles(&document), ["a"], "{document}");
    }
    let entry = self::item(
        "<shop:title>no</shop:title><title>a</title><dc:creator>Ada</dc:creator>\
         <c:encoded xmlns:c='https://purl.org/rss/1.0/modules/content'>body</c:encoded>",
    );
    assert_eq!(
        json!([entry["title"], entry["authors"], entry["content"]]),
        json!(["a", ["Ada"], "body"])
    );
}

#[test]
fn links_are_found_wherever_they_are() {
    for (written, meant) in [
        (
            "<comments>http://a.test/c</comments><link> http://a.test/?x=1&copy=2 </link>",
            json!("http://a.test/?x=1&copy=2"),
        ),
        (
            "<atom:link rel='self' href='http://a.test/s'/><atom:link href=http://a.test/p />",
            json!("http://a.test/p"),
        ),
        ("<link>http://a.test/open<title>a</title>", json!("http://a.test/open")),
        ("<guid>http://a.test/g</guid>", json!("http://a.test/g")),
        ("<guid isPermaLink='false'>http://a.test/g</guid>", json!(null)),
        ("<guid>/relative</guid>", json!("/relative")),
        ("<link xml:base='http://a.test/x/'>y</link>", json!("http://a.test/x/y")),
        ("<link xml:base='http://['>y</link>", json!("y")),
    ] {
        assert_eq!(item(written)["url"], meant, "{written}");
    }
}

#[test]
fn authors_are_names() {
    for (written, meant) in [
        ("ada@a.test (Ada L.)", "Ada L."),
        ("Ada &lt;ada@a.test&gt;", "Ada"),
        ("ada@a.test", "ada@a.test"),
        ("Ada (Staff)", "Ada (Staff)"),
        ("山田（yamada@a.test）", "山田（yamada@a.test）"),
        ("<name>Ada</name><uri>http://a.test</uri>", "Ada"),
    ] {
        assert_eq!(item(&format!("<author>{written}</author>"))["authors"], json!([meant]));
    }
}

#[test]
fn unbalanced_tags_lose_no_entry() {
    let items = "<item><title>a</title><description><p>open</b></description>\
        <item><title>b</TITLE></item></div><item><title>c</title>";
    assert_eq!(titles(rss(items)), ["a", "b", "c"]);
    assert_eq!(read(rss(items)).warnings, [""; 0]);
}

#[test]
fn ids_are_distinct_and_outlast_new_entries() {
    let ids = |items: &str| -> Vec<_> {
        read(rss(items)).entries.into_iter().map(|entry| entry.id).collect()
    };
    let old = "<item><description>x</description></item><item><description>y</description></item>\
        <item><guid>1</guid><title>a</title></item><item><guid>1</guid><title>b</title></item>\
        <item><guid>1</guid><title>b</title></item><item><link>http://a.test/</link></item>";
    let before = ids(old);
    assert_eq!(before.iter().collect::<std::collections::HashSet<_>>().len(), 6);
    assert_eq!(before[5], "http://a.test/");
    assert_eq!(ids(&format!("<item><title>new</title></item>{old}"))[1..], before);
}

#[test]
fn json_feed_may_be_loose() {
    let feed = json!({"version": 1, "author": "Ada", "items": [
        {"id": 7, "title": 1984, "tags": "one", "date_published": 1_700_000_000, "content_text": "a < b",
         "attachments": {"url": "http://a.test/a.mp3", "size_in_bytes": "12"}},
        {"id": "http://a.test/2", "title": null, "authors": [{"name": "Bo"}, null], "tags": [1, {}]},
    ]});
    let entries = entries(feed.to_string());
    assert_eq!(
        entries[0],
        json!({
            "id": "7", "title": "1984", "url": null, "published": "2023-11-14T22:13:20Z", "updated": null,
            "authors": ["Ada"], "categories": ["one"], "summary": null, "content": "a &lt; b",
            "enclosures": [{"url": "http://a.test/a.mp3", "type": null, "length": 12}], "feed": null,
            "extra": {},
        })
    );
    assert_eq!(
        json!([entries[1]["url"], entries[1]["authors"], entries[1]["categories"]]),
        json!(["http://a.test/2", ["Bo"], ["1"]])
    );
}

#[test]
fn the_encoding_is_the_first_that_is_stated() {
    let feed = |declared: &str| {
        format!(
            "\n<?xml version='1.0' encoding='{declared}'?>{}",
            rss("<item><title>é</title></item>")
        )
    };
    let latin = |text: String| -> Vec<u8> { text.chars().map(|c| c as u8).collect() };
    let utf16: Vec<u8> =
        format!("\u{feff}{}", feed("utf-8")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (bytes, content_type, label) in [
        (latin(feed("ISO-8859-1")), Some("text/xml"), None),
        (latin(feed("utf-8")), Some("text/xml; charset=\"latin1\""), None),
        (latin(feed("utf-8")), Some("text/xml; charset=utf-8"), Some("windows-1252")),
        (format!("\u{feff}{}", feed("koi8-r")).into_bytes(), None, None),
        (feed("utf-16").into_bytes(), None, None),
        (utf16, None, None),
    ] {
        let stated = label.map(|label| trommel_session::values::encoding(label).unwrap());
        let feed = feed::parse(&bytes, None, Labels { stated, content_type }).unwrap();
        assert_eq!(feed.entries[0].title.as_deref(), Some("é"), "{content_type:?} {label:?}");
    }
}

#[test]
fn bombs_are_harmless() {
    let entities: String =
        (1..40).map(|n| format!("<!ENTITY e{n} \"&e{0};&e{0};\">", n - 1)).collect();
    let doctype = format!("<!DOCTYPE rss [<!ENTITY e0 SYSTEM \"secret.txt\">{entities}]>");
    assert_eq!(titles(doctype + &rss("<item><title>&e39; &e0;</title></item>")), ["&e39; &e0;"]);
    for unit in ["<media:group>", "</x>", "<a b='", "<", "&"] {
        let filler = unit.repeat(200_000);
        assert_eq!(titles(rss(&format!("<item><title>a</title>{filler}</item>"))), ["a"], "{unit}");
    }
    assert!(refusal(format!("{{\"items\":{}", "[".repeat(200_000))).contains("recursion limit"));
    let wide =
        format!("<rss><title>{}</title>{}</rss>", "x".repeat(1 << 20), "<item/>".repeat(300));
    assert!(refusal(wide).contains("more than 256 MiB"));
}

#[test]
fn what_is_no_feed_is_named() {
    assert!(refusal(" \n").contains("it is empty"));
    assert!(refusal("{\"a\": 1}").contains("--as json"));
    assert!(refusal("<html><body>hi").contains("links to no feed"));
    assert!(refusal("<tv><channel>1</channel></tv>").contains("not an RSS"));
}

#[test]
fn what_no_field_holds_is_extra() {
    let entry = item(
        "<title>a</title><i:title xmlns:i='http://www.itunes.com/dtds/podcast-1.0.dtd'>b</i:title>\
         <g:price>4 &amp; 5</g:price><wp:Meta><wp:key>k</wp:key></wp:Meta><wp:Meta n='2'>x <b>y</b></wp:Meta>\
         <empty/><enclosure url='a b.mp3'/>",
    );
    let metas = json!([{ "wp:key": "k" }, { "@n": "2", "#text": "x <b>y</b>" }]);
    assert_eq!(
        entry["extra"],
        json!({ "itunes:title": "b", "g:price": "4 & 5", "wp:Meta": metas })
    );
    assert_eq!(entry["enclosures"][0]["url"], "a b.mp3");
    let feed = json!({ "items": [{ "id": 1, "image": "a.png", "_shop": { "price": 4 } }] });
    assert_eq!(
        entries(feed.to_string())[0]["extra"],
        json!({ "image": "a.png", "_shop": { "price": 4 } })
    );
}

#[test]
fn the_author_of_a_copied_entry_comes_before_that_of_the_feed() {
    let author = |name| format!("<author><name>{name}</name></author>");
    let feed = format!(
        "<feed>{}<entry><source>{}</source></entry><entry/></feed>",
        author("Planet"),
        author("A &lt;b&gt;")
    );
    let entries = entries(feed);
    assert_eq!([&entries[0]["authors"][0], &entries[1]["authors"][0]], ["A <b>", "Planet"]);
}
