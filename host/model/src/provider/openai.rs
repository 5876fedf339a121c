//! OpenAI, and the servers that follow it: in which of its two APIs, and with which parameters.

use futures::TryStreamExt;

use super::adjustment::{Adjustment, Adjustments, adjust};
use super::{Call, Draft, Endpoint, Failure, chat, responses};
use crate::portable::Strict;
use crate::settings::Api;
use crate::{Request, Settings};

/// Servers disagree on the name of the output limit. The first is tried first.
pub(super) type LimitNames = [&'static str; 2];

pub(crate) struct OpenAi {
    model: String,
    limit_names: LimitNames,
    effort: Option<String>,
    api: Api,
    adjustments: Adjustments,
    pub(super) endpoint: Endpoint,
}

/// What a request says beside its conversation.
pub(super) struct Parameters<'a> {
    pub model: &'a str,
    pub limit: Option<(&'static str, u64)>,
    pub effort: Option<&'a str>,
    pub strict: Option<&'a Strict>,
    pub asks_usage: bool,
}

impl OpenAi {
    pub(super) fn new(
        model: &str,
        endpoint: Endpoint,
        limit_names: LimitNames,
        settings: &Settings,
    ) -> Self {
        let (model, effort) = (model.into(), settings.effort.clone());
        Self {
            model,
            limit_names,
            effort,
            api: settings.api,
            adjustments: Adjustments::default(),
            endpoint,
        }
    }

    pub(super) async fn answer(
        &self,
        call: Call<'_>,
        draft: &mut Draft<'_>,
    ) -> Result<(), Failure> {
        let (strict, mut tried) = (Strict::for_reply(call.request), self.adjustments.current());
        let (mut events, is_responses) = loop {
            let is_responses = self.api == Api::Responses || tried.contains(&Adjustment::Responses);
            let parameters = self.parameters(call, strict.as_ref(), &tried);
            let (path, body) = match is_responses {
                true => ("responses", responses::body(call.request, &parameters)),
                false => ("chat/completions", chat::body(call.request, &parameters)),
            };
            match self.endpoint.post(path, &[], &body).await {
                Ok(events) => break (events, is_responses),
                Err(failure) => {
                    adjust(&mut tried, possible(call.request, &parameters, is_responses), failure)?
                }
            }
        };
        self.adjustments.keep(&tried, draft);
        if is_responses {
            responses::read(events, draft).await?;
        } else {
            let mut stream = chat::Stream::default();
            while let Some(chunk) = events.try_next().await? {
                stream.apply(&chunk, draft);
            }
            stream.finish(&mut draft.reply)?;
        }
        if let Some(strict) = strict {
            strict.restore(&mut draft.reply.text);
        }
        Ok(())
    }

    fn parameters<'a>(
        &'a self,
        call: Call<'_>,
        strict: Option<&'a Strict>,
        tried: &[Adjustment],
    ) -> Parameters<'a> {
        let has = |adjustment| tried.contains(&adjustment);
        let limit_name = self.limit_names[usize::from(has(Adjustment::OtherLimitName))];
        let effort = match () {
            () if has(Adjustment::EffortNone) && !call.request.tools.is_empty() => Some("none"),
            () if has(Adjustment::NoEffort) => None,
            () => self.effort.as_deref(),
        };
        Parameters {
            model: &self.model,
            limit: (!has(Adjustment::NoLimit)).then_some((limit_name, call.max_output)),
            effort,
            strict: strict.filter(|_| !has(Adjustment::NoSchema)),
            asks_usage: !has(Adjustment::NoUsage),
        }
    }
}

/// Those that would change this request, the best first.
fn possible(
    request: &Request,
    sent: &Parameters<'_>,
    is_responses: bool,
) -> impl Iterator<Item = Adjustment> + use<> {
    let all = [
        (Adjustment::Responses, !is_responses),
        (Adjustment::NoEffort, sent.effort.is_some()),
        (Adjustment::EffortNone, !is_responses && !request.tools.is_empty()),
        (Adjustment::NoSchema, sent.strict.is_some()),
        (Adjustment::OtherLimitName, !is_responses),
        (Adjustment::NoLimit, true),
        (Adjustment::NoUsage, !is_responses),
    ];
    all.into_iter().filter_map(|(adjustment, changes)| changes.then_some(adjustment))
}
