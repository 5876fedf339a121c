use std::time::{Duration, SystemTime};

use backon::{ExponentialBuilder, Retryable as _};
use http::{HeaderMap, StatusCode, header::RETRY_AFTER};

/// A server that asks for a longer pause than this is down, not busy.
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

/// Whether and when a failure is worth another try.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Never,
    /// After a pause that doubles each time.
    Soon,
    /// After the pause that the server asked for.
    After(Duration),
}

/// An error that knows whether it may pass.
pub trait Retryable {
    fn retry(&self) -> Retry;
}

impl Retry {
    /// What a failed response says about trying again.
    pub fn of(status: StatusCode, headers: &HeaderMap) -> Self {
        match status.as_u16() {
            501 | 505 => Self::Never,
            408 | 425 | 429 | 500.. => Self::when(headers),
            _ => Self::Never,
        }
    }

    /// When to try again, given that the failure is one that passes.
    pub fn when(headers: &HeaderMap) -> Self {
        requested_pause(headers).map_or(Self::Soon, Self::After)
    }
}

fn requested_pause(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let number = |name: &str, unit: f64| {
        Duration::try_from_secs_f64(text(name)?.parse::<f64>().ok()? * unit).ok()
    };
    let date = || {
        let date = httpdate::parse_http_date(text(RETRY_AFTER.as_str())?).ok()?;
        Some(date.duration_since(SystemTime::now()).unwrap_or_default())
    };
    number("retry-after-ms", 0.001).or_else(|| number(RETRY_AFTER.as_str(), 1.0)).or_else(date)
}

/// Runs `attempt`, and up to `retries` more times while it fails in a way that may pass.
pub async fn retry<T, E: Retryable, F: Future<Output = Result<T, E>>>(
    retries: usize,
    attempt: impl FnMut() -> F,
) -> Result<T, E> {
    let backoff = ExponentialBuilder::new()
        .with_min_delay(Duration::from_millis(500))
        .with_max_delay(Duration::from_secs(8))
        .with_max_times(retries);
    attempt.retry(backoff).adjust(|error, planned| pause(error.retry(), planned?)).await
}

/// Jitter keeps concurrent callers from coming back together, and never undercuts the server.
fn pause(retry: Retry, planned: Duration) -> Option<Duration> {
    let jitter = fastrand::f64() / 4.0;
    match retry {
        Retry::Soon => Some(planned.mul_f64(1.0 - jitter)),
        Retry::After(asked) if asked <= LONGEST_PAUSE => Some(asked + planned.mul_f64(jitter)),
        Retry::After(_) | Retry::Never => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(status: u16, name: &'static str, value: &str) -> Retry {
        let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
        Retry::of(status.try_into().unwrap(), &headers)
    }

    #[test]
    fn reads_every_spelling_of_retry_after() {
        assert_eq!(of(429, "retry-after", "3"), Retry::After(Duration::from_secs(3)));
        assert_eq!(of(503, "retry-after-ms", "250"), Retry::After(Duration::from_millis(250)));
        let past = "Sun, 06 Nov 1994 08:49:37 GMT";
        assert_eq!(of(529, "retry-after", past), Retry::After(Duration::ZERO));
        for nonsense in ["soon", "-1", "NaN", "1e400"] {
            assert_eq!(of(429, "retry-after", nonsense), Retry::Soon);
        }
        assert_eq!(of(404, "retry-after", "3"), Retry::Never);
    }

    #[test]
    fn waits_at_least_as_long_as_asked_or_gives_up() {
        let second = Duration::from_secs(1);
        assert!(pause(Retry::After(second * 5), second).unwrap() >= second * 5);
        assert_eq!(pause(Retry::After(second * 3600), second), None);
        assert_eq!(pause(Retry::Never, second), None);
    }
}
