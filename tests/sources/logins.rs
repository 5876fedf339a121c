//! Cookies, headers from a file, proxies and certificates.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use super::*;
use crate::support::repository;
use crate::support::site::{Reply, Site};

#[test]
fn cookies_last_a_run_go_to_their_own_site_and_are_written_nowhere() {
    let (site, other, project) = (Site::start(), Site::start(), project());
    let away = other.url("/b").replace("127.0.0.1", "localhost");
    site.serve("/", Reply::redirect("/list").header("set-cookie", "visit=secret-two; HttpOnly"));
    site.page("/list", &html(&format!("<a href=/a>A</a><a href={away}>B</a><a href=/gone>C</a>")));
    site.page("/a", &html("A"));
    other.page("/b", &html("B"));
    project.write(
        "cookies.txt",
        "# Netscape\r\n#HttpOnly_127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tsecret-one\r\n",
    );
    project.write("headers.txt", "\u{feff}# For the shop\r\nX-Key: secret-three\r\n\r\n");

    let mut command =
        command(&project, &site.url("/ --follow a --cookies cookies.txt --header @headers.txt -v"));
    let ran = command.env("TROMMEL_CACHE", project.path("cache")).ran().exits(3);

    let sent = &site.visits_to("/a")[0].headers;
    let mut cookies: Vec<_> = sent["cookie"].to_str().unwrap().split("; ").collect();
    cookies.sort_unstable();
    assert_eq!(cookies, ["id=secret-one", "visit=secret-two"]);
    assert_eq!(sent["x-key"], "secret-three");
    assert!(!format!("{:?} {ran}", other.visits()).contains("secret-"));
    assert_eq!(
        project.files_with("secret-"),
        ["cookies.txt", "headers.txt"].map(|it| project.path(it))
    );
}

#[test]
fn a_bad_file_of_cookies_or_headers_is_named_and_not_quoted() {
    let project = project();
    project
        .write("bad.txt", "\nid secret")
        .write("old.txt", "a.test\tFALSE\t/\tFALSE\t9\tid\tsecret");
    for (flag, cause) in [
        ("--cookies bad.txt", "line 2 is not a cookie"),
        ("--cookies old.txt", "has expired"),
        ("--cookies none.txt", "cannot read `none.txt`"),
        ("--header @bad.txt", "line 2 of `bad.txt`"),
    ] {
        assert!(
            !echo(&project, &format!("a.html {flag}"))
                .exits(2)
                .says(cause)
                .stderr
                .contains("secret")
        );
    }
}

#[test]
fn a_proxy_is_asked_for_all_but_loopback() {
    let (proxy, site) = (Site::start(), Site::start());
    proxy.page("http://shop.test/a", &html("Far"));
    site.page("/b", &html("Near"));
    let project = project();
    let mut command = command(&project, &format!("http://shop.test/a {}", site.url("/b")));
    let ran =
        command.env("HTTP_PROXY", format!("http://ann:sesame@{}", proxy.host())).ran().exits(0);
    assert_eq!(texts(&ran), [html("Far"), html("Near")]);
    assert!(proxy.visits_to("http://shop.test/a")[0].headers.contains_key("proxy-authorization"));
}

#[test]
fn an_unknown_authority_is_named_and_not_retried_and_ones_own_can_be_trusted() {
    let project = project();
    let mut server = Command::new("python3");
    server.arg(repository("tests/sources/tls_server.py")).current_dir(project.path(""));
    let mut server = server.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let arguments = format!("https://127.0.0.1:{}/a.txt --as lines", said.next().unwrap());

    echo(&project, &arguments)
        .exits(1)
        .says("authority that this system does not know")
        .says("SSL_CERT_FILE");
    command(&project, &arguments).env("SSL_CERT_FILE", "ca.pem").ran().exits(0).prints("hello");

    drop(server.stdin.take());
    assert_eq!(said.collect::<Vec<_>>(), ["refused", "served"]);
    server.wait().unwrap();
}
