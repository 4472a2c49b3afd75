//! The functions as editors show them. Their types come from their definitions, and the words from `signatures.txt`.

use terrane_value::Type;

use super::definition::{ANY, Parameter};
use super::{Body, Special, find};

pub struct Signature {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Vec<NamedParameter>,
    pub variadic: Option<NamedParameter>,
    pub returns: Type,
}

pub struct NamedParameter {
    pub name: &'static str,
    pub ty: Type,
    pub is_nullable: bool,
}

/// In order of name.
pub fn signatures() -> impl Iterator<Item = Signature> {
    include_str!("signatures.txt").lines().filter_map(signature)
}

fn signature(line: &'static str) -> Option<Signature> {
    let (head, description) = line.split_once(") ")?;
    let (name, names) = head.split_once('(')?;
    let (function, mut names) = (find(name)?, names.split_terminator(", "));
    let (mut parameters, rest, returns) = match function.body {
        Body::Special(Special::Try) => (Vec::new(), Some(ANY), Type::Dynamic),
        Body::Special(Special::Can) => (vec![ANY], None, Type::Bool),
        Body::Special(Special::Convert) => (vec![ANY.null(), ANY], None, Type::Dynamic),
        _ => (function.parameters.clone(), function.rest.clone(), function.result.clone().unwrap_or(Type::Dynamic)),
    };
    // Those that `min` and its like require are shown as part of the rest.
    parameters.truncate(names.clone().count().checked_sub(rest.iter().len())?);
    let mut named = |it: Parameter| Some(NamedParameter { name: names.next()?, ty: it.ty, is_nullable: it.null });
    let parameters = parameters.into_iter().map(&mut named).collect::<Option<_>>()?;
    let variadic = rest.map_or(Some(None), |rest| named(rest).map(Some))?;
    Some(Signature { name, description, parameters, variadic, returns })
}

#[cfg(test)]
#[test]
fn every_function_has_a_line_that_names_its_parameters() {
    let mut names: Vec<_> = super::names().collect();
    names.sort_unstable();
    assert_eq!(signatures().map(|signature| signature.name).collect::<Vec<_>>(), names);
}
