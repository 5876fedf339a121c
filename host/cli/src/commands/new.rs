use anyhow::Result;

use crate::Exit;
use crate::context::Context;

#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) async fn run(_: Args, _: &Context) -> Result<Exit> {
    anyhow::bail!("this command is not built yet")
}
