//! Bodies of configuration, read by a provider's schema.

mod decode;
mod dynamic;
mod locate;
mod reference;
mod traversals;

use std::borrow::Cow;

use terrane_value::Type;

pub use decode::decode;
pub use dynamic::{Dynamic, made_kind};
pub(crate) use locate::locate;
pub use reference::check_reference;
pub use traversals::traversals;

use crate::{Attribute, Block, Nested, Nesting};

impl terrane_syntax::Schema for Block {
    fn has_attribute(&self, name: &str) -> bool {
        self.attributes.contains_key(name)
    }

    fn block_labels(&self, name: &str) -> Option<&[&str]> {
        match (self.blocks.get(name), self.attributes.get(name)) {
            (Some(nested), _) => Some(nested.labels()),
            (_, Some(attribute)) => attribute.block_element().map(|_| &[][..]),
            _ => (name == dynamic::KEYWORD).then_some(&["type"]),
        }
    }

    fn required(&self) -> Vec<&str> {
        self.attributes.iter().filter(|(_, attribute)| attribute.required).map(|(name, _)| name.as_str()).collect()
    }

    fn names(&self) -> Vec<&str> {
        Block::names(self).filter(|name| !self.attributes.get(*name).is_some_and(Attribute::is_computed_only)).collect()
    }
}

impl Block {
    /// The schema of the blocks of this type. The old SDK has lists and sets of objects that are attributes to the
    /// protocol, and that may be written as blocks all the same.
    pub fn written_as_block(&self, name: &str) -> Option<Cow<'_, Nested>> {
        if let Some(nested) = self.blocks.get(name) {
            return Some(Cow::Borrowed(nested));
        }
        let attribute = self.attributes.get(name)?;
        let members = attribute.block_element()?.as_object()?.iter();
        let attributes = members.map(|(name, ty)| (name.to_string(), Attribute::new(ty.clone()).optional()));
        let nesting = if attribute.ty.is_set() { Nesting::Set } else { Nesting::List };
        Some(Cow::Owned(Nested::new(nesting, Block::new(attributes.collect(), Default::default()))))
    }
}

impl Attribute {
    fn block_element(&self) -> Option<&Type> {
        let is_candidate = self.nested.is_none() && self.ty.is_sequence();
        self.ty.element().filter(|element| is_candidate && element.as_object().is_some())
    }
}

impl Nested {
    fn labels(&self) -> &'static [&'static str] {
        if self.nesting == Nesting::Map { &["key"] } else { &[] }
    }
}
