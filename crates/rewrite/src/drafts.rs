//! The files as they would be, before anything is written.

use std::collections::BTreeMap;

use similar::TextDiff;

/// By the name that spans give.
#[derive(Clone, Default)]
pub struct Drafts(pub BTreeMap<String, Draft>);

#[derive(Clone)]
pub struct Draft {
    /// `None` for a new file.
    pub original: Option<String>,
    pub text: String,
}

impl Drafts {
    /// `before` is what the file holds on disk, unless it has a draft already.
    pub(crate) fn set(&mut self, name: &str, before: Option<&str>, text: String) {
        let original = self.0.remove(name).map_or(before.map(str::to_owned), |draft| draft.original);
        self.0.insert(name.to_owned(), Draft { original, text });
    }

    pub fn unified_diff(&self) -> String {
        let of_file = |(name, draft): (&String, &Draft)| {
            let old_name = if draft.original.is_some() { name } else { "/dev/null" };
            let diff = TextDiff::from_lines(draft.original.as_deref().unwrap_or_default(), &draft.text);
            // Files of variables are where secrets are kept, and no plan knows those that it does not use.
            let context = if name.contains(".tfvars") { 0 } else { 3 };
            diff.unified_diff().context_radius(context).header(old_name, name).to_string()
        };
        self.0.iter().map(of_file).collect()
    }
}

/// How the lines of a text end.
pub(crate) fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r')) { "\r\n" } else { "\n" }
}
