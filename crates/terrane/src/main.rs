//! The command line: arguments, the terminal and signals. It joins the other crates, and decides nothing about plans.

mod arguments;
mod backend;
mod commands;
mod context;
mod encryption;
mod estate;
mod files;
mod logging;
mod session;
mod signals;
mod ui;

use std::process::ExitCode;

use terrane_syntax::Diagnostic;
use tokio_util::sync::CancellationToken;

use arguments::Invocation;
use context::{Context, Outcome};
use ui::Ui;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Room for the deepest nesting that the limits admit. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 32 << 20;

/// Providers do the heavy work in processes of their own, and each idle worker costs CPU time in wake-ups.
const WORKERS: usize = 2;

fn main() -> ExitCode {
    logging::report_panics();
    let invocation = match arguments::parse(std::env::args_os().skip(1), |name| std::env::var(name).ok()) {
        Ok(invocation) => invocation,
        Err(usage) => return usage.print(),
    };
    let stop = CancellationToken::new();
    let ui = Ui::new(!invocation.no_color, invocation.compact_warnings, stop.clone());
    let graceful = invocation.command.ends_by_itself();
    let outcome = signals::supervise(&ui, &stop, graceful, STACK_BYTES, || execute(invocation, &ui, &stop));
    terrane_plugin::shut_down();
    let status = outcome.unwrap_or_else(|diagnostics| {
        ui.diagnostics(diagnostics);
        ExitCode::FAILURE
    });
    ui.finish(status)
}

fn execute(invocation: Invocation, ui: &Ui, stop: &CancellationToken) -> Outcome {
    logging::start()?;
    let mut context = Context::enter(invocation.chdir.as_deref(), ui.clone(), stop.clone())?;
    context.variable_flags = invocation.variables;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(WORKERS)
        .thread_stack_size(STACK_BYTES)
        .enable_all()
        .build()
        .map_err(|error| Diagnostic::error("cannot start worker threads").detail(error.to_string()))?;
    let outcome = runtime.block_on(invocation.command.run(&context));
    // The process is about to end; freeing what tasks hold, or awaiting a read of stdin, would only delay that.
    std::mem::forget(runtime);
    outcome
}
