//! Tracing through text: a template keeps its interpolations, and a heredoc its form.

use terrane_discover::generate::decode_document;
use terrane_lang::quote;
use terrane_syntax::{Expr, ExprKind, SourceFile, Span, parse_expression};
use terrane_value::{Type, Value, convert};

use super::Obstacle;
use super::operations::Operation;
use super::text::TextEdit;
use super::tracer::{Dialect, Place, Tracer};

/// A piece of a template, with the text that it gives.
#[derive(Clone)]
struct Piece<'e> {
    /// `None` for literal text.
    interpolation: Option<&'e Expr>,
    text: String,
}

impl Tracer<'_> {
    pub fn trace_text(&mut self, expr: &Expr, place: &Place, new: &str) {
        let is_heredoc = expr.span().text().starts_with("<<");
        if is_heredoc && self.trace_json_heredoc(expr, place, new).is_some() {
            return;
        }
        let parts = match expr.kind() {
            ExprKind::Template(parts) => parts,
            _ if !is_heredoc => return self.replace(expr.span(), place, &Value::string(new)),
            _ => std::slice::from_ref(expr),
        };
        if self.trace_pieces(expr.span(), parts, place, new).is_none() {
            self.stop(Obstacle::Computed, expr.span());
        }
    }

    /// JSON is an expression too, interpolations and all. It is read again with all before it blanked, so that its
    /// places are those of the file.
    fn trace_json_heredoc(&mut self, expr: &Expr, place: &Place, new: &str) -> Option<()> {
        let (span, new) = (expr.span(), decode_document(&Value::string(new))?);
        let (file, text) = (span.file(), span.text().trim_end());
        let (start, end) = (span.range().start + text.find('\n')?, span.range().start + text.rfind('\n')?);
        let blank = |byte| if matches!(byte, b'\n' | b'\r') { char::from(byte) } else { ' ' };
        let alone = file.text()[..start].bytes().map(blank).collect::<String>() + &file.text()[start..=end];
        let document = parse_expression(&SourceFile::new(file.name(), alone)).ok()?;
        let (place, earlier) = (Place { dialect: Dialect::Document, ..place.clone() }, self.edits.len());
        self.trace_document(&document, &place, &new);
        for edit in self.edits[earlier..].iter_mut().filter(|edit| edit.file.name() == file.name()) {
            edit.file = file.clone();
        }
        Some(())
    }

    fn trace_pieces(&mut self, span: &Span, parts: &[Expr], place: &Place, new: &str) -> Option<()> {
        let piece = |part| {
            let text = convert(&place.value(part)?, &Type::String).ok()?.as_str()?.to_owned();
            let is_directive =
                matches!(Expr::kind(part), ExprKind::TemplateJoin(_)) || part.span().text().starts_with("%{");
            (!is_directive).then(|| Piece {
                interpolation: Some(part).filter(|it| !matches!(it.kind(), ExprKind::Literal(_))),
                text,
            })
        };
        let pieces: Vec<_> = parts.iter().map(piece).collect::<Option<_>>()?;
        let (mut changed, mut middle) = (&pieces[..], new);
        while let Some((rest, text)) =
            changed.split_first().and_then(|(first, rest)| Some((rest, middle.strip_prefix(&*first.text)?)))
        {
            (changed, middle) = (rest, text);
        }
        let before = pieces.len() - changed.len();
        while let Some((rest, text)) =
            changed.split_last().and_then(|(last, rest)| Some((rest, middle.strip_suffix(&*last.text)?)))
        {
            (changed, middle) = (rest, text);
        }
        if let [Piece { interpolation: Some(expr), .. }] = changed {
            self.trace(expr, place, vec![Operation::set(Value::string(middle))]);
            return Some(());
        }
        let literal = |text: &str| Piece { interpolation: None, text: text.to_owned() };
        let mut rewritten = pieces[..before].to_vec();
        for piece in changed.iter().filter(|piece| piece.interpolation.is_some()) {
            let (text, rest) = middle.split_once(&*piece.text)?;
            rewritten.extend([literal(text), piece.clone()]);
            middle = rest;
        }
        rewritten.extend([literal(middle)].into_iter().chain(pieces[before + changed.len()..].iter().cloned()));
        let text = heredoc(span, &rewritten).unwrap_or_else(|| format!("\"{}\"", source(&rewritten, inside_quotes)));
        self.add_edits(span, [TextEdit::verbatim(span, &text)]);
        Some(())
    }
}

fn inside_quotes(text: &str) -> String {
    let quoted = quote(text);
    quoted[1..quoted.len() - 1].to_owned()
}

fn source(pieces: &[Piece], escape: impl Fn(&str) -> String) -> String {
    let runs = pieces.chunk_by(|one, next| one.interpolation.is_none() && next.interpolation.is_none());
    runs.map(|run| match run[0].interpolation {
        Some(expr) => format!("${{{}}}", expr.span().text()),
        None => escape(&run.iter().map(|piece| &*piece.text).collect::<String>()),
    })
    .collect()
}

/// `None` unless the text was a heredoc, and can still be one.
fn heredoc(span: &Span, pieces: &[Piece]) -> Option<String> {
    let old = span.text().replace("\r\n", "\n");
    let (opening, rest) = old.split_once('\n').filter(|_| old.starts_with("<<"))?;
    let (body, closing) = rest.split_at(rest.trim_end().rfind('\n').map_or(0, |end| end + 1));
    let new = source(pieces, |text| text.replace("\r\n", "\n").replace("${", "$${").replace("%{", "%%{"));
    let margins =
        body.lines().filter(|line| !line.trim().is_empty()).map(|line| &line[..line.len() - line.trim_start().len()]);
    let margin = margins.min_by_key(|margin| margin.len()).filter(|_| opening.starts_with("<<-")).unwrap_or_default();
    let lines = new.lines().map(|line| if line.is_empty() { "\n".to_owned() } else { format!("{margin}{line}\n") });
    let fits = new.ends_with('\n') && new.lines().all(|line| line.trim() != closing.trim());
    fits.then(|| format!("{opening}\n{}{closing}", lines.collect::<String>()))
}
