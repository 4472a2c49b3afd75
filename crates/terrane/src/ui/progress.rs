//! The engine's events as they happen: a line for each, and on a terminal a live account of what is running.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use terrane_address::AbsResourceInstance;
use terrane_plan::{Event, Step};
use terrane_render::{EventStream, Printer, Schemas, step_in_progress};
use terrane_state::DeposedKey;

use super::Ui;

/// How long a line that tells of no write may wait in the buffer.
const TICK: Duration = Duration::from_millis(100);
/// How often a log says that an operation is still running.
const REMINDER: Duration = Duration::from_secs(10);
/// Shorter runs show no live account.
const PATIENCE: Duration = Duration::from_millis(500);
const SHOWN_OPERATIONS: usize = 6;

pub struct Progress {
    ui: Ui,
    phase: Mutex<Option<Phase>>,
}

struct Phase {
    name: &'static str,
    started: Instant,
    schemas: Schemas,
    done: usize,
    total: usize,
    running: HashMap<(AbsResourceInstance, Option<DeposedKey>, Step), Running>,
}

struct Running {
    started: Instant,
    reminders: u32,
}

impl Progress {
    pub fn new(ui: &Ui) -> Arc<Self> {
        Arc::new(Self { ui: ui.clone(), phase: Mutex::default() })
    }

    /// Shows the events that arrive while some work runs. Those at other times are dropped.
    pub async fn watch<T>(self: &Arc<Self>, name: &'static str, schemas: Schemas, work: impl Future<Output = T>) -> T {
        let started = Instant::now();
        *self.phase.lock() = Some(Phase { name, started, schemas, done: 0, total: 0, running: HashMap::new() });
        let bar = self.ui.progress_bar().with_style(ProgressStyle::with_template("{msg}").expect("a valid template"));
        let (progress, shown) = (Arc::clone(self), bar.clone());
        let ticker = tokio::spawn(async move {
            loop {
                tokio::time::sleep(TICK).await;
                progress.tick(&shown);
            }
        });
        let result = work.await;
        ticker.abort();
        *self.phase.lock() = None;
        bar.finish_and_clear();
        self.ui.flush();
        tracing::info!(phase = name, elapsed = ?started.elapsed(), "finished");
        result
    }

    pub fn report(&self, event: &Event) {
        let mut phase = self.phase.lock();
        let Some(phase) = phase.as_mut() else { return };
        match event {
            Event::Expected(more) => return phase.total += more,
            Event::Progress => return phase.done += 1,
            // A provisioner runs within a create or a delete, which is counted already.
            Event::Started { address, deposed, step, .. } if !matches!(step, Step::Provision(_)) => {
                tracing::debug!(%address, ?step, "started");
                let running = Running { started: Instant::now(), reminders: 0 };
                phase.running.insert((address.clone(), deposed.clone(), *step), running);
            }
            Event::Finished { address, deposed, step, elapsed, .. }
            | Event::Failed { address, deposed, step, elapsed } => {
                tracing::debug!(%address, ?step, ?elapsed, failed = matches!(event, Event::Failed { .. }), "ended");
                phase.running.remove(&(address.clone(), deposed.clone(), *step));
            }
            _ => {}
        }
        // What an adoption changes was in no plan, so it is more than progress.
        let is_shown = !self.is_concise() || matches!(event, Event::AdoptedDiffers(_));
        self.buffer(is_shown, |printer| printer.event(event, &phase.schemas), |stream| stream.event(event));
        // The log of a runner that is killed should tell all that it has done to the cloud.
        if let Event::Started { step, .. } | Event::Finished { step, .. } | Event::Failed { step, .. } = event
            && matches!(step, Step::Create | Step::Update | Step::Delete)
        {
            self.ui.flush();
        }
    }

    fn is_concise(&self) -> bool {
        self.ui.0.is_concise.load(Ordering::Relaxed)
    }

    fn buffer(
        &self,
        is_for_people: bool,
        for_people: impl FnOnce(&mut Printer) -> std::io::Result<()>,
        as_json: impl FnOnce(&mut EventStream) -> std::io::Result<()>,
    ) {
        if self.ui.is_json() {
            return self.ui.buffer(|out| as_json(&mut EventStream::new(out, jiff::Timestamp::now())));
        }
        self.ui.copy_events(as_json);
        if is_for_people {
            self.ui.buffer(|out| for_people(&mut self.ui.printer(out)));
        }
    }

    fn tick(&self, bar: &ProgressBar) {
        let mut phase = self.phase.lock();
        let Some(phase) = phase.as_mut() else { return };
        if bar.is_hidden() {
            for ((address, _, step), running) in &mut phase.running {
                let due = REMINDER * (running.reminders + 1);
                if running.started.elapsed() >= due {
                    running.reminders += 1;
                    self.buffer(
                        !self.is_concise(),
                        |printer| printer.still_running(address, *step, due),
                        |stream| stream.still_running(address, *step, due),
                    );
                }
            }
        } else if phase.started.elapsed() >= PATIENCE {
            bar.set_message(phase.account());
        }
        self.ui.flush();
    }
}

impl Phase {
    /// Done of total, and the operations that have run longest.
    fn account(&self) -> String {
        let (done, total, seconds) = (self.done, self.total.max(self.done), self.started.elapsed().as_secs());
        let mut text = format!("{}: {done} of {total} done, {seconds}s", self.name);
        let mut running: Vec<_> = self.running.iter().collect();
        running.sort_by_key(|(_, running)| running.started);
        for ((address, _, step), running) in running.iter().take(SHOWN_OPERATIONS) {
            let _ =
                write!(text, "\n  {address}: {} for {}s", step_in_progress(*step), running.started.elapsed().as_secs());
        }
        if running.len() > SHOWN_OPERATIONS {
            let _ = write!(text, "\n  and {} more", running.len() - SHOWN_OPERATIONS);
        }
        text
    }
}
