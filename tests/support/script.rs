//! A scripted model behind `exec:`, which keeps every prompt that it is given.

use std::fs;
use std::path::PathBuf;

use super::Project;

/// Tells the tasks apart by their system prompts. `mkdir` numbers calls that come at once.
const SCRIPT: &str = r#"
cd "$(dirname "$0")"
prompt=$(cat)
case "$prompt" in
  *"You plan a job"*) task=Plan ;;
  *"You write an extractor"*) task=Write ;;
  *"You fill in a record"*"The record is not valid"*) task=Refill ;;
  *"You fill in a record"*) task=Fill ;;
  *"You read inputs"*) task=Read ;;
  *) task=Support ;;
esac
n=1; until mkdir "$task-$n" 2>/dev/null; do n=$((n + 1)); done
printf '%s' "$prompt" > "$task-$n/prompt"
while [ $n -gt 1 ] && [ ! -e "$task-$n.reply" ]; do n=$((n - 1)); done
cat "$task-$n.reply"
"#;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Task {
    /// Planning the job for `--want`.
    Plan,
    /// Writing or healing an extractor.
    Write,
    /// Filling a record's judged fields, and doing so again after an invalid answer.
    Fill,
    Refill,
    /// Reading inputs for a cross-check or an audit.
    Read,
    /// Saying whether an input supports a free text.
    Support,
}

pub(crate) struct Script {
    folder: PathBuf,
}

/// `code` as a model would give it.
pub(crate) fn fenced(code: &str) -> String {
    format!("```rust\n{}\n```\n", code.trim())
}

/// An extractor with this body.
pub(crate) fn extractor(body: &str) -> String {
    let signature = "fn extract(input: &Input, out: &mut Output) -> Result<()>";
    format!("use trommel_sdk::prelude::*;\n\n{signature} {{\n{}\n}}\n", body.trim_matches('\n'))
}

impl Script {
    /// Becomes the project's configured model.
    pub(crate) fn new(project: &Project) -> Self {
        let folder = project.home().join("script");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join("model.sh"), SCRIPT).unwrap();
        let config = format!("model = 'exec:sh {}/model.sh'", folder.display());
        fs::write(project.home().join("config.toml"), config).unwrap();
        Self { folder }
    }

    /// Gives `replies` to the next calls for `task` in turn, and the last one ever after.
    pub(crate) fn on(&self, task: Task, replies: &[impl AsRef<str>]) -> &Self {
        for (number, reply) in (self.prompts(task).len() + 1..).zip(replies) {
            fs::write(self.folder.join(format!("{task:?}-{number}.reply")), reply.as_ref())
                .unwrap();
        }
        self
    }

    pub(crate) fn prompts(&self, task: Task) -> Vec<String> {
        let read =
            |number| fs::read_to_string(self.folder.join(format!("{task:?}-{number}/prompt")));
        (1..).map_while(|number| read(number).ok()).collect()
    }

    /// Asserts that the prompt of call `number` for `task` holds all of `texts`.
    #[track_caller]
    pub(crate) fn was_told(&self, task: Task, number: usize, texts: &[&str]) -> &Self {
        let prompt = &self.prompts(task)[number - 1];
        for text in texts {
            assert!(prompt.contains(text), "the prompt lacks {text:?}:\n{prompt}");
        }
        self
    }
}
