//! The canonical layout of native syntax. Tokens stay on their lines; only the space between them changes, apart from
//! a few outdated spellings.

mod layout;
mod modernise;
mod spacing;

use std::sync::Arc;

use crate::lexer::{self, Kind, Mode};
use crate::limits::check_size;
use crate::native::Parser;
use crate::{Diagnostics, SourceFile};

/// A token, and the spaces to write before it.
#[derive(Clone, Copy)]
struct Word<'a> {
    kind: Kind,
    text: &'a str,
    spaces: usize,
}

impl<'a> Word<'a> {
    fn new(kind: Kind, text: &'a str) -> Self {
        Self { kind, text, spaces: 0 }
    }

    fn nesting(&self) -> isize {
        self.kind.nesting()
    }
}

/// Lays native syntax out as `terraform fmt` does. A source with a syntax error is refused.
pub fn format(file: &Arc<SourceFile>) -> Result<String, Diagnostics> {
    check_size(file)?;
    let (body, diagnostics) = Parser::new(file, Mode::Code).whole_body();
    diagnostics.into_result(())?;
    let tokens = lexer::tokens(file.text(), file.content_start(), Mode::Code);
    let mut words = modernise::words(file.text(), &tokens, &body);
    layout::arrange(&mut words);
    let mut text = String::with_capacity(file.text().len());
    for word in words {
        text.extend(std::iter::repeat_n(' ', word.spaces));
        text.push_str(word.text);
    }
    // Terraform keeps the blanks after the last token, so `fmt -check` must pass them too.
    let last_end = tokens.iter().rev().nth(1).map_or(file.content_start(), |token| token.end());
    text.extend(std::iter::repeat_n(' ', file.text().len() - last_end));
    Ok(text)
}
