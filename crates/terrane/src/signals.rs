//! SIGINT, SIGTERM and SIGHUP. The first asks the command to stop, and the second ends the process.

use std::io;

use terrane_syntax::Diagnostic;
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

use crate::context::{Outcome, failed};
use crate::ui::{Ui, say_at_once};

/// Runs a command on a thread of its own while this one watches for signals, so that nothing it blocks on can delay them.
/// Unless the command is `graceful`, the first signal ends the process.
pub fn supervise(
    ui: &Ui,
    stop: &CancellationToken,
    graceful: bool,
    stack_bytes: usize,
    command: impl FnOnce() -> Outcome + Send,
) -> Outcome {
    let cannot_start = |error: io::Error| failed("cannot start the command")(error);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().map_err(cannot_start)?;
    let mut signals = runtime.block_on(async { listen() }).map_err(cannot_start)?;
    let (report, outcome) = tokio::sync::oneshot::channel();
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(stack_bytes);
        thread.spawn_scoped(scope, || drop(report.send(command()))).map_err(cannot_start)?;
        let watch = async {
            next(&mut signals).await;
            if graceful {
                stop.cancel();
                let ui = ui.clone();
                // Printing waits for the reader of the output, which the second signal must not.
                scope.spawn(move || {
                    ui.note("\nStopping: what is running will finish and be saved. Interrupt again to exit at once.")
                });
                next(&mut signals).await;
            }
            ui.restore_terminal();
            say_at_once("\nInterrupted.");
            terrane_plugin::shut_down();
            std::process::exit(1)
        };
        runtime.block_on(async {
            tokio::select! {
                outcome = outcome => outcome.unwrap_or_else(|_| Err(Diagnostic::error("the command gave no result").into())),
                never = watch => never,
            }
        })
    })
}

fn listen() -> io::Result<Vec<Signal>> {
    let hangup = (!is_under_nohup()).then(SignalKind::hangup);
    [SignalKind::interrupt(), SignalKind::terminate()].into_iter().chain(hangup).map(signal).collect()
}

async fn next(signals: &mut [Signal]) {
    futures::future::select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
}

/// Whether the run is meant to outlive its terminal. With no terminal to lose, a SIGHUP can only be sent on purpose.
fn is_under_nohup() -> bool {
    // SAFETY: all zeros is a valid `sigaction`, and with no new action the call only fills it in.
    let ignored = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    };
    ignored && std::fs::File::open("/dev/tty").is_ok()
}
