//! The blocks for one resource, with the comments that say what is left to do.

use std::collections::BTreeSet;

use terrane_address::{InstanceKey, Resource};
use terrane_lang::quote;
use terrane_provider::ImportTarget;
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_value::{Path, Step, Value};

use super::body::literal;
use super::code::{Body, Term};
use super::fit::{Fit, Tripwire, Verdict};
use super::repetition::merge;
use super::{Generated, Origin, Undescribed, formatted};

pub(super) struct Instance<'a> {
    pub key: &'a InstanceKey,
    pub object: &'a Undescribed,
    pub fit: &'a Fit,
    pub body: Body,
}

pub(super) fn write(
    resource: &Resource,
    mut instances: Vec<Instance>,
    objects: Vec<usize>,
) -> Result<Generated, Diagnostics> {
    instances.sort_by_key(|instance| instance.key);
    let first = instances[0].object;
    let provider =
        first.provider_argument.iter().map(|provider| ("provider".to_owned(), Term::Text(provider.to_string())));
    let (mut body, locals) = repeat(resource, &instances)?;
    body.leading.extend(provider.clone());
    let ignored: BTreeSet<_> =
        instances.iter().flat_map(|instance| &instance.fit.ignore_changes).map(traversal).collect();
    let tripwires: BTreeSet<_> = instances.iter().flat_map(|instance| &instance.fit.tripwires).collect();
    let mut lifecycle = Body { blocks: tripwires.into_iter().map(condition).collect(), ..Body::default() };
    if !ignored.is_empty() {
        lifecycle
            .arguments
            .push(("ignore_changes".to_owned(), Term::List(ignored.into_iter().map(Term::Text).collect())));
    }
    if lifecycle != Body::default() {
        body.blocks.push(("lifecycle".to_owned(), lifecycle));
    }
    let comments: BTreeSet<_> = instances.iter().flat_map(comments).collect();
    let comments: String = comments.into_iter().map(|comment| format!("# {comment}\n")).collect();
    let import = match &first.origin {
        Origin::Imported(..) => String::new(),
        Origin::Listed(target) => {
            let name = match target {
                ImportTarget::Id(id) => ("id".to_owned(), Term::Text(terrane_lang::quote(id))),
                ImportTarget::Identity(identity) => ("identity".to_owned(), identity_term(identity)),
            };
            let to = ("to".to_owned(), Term::Text(resource.to_string()));
            let arguments = [to].into_iter().chain(provider).chain([name]).collect();
            formatted(format!("import {}\n", Body { arguments, ..Body::default() }))?
        }
    };
    Ok(Generated {
        objects,
        type_name: resource.type_name.to_string(),
        resource: formatted(format!(
            "{locals}{comments}resource \"{}\" \"{}\" {body}\n",
            resource.type_name, resource.name
        ))?,
        import,
        needs_values: instances.iter().any(|instance| !instance.fit.to_fill_in.is_empty()),
        is_unclean: instances
            .iter()
            .any(|instance| instance.fit.verdict != Verdict::Clean || !instance.fit.lost.is_empty()),
    })
}

fn condition(Tripwire { field, condition }: &Tripwire) -> (String, Body) {
    let (kind, condition, message) = match condition {
        Some(condition) => {
            ("postcondition", condition.as_str(), "This plan would send it to the cloud. Write the real value first.")
        }
        // It must refer to something.
        None => ("precondition", "terraform.workspace == \"\"", "Write the real value, and remove this condition."),
    };
    let message = quote(&format!("`{field}` holds a placeholder. {message}"));
    let arguments = [("condition", condition.to_owned()), ("error_message", message)];
    (
        kind.to_owned(),
        Body { arguments: arguments.map(|(name, text)| (name.to_owned(), Term::Text(text))).into(), ..Body::default() },
    )
}

fn identity_term(identity: &Value) -> Term {
    let entries = identity.entries().into_iter().flatten().filter(|(_, value)| !value.is_null());
    Term::Object(entries.map(|(name, value)| (name.to_string(), literal(value))).collect())
}

/// The body for all instances, and the `locals` block that it needs, if any.
fn repeat(resource: &Resource, instances: &[Instance]) -> Result<(Body, String), Diagnostic> {
    let bodies: Vec<_> = instances.iter().map(|instance| &instance.body).collect();
    let names = instances.iter().map(|instance| match instance.key {
        InstanceKey::String(name) => Some(name.to_string()),
        _ => None,
    });
    let is_alike = bodies.iter().all(|body| *body == bodies[0]);
    if let [Instance { key: InstanceKey::None, body, .. }] = instances {
        Ok((body.clone(), String::new()))
    } else if let Some(names) = names.collect::<Option<Vec<_>>>() {
        let (mut body, objects) = merge(&bodies, "each.value");
        let set = Term::Call("toset", Box::new(Term::List(names.iter().map(|name| Term::Text(quote(name))).collect())));
        body.leading.push((
            "for_each".to_owned(),
            if is_alike { set } else { Term::Object(names.into_iter().zip(objects).collect()) },
        ));
        Ok((body, String::new()))
    } else if instances.iter().zip(0..).all(|(instance, index)| *instance.key == InstanceKey::Int(index)) {
        let local = format!("{}_{}", resource.type_name, resource.name);
        let (mut body, objects) = merge(&bodies, &format!("local.{local}[count.index]"));
        body.leading.push(("count".to_owned(), Term::Text(instances.len().to_string())));
        let locals = Body { arguments: vec![(local, Term::List(objects))], ..Body::default() };
        Ok((body, if is_alike { String::new() } else { format!("locals {locals}\n\n") }))
    } else {
        let keys: Vec<_> = instances.iter().map(|instance| format!("{resource}{}", instance.key)).collect();
        Err(Diagnostic::error(format!("no `count` or `for_each` gives the instances of {resource} that are imported"))
            .detail(format!("They are {}.", keys.join(", ")))
            .help("key them all by strings, or by the numbers from 0 up without a gap"))
    }
}

fn comments(instance: &Instance) -> Vec<String> {
    let Fit { to_fill_in, lost, verdict, .. } = instance.fit;
    let subject =
        if *instance.key == InstanceKey::None { "This".to_owned() } else { format!("Instance {}", instance.key) };
    let fill_in = (!to_fill_in.is_empty()).then(|| {
        format!(
            "TODO: fill in {}, which is secret or cannot be read back. Until then the object keeps its own.",
            to_fill_in.join(", ")
        )
    });
    let flaw = match verdict {
        Verdict::Clean => None,
        Verdict::Refused(message) => {
            Some(format!("TODO: the provider refuses this, the nearest configuration found: {message}"))
        }
        Verdict::NoCreate(message) => {
            Some(format!("TODO: the provider would not create an object from this: {message}"))
        }
        Verdict::Changes { replaces, fields, .. } => {
            let change = if *replaces { "a REPLACEMENT" } else { "an update" };
            let fields =
                if fields.is_empty() { "values that the provider computes".to_owned() } else { fields.join(", ") };
            Some(format!("TODO: check {fields}. {subject} plans {change}, and no value that was read back avoids it."))
        }
    };
    let lost = (!lost.is_empty()).then(|| {
        format!(
            "TODO: add {}. The object has a value there, which the provider does not take back as it is.",
            lost.join(", ")
        )
    });
    fill_in.into_iter().chain(lost).chain(flaw).collect()
}

fn traversal(path: &Path) -> String {
    let step = |step: &Step| match step {
        Step::Attr(name) => format!(".{name}"),
        Step::Key(key) => format!("[{}]", quote(key)),
        Step::Index(index) => format!("[{index}]"),
        Step::Element(_) => String::new(),
    };
    path.iter().map(step).collect::<String>().trim_start_matches('.').to_owned()
}
