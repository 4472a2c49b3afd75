//! Edits that keep every other byte of a file.

use std::ops::Range;
use std::sync::Arc;

use crate::{BodySchema, Diagnostics, SourceFile, Span, parse_file};

/// The file's text without those top-level, unlabelled blocks of one type in which one of the spans starts.
pub fn remove_blocks(file: &Arc<SourceFile>, kind: &str, spans: &[Span]) -> Result<String, Diagnostics> {
    let (body, mut diagnostics) = parse_file(file);
    let (content, _, more) = body.partial_content(&BodySchema { blocks: &[(kind, &[])], ..BodySchema::default() });
    diagnostics.extend(more);
    let mut starts: Vec<usize> = spans.iter().map(|span| span.range().start).collect();
    starts.sort_unstable();

    let (text, mut kept, mut at) = (file.text(), String::new(), 0);
    for block in content.blocks.iter().map(|block| block.span().range()) {
        if !starts.get(starts.partition_point(|start| *start < block.start)).is_some_and(|start| block.contains(start))
        {
            continue;
        }
        let Range { start, end } = if file.is_json() { with_comma(text, block) } else { with_own_lines(text, block) };
        kept.push_str(&text[at..start.max(at)]);
        at = end;
        let was_last = file.is_json() && text[end..].trim_start().starts_with([']', '}']);
        if was_last && let Some(before_comma) = kept.trim_end().strip_suffix(',') {
            kept.truncate(before_comma.len());
        }
    }
    diagnostics.into_result(kept + &text[at..])
}

/// Takes in the indentation and the line ending, unless a comment shares the line.
pub fn with_own_lines(text: &str, block: Range<usize>) -> Range<usize> {
    let before = text[..block.start].trim_end_matches([' ', '\t']);
    let after = text[block.end..].trim_start_matches([' ', '\t']);
    match after.strip_prefix("\r\n").or(after.strip_prefix('\n')).or(after.is_empty().then_some(after)) {
        Some(next_line) => before.len()..text.len() - next_line.len(),
        None => block,
    }
}

fn with_comma(text: &str, block: Range<usize>) -> Range<usize> {
    match text[block.end..].trim_start().strip_prefix(',') {
        Some(after) => block.start..text.len() - after.trim_start().len(),
        None => block,
    }
}
