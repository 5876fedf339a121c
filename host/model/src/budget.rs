//! Tokens are set aside before a call, so that concurrent calls cannot overspend together.

use tokio::sync::watch;

use crate::{Error, Usage};

/// A call with less room than this for its reply would only waste its prompt.
const LEAST_OUTPUT: u64 = 256;

pub(crate) struct Budget {
    limit: u64,
    ledger: watch::Sender<Ledger>,
}

#[derive(Default)]
struct Ledger {
    spent: Usage,
    reserved: u64,
}

/// Tokens held for one call, until it is dropped.
pub(crate) struct Reservation<'a> {
    budget: &'a Budget,
    input: u64,
    /// How long the reply may be.
    pub(crate) output: u64,
}

impl Budget {
    pub(crate) fn new(limit: u64) -> Self {
        Self { limit, ledger: watch::Sender::default() }
    }

    pub(crate) fn spent(&self) -> Usage {
        self.ledger.borrow().spent
    }

    pub(crate) fn left(&self) -> u64 {
        self.limit.saturating_sub(self.spent().tokens())
    }

    /// Holds `input` tokens and as many of `output` as the budget has left. It waits while only
    /// other reservations are in the way, as most of each comes back.
    pub(crate) async fn reserve(&self, input: u64, output: u64) -> Result<Reservation<'_>, Error> {
        let mut changes = self.ledger.subscribe();
        loop {
            let mut decision = None;
            self.ledger.send_if_modified(|ledger| {
                decision = ledger.reserve(self.limit, input, output);
                // A new reservation helps no one who waits.
                false
            });
            if let Some(decision) = decision {
                return decision.map(|output| Reservation { budget: self, input, output });
            }
            changes.changed().await.expect("the budget holds the sender");
        }
    }
}

impl Ledger {
    /// The output that was granted, or `None` if the caller has to wait.
    fn reserve(&mut self, limit: u64, input: u64, output: u64) -> Option<Result<u64, Error>> {
        let left = limit.saturating_sub(self.spent.tokens());
        let needed = input + output.min(LEAST_OUTPUT);
        if needed > left {
            return Some(Err(Error::BudgetSpent { needed, left }));
        }
        let output = output.min(left - input);
        (self.reserved <= left - input - output).then(|| {
            self.reserved += input + output;
            Ok(output)
        })
    }
}

impl Reservation<'_> {
    pub(crate) fn settle(self, usage: Usage) {
        self.budget.ledger.send_modify(|ledger| ledger.spent += usage);
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        self.budget.ledger.send_modify(|ledger| ledger.reserved -= self.input + self.output);
    }
}

#[cfg(test)]
mod tests {
    use futures::poll;

    use super::*;

    #[tokio::test]
    async fn a_call_waits_for_reservations_and_fails_only_on_what_was_spent() {
        let budget = Budget::new(3000);
        let first = budget.reserve(1000, 1000).await.unwrap();
        let mut second = Box::pin(budget.reserve(1000, 1000));
        assert!(poll!(&mut second).is_pending());

        first.settle(Usage { calls: 1, input_tokens: 1000, output_tokens: 500, cost: 0 });
        let second = second.await.unwrap();
        assert_eq!(second.output, 500);

        second.settle(Usage { calls: 1, input_tokens: 1000, output_tokens: 100, cost: 0 });
        let third = budget.reserve(1000, 1000).await;
        assert_eq!(third.err(), Some(Error::BudgetSpent { needed: 1256, left: 400 }));
    }

    #[tokio::test]
    async fn a_cancelled_call_gives_its_tokens_back() {
        let budget = Budget::new(2000);
        drop(budget.reserve(1000, 1000).await);
        assert!(poll!(Box::pin(budget.reserve(1000, 1000))).is_ready());
    }
}
