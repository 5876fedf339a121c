//! A site's robots.txt, read as RFC 9309 says.

use std::fmt::{self, Display};
use std::io::Read;
use std::time::Duration;

use anyhow::{Result, anyhow};
use texting_robots::Robot;
use trommel_error::{cause, hinted, hints};
use trommel_net::{Error, StatusCode, Url};

use super::cache::Download;
use crate::address::normal_escapes;

const AGENT: &str = "trommel";
/// The least that the RFC lets a crawler read.
const READ_BYTES: u64 = 500 * 1024;

#[derive(Debug)]
pub struct Disallowed;

impl Display for Disallowed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the site's robots.txt does not allow fetching this page")
    }
}

impl std::error::Error for Disallowed {}

pub(super) enum Rules {
    Stated(Box<Robot>),
    /// There is no robots.txt, so everything is allowed.
    Absent,
    /// The site is in trouble, so nothing is.
    /// With the cause, and what to do about it.
    Unreachable(String, Option<String>),
}

impl Rules {
    pub(super) fn new(download: Result<Download>) -> Self {
        let robot = download.and_then(|download| {
            let mut text = Vec::new();
            download.body.take(READ_BYTES).read_to_end(&mut text)?;
            Robot::new(AGENT, &normal_rules(&text))
        });
        let error = match robot {
            Ok(robot) => return Self::Stated(Box::new(robot)),
            Err(error) => error,
        };
        match cause::<Error>(&error) {
            Some(Error::Status { status, .. })
                if !status.is_server_error() && *status != StatusCode::TOO_MANY_REQUESTS =>
            {
                Self::Absent
            }
            Some(Error::TooManyRedirects(_)) => Self::Absent,
            _ => Self::Unreachable(format!("{error:#}"), hints(&error).next().map(String::from)),
        }
    }

    pub(super) fn delay(&self) -> Duration {
        let Self::Stated(robot) = self else { return Duration::ZERO };
        robot.delay.and_then(|delay| Duration::try_from_secs_f32(delay).ok()).unwrap_or_default()
    }

    pub(super) fn check(&self, url: &Url) -> Result<()> {
        match self {
            Self::Stated(robot)
                if !robot.allowed(&String::from_utf8_lossy(&normal_escapes(
                    url.as_str().as_bytes(),
                ))) =>
            {
                Err(Disallowed.into())
            }
            Self::Stated(_) | Self::Absent => Ok(()),
            Self::Unreachable(cause, hint) => {
                let error = anyhow!("cannot read the site's robots.txt: {cause}");
                Err(hint.iter().fold(error, hinted))
            }
        }
    }
}

/// `text` in the spelling that the parser matches rightly.
fn normal_rules(text: &[u8]) -> Vec<u8> {
    let lines = text.split(|byte| b"\r\n".contains(byte)).map(|line| {
        let rule = line.split(|byte| *byte == b'#').next().unwrap_or(line);
        let words: Vec<u8> = rule.iter().copied().filter(|it| !it.is_ascii_whitespace()).collect();
        // It says nothing, but the parser takes it to allow everything. It still ends its group.
        let is_empty =
            [&b"disallow:"[..], b"allow:"].iter().any(|it| words.eq_ignore_ascii_case(it));
        if is_empty { b"Allow: /robots.txt$".to_vec() } else { normal_escapes(line) }
    });
    lines.collect::<Vec<_>>().join(&b'\n')
}
