//! Sorting what providers complain of into what can be done about it.

use serde_json::Value;
use trommel_error::{clip, hinted};
use trommel_net::{HeaderMap, Retry, Retryable, StatusCode};

use super::text_of;
use crate::{Error, Spec};

/// Codes that share status 429 with rate limits but mean that the money has run out.
const OUT_OF_CREDIT: [&str; 7] = [
    "enforced_spend_limit_reached",
    "contract_spend_limit_reached",
    "credit_balance_exhausted",
    "organization_spend_limit_exceeded",
    "project_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
    "insufficient_quota",
];

/// These are looked for in an error's codes and, in lower case, its message.
const OVERFLOW: &[&str] = &[
    "prompt is too long",
    "prompt too long",
    "request_too_large",
    "string_above_max_length",
    "context_length_exceeded",
    "maximum context length",
    "exceeds the context length",
    "exceeds the context window",
    "exceed context limit",
    "exceeds the maximum number of tokens",
    "exceed_context_size_error",
    "maximum model length",
    "max_model_len",
    "the provider answered 413",
];
const FILTERED: &[&str] = &[
    "content_filter",
    "content_policy_violation",
    "invalid_prompt",
    "content filtering policy",
    "content management policy",
    "content exists risk",
    "input was flagged",
];

/// An [`Error`], with whether to try again and what the user can do.
#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) error: Error,
    retry: Retry,
    hint: Option<String>,
}

impl Failure {
    pub(crate) fn permanent(message: impl Into<String>) -> Self {
        Error::Permanent(message.into()).into()
    }

    pub(crate) fn passing(message: impl Into<String>) -> Self {
        Self { error: Error::Unavailable(message.into()), retry: Retry::Soon, hint: None }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// A response other than a success. Proxies answer in HTML, so `body` may be anything.
    pub(crate) fn of_response(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let retry = match headers.get("x-should-retry").map(|value| value.as_bytes()) {
            Some(b"true") => Retry::when(headers),
            Some(b"false") => Retry::Never,
            _ if status == StatusCode::CONFLICT => Retry::when(headers),
            _ => Retry::of(status, headers),
        };
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        // Gemini sends a list of one.
        let json = json.get(0).unwrap_or(&json);
        let error = json.get("error").unwrap_or(json);
        let said = message(error).unwrap_or(body).split_whitespace().collect::<Vec<_>>().join(" ");
        let mut text = format!("the provider answered {}", status.as_u16());
        if let Retry::After(pause) = retry {
            text += &format!(" and asked to wait {} s", pause.as_secs());
        }
        Self::classify(error, format!("{text}: {said}"), retry)
    }

    /// An error that arrived inside a stream, after a status of 200.
    pub(crate) fn of_event(error: &Value) -> Self {
        let status = error["code"].as_u64().and_then(|code| u16::try_from(code).ok());
        let retry = match status.and_then(|code| StatusCode::from_u16(code).ok()) {
            Some(status) => Retry::of(status, &HeaderMap::new()),
            None if error["type"] == "invalid_request_error" => Retry::Never,
            None => Retry::Soon,
        };
        let said = message(error).map_or_else(|| error.to_string(), str::to_owned);
        Self::classify(error, format!("the provider broke off its reply: {said}"), retry)
    }

    /// A reply that ended for `reason`, which is none of those for a whole one, or is empty.
    pub(crate) fn of_ending(reason: &str) -> Self {
        match reason {
            "" | "error" | "abort" | "insufficient_system_resource" => {
                Self::passing("the reply broke off before its end")
            }
            "length"
            | "model_length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_context_window_exceeded" => Error::Truncated.into(),
            "content_filter" => {
                Error::Refused("the provider's content filter stopped it".into()).into()
            }
            _ => Error::Refused(format!("its reply ended with the reason `{reason}`")).into(),
        }
    }

    fn classify(error: &Value, text: String, retry: Retry) -> Self {
        let codes = [&error["code"], &error["type"], &error["details"]["error_code"]].map(text_of);
        let said = text.to_lowercase();
        let has =
            |signs: &[&str]| signs.iter().any(|sign| said.contains(sign) || codes.contains(sign));
        if has(OVERFLOW) {
            Error::ContextOverflow(text).into()
        } else if has(FILTERED) {
            Error::Refused(text).into()
        } else if OUT_OF_CREDIT.iter().any(|sign| codes.contains(sign)) {
            Self::permanent(text).hint("add credit or raise the spending limit at the provider")
        } else if retry == Retry::Never {
            Self::permanent(text)
        } else {
            Self { retry, ..Self::passing(text) }
        }
    }

    /// Passes the provider's words through `redact`, and only then cuts them to length.
    pub(crate) fn reworded(mut self, redact: impl Fn(&str) -> String) -> Self {
        if let Error::Refused(text)
        | Error::ContextOverflow(text)
        | Error::Permanent(text)
        | Error::Unavailable(text) = &mut self.error
        {
            *text = clip(&redact(text), 600).into_owned();
        }
        self
    }

    /// The error that a caller gets.
    pub(crate) fn explain(self, spec: &Spec) -> anyhow::Error {
        let table = format!("under `[providers.{}]` in `config.toml`", spec.provider());
        let hint = self.hint.or_else(|| match self.error {
            Error::BudgetSpent { .. } => Some("raise `--token-budget`".into()),
            Error::Truncated => Some(format!("raise `max_output_tokens` {table}")),
            Error::ContextOverflow(_) => Some("choose a model with a larger context".into()),
            Error::Unavailable(_) => {
                Some(format!("try again later, or set `requests_per_minute` {table}"))
            }
            Error::Refused(_) | Error::Permanent(_) => None,
        });
        hint.into_iter().fold(self.error.into(), hinted)
    }
}

fn message(error: &Value) -> Option<&str> {
    error["message"].as_str().or(error.as_str())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, retry: Retry::Never, hint: None }
    }
}

impl Retryable for Failure {
    fn retry(&self) -> Retry {
        self.retry
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn kind(status: u16, should_retry: Option<&str>, body: &str) -> &'static str {
        let header =
            should_retry.map(|it| ("x-should-retry".parse().unwrap(), it.parse().unwrap()));
        let failure =
            Failure::of_response(status.try_into().unwrap(), &header.into_iter().collect(), body);
        match (failure.error, failure.retry) {
            (Error::Unavailable(_), Retry::Soon) => "passing",
            (Error::Permanent(_), Retry::Never) => "permanent",
            (Error::ContextOverflow(_), Retry::Never) => "overflow",
            (Error::Refused(_), Retry::Never) => "refused",
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn failures_are_sorted_by_what_can_be_done() {
        for (status, body, expected) in [
            (429, r#"{"error":{"code":"rate_limit_exceeded"}}"#, "passing"),
            (429, r#"{"error":{"code":null,"type":"insufficient_quota"}}"#, "permanent"),
            (
                429,
                r#"{"error":{"details":{"error_code":"enforced_spend_limit_reached"}}}"#,
                "permanent",
            ),
            (409, "", "passing"),
            (502, "<html>Bad gateway</html>", "passing"),
            (529, r#"{"error":"busy"}"#, "passing"),
            (402, r#"{"error":{"code":402}}"#, "permanent"),
            (400, r#"{"error":{"message":"prompt is too long: 9 > 8"}}"#, "overflow"),
            (500, r#"{"error":{"type":"exceed_context_size_error"}}"#, "overflow"),
            (400, r#"{"error":"the input length exceeds the context length"}"#, "overflow"),
            (
                400,
                r#"[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]"#,
                "overflow",
            ),
            (400, r#"{"message":"It is longer than the maximum model length of 8"}"#, "overflow"),
            (413, "<html>Too large</html>", "overflow"),
            (403, r#"{"error":{"message":"Your input was flagged for violence"}}"#, "refused"),
            (400, r#"{"error":{"code":"content_filter","message":"filtered"}}"#, "refused"),
            (400, r#"{"error":{"code":"invalid_prompt","message":"flagged"}}"#, "refused"),
            (
                400,
                r#"{"error":{"message":"Output blocked by content filtering policy"}}"#,
                "refused",
            ),
        ] {
            assert_eq!(kind(status, None, body), expected, "{status} {body}");
        }
        assert_eq!(kind(500, Some("false"), ""), "permanent");
        assert_eq!(kind(400, Some("true"), ""), "passing");
    }
}
