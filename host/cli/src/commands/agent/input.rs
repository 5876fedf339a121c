//! What a person types, or a program pipes in.

use std::io::{self, BufRead, IsTerminal};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result};
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use crate::flags::checks::read_text;
use crate::terminal;

/// A caller may leave stdin open and never write to it.
const PIPE_PATIENCE: Duration = Duration::from_secs(10);
const HISTORY_ENTRIES: usize = 1000;

/// The messages of a conversation.
pub(super) enum Messages {
    Typed {
        editor: Box<DefaultEditor>,
        history: PathBuf,
    },
    /// One on each line.
    Piped,
}

impl Messages {
    pub(super) fn open(home: &Path) -> Result<Self> {
        if !terminal::is_interactive() {
            return Ok(Self::Piped);
        }
        // The prompt must not land among answers that go to a file.
        let config = Config::builder().behavior(Behavior::PreferTerm).auto_add_history(true);
        let mut editor =
            DefaultEditor::with_config(config.max_history_size(HISTORY_ENTRIES)?.build())?;
        // Without these, the prompt only remembers less.
        let history = home.join("history");
        let _ = std::fs::create_dir_all(home);
        let _ = editor.load_history(&history);
        Ok(Self::Typed { editor: editor.into(), history })
    }

    /// The next that is not blank, and what gives the rest.
    pub(super) async fn next(mut self) -> Result<Option<(String, Self)>> {
        let read = move || loop {
            let Some(line) = self.read().context("cannot read stdin")? else { return Ok(None) };
            let message = line.trim_start_matches('\u{feff}').trim();
            if !message.is_empty() {
                return Ok(Some((message.to_owned(), self)));
            }
        };
        spawn_blocking(read).await?
    }

    fn read(&mut self) -> Result<Option<String>> {
        let Self::Typed { editor, history } = self else {
            return Ok(io::stdin().lines().next().transpose()?);
        };
        match editor.readline("> ") {
            Err(ReadlineError::Eof) => Ok(None),
            Err(ReadlineError::Interrupted) => Ok(Some(String::new())),
            line => {
                let _ = editor.append_history(history);
                Ok(Some(line?))
            }
        }
    }
}

/// `task`, with whatever is piped in beside it.
pub(super) async fn with_piped(task: &str) -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(task.into());
    }
    let first_bytes = spawn_blocking(|| io::stdin().lock().fill_buf().map(drop));
    if timeout(PIPE_PATIENCE, first_bytes).await.is_err() {
        terminal::warn(format!(
            "nothing came on stdin in {PIPE_PATIENCE:?}, so the task goes without it\n\
             hint: give slow input with `< FILE`, and none with `< /dev/null`"
        ));
        return Ok(task.into());
    }
    let piped = spawn_blocking(|| read_text(Path::new("-"))).await??;
    Ok(match piped.trim_end() {
        "" => task.into(),
        piped => format!("{task}\n\n<stdin>\n{piped}\n</stdin>"),
    })
}
