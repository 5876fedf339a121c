//! The time, which needs no grant.

use jiff::Timestamp;

/// The present moment.
pub fn now() -> Timestamp {
    let now = wasip2::clocks::wall_clock::now();
    Timestamp::new(now.seconds as i64, now.nanoseconds as i32).expect("the host's clock is sane")
}
