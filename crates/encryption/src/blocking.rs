//! Waiting for a service or a program from within a codec, which is synchronous.

/// The work has a thread and a runtime of its own, so it goes on even if the caller is a worker of another runtime.
pub fn wait_for<T: Send, F: Future<Output = Result<T, String>>>(work: impl FnOnce() -> F + Send) -> Result<T, String> {
    let run = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map_err(|error| error.to_string())?.block_on(Box::pin(work()))
    };
    std::thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
