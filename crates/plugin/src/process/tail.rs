//! The part of a plugin's standard error that is worth showing if it dies.
//!
//! Log records are left out: they hold requests and responses, and so secrets.

use std::collections::VecDeque;

const LINES: usize = 30;
const LINE_LENGTH: usize = 300;
const LEVELS: [&str; 5] = ["[TRACE]", "[DEBUG]", "[INFO]", "[WARN]", "[ERROR]"];

#[derive(Default)]
pub(super) struct Tail {
    lines: VecDeque<String>,
    within: Within,
}

#[derive(Default, PartialEq)]
enum Within {
    #[default]
    Text,
    /// A log record, which may run over several lines.
    Record,
    /// A Go panic, whose first lines say the most.
    Panic,
}

impl Tail {
    pub(super) fn push(&mut self, line: &str) {
        if line.starts_with("{\"@") {
            return;
        }
        if self.within != Within::Panic {
            if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
                self.lines.clear();
                self.within = Within::Panic;
            } else if LEVELS.iter().any(|level| line.contains(level)) {
                self.within = Within::Record;
            }
        }
        let full = self.lines.len() == LINES;
        match self.within {
            Within::Record => return,
            Within::Panic if full => return,
            Within::Text if full => drop(self.lines.pop_front()),
            Within::Text | Within::Panic => {}
        }
        self.lines.push_back(line.chars().take(LINE_LENGTH).collect());
    }

    pub(super) fn text(&self) -> String {
        self.lines.iter().map(String::as_str).collect::<Vec<_>>().join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tail_of<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
        let mut tail = Tail::default();
        lines.into_iter().for_each(|line| tail.push(line));
        tail.text()
    }

    #[test]
    fn log_records_are_left_out() {
        let lines = ["no licence", r#"{"@level":"debug","body":"hunter2"}"#, "[DEBUG] request:", "password=hunter2"];
        assert_eq!(tail_of(lines), "no licence");
    }

    #[test]
    fn a_panic_is_kept_from_its_start() {
        let text = tail_of(["[INFO] busy", "panic: nil map"].into_iter().chain(["frame"; 500]));
        assert!(text.starts_with("panic: nil map\nframe"));
        assert_eq!(text.lines().count(), LINES);
    }

    #[test]
    fn other_text_is_kept_up_to_its_end() {
        assert!(tail_of(["noise"; 500].into_iter().chain(["last words"])).ends_with("noise\nlast words"));
    }
}
