//! The form of a `dynamic` block.

use terrane_syntax::{Block, Body, BodySchema, Diagnostic, Diagnostics, Expr, Name};

pub(super) const KEYWORD: &str = "dynamic";

pub struct Dynamic {
    pub for_each: Expr,
    pub iterator: Name,
    /// The key of each block, for a map of blocks.
    pub label: Option<Expr>,
    pub content: Body,
}

/// The type of block that this one is, or makes.
pub fn made_kind(block: &Block) -> &Name {
    block.labels.first().filter(|_| &*block.kind == KEYWORD).unwrap_or(&block.kind)
}

impl Dynamic {
    /// `None` for a block that is written out.
    pub fn read(block: &Block, has_label: bool) -> Option<Result<Self, Diagnostics>> {
        (&*block.kind == KEYWORD && !block.labels.is_empty()).then(|| Self::read_body(block, has_label))
    }

    fn read_body(block: &Block, has_label: bool) -> Result<Self, Diagnostics> {
        let required: &[&str] = if has_label { &["for_each", "labels"] } else { &["for_each"] };
        let schema = BodySchema { required, optional: &["iterator"], blocks: &[("content", &[])] };
        let (content, diagnostics) = block.body.content(&schema);
        let Some(for_each) = content.expr("for_each").filter(|_| !diagnostics.has_errors()) else {
            return Err(diagnostics);
        };
        let iterator = match content.expr("iterator") {
            None => made_kind(block).clone(),
            Some(expr) => expr.as_keyword().ok_or_else(|| {
                Diagnostic::error("the iterator must be a single name").at(expr.span()).help("write `iterator = item`")
            })?,
        };
        let label = content.expr("labels").map(|expr| match expr.as_list() {
            Some([label]) => Ok(label.clone()),
            _ => Err(Diagnostic::error("these blocks take one label").at(expr.span()).help("write `labels = [KEY]`")),
        });
        let body = match content.blocks.as_slice() {
            [only] => only.body.clone(),
            [] => {
                let error = Diagnostic::error("this dynamic block has no `content` block").at(&block.header);
                return Err(error.help("add `content { ... }`, with the body of the blocks to make").into());
            }
            [first, second, ..] => {
                let error = Diagnostic::error("a dynamic block takes one `content` block").at(&second.header);
                return Err(error.related(&first.header, "the first").into());
            }
        };
        Ok(Self { for_each: for_each.clone(), iterator, label: label.transpose()?, content: body })
    }
}
