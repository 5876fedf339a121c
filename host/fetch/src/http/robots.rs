//! A site's robots.txt, read as RFC 9309 says.

use std::fmt::{self, Display};
use std::io::Read;
use std::time::Duration;

use anyhow::{Result, anyhow};
use texting_robots::Robot;
use trommel_error::cause;
use trommel_net::{Error, StatusCode, Url};

use super::cache::Download;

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
    Unreachable(String),
}

impl Rules {
    pub(super) fn new(download: Result<Download>) -> Self {
        let robot = download.and_then(|download| {
            let mut text = Vec::new();
            download.body.take(READ_BYTES).read_to_end(&mut text)?;
            Robot::new(AGENT, &text)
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
            _ => Self::Unreachable(format!("{error:#}")),
        }
    }

    pub(super) fn delay(&self) -> Duration {
        let Self::Stated(robot) = self else { return Duration::ZERO };
        robot.delay.and_then(|delay| Duration::try_from_secs_f32(delay).ok()).unwrap_or_default()
    }

    pub(super) fn check(&self, url: &Url) -> Result<()> {
        match self {
            Self::Stated(robot) if !robot.allowed(url.as_str()) => Err(Disallowed.into()),
            Self::Stated(_) | Self::Absent => Ok(()),
            Self::Unreachable(cause) => Err(anyhow!("cannot read the site's robots.txt: {cause}")),
        }
    }
}
