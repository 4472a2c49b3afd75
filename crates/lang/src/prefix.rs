//! The known start of an unknown string.

use terrane_value::{Refinements, Type, Value, normalize};
use unicode_segmentation::UnicodeSegmentation;

/// An unknown string that is not null and starts with `text`, but for the end of it that could merge with what follows.
pub(crate) fn unknown_after(text: &str) -> Value {
    let prefix = Some(stable_start(&normalize(text)).into());
    Value::refined(Type::String, Refinements { not_null: true, prefix, ..Refinements::default() })
}

/// A combining mark that follows could change the last grapheme, unless that is a delimiter.
pub(crate) fn stable_start(text: &str) -> &str {
    match text.grapheme_indices(true).next_back() {
        Some((_, last)) if last.len() == 1 && "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'".contains(last) => text,
        Some((start, _)) => &text[..start],
        None => text,
    }
}
