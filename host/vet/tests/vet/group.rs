use proptest::prelude::*;
use trommel_vet::{Shapes, site_of};

use crate::{SOUP, seeded};

#[test]
fn a_site_is_the_host_of_a_url_or_else_of_a_canonical_link() {
    let page =
        "<meta property=og:url content=https://c.test/><LINK HREF='//WWW.B.test/x' rel=Canonical>";
    assert_eq!(site_of(Some("http://a.test:81/"), page).unwrap(), "a.test");
    assert_eq!(site_of(None, page).unwrap(), "b.test");
    assert_eq!(site_of(None, &page.replace("//WWW", "/WWW")).unwrap(), "c.test");
    assert_eq!(site_of(None, "<link rel=canonical href='http://../..'>"), None);
}

#[test]
fn values_do_not_part_shapes_and_a_few_words_do() {
    let lines = ["ann", "bob", "cy", "di"]
        .map(|user| format!("Mon 10:01:02 sshd[7]: Failed for {user} from ::1 rhost=a"));
    let others = [
        "Tue 9:00:00 sshd[81]: Failed for eve from 10.0.0.1 rhost=b.c",
        "Tue 9:00:00 sshd[8]: Accepted for eve from ::1 rhost=a",
    ];
    let mut shapes = Shapes::default();
    assert_eq!(shapes.sort(lines.iter().map(String::as_str)), [Some(0); 4]);
    assert_eq!(shapes.sort(others), [Some(0), Some(1)]);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn every_line_has_a_shape_that_a_later_run_knows(lines in prop::collection::vec(SOUP, 1..60)) {
        let (mut shapes, lines) = (Shapes::default(), || lines.iter().map(String::as_str));
        let sorted = shapes.sort(lines());
        prop_assert!(sorted.iter().all(Option::is_some));
        let count = sorted.iter().flatten().max().unwrap() + 1;
        let mut later = Shapes::new((0..count).map(|it| shapes.name(it).to_owned()));
        prop_assert_eq!(later.sort(lines()), sorted);
    }
}
