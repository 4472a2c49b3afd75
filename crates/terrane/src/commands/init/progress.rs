//! Shows an installation's events: a line for each step, and on a terminal a bar for the running downloads.

use std::collections::BTreeMap;

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use terrane_install::Event;

use crate::ui::Ui;

pub fn reporter(ui: &Ui) -> impl Fn(Event) + Sync + use<> {
    let (ui, downloads) = (ui.clone(), Mutex::new(Downloads::default()));
    move |event| match event {
        Event::FetchingModule { call, package, version: None } => {
            ui.line(format!("Downloading {package} for {call}..."))
        }
        Event::FetchingModule { call, package, version: Some(version) } => {
            ui.line(format!("Downloading {package} {version} for {call}..."))
        }
        Event::ModuleReady { call, folder } => ui.line(format!("- {call} in {}", folder.display())),
        Event::FetchingProvider { provider, version } => {
            ui.line(format!("- Installing {} v{version}...", provider.short()))
        }
        Event::ProviderKept { provider, version } => {
            ui.line(format!("- Using previously-installed {} v{version}", provider.short()))
        }
        Event::ProviderInstalled { provider, version, trust } => {
            ui.line(format!("- Installed {} v{version} ({trust})", provider.short()))
        }
        Event::ProviderHashed { provider, version, platform, trust } => {
            ui.line(format!("- Hashed {} v{version} for {platform} ({trust})", provider.short()));
        }
        Event::ProviderMirrored { provider, version, platform, trust } => {
            ui.line(format!("- Mirrored {} v{version} for {platform} ({trust})", provider.short()));
        }
        Event::LockFileWritten { path } => {
            ui.line(format!("Updated {}: commit it, so that everyone gets the same providers.", path.display()))
        }
        Event::Downloading { name, received, total } => {
            let mut downloads = downloads.lock();
            downloads.running.insert(name, (received, total.unwrap_or(received)));
            downloads.show(&ui);
        }
        Event::DownloadEnded { name } => {
            let mut downloads = downloads.lock();
            downloads.running.remove(&name);
            downloads.show(&ui);
        }
    }
}

#[derive(Default)]
struct Downloads {
    /// The bytes received and expected, by name.
    running: BTreeMap<String, (u64, u64)>,
    bar: Option<ProgressBar>,
}

impl Downloads {
    fn show(&mut self, ui: &Ui) {
        if self.running.is_empty() {
            self.bar = None;
            return;
        }
        let style = || {
            ProgressStyle::with_template("{bar:24} {bytes}/{total_bytes} {wide_msg}").expect("the template is valid")
        };
        let bar = self.bar.get_or_insert_with(|| ui.progress_bar().with_style(style()));
        bar.set_length(self.running.values().map(|(_, total)| total).sum());
        bar.set_position(self.running.values().map(|(received, _)| received).sum());
        bar.set_message(self.running.keys().map(String::as_str).collect::<Vec<_>>().join(", "));
    }
}
