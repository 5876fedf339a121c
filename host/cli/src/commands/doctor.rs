//! `trommel doctor`: what is installed, what is missing and how to get it.

use anyhow::{Context, Result, anyhow, ensure};
use trommel_compile::{Language, Requirement, files_are_confined};
use trommel_error::{hinted, render};
use trommel_session::Session;

use crate::{Exit, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Install what is missing into the cache, and build the SDKs
    #[arg(long)]
    fix: bool,
    /// Look at this language only
    #[arg(long, value_name = "LANGUAGE")]
    lang: Option<Language>,
}

pub(crate) async fn run(args: Args, session: &Session) -> Result<Exit> {
    let compiler = session.compiler();
    let languages = if args.lang.is_some() { args.lang.as_slice() } else { Language::ALL };
    let mut all_fixed = true;
    let mut requirements = vec![
        Requirement { name: "home", found: Ok(format!("`{}`", session.home.display())) },
        Requirement { name: "cache", found: Ok(format!("`{}`", session.cache.display())) },
        Requirement { name: "Landlock", found: landlock() },
        Requirement { name: "bubblewrap", found: bubblewrap().await },
        Requirement { name: "Chromium", found: browser() },
    ];
    for &language in languages {
        // One language that cannot be installed does not hold up the others.
        if args.fix
            && let Err(error) = compiler.install(language).await
        {
            terminal::error(&error);
            all_fixed = false;
        }
        requirements.extend(compiler.requirements(language).await);
    }
    for Requirement { name, found } in requirements {
        terminal::print(match found {
            Ok(found) => format!("ok       {name}: {found}"),
            Err(why) => format!("missing  {name}: {}", render(&why).replace('\n', "\n         ")),
        })?;
    }
    ensure!(all_fixed, "not everything could be installed");
    Ok(Exit::Done)
}

async fn bubblewrap() -> Result<String> {
    let found =
        trommel_check::can_run().await.map(|()| "`check --run` can confine programs".into());
    found.context("only `check --run` needs it")
}

fn browser() -> Result<String> {
    let found = trommel_fetch::find_browser();
    found
        .map(|path| format!("`{}`, for `--render`", path.display()))
        .context("only `--render` needs it")
}

fn landlock() -> Result<String> {
    if files_are_confined() {
        return Ok("compilers cannot read your files".to_owned());
    }
    Err(hinted(
        anyhow!("only a check of the source keeps a compiler from reading your files"),
        "Landlock needs Linux 5.13 or later, with `landlock` among its security modules",
    ))
}
