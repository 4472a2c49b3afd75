//! What the rules say about writing code for an object, which they know as `self`.

use std::collections::BTreeMap;

use terrane_lang::evaluate;
use terrane_syntax::{Diagnostic, Diagnostics, Expr};
use terrane_value::{Type, Value};

use crate::Rules;
use crate::facts::errors;
use crate::rule::{self, matches};
use crate::way::holds;

/// Arguments go by their names joined with dots, as in `root_block_device.iops`.
#[derive(Default)]
pub struct Writing {
    /// What the cloud assigns or repeats, or would refuse in a create.
    pub left_out: Vec<String>,
    /// What the cloud reports otherwise later on, where that would replace the object.
    pub create_only: Vec<String>,
    /// Arguments that an import gives under another name, or not at all.
    pub written_as: BTreeMap<String, Value>,
}

impl Writing {
    pub fn leaves_out(&self, argument: &str) -> bool {
        let outer = argument.match_indices('.').map(|(end, _)| &argument[..end]);
        outer.chain([argument]).any(|name| self.left_out.iter().any(|pattern| matches(pattern, name)))
    }
}

impl Rules {
    /// From all rules that apply; the first to name an argument decides. `linked` are those that refer to a resource.
    pub fn writing(&self, type_name: &str, object: &Value, linked: &[&str]) -> Result<Writing, Diagnostics> {
        let linked = Value::set(Type::String, linked.iter().map(|name| Value::string(*name)));
        let scope = rule::scope(object, Value::dynamic()).with("linked", linked);
        let entries = |expr: &Option<Expr>| -> Result<Vec<(String, Value)>, Diagnostics> {
            let Some(expr) = expr else { return Ok(Vec::new()) };
            let value = evaluate(expr, &scope)?;
            let error = || Diagnostic::error("this must be an object, with arguments as its keys").at(expr.span());
            Ok(value
                .entries()
                .ok_or_else(error)?
                .iter()
                .map(|(name, value)| (name.to_string(), value.clone()))
                .collect())
        };
        let (mut writing, mut left_out) = (Writing::default(), BTreeMap::new());
        for rule in self.of(type_name) {
            let says_how = rule.left_out.is_some() || rule.written_as.is_some() || !rule.create_only.is_empty();
            if says_how && holds(rule, object).map_err(errors)? {
                entries(&rule.left_out)?.into_iter().for_each(|(name, is)| _ = left_out.entry(name).or_insert(is));
                entries(&rule.written_as)?
                    .into_iter()
                    .for_each(|(name, as_)| _ = writing.written_as.entry(name).or_insert(as_));
                writing.create_only.extend(rule.create_only.iter().cloned());
            }
        }
        writing.left_out =
            left_out.into_iter().filter(|(_, is)| is.as_bool() == Some(true)).map(|(name, _)| name).collect();
        Ok(writing)
    }

    /// The arguments of a type that objects of another may stand for, each with whether a type is such a one.
    pub fn inline_arguments<'a>(
        &'a self,
        type_name: &'a str,
    ) -> impl Iterator<Item = (&'a str, impl Fn(&str) -> bool)> {
        self.own.iter().chain(rule::built_in(type_name).map(|rule| -> &'a rule::Rule { rule })).flat_map(move |rule| {
            let arguments = rule.inline_in.iter().filter_map(move |it| it.strip_prefix(type_name)?.strip_prefix('.'));
            arguments.map(move |argument| (argument, move |part: &str| rule.covers(part)))
        })
    }

    /// By default, the word after the provider's name.
    pub fn service<'a>(&'a self, type_name: &'a str) -> &'a str {
        let given = self.of(type_name).into_iter().find_map(|rule| rule.service.as_deref());
        given.or_else(|| type_name.split('_').nth(1)).unwrap_or(type_name)
    }
}
