//! `--want`: has a job planned, shows what it gives, and says how to repeat it.

use anyhow::Result;
use trommel_error::Secrets;
use trommel_extract::{Host, Planned, Report, Settings, Target};
use trommel_source::Sources;

use crate::session::Session;

/// These say how the job is planned and written, which is done once. Each takes a value.
const PLANNING_FLAGS: &[&str] =
    &["--want", "--model", "--tries", "--token-budget", "--lang", "--cross-check", "--extractor"];

impl Session {
    /// `None` if a person has seen its first records, and said no.
    pub(crate) async fn plan(
        &self,
        host: &Host,
        want: &str,
        sources: &Sources,
        target: &Target,
        settings: &Settings,
        report: &mut Report,
    ) -> Result<Option<Planned>> {
        let planned = trommel_extract::plan(host, want, sources, target, settings, report).await?;
        let (preview, command) = (&planned.preview, self.plain_command(sources, &planned));
        self.observer.note(&format!("\n{preview}\n"));
        if let Target::Folder(folder) = &planned.target {
            let schema = folder.join("schema.json");
            self.observer.note(&format!(
                "the schema is `{}`; this repeats the job:\n\n  {command}\n",
                schema.display()
            ));
        }
        Ok((self.observer.confirm("run the whole job?") != Some(false)).then_some(planned))
    }

    /// The user's command, with the plan in place of the sentence.
    fn plain_command(
        &self,
        given: &Sources,
        Planned { sources, flags, target, .. }: &Planned,
    ) -> String {
        let mut own = self.arguments.iter().skip_while(|it| *it != "extract").skip(1);
        let mut names: Vec<_> = given.names.iter().collect();
        let mut words = vec!["trommel".to_owned(), "extract".into()];
        words.extend(sources.names.iter().cloned().chain(flags.arguments()));
        words.extend(target.name().into_iter().flat_map(|name| ["--extractor".into(), name]));
        while let Some(word) = own.next() {
            let flag = word.split('=').next().unwrap_or_default();
            if PLANNING_FLAGS.contains(&flag) {
                _ = (flag == word).then(|| own.next());
            } else if let Some(at) = names.iter().position(|name| *name == word) {
                names.remove(at);
            } else {
                words.push(word.clone());
            }
        }
        let words = Secrets::default().redact_arguments(&words);
        let quoted = words.iter().map(|word| shlex::try_quote(word).unwrap_or_default());
        quoted.collect::<Vec<_>>().join(" ")
    }
}
