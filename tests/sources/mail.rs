//! Messages and mailboxes.

use serde_json::json;

use super::{echo, echo_file, origins, project, texts, values};

const ORDER: &str = "From: =?iso-8859-1?Q?J=F6rg?= <j@a.test>
To: a@b.test, \"Bo, K.\" <bo@b.test>
Subject: =?utf-8?B?R3LDvMOfZQ==?=
 again
Date: Fri, 01 Mar 2024 10:00:00 +0100
Received: one
Received: two
Content-Type: multipart/mixed; boundary=o

--o
Content-Type: multipart/alternative; boundary=i

--i
Content-Type: text/plain; charset=windows-1252
Content-Transfer-Encoding: quoted-printable

5 =80 for a long=
 rope
--i
Content-Type: text/html; charset=utf-8
Content-Transfer-Encoding: base64

PHA+NSDigqw8L3A+
--i--
--o
Content-Type: application/pdf
Content-Disposition: attachment; filename=bill.pdf
Content-Transfer-Encoding: base64

JVBERg==
--o
Content-Type: message/rfc822

Subject: Earlier
Content-Type: text/html

<div>In<b>side</b></div><table><tr><td>a &amp;
b<td><td>c</table>
--o--
";

fn mbox(bodies: &[&str]) -> String {
    let message =
        |body| format!("From a@a.test Fri Mar  1 10:00:00 2024\nSubject: s\n\n{body}\n\n");
    bodies.iter().map(message).collect()
}

#[test]
fn a_message_arrives_decoded() {
    for (name, raw) in [("a.eml", ORDER.into()), ("1709.host", ORDER.replace('\n', "\r\n"))] {
        let mut mail = values(&echo_file(name, raw, "").exits(0)).remove(0);
        let (headers, attachments) = (mail["headers"].take(), mail["attachments"].take());
        assert_eq!(
            mail,
            json!({
                "subject": "Grüße again", "from": "Jörg <j@a.test>", "to": ["a@b.test", "Bo, K. <bo@b.test>"],
                "date": "2024-03-01T09:00:00Z", "text": "5 € for a long rope", "html": "<p>5 €</p>",
                "attachments": null, "headers": null,
            })
        );
        assert_eq!(headers["received"], "one\ntwo");
        let file = json!({ "name": "bill.pdf", "type": "application/pdf", "size": 4, "text": null, "message": null });
        assert_eq!(attachments[0], file);
        assert_eq!(attachments[1]["message"]["text"], "Inside\na & b\t\tc");
    }
    assert_eq!(texts(&echo_file("a.eml", ORDER, "--as text").exits(0)), [ORDER]);
}

#[test]
fn an_mbox_is_cut_at_its_separators_alone() {
    let bodies = ["From here on it is prose", ">From escaped\n>>From twice", "last"];
    let ran = echo_file("inbox", mbox(&bodies), "").exits(0);
    let read: Vec<_> = values(&ran).iter().map(|mail| mail["text"].clone()).collect();
    assert_eq!(read, ["From here on it is prose\n", "From escaped\n>From twice\n", "last\n"]);
    assert_eq!(origins(&ran), ["inbox:1", "inbox:6", "inbox:12"]);
    assert_eq!(texts(&echo_file("inbox", mbox(&bodies), "--grep escaped")).len(), 1);
}

#[test]
fn a_job_knows_a_message_wherever_it_moves() {
    let project = project();
    for bodies in [["a", "b", "b"], ["b", "b", "c"]] {
        echo(project.write("a.mbox", mbox(&bodies)), "a.mbox --incremental --out o.db").exits(0);
    }
    let report = project.read_json("report.json");
    assert_eq!([&report["inputs"], &report["rows_added"], &report["rows_removed"]], [1, 1, 0]);
}

#[test]
fn damage_is_said_and_stays_local() {
    let raw = b"Subject: a\n\ncaf\xe9\n";
    echo_file("a.eml", raw, "").exits(3).says("--encoding").prints("caf\u{fffd}");
    echo_file("a.eml", raw, "--encoding latin1").exits(0).prints("café");
    echo_file("a.eml", "Just a note.\n", "").exits(3).says("not a mail message");
}

#[test]
fn a_date_keeps_its_zone_and_a_subject_that_does_not_decode_is_said() {
    for zone in ["CET", "GMT+0100", "+0100 (CET)"] {
        let raw = format!("Date: Mon, 1 Jan 2024 10:00:00 {zone}\n\nHello\n");
        echo_file("a.eml", raw, "").exits(0).prints("2024-01-01T09:00:00Z");
    }
    echo_file("a.eml", "Subject: =?utf-8?B?R3LD?=\n\nHello\n", "").exits(3).says("its subject");
}

#[test]
fn the_folders_of_a_maildir_are_not_hidden() {
    let project = project();
    for folder in ["cur", ".Sent/cur", ".git"] {
        project.write(&format!("box/{folder}/1.eml"), "From: a@a.test\nSubject: Hello\n\nHello\n");
    }
    assert_eq!(echo(&project, "box").exits(0).records().len(), 2);
}
