//! Whether a space stands between two tokens of a line.

use super::Word;
use crate::lexer::Kind::*;
use crate::lexer::{MINUS, number_length};

pub(super) fn space_within(words: &mut [Word]) {
    for index in 1..words.len() {
        let before = index.checked_sub(2).map(|before| &words[before]);
        let spaced = is_spaced(before, &words[index - 1], &words[index]) || would_fuse(&words[index - 1..]);
        words[index].spaces = usize::from(spaced);
    }
}

/// `a.0 .1` without its space would hold the number 0.1.
fn would_fuse(words: &[Word]) -> bool {
    matches!(words, [Word { kind: Number, .. }, Word { kind: Dot, .. }, after, ..] if number_length(after.text) > 0)
}

/// The first rule that applies decides.
fn is_spaced(before: Option<&Word>, left: &Word, right: &Word) -> bool {
    let before = before.map(|word| word.kind);
    match (left.kind, right.kind) {
        (_, Newline | Dot | Comma | Ellipsis) | (Dot, _) => false,
        (Identifier, OpenParenthesis | DoubleColon) | (DoubleColon, Identifier) => false,
        (Comma, _) => true,
        (Text | OpenQuote | OpenHeredoc, _) | (_, Text | CloseQuote | CloseHeredoc) => false,
        // `for x in [` is no index.
        (Identifier, _) if left.text == "in" && before == Some(Identifier) => true,
        (Identifier | Number, OpenBracket) => false,
        (_, OpenBracket) if left.nesting() < 0 => false,
        // A subtraction is spaced and a negation is not.
        (MINUS, _) => !matches!(
            before,
            None | Some(
                OpenParenthesis | OpenBrace | OpenBracket | Equals | Colon | Comma | Question | Operator(_) | Bang
            )
        ),
        (Bang, _) | (OpenBrace, CloseBrace) => false,
        (OpenBrace, _) | (_, CloseBrace) => true,
        (OpenInterpolation | OpenDirective, OpenBrace) | (CloseBrace, CloseSequence) => true,
        (CloseSequence, OpenInterpolation | OpenDirective) => false,
        _ => left.nesting() <= 0 && right.nesting() >= 0,
    }
}
