//! The repair loop: propose, check, and hand back what was wrong.

use anyhow::Result;
use trommel_error::clip;

use crate::Error;

/// Repairs pay in the first two rounds. After that a model mostly defends its first idea.
const REPAIRS_PER_CONVERSATION: usize = 2;

/// How much of each failure a fresh conversation is told, in characters.
const RECALLED_LENGTH: usize = 1500;

/// Makes proposals: usually a conversation with a model.
pub trait Propose: Send {
    fn propose(&mut self, turn: Turn) -> impl Future<Output = Result<String>> + Send;
}

/// What the next proposal starts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Turn {
    First,
    /// Go on, with this feedback on the last proposal.
    Repair(String),
    /// Forget the proposals so far, and add this account of their failures to the task.
    Afresh(String),
}

/// What a check is given.
#[derive(Clone, Debug)]
pub struct Submission {
    /// Counts from 1.
    pub attempt: u32,
    pub text: String,
}

/// What a check makes of a proposal.
#[derive(Clone, Debug)]
pub enum Verdict<T> {
    Pass(T),
    Fail(Feedback),
}

impl<T> Verdict<T> {
    /// A failure with a score of 0.
    pub fn fail(text: impl Into<String>) -> Self {
        Self::Fail(Feedback { text: text.into(), score: 0.0 })
    }
}

/// What was wrong with a proposal.
#[derive(Clone, Debug, PartialEq)]
pub struct Feedback {
    /// For the model to read.
    pub text: String,
    /// How close it came. Higher is better.
    pub score: f64,
}

#[derive(Clone, Debug)]
pub struct Attempt {
    /// Empty if the reply was cut off.
    pub text: String,
    /// `None` if it passed.
    pub feedback: Option<Feedback>,
}

/// How a repair loop went.
#[derive(Debug)]
pub struct Repaired<T> {
    pub end: End<T>,
    pub attempts: Vec<Attempt>,
}

#[derive(Debug)]
pub enum End<T> {
    Passed(T),
    OutOfTries,
    /// The budget, the provider or the check itself failed.
    Stopped(anyhow::Error),
}

impl<T> Repaired<T> {
    /// The attempt that passed, or else the latest of those that scored highest.
    pub fn best(&self) -> Option<&Attempt> {
        let score = |it: &Attempt| it.feedback.as_ref().map_or(f64::INFINITY, |it| it.score);
        self.attempts.iter().max_by(|a, b| score(a).total_cmp(&score(b)))
    }
}

/// Has `propose` try up to `tries` times to satisfy `check`. An error from either ends the loop,
/// except a reply that was cut off, which is a failed attempt that `check` never sees.
pub async fn repair<T, F>(
    propose: &mut impl Propose,
    mut check: impl FnMut(Submission) -> F,
    tries: u32,
) -> Repaired<T>
where
    F: Future<Output = Result<Verdict<T>>>,
{
    let mut attempts = Vec::new();
    let mut conversation_start = 0;
    for attempt in 1..=tries {
        let turn = next_turn(&attempts, conversation_start);
        if matches!(turn, Turn::Afresh(_)) {
            conversation_start = attempts.len();
        }
        let (text, verdict) = match propose.propose(turn).await {
            Ok(text) => (text.clone(), check(Submission { attempt, text }).await),
            Err(error) if Error::of(&error) == Some(&Error::Truncated) => {
                let text = include_str!("prompts/truncated.txt").trim_end().into();
                (String::new(), Ok(Verdict::Fail(Feedback { text, score: f64::NEG_INFINITY })))
            }
            Err(error) => return Repaired { end: End::Stopped(error), attempts },
        };
        let (feedback, end) = match verdict {
            Ok(Verdict::Pass(value)) => (None, Some(End::Passed(value))),
            Ok(Verdict::Fail(feedback)) => (Some(feedback), None),
            Err(error) => {
                let text = format!("It could not be checked: {error}");
                (Some(Feedback { text, score: 0.0 }), Some(End::Stopped(error)))
            }
        };
        attempts.push(Attempt { text, feedback });
        if let Some(end) = end {
            return Repaired { end, attempts };
        }
    }
    Repaired { end: End::OutOfTries, attempts }
}

fn next_turn(attempts: &[Attempt], conversation_start: usize) -> Turn {
    let failures: Vec<_> =
        attempts.iter().flat_map(|it| &it.feedback).map(|it| &*it.text).collect();
    let Some((last, earlier)) = failures[conversation_start..].split_last() else {
        return Turn::First;
    };
    if earlier.len() < REPAIRS_PER_CONVERSATION && !earlier.iter().any(|it| same_error(it, last)) {
        return Turn::Repair((*last).to_owned());
    }
    let mut distinct = failures[conversation_start..].to_vec();
    distinct.dedup_by(|a, b| same_error(a, b));
    let recalled = distinct
        .iter()
        .map(|text| format!("<failure>\n{}\n</failure>", clip(text.trim(), RECALLED_LENGTH)));
    let failures = recalled.collect::<Vec<_>>().join("\n");
    Turn::Afresh(format!(include_str!("prompts/afresh.txt"), failures = failures))
}

/// An error that has only moved to another line is the same error.
fn same_error(a: &str, b: &str) -> bool {
    let place = |word: &&str| word.contains(':') && word.ends_with(|c: char| c.is_ascii_digit());
    a.split_whitespace().filter(|it| !place(it)).eq(b.split_whitespace().filter(|it| !place(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Proposes each word in turn, and notes how it was asked.
    struct Script(std::str::Split<'static, char>, Vec<Turn>);

    impl Propose for Script {
        async fn propose(&mut self, turn: Turn) -> Result<String> {
            self.1.push(turn);
            match self.0.next() {
                Some("cut") => Err(Error::Truncated.into()),
                Some(word) => Ok(word.into()),
                None => Err(Error::BudgetSpent { needed: 1, left: 0 }.into()),
            }
        }
    }

    async fn run(words: &'static str, tries: u32) -> (Repaired<u32>, String, Vec<Turn>) {
        let mut script = Script(words.split(' '), Vec::new());
        let check = |Submission { attempt, text }| async move {
            let feedback = Feedback {
                text: format!("bad {text} at a.rs:{attempt}"),
                score: text.len() as f64,
            };
            Ok(if text == "ok" { Verdict::Pass(attempt) } else { Verdict::Fail(feedback) })
        };
        let repaired = repair(&mut script, check, tries).await;
        let initials = script.1.iter().map(|turn| format!("{turn:?}").remove(0)).collect();
        (repaired, initials, script.1)
    }

    #[tokio::test]
    async fn it_starts_afresh_after_two_repairs_or_the_same_error_twice() {
        let (repaired, turns, _) = run("a b c d ok", 9).await;
        assert!(matches!(repaired.end, End::Passed(5)));
        assert_eq!(turns, "FRRAR");

        let (_, turns, asked) = run("a a ok", 9).await;
        assert_eq!(turns, "FRA");
        assert!(matches!(&asked[2], Turn::Afresh(text) if text.matches("bad a").count() == 1));
    }

    #[tokio::test]
    async fn the_best_attempt_is_kept_however_the_loop_ends() {
        let (repaired, ..) = run("a best cut", 3).await;
        assert!(matches!(repaired.end, End::OutOfTries));
        assert_eq!(repaired.best().unwrap().text, "best");
        assert!(repaired.attempts[2].feedback.as_ref().unwrap().text.contains("cut off"));

        let (repaired, ..) = run("best a", 3).await;
        assert!(matches!(repaired.end, End::Stopped(_)));
        assert_eq!((repaired.attempts.len(), &*repaired.best().unwrap().text), (2, "best"));
    }
}
