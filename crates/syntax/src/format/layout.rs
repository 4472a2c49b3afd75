//! Indentation, and the alignment of `=` signs and comments on neighbouring lines.

use unicode_segmentation::UnicodeSegmentation;

use super::Word;
use super::spacing::space_within;
use crate::lexer::Kind;

const INDENT: usize = 2;

/// A line as three cells, of which any may be empty. A heredoc lies within the line that opens it.
struct Line<'w, 'a> {
    lead: &'w mut [Word<'a>],
    /// From an `=` whose value ends on this line.
    assignment: &'w mut [Word<'a>],
    comment: &'w mut [Word<'a>],
}

impl<'w, 'a> Line<'w, 'a> {
    fn new(words: &'w mut [Word<'a>]) -> Self {
        let code_length = match words {
            [_, .., Word { kind: Kind::LineComment, .. }, Word { kind: Kind::Newline, .. }] => words.len() - 2,
            [_, .., Word { kind: Kind::LineComment | Kind::BlockComment, .. }] => words.len() - 1,
            _ => words.len(),
        };
        let (code, comment) = words.split_at_mut(code_length);
        let equals = (1..code.len()).find(|&index| code[index].kind == Kind::Equals);
        let lead_length = equals.filter(|&index| opened(&code[index..]) == 0).unwrap_or(code.len());
        let (lead, assignment) = code.split_at_mut(lead_length);
        Self { lead, assignment, comment }
    }
}

/// How many brackets the words leave open before any heredoc; negative if they close more.
fn opened(words: &[Word]) -> isize {
    words.iter().take_while(|word| word.kind != Kind::OpenHeredoc).map(Word::nesting).sum()
}

fn width(words: &[Word]) -> usize {
    words.iter().map(|word| word.spaces + word.text.graphemes(true).count()).sum()
}

pub(super) fn arrange(words: &mut [Word]) {
    let mut lines: Vec<Line> = words.split_inclusive_mut(|word| word.kind == Kind::Newline).map(Line::new).collect();
    indent(&mut lines);
    for line in &mut lines {
        space_within(line.lead);
        space_within(line.assignment);
    }
    align(&mut lines, |line| line.assignment.is_empty(), |line| (width(line.lead), &mut line.assignment[0].spaces));
    align(
        &mut lines,
        |line| line.comment.is_empty(),
        |line| (width(line.lead) + width(line.assignment), &mut line.comment[0].spaces),
    );
}

/// A line that opens brackets indents what follows by one level, however many it opens.
fn indent(lines: &mut [Line]) {
    let mut levels: Vec<isize> = Vec::new();
    for line in lines.iter_mut().filter(|line| line.lead[0].kind != Kind::Newline) {
        let change = opened(line.lead) + line.assignment.iter().map(Word::nesting).sum::<isize>();
        let mut closed = -change;
        while closed > 0
            && let Some(level) = levels.pop()
        {
            if level > closed {
                levels.push(level - closed);
            }
            closed -= level;
        }
        line.lead[0].spaces = INDENT * levels.len();
        if change > 0 {
            levels.push(change);
        }
    }
}

/// Puts one cell in the same column on each run of lines that have it. `cell` gives the width before it, and its padding.
fn align(
    lines: &mut [Line],
    lacks_cell: impl Fn(&Line) -> bool,
    cell: impl for<'l> Fn(&'l mut Line) -> (usize, &'l mut usize),
) {
    for run in lines.split_mut(lacks_cell) {
        let cells: Vec<_> = run.iter_mut().map(&cell).collect();
        let column = cells.iter().map(|(before, _)| before + 1).max().unwrap_or_default();
        for (before, padding) in cells {
            *padding = column - before;
        }
    }
}
