use super::*;

#[test]
fn a_folder_is_one_source_of_its_usual_files() {
    let project = project();
    project.write("shop/b/2.html", html("two")).write("shop/a.htm", html("one"));
    project.write("shop/c.html", html("three")).write("shop/.hidden.html", html("no"));
    project.write("shop/README.md", "Saved in March").write("shop/logo.png", [0; 64]);

    let ran = echo(&project, "shop").exits(0).says("passed over 2 files of another kind");
    assert_eq!(origins(&ran), ["shop/a.htm", "shop/b/2.html", "shop/c.html"]);
    assert_eq!(statuses(&project), ["ok 3"]);
    assert_eq!(texts(&echo(&project, "shop --limit 2")), [html("one"), html("two")]);
    assert_eq!(origins(&echo(&project, "shop --match '/b/'")), ["shop/b/2.html"]);
}

#[test]
fn globs_and_lists_name_sources_that_each_have_a_limit() {
    let project = project();
    project.write("logs/a.log", "a1\na2\n").write("logs/b.log", "b1\nb2\n");
    project.write("list.txt", "\u{feff}# nightly\r\n\"logs/b.log\"\r\n\r\nlogs/a.*\r\n");
    assert_eq!(texts(&echo(&project, "'logs/*.log' --limit 1").exits(0)), ["a1", "b1"]);
    assert_eq!(texts(&echo(&project, "@list.txt").exits(0)), ["b1", "b2", "a1", "a2"]);
    assert_eq!(statuses(&project), ["ok 2", "ok 2"]);
}

#[test]
fn a_source_that_fails_is_named_and_the_others_finish() {
    let project = project();
    project.write("a.log", "one\n").write("b.html", html("page")).write("c.log", "");
    project.write("d.xlsx", b"PK\x03\x04").write("e.log", "two\n");
    let ran = echo(&project, "gone.log a.log b.html c.log d.xlsx '*.nope' e.log").exits(3);
    let ran =
        ran.says("cannot read `gone.log`").says("it is a page, while").says("`c.log` is empty");
    assert_eq!(texts(&ran.says("it is a table, while").says("no file matches")), ["one", "two"]);
    let expected = ["failed 0", "ok 1", "failed 0", "empty 0", "failed 0", "failed 0", "ok 1"];
    assert_eq!(statuses(&project), expected);
}

#[test]
fn a_run_fails_when_no_source_opens() {
    echo(&project(), "shop.test/feed").exits(1).says("write `https://shop.test/feed`");
    echo(&project(), "a.log ftp://shop.test/b").exits(1).says("`a.log`").says("not an http");
}

#[test]
fn a_flag_that_does_not_apply_is_wrong_usage() {
    echo_file("a.csv", "a\n1\n", "--since 2024-01-01").exits(2).says("does not apply to a table");
    echo_file("a.csv", "a\n1\n", "--as csv --starts x").exits(2).says("`--starts` does not apply");
    echo_file("a.html", html("x"), "--next '>>'").exits(2).says("not a valid CSS selector");
}

#[test]
fn a_filter_with_nothing_to_pick_among_is_pointed_out() {
    let ran = echo_file("a.html", html("x"), "--match b --since 7d").exits(0);
    ran.says("`--match` did nothing").says("`--since` did nothing");
}

#[test]
fn a_document_is_one_input_in_its_declared_encoding() {
    let saved =
        b"<?xml version='1.0' encoding='ISO-8859-1'?>\r\n<order><feed>caf\xe9</feed></order>";
    let expected = "<?xml version='1.0' encoding='ISO-8859-1'?>\n<order><feed>café</feed></order>";
    assert_eq!(texts(&echo_file("a.xml", saved, "").exits(0)), [expected]);
    assert_eq!(texts(&echo_file("a.txt", "one\ntwo\n", "--as text").exits(0)), ["one\ntwo\n"]);
}

#[test]
fn a_document_past_the_limit_is_refused() {
    let packed = gzip("x".repeat(1 << 20)).repeat(65);
    echo_file("a.md.gz", packed, "").exits(1).says("larger than 64 MB");
}

#[test]
fn a_compression_bomb_is_refused() {
    let packed = gzip("x".repeat(4 << 20)).repeat(1000);
    echo_file("a.log.gz", packed, "").says("expands more than 800 times");
}
