//! The known start of an unknown string.

use terrane_value::{Refinements, Type, Value, normalize};
use unicode_segmentation::UnicodeSegmentation;

/// An unknown string that is not null and starts with `text`, but for the end of it that could merge with what follows.
pub(crate) fn unknown_after(text: &str) -> Value {
    let prefix = Some(stable_start(&normalize(text)).into());
    Value::refined(Type::String, Refinements { not_null: true, prefix, ..Refinements::default() })
}

/// A combining mark that follows could change the last character, and with it the last grapheme. Terraform gives up
/// one of each, unless the text ends in a delimiter.
fn stable_start(text: &str) -> &str {
    let composes =
        |last: char| !last.is_ascii() || last.is_ascii_alphabetic() && !"qQ".contains(last) || "<=>".contains(last);
    let text = text.strip_suffix(composes).unwrap_or(text);
    match text.grapheme_indices(true).next_back() {
        Some((_, last)) if last.len() == 1 && "-_:;/\\,.(){}[]|?!~ \t@#$%^&*+\"'".contains(last) => text,
        Some((start, _)) => &text[..start],
        None => text,
    }
}
