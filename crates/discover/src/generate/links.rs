//! Which resource a value is the id or the ARN of.

use std::collections::HashMap;

use terrane_provider::Block;
use terrane_value::Value;

/// An object that code may refer to.
pub struct Owner<'a> {
    pub type_name: &'a str,
    pub block: &'a Block,
    pub value: &'a Value,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    /// The position of the owner.
    pub owner: usize,
    pub attribute: &'static str,
    /// How much of the text the attribute stands for. The rest is a path below an ARN.
    pub length: usize,
}

pub struct Links<'a> {
    owners: Vec<Owner<'a>>,
    /// Values that the cloud made up, which mean the same wherever they stand.
    opaque: HashMap<&'a str, Vec<(usize, &'static str)>>,
    /// Ids that somebody chose, such as "web", which may as well be a coincidence.
    names: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Links<'a> {
    pub fn new(owners: Vec<Owner<'a>>) -> Self {
        let (mut opaque, mut names) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (position, owner) in owners.iter().enumerate() {
            let text = |name| {
                let shown = owner.block.attributes.get(name).is_some_and(|attribute| !attribute.sensitive);
                owner.value.attr(name)?.as_str().filter(|text| shown && !text.is_empty())
            };
            let (arn, id) = (text("arn"), text("id"));
            for (attribute, text) in [("arn", arn), ("id", id.filter(|_| id != arn))] {
                match text {
                    Some(text) if looks_made_up(text) && !owner.was_given(text) => {
                        opaque.entry(text).or_default().push((position, attribute));
                    }
                    Some(text) if attribute == "id" => names.entry(text).or_default().push(position),
                    _ => {}
                }
            }
        }
        Self { owners, opaque, names }
    }

    /// What `text` refers to, as the value of an argument of the owner at `from`. Inside a document or a map there is
    /// no `argument`.
    pub fn find(&self, from: usize, argument: Option<&str>, text: &str) -> Option<Link> {
        let below = text.match_indices(['/', ':']).rev().map(|(end, _)| end).filter(|_| text.starts_with("arn:"));
        let opaque =
            [text.len()].into_iter().chain(below).find_map(|length| match self.opaque.get(&text[..length])?[..] {
                [(owner, attribute)] => Some(Link { owner, attribute, length }),
                _ => None,
            });
        opaque.or_else(|| self.by_name(from, argument?, text)).filter(|link| link.owner != from)
    }

    /// A name is a reference only where the argument is called after the type: `role` for an `aws_iam_role`.
    fn by_name(&self, from: usize, argument: &str, text: &str) -> Option<Link> {
        let (user, wanted) = (&self.owners[from], crate::words::stem(argument));
        // A bucket's `bucket` is its own name.
        if user.type_name.ends_with(wanted) && user.value.attr("id").and_then(Value::as_str) == Some(text) {
            return None;
        }
        let likeness = |owner: &Owner| {
            let regions = user.value.attr("region").zip(owner.value.attr("region"));
            let apart = owner.type_name == user.type_name || regions.is_some_and(|(one, other)| one != other);
            let shared =
                owner.type_name.rsplit('_').zip(wanted.rsplit('_')).take_while(|(one, other)| one == other).count();
            (shared > 0 && !apart).then(|| (shared, crate::words::shared_start(owner.type_name, user.type_name)))
        };
        let mut ranked: Vec<_> =
            self.names.get(text)?.iter().filter_map(|&owner| Some((likeness(&self.owners[owner])?, owner))).collect();
        ranked.sort_unstable();
        let (best, owner) = ranked.pop()?;
        ranked.last().is_none_or(|(next, _)| *next < best).then_some(Link {
            owner,
            attribute: "id",
            length: text.len(),
        })
    }
}

impl Owner<'_> {
    /// Whether the text is the value of an argument: a name, or the id of what this object is a setting of.
    fn was_given(&self, text: &str) -> bool {
        let mut arguments =
            self.block.attributes.iter().filter(|(name, attribute)| *name != "id" && !attribute.is_computed_only());
        arguments.any(|(name, _)| self.value.attr(name).and_then(Value::as_str) == Some(text))
    }
}

fn looks_made_up(text: &str) -> bool {
    text.starts_with("arn:") || (text.len() >= 8 && text.contains(|letter: char| letter.is_ascii_digit()))
}
