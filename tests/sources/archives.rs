//! zstd, zip and tar.

use std::io::{Cursor, Write};

use zip::write::SimpleFileOptions;

use super::{command, echo, echo_file, gzip, html, origins, project, statuses, texts};
use crate::support::CommandExt;

pub(super) fn zip(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes.as_ref()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn tar(members: &[(&str, impl AsRef<[u8]>)]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.as_ref().len() as u64);
        tar.append_data(&mut header, name, bytes.as_ref()).unwrap();
    }
    tar.into_inner().unwrap()
}

fn zstd(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    zstd::encode_all(bytes.as_ref(), 1).unwrap()
}

#[test]
fn zstd_is_known_by_its_content_and_may_have_many_frames() {
    let frames = [zstd("a,b\n1,2\n"), zstd("3,4\n")].concat();
    let ran = echo_file("t.csv.zst", &frames, "").exits(0);
    assert_eq!(texts(&ran), [r#"{"a":"1","b":"2"}"#, r#"{"a":"3","b":"4"}"#]);
    let cut = &frames[..frames.len() - 2];
    echo_file("t.csv.zst", cut, "").exits(1).says("zstd data is damaged or cut short");
}

#[test]
fn an_archive_is_read_as_its_folder() {
    let members = [
        ("README.md", b"# About these logs".to_vec()),
        ("__MACOSX/logs/._a.log", vec![0, 5, 22, 7]),
        ("logs/a.log", b"one\ntwo\n".to_vec()),
        ("logs/b.log.gz", gzip("three\n")),
    ];
    for (name, bytes) in [
        ("x.zip", zip(&members)),
        ("x.tar", tar(&members)),
        ("x.tgz", gzip(tar(&members))),
        ("x.tar.zst", zstd(tar(&members))),
    ] {
        let project = project();
        let ran = echo(project.write(name, &bytes), name).exits(0).says("README.md");
        assert_eq!(texts(&ran), ["one", "two", "three"], "{name}");
        assert_eq!(origins(&ran)[2], format!("{name}/logs/b.log.gz:1"));
        assert_eq!(statuses(&project), ["ok 3"]);
        assert_eq!(texts(&command(&project, "-").input(&bytes).ran()), ["one", "two", "three"]);
        assert_eq!(texts(&echo(&project, &format!("{name} --match b.log"))), ["three"]);
        assert_eq!(texts(&echo(&project, &format!("{name} --limit 1"))), ["one"]);
    }
}

#[test]
fn archives_nest_up_to_a_limit() {
    let nested =
        |depth| (0..depth).fold(zip(&[("a.html", html("A"))]), |it, _| zip(&[("in.zip", it)]));
    assert_eq!(
        origins(&echo_file("x.zip", nested(2), "").exits(0)),
        ["x.zip/in.zip/in.zip/a.html"]
    );
    echo_file("x.zip", nested(6), "").exits(1).says("nest more than 5 deep");
}

#[test]
fn a_damaged_member_fails_alone() {
    let mut bytes = zip(&[("a.log", "first of all\n".repeat(50)), ("b.log", "two\n".into())]);
    bytes[45] ^= 0xff;
    let ran = echo_file("x.zip", bytes, "").exits(3).says("x.zip/a.log");
    assert_eq!(texts(&ran).last().unwrap(), "two");
}

#[test]
fn an_archive_that_is_cut_anywhere_is_never_taken_for_whole() {
    let members = [("a.log", "one\n"), ("b.log", "two\n")];
    for length in [514, 600, 1024, 1100, 1538, 2048] {
        let ran = echo_file("x.tar", &tar(&members)[..length], "").says("cut short");
        assert_ne!(ran.code, Some(0), "{length}");
    }
    let whole = zip(&members);
    echo_file("x.zip", &whole[..whole.len() - 30], "").exits(1).says("cut short");
}

#[test]
fn a_bomb_is_refused_however_it_is_layered() {
    let blank = zstd(vec![b'\n'; 8 << 20]);
    let names: Vec<_> = (0..60).map(|nth| format!("{nth}.log.zst")).collect();
    let members: Vec<_> = names.iter().map(|name| (name.as_str(), &blank)).collect();
    let ran = echo_file("x.zip", zip(&members), "").says("expands more than 800 times");
    assert_ne!(ran.code, Some(0));
}

#[test]
fn a_job_takes_only_what_is_new_in_an_archive() {
    let project = project();
    for lines in ["one\none\n", "one\none\ntwo\n", "one\none\ntwo\n"] {
        echo(project.write("x.zip", zip(&[("a.log", lines)])), "x.zip --incremental --out o.csv")
            .exits(0);
    }
    assert_eq!(project.read("o.csv").lines().count(), 4);
}
