//! The coverage that `discover` ends with, and `-report`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use terrane_discover::coverage::{Coverage, Gap, Row};
use terrane_render::counted;
use terrane_syntax::Diagnostic;
use terrane_system::{Access, replace_file};

use crate::context::failed;
use crate::ui::Ui;

/// A provider has over a thousand types that it cannot list. Beyond this many, only the likely ones are named.
const MOST_NAMED: usize = 100;

/// A file for the report, whose ending says in which form.
#[derive(Clone)]
pub struct Report {
    path: PathBuf,
    is_page: bool,
}

impl Report {
    pub fn parse(path: &str) -> Result<Self, String> {
        match Path::new(path).extension().and_then(|ending| ending.to_str()) {
            Some(ending @ ("json" | "html")) => Ok(Self { path: path.into(), is_page: ending == "html" }),
            _ => Err("the name must end in .json or .html".to_owned()),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn write(&self, coverage: &Coverage) -> Result<(), Diagnostic> {
        let text = match self.is_page {
            true => coverage.page(&jiff::Timestamp::now().strftime("%Y-%m-%d %H:%M UTC").to_string()),
            false => format!("{:#}\n", coverage.json()),
        };
        replace_file(&self.path, text.as_bytes(), Access::Ordinary)
            .map_err(failed(format!("cannot write {}", self.path.display())))
    }
}

pub fn print(ui: &Ui, coverage: &Coverage) {
    let (rows, total) = coverage.rows();
    let rows: Vec<_> = rows.into_iter().filter(|row| !row.is_empty()).collect();
    let cells = |row: &Row| {
        [row.type_name.clone(), row.managed.to_string(), row.unmanaged.to_string(), row.ignored.to_string()]
    };
    ui.line("");
    ui.table(["TYPE", "MANAGED", "UNMANAGED", "IGNORED"], rows.iter().map(cells));
    let share = total.percent_managed().map(|percent| format!(" ({percent}%)")).unwrap_or_default();
    let Row { managed, unmanaged, ignored, .. } = total;
    ui.line(format!("Coverage: {managed} managed{share}, {unmanaged} unmanaged, {ignored} ignored."));

    // Whoever sees a service's roles takes it that its groups would be shown too.
    let service = |type_name: &str| type_name.split('_').take(2).collect::<Vec<_>>().join("_");
    let services: BTreeSet<_> = rows.iter().map(|row| service(&row.type_name)).collect();
    let is_likely = |(name, gap): &(&String, &Gap)| {
        coverage.gaps.len() <= MOST_NAMED
            || matches!(gap, Gap::Failed(_))
            || coverage.types_in_use.contains(*name)
            || services.contains(&service(name))
    };
    let named: Vec<_> = coverage.gaps.iter().filter(is_likely).map(|(name, _)| name.as_str()).collect();
    if !coverage.gaps.is_empty() {
        ui.line(format!("Not counted: {} that could not be listed.", counted(coverage.gaps.len(), "type")));
    }
    if !named.is_empty() {
        let options = textwrap::Options::new(ui.width().unwrap_or(120)).initial_indent("  ").subsequent_indent("  ");
        ui.line(textwrap::fill(&named.join(", "), options.break_words(false)));
    }
    if named.len() < coverage.gaps.len() {
        ui.line(format!("  and {} of other services, which -report names", coverage.gaps.len() - named.len()));
    }
}
