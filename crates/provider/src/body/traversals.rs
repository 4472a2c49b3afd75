//! The references that a body makes.

use terrane_syntax::{Body, Expr, Name, Traversal};

use super::dynamic::{Dynamic, made_kind};
use crate::Block;

/// Those to the iterators of dynamic blocks are left out. What does not fit the schema is passed over, for
/// [`decode`](super::decode) to report.
pub fn traversals(body: &Body, schema: &Block) -> Vec<Traversal> {
    let mut search = Search::default();
    search.body(body, schema);
    search.found
}

#[derive(Default)]
struct Search {
    iterators: Vec<Name>,
    found: Vec<Traversal>,
}

impl Search {
    fn expr(&mut self, expr: &Expr) {
        let free = expr.traversals().into_iter().filter(|traversal| !self.iterators.contains(&traversal.root));
        self.found.extend(free.cloned());
    }

    fn body(&mut self, body: &Body, schema: &Block) {
        let (content, ..) = body.partial_content(schema);
        content.attributes.iter().for_each(|attribute| self.expr(&attribute.expr));
        for block in &content.blocks {
            let Some(nested) = schema.written_as_block(made_kind(block)) else { continue };
            match Dynamic::read(block, !nested.labels().is_empty()) {
                None => self.body(&block.body, &nested.block),
                Some(Ok(dynamic)) => {
                    self.expr(&dynamic.for_each);
                    self.iterators.push(dynamic.iterator);
                    dynamic.label.iter().for_each(|label| self.expr(label));
                    self.body(&dynamic.content, &nested.block);
                    self.iterators.pop();
                }
                Some(Err(_)) => {}
            }
        }
    }
}
