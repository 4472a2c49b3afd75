//! Addresses with `*` in their names or keys, as `-target` and `-exclude` take them.

use std::fmt;
use std::str::FromStr;

use crate::text::{Part, Reader, serde_as_text};
use crate::{
    AbsResourceInstance, AddressError, ConfigResource, InstanceKey, ModuleInstance, Name, ResourceMode, Target,
};

/// The argument of `-target` or `-exclude`.
#[derive(Clone, PartialEq)]
pub enum Selector {
    Address(Target),
    Pattern(Pattern),
}

/// A `*` stands for any part of one name or key. In a quoted key it is only a star, since keys such as
/// `"*.example.com"` are common.
#[derive(Clone, PartialEq)]
pub struct Pattern {
    text: String,
    calls: Vec<Step>,
    /// Without one, the pattern takes in all that lies in the modules.
    resource: Option<(ResourceMode, Name, Step)>,
}

#[derive(Clone, PartialEq)]
struct Step {
    name: Name,
    key: KeyPattern,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum KeyPattern {
    Any,
    Exact(InstanceKey),
    Like(Name),
}

impl KeyPattern {
    pub(crate) fn of(key: &InstanceKey) -> Self {
        if key.is_none() { Self::Any } else { Self::Exact(key.clone()) }
    }

    fn matches(&self, key: &InstanceKey) -> bool {
        match (self, key) {
            (Self::Any, _) => true,
            (Self::Exact(wanted), _) => wanted == key,
            (Self::Like(pattern), InstanceKey::String(key)) => is_like(pattern, key),
            (Self::Like(pattern), InstanceKey::Int(index)) => is_like(pattern, &index.to_string()),
            (Self::Like(_), InstanceKey::None) => false,
        }
    }

    /// Whether the first steps of a module instance have such keys.
    pub(crate) fn all_match<'a>(patterns: impl IntoIterator<Item = &'a Self>, module: &ModuleInstance) -> bool {
        patterns.into_iter().zip(module.steps()).all(|(pattern, step)| pattern.matches(&step.key))
    }
}

fn is_like(pattern: &str, text: &str) -> bool {
    let Some((start, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(start).and_then(|text| text.strip_suffix(end));
    between.and_then(|text| middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))).is_some()
}

impl Pattern {
    pub fn contains(&self, instance: &AbsResourceInstance) -> bool {
        self.may_contain(&instance.config())
            && KeyPattern::all_match(self.module_keys(), &instance.module)
            && self.resource.as_ref().is_none_or(|(.., step)| step.key.matches(&instance.key))
    }

    /// Whether the names match, whatever the keys turn out to be.
    pub fn may_contain(&self, block: &ConfigResource) -> bool {
        let (names, resource) = (block.module.names(), &block.resource);
        let is_within = names.len() >= self.calls.len()
            && self.calls.iter().zip(names).all(|(step, name)| is_like(&step.name, name));
        is_within
            && self.resource.as_ref().is_none_or(|(mode, type_name, step)| {
                names.len() == self.calls.len()
                    && *mode == resource.mode
                    && is_like(type_name, &resource.type_name)
                    && is_like(&step.name, &resource.name)
            })
    }

    /// Whether it takes every instance of the blocks whose names match.
    pub fn takes_every_key(&self) -> bool {
        self.takes_whole_resources() && self.module_keys().all(|key| *key == KeyPattern::Any)
    }

    pub(crate) fn takes_whole_resources(&self) -> bool {
        self.resource.as_ref().is_none_or(|(.., step)| step.key == KeyPattern::Any)
    }

    pub(crate) fn module_keys(&self) -> impl Iterator<Item = &KeyPattern> {
        self.calls.iter().map(|step| &step.key)
    }

    fn read(text: &str, reader: &mut Reader) -> Result<Self, String> {
        let mut calls = Vec::new();
        while let Some(name) = reader.call()? {
            calls.push(Step { name, key: key_pattern(reader) });
        }
        let resource = match reader.is_done() {
            true => None,
            false => {
                let resource = reader.resource()?;
                Some((resource.mode, resource.type_name, Step { name: resource.name, key: key_pattern(reader) }))
            }
        };
        Ok(Self { text: text.trim().to_owned(), calls, resource })
    }
}

fn key_pattern(reader: &mut Reader) -> KeyPattern {
    match reader.0.pop_front_if(|part| matches!(part, Part::KeyPattern(_))) {
        Some(Part::KeyPattern(pattern)) if &*pattern == "*" => KeyPattern::Any,
        Some(Part::KeyPattern(pattern)) => KeyPattern::Like(pattern),
        _ => KeyPattern::of(&reader.key()),
    }
}

impl FromStr for Selector {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        match text.parse() {
            Err(_) if text.contains('*') => {
                Reader::parse_with_wildcards(text, |reader| Pattern::read(text, reader)).map(Self::Pattern)
            }
            address => address.map(Self::Address),
        }
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(target) => target.fmt(out),
            Self::Pattern(pattern) => out.write_str(&pattern.text),
        }
    }
}

serde_as_text!(Selector);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_part_of_one_name_or_key() {
        for (pattern, address, is_match) in [
            ("x.web_*", "x.web_a[0]", true),
            ("x.web_*", "module.m.x.web_a", false),
            ("x.web_*", "data.x.web_a", false),
            ("*.*", "x.y", true),
            ("data.*.*", "data.x.y", true),
            ("x.a*b*c", "x.a-b-b-c", true),
            ("x.a*b*c", "x.ac", false),
            ("x.ab*ba", "x.aba", false),
            ("x.y[*]", "x.y", true),
            ("x.y[prod-*]", r#"x.y["prod-eu"]"#, true),
            ("x.y[prod-*]", r#"x.y["test-eu"]"#, false),
            ("x.y[1*]", "x.y[12]", true),
            (r#"x.*["*.org"]"#, r#"x.y["www.org"]"#, false),
            (r#"x.*["*.org"]"#, r#"x.y["*.org"]"#, true),
            ("module.*", "module.a[1].module.b.x.y", true),
            ("module.*", "x.y", false),
            ("module.a[*].x.y", r#"module.a["k"].x.y"#, true),
            ("module.a[*].x.y", "module.a[0].module.b.x.y", false),
            ("module.a[0].x.*", "module.a[1].x.y", false),
        ] {
            let Ok(Selector::Pattern(parsed)) = pattern.parse() else { panic!("{pattern} is no pattern") };
            assert_eq!(parsed.contains(&address.parse().unwrap()), is_match, "{address} in {pattern}");
        }
    }

    #[test]
    fn a_star_in_quotes_makes_no_pattern_and_half_an_address_is_refused() {
        assert!(matches!(r#"x.y["*.org"]"#.parse(), Ok(Selector::Address(_))));
        for text in ["*", "x.*.z", "x.*[", "x.*[a]", "x.y[*][*]", "x[*].y", "module.*.x"] {
            assert!(text.parse::<Selector>().is_err(), "{text}");
        }
        assert!("x.*".parse::<Target>().is_err());
    }
}
