//! `--crawl`: every page of a site, once.

use std::collections::{BTreeSet, VecDeque};
use std::process::Stdio;
use std::sync::mpsc;

use super::*;
use crate::support::site::{Reply, Site};

fn linking(title: &str, links: impl IntoIterator<Item = impl AsRef<str>>) -> Reply {
    let links: String =
        links.into_iter().map(|it| format!("<a href='{}'>Link</a>", it.as_ref())).collect();
    Reply::ok("text/html", html(&format!("<h1>{title}</h1>{links}")))
}

fn number_in(path: &str) -> usize {
    path.rsplit(|c: char| !c.is_ascii_digit()).next().and_then(|it| it.parse().ok()).unwrap_or(0)
}

#[test]
fn any_site_gives_each_page_within_reach_once_however_it_is_spelt() {
    let project = project();
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let links: Vec<Vec<_>> = (0..30)
            .map(|_| (0..random.usize(1..4)).map(|_| random.usize(..30)).collect())
            .collect();
        let site = Site::start();
        for (page, targets) in links.iter().enumerate() {
            let spelt = targets.iter().map(|to| {
                let ends = ["", "/", "#top", "/index.html", "?utm_source=mail"];
                format!(
                    "{}{to}{}",
                    random.choice(["/p/", "/a/../p/", "/%70/"]).unwrap(),
                    random.choice(ends).unwrap()
                )
            });
            site.serve(&format!("/p/{page}"), linking(&page.to_string(), spelt));
        }
        site.otherwise(|visit| match visit.path.split('/').nth(2) {
            Some(rest) => Reply::redirect(&format!("/p/{}", rest.split('?').next().unwrap())),
            None => Reply::status(404),
        });

        let depth = random.usize(1..8);
        let (mut expected, mut queue) = (BTreeSet::from([0]), VecDeque::from([(0, 0)]));
        while let Some((page, far)) = queue.pop_front().filter(|(_, far)| *far < depth) {
            queue.extend(
                links[page].iter().filter(|to| expected.insert(**to)).map(|to| (*to, far + 1)),
            );
        }
        let ran = echo(&project, &site.url(&format!("/p/0 --depth {depth}"))).exits(0);
        let mut read: Vec<_> =
            texts(&ran).iter().map(|it| number_in(it.split("</h1>").next().unwrap())).collect();
        read.sort_unstable();
        assert_eq!(read, Vec::from_iter(expected), "seed {seed}");
    }
}

#[test]
fn a_crawl_stays_on_its_site_and_within_robots_txt() {
    let (site, other) = (Site::start(), Site::start());
    let links =
        ["/p/1", "/private/p/2", "/moved", "/gone", "/logout", "/a.png", &other.url("/p/3")];
    site.serve("/", linking("Home", links)).serve("/p/1", linking("One", ["/"]));
    site.serve("/moved", Reply::redirect(&other.url("/p/4")));
    site.serve("/robots.txt", Reply::ok("text/plain", "User-agent: *\nDisallow: /private/\n"));

    let ran =
        echo(&project(), &site.url("/ --crawl --match /p/")).exits(0).says("robots.txt forbids");
    assert_eq!(origins(&ran), [site.url("/p/1")]);
    let asked: BTreeSet<_> = site.visits().into_iter().map(|it| it.path).collect();
    assert_eq!(Vec::from_iter(asked), ["/", "/gone", "/moved", "/p/1", "/robots.txt"]);
    assert!(other.visits().is_empty());

    site.serve("/gone", Reply::status(403));
    echo(&project(), &site.url("/ --crawl --match /p/")).exits(3).says("/gone");
}

#[test]
fn calendars_filters_and_endless_paths_end_at_their_limits() {
    type Trap = fn(&str) -> Vec<String>;
    let traps: [(&str, Trap, &str); 4] = [
        (
            "/on?month=1",
            |path| {
                vec![
                    format!("/on?month={}", number_in(path) + 1),
                    format!("/day/{}", number_in(path)),
                ]
            },
            "400 dates",
        ),
        ("/step/1", |path| vec![format!("/step/{}", number_in(path) + 1)], "100 pages in a row"),
        (
            "/find?q=a",
            |path| ["b", "c", "d"].map(|it| format!("{path}&{it}{}=y", path.len())).into(),
            "200 filtered views",
        ),
        ("/in/", |_| vec!["in/".into()], "20 folders"),
    ];
    for (start, trap, limit) in traps {
        let site = Site::start();
        site.serve("/", linking("Home", [start, "/p/1"])).page("/p/1", &html("One"));
        site.otherwise(move |visit| match &*visit.path {
            path if path.starts_with(&start[..3]) => linking(path, trap(path)),
            _ => Reply::status(404),
        });
        let ran = echo(&project(), &site.url("/ --crawl --match /p/")).exits(0).says(limit);
        assert_eq!(origins(&ran), [site.url("/p/1")]);
        echo(&project(), &site.url("/ --crawl")).exits(3).says("a crawl that met a limit");
    }
}

#[test]
fn a_long_listing_is_no_trap() {
    let site = Site::start();
    site.otherwise(|visit| match number_in(&visit.path) {
        page @ 1..=450 if visit.path.starts_with("/list") => linking(
            &visit.path,
            [format!("/list?sort=new&page={}", page + 1), format!("/p/{page}")],
        ),
        1..=450 => linking(&visit.path, [""; 0]),
        _ => Reply::status(404),
    });
    let ran = echo(&project(), &site.url("/list?sort=new&page=1 --crawl --match /p/")).exits(0);
    assert_eq!(ran.records().len(), 450);
}

#[test]
fn a_killed_crawl_resumes_with_what_it_has_fetched() {
    let (site, project) = (Site::start(), project());
    let page = |number: usize| {
        linking(&number.to_string(), (number < 30).then(|| format!("/p/{}", number + 1)))
    };
    let (arrived, arrival) = mpsc::channel();
    site.otherwise(move |visit| match number_in(&visit.path) {
        0 => Reply::status(404),
        20 => arrived.send(()).map_or(page(20), |()| page(20).once_open(usize::MAX)),
        number => page(number),
    });
    let arguments = site.url("/p/1 --crawl --match /p/ --out all.jsonl");
    let mut child = command(&project, &arguments).stderr(Stdio::null()).spawn().unwrap();
    arrival.recv().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    drop(arrival);

    echo(&project, &arguments).exits(0).says("resuming");
    assert_eq!(project.read("all.jsonl").lines().count(), 30);
    assert!((1..20).all(|number| site.visits_to(&format!("/p/{number}")).len() == 1));
    echo(&project, &arguments).exits(0);
    assert_eq!(site.visits_to("/p/1").len(), 2);
}
