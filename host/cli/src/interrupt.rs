//! Ctrl-C and SIGTERM end the command, unless Ctrl-C is meant for one step of it.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::oneshot;

use crate::Exit;

/// Reaches the step that the next Ctrl-C stops.
static STEP: Mutex<Option<oneshot::Sender<()>>> = Mutex::new(None);

/// Does `step`, unless Ctrl-C comes first. A second one ends the command.
pub(crate) async fn stoppable<T>(step: impl Future<Output = T>) -> Option<T> {
    let (stop, stopped) = oneshot::channel();
    *STEP.lock().unwrap_or_else(PoisonError::into_inner) = Some(stop);
    tokio::select! {
        biased;
        _ = stopped => None,
        done = step => Some(done),
    }
}

/// Ends at a signal, so that the command is dropped: that stops its children and spares the output.
pub(crate) async fn end_of_command() {
    if signal().await.is_err() {
        std::future::pending::<()>().await;
    }
    // A command that is blocked, as on a question, cannot be dropped.
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(1));
        std::process::exit(Exit::Interrupted as i32);
    });
}

#[cfg(unix)]
async fn signal() -> std::io::Result<()> {
    let mut termination =
        tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        result = ctrl_c() => result,
        _ = termination.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn signal() -> std::io::Result<()> {
    ctrl_c().await
}

/// Waits for one that no step takes.
async fn ctrl_c() -> std::io::Result<()> {
    loop {
        tokio::signal::ctrl_c().await?;
        let step = STEP.lock().unwrap_or_else(PoisonError::into_inner).take();
        if step.is_none_or(|stop| stop.send(()).is_err()) {
            return Ok(());
        }
    }
}
