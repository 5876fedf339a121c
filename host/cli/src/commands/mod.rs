//! One module for each command.

mod agent;
mod binding;
mod build;
mod call;
mod check;
mod code;
mod completions;
mod doctor;
mod extract;
mod history;
mod mcp;
mod new;
mod plugin;
mod precompile;
mod review;
mod rollback;
mod runs;
mod test;
mod tools;

use anyhow::Result;
use trommel_session::Session;

use crate::Exit;

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Turn sources into validated records
    #[command(
        after_help = "Example:\n  trommel extract feed.xml --schema schemas/blog-post.json\n  trommel extract app.log --fields 'time, level, message' --out log.csv"
    )]
    Extract(Box<extract::Args>),
    /// Start an extractor or a tool from a template
    #[command(after_help = "Example:\n  trommel new extractor access-log")]
    New(new::Args),
    /// Compile an extractor or a tool to a component
    #[command(after_help = "Example:\n  trommel build extractor.rs -o extractor.wasm")]
    Build(build::Args),
    /// Rerun the examples of an extractor or a tool, or score an extractor against known answers
    #[command(
        after_help = "Example:\n  trommel test extractors/product-page\n  trommel test extractors/product-page pages/ --expected answers.jsonl"
    )]
    Test(Box<test::Args>),
    /// List an extractor's versions, each with its reason and diff
    #[command(after_help = "Example:\n  trommel history extractors/product-page")]
    History(history::Args),
    /// Go back to an extractor's previous version
    #[command(after_help = "Example:\n  trommel rollback extractors/product-page")]
    Rollback(rollback::Args),
    /// List quarantined inputs and proposed code; retry, accept or dismiss them
    #[command(after_help = "Example:\n  trommel review\n  trommel review show 12")]
    Review(review::Args),
    /// List, install, publish and grant access to tool plugins and MCP servers
    #[command(
        after_help = "Example:\n  trommel tools add weather.wasm\n  trommel tools grant weather --allow-http api.example.com"
    )]
    Tools(tools::Args),
    /// Call one tool and print its observation
    #[command(
        after_help = "Example:\n  trommel call read_file '{\"path\": \"notes.txt\"}' --allow-read ."
    )]
    Call(call::Args),
    /// Give a task to an agent that calls tools, or talk to it
    #[command(
        after_help = "Example:\n  trommel agent \"What is new on the GitHub blog?\" --allow-http github.blog"
    )]
    Agent(agent::Args),
    /// Ask for code that is checked before it is shown
    #[command(
        after_help = "Example:\n  trommel code \"Parse a TOML file\" --lang python --out parse.py"
    )]
    Code(code::Args),
    /// Type-check, run or judge a source file, or the code in a Markdown file
    #[command(after_help = "Example:\n  trommel check answer.md --install --run")]
    Check(check::Args),
    /// Serve the tools and the authoring loop over MCP
    #[command(after_help = "Example:\n  trommel mcp --allow-read .")]
    Mcp(mcp::Args),
    /// Read the journal of past runs
    #[command(after_help = "Example:\n  trommel runs\n  trommel runs show last --html report.html")]
    Runs(runs::Args),
    /// Show what is installed, what is missing and how to get it
    #[command(after_help = "Example:\n  trommel doctor --fix")]
    Doctor(doctor::Args),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  trommel completions bash > ~/.local/share/bash-completion/completions/trommel"
    )]
    Completions(completions::Args),
    #[command(hide = true)]
    Precompile(precompile::Args),
    #[command(hide = true, subcommand)]
    Binding(binding::Action),
}

impl Command {
    pub(crate) async fn run(self, session: &Session) -> Result<Exit> {
        match self {
            Self::Extract(args) => extract::run(*args, session).await,
            Self::New(args) => new::run(args, session).await,
            Self::Build(args) => build::run(args, session).await,
            Self::Test(args) => test::run(*args, session).await,
            Self::History(args) => history::run(args, session).await,
            Self::Rollback(args) => rollback::run(args, session).await,
            Self::Review(args) => review::run(args, session).await,
            Self::Tools(args) => tools::run(args, session).await,
            Self::Call(args) => call::run(args, session).await,
            Self::Agent(args) => agent::run(args, session).await,
            Self::Code(args) => code::run(args, session).await,
            Self::Check(args) => check::run(args, session).await,
            Self::Mcp(args) => mcp::run(args, session).await,
            Self::Runs(args) => runs::run(args, session).await,
            Self::Doctor(args) => doctor::run(args, session).await,
            Self::Completions(args) => completions::run(args, session).await,
            Self::Precompile(args) => precompile::run(args, session).await,
            Self::Binding(action) => binding::run(action, session).await,
        }
    }
}
