//! Configuration for objects that exist already.

mod body;
mod code;
mod document;
mod fit;
mod labels;
mod links;
mod parts;
mod repetition;
mod resource;
mod secrets;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use futures::{StreamExt, TryStreamExt, stream};
use indexmap::IndexMap;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::DfsPostOrder;
use terrane_address::{InstanceKey, LocalProviderConfig, Resource, ResourceMode};
use terrane_naming::Rules;
use terrane_provider::{Object, ProviderReader, Schema};
use terrane_syntax::{Diagnostics, SourceFile};
use terrane_value::Value;

pub use body::{Refer, block_code, value_code};
pub use code::key_code;
pub use document::{as_people_write_it, decode as decode_document};
use fit::{Fit, Guide, Verdict};
use labels::Unlabelled;
pub use links::{Links, Owner};
pub use parts::Parts;
use resource::Instance;
pub use secrets::has_unmarked_secret;

/// An object to write a resource for.
pub struct Undescribed {
    pub type_name: String,
    pub schema: Arc<Schema>,
    pub provider: Arc<dyn ProviderReader>,
    /// The `provider` argument, unless the type implies it.
    pub provider_argument: Option<LocalProviderConfig>,
    /// As an import gives it.
    pub object: Object,
    pub origin: Origin,
    /// Sensitive texts that its id was made from. An argument that holds one is a secret.
    pub secrets: Vec<String>,
}

pub enum Origin {
    /// It was listed with this identity or id, and needs a label and an import block.
    Listed(terrane_provider::ImportTarget),
    /// An import block names it already, with this label and key.
    Imported(String, InstanceKey),
}

/// An object that a resource of the root module manages, which generated code may refer to.
pub struct Described {
    pub resource: Resource,
    pub key: InstanceKey,
    pub schema: Arc<Schema>,
    pub value: Value,
}

/// The code for one resource.
pub struct Generated {
    /// Positions among the objects given.
    pub objects: Vec<usize>,
    pub type_name: String,
    pub resource: String,
    /// Empty if the configuration has the import block already.
    pub import: String,
    /// It holds a placeholder or leaves out a secret, as its comment says.
    pub needs_values: bool,
    /// It is refused, plans a change or lacks a setting, as its comment says.
    pub is_unclean: bool,
}

pub struct Request<'a> {
    pub objects: &'a [Undescribed],
    pub described: &'a [Described],
    /// Those that the state holds.
    pub parts: Parts,
    pub rules: &'a Rules,
    /// Whether the configuration has a resource of this type and label.
    pub is_declared: &'a (dyn Fn(&str, &str) -> bool + Sync),
    pub parallelism: usize,
    /// Called as each object is done.
    pub progress: &'a (dyn Fn() + Sync),
}

/// The resources, in the order of their types and labels, and an error for each that could not be written.
pub async fn generate(mut request: Request<'_>) -> Result<(Vec<Generated>, Diagnostics), Diagnostics> {
    let Request { objects, described, rules, .. } = request;
    objects.iter().for_each(|one| request.parts.add(rules, &one.type_name, &one.schema, &one.object.value));
    let new = objects.iter().map(|one| Owner {
        type_name: &one.type_name,
        block: &one.schema.block,
        value: &one.object.value,
    });
    let old = described.iter().map(|one| Owner {
        type_name: &one.resource.type_name,
        block: &one.schema.block,
        value: &one.value,
    });
    let links = Links::new(new.chain(old).collect());

    let fitting = (0..objects.len()).map(|position| fit_one(&request, &links, position));
    let fits: Vec<Fit> = stream::iter(fitting.collect::<Vec<_>>()).buffered(request.parallelism).try_collect().await?;
    let uses: Vec<_> =
        objects.iter().zip(&fits).enumerate().map(|(position, (one, fit))| uses(&links, position, one, fit)).collect();
    let addresses = addresses(&request, &links, &uses);

    let mut groups = IndexMap::<_, Vec<_>>::new();
    (0..objects.len()).for_each(|position| groups.entry(&addresses[position].0).or_default().push(position));
    groups.sort_unstable_keys();
    let ranks = ranks(&groups, &addresses, &uses);
    let write = |(resource, positions): (&&Resource, &Vec<usize>)| {
        let instance = |&position: &usize| {
            let mut refer = |argument: Option<&str>, text: &str| {
                let link = links.find(position, argument, text)?;
                let (target, key) = &addresses[link.owner];
                // The id of an object that is to be replaced is unknown, which would spread the change.
                let is_replaced =
                    matches!(fits.get(link.owner), Some(Fit { verdict: Verdict::Changes { replaces: true, .. }, .. }));
                let is_earlier = ranks.get(target).is_none_or(|rank| *rank < ranks[*resource]);
                (is_earlier && !is_replaced).then(|| (format!("{target}{key}.{}", link.attribute), link.length))
            };
            let (object, fit) = (&objects[position], &fits[position]);
            Instance {
                key: &addresses[position].1,
                object,
                fit,
                body: body::body(&object.schema.block, &fit.config, &mut refer),
            }
        };
        resource::write(resource, positions.iter().map(instance).collect(), positions.clone())
    };
    let mut errors = Diagnostics::new();
    Ok((groups.iter().filter_map(|group| errors.collect(write(group))).collect(), errors))
}

/// The whole of a file of generated resources.
pub fn file_text(resources: &[Generated]) -> String {
    with_header(resources.iter().flat_map(|one| [&*one.import, &*one.resource]))
}

/// The same as a file for each service and one for the imports, by their names without an ending.
pub fn file_texts(resources: &[Generated], rules: &Rules) -> BTreeMap<String, String> {
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for one in resources {
        files.entry(rules.service(&one.type_name)).or_default().push(&*one.resource);
        if !one.import.is_empty() {
            files.entry("imports").or_default().push(&*one.import);
        }
    }
    files.into_iter().map(|(name, blocks)| (name.to_owned(), with_header(blocks.into_iter()))).collect()
}

fn with_header<'a>(blocks: impl Iterator<Item = &'a str>) -> String {
    let header = "# Generated by terrane from objects that exist. Review it before you apply it.\n";
    [header].into_iter().chain(blocks.filter(|block| !block.is_empty())).collect::<Vec<_>>().join("\n")
}

async fn fit_one(request: &Request<'_>, links: &Links<'_>, position: usize) -> Result<Fit, Diagnostics> {
    let Undescribed { type_name, object, .. } = &request.objects[position];
    let refers = |(name, value): &(&terrane_value::Name, &Value)| {
        let mut texts = value.children().iter().chain([*value]).filter_map(Value::as_str);
        texts.any(|text| links.find(position, Some(name), text).is_some())
    };
    let linked: Vec<_> = object.value.entries().into_iter().flatten().filter(refers).map(|(name, _)| &**name).collect();
    let mut writing = request.rules.writing(type_name, &object.value, &linked)?;
    let (separate, inline) = request.parts.of(request.rules, type_name, &object.value);
    writing.left_out.extend(separate);
    let fit = fit::fit(&request.objects[position], Guide { writing, inline }).await;
    (request.progress)();
    Ok(fit)
}

/// What an object's configuration could refer to.
struct Uses {
    owners: Vec<usize>,
    /// Those that it may belong to, the likeliest first.
    parents: Vec<usize>,
}

fn uses(links: &Links, position: usize, one: &Undescribed, fit: &Fit) -> Uses {
    let mut found = Vec::new();
    body::body(&one.schema.block, &fit.config, &mut |argument, text| {
        let attribute = argument.and_then(|name| one.schema.block.attributes.get(name));
        // An attachment belongs to its role rather than to its policy.
        let rank = attribute.map(|attribute| (!attribute.required, text.starts_with("arn:")));
        found.extend(links.find(position, argument, text).map(|link| (rank, link.owner)));
        None
    });
    found.sort_by_key(|(rank, _)| *rank);
    let parents = found.iter().filter(|(rank, _)| rank.is_some()).map(|(_, owner)| *owner).collect();
    Uses { owners: found.into_iter().map(|(_, owner)| owner).collect(), parents }
}

/// The address of each object, followed by those of the objects that are managed already.
fn addresses(request: &Request, links: &Links, uses: &[Uses]) -> Vec<(Resource, InstanceKey)> {
    const GENERATIONS: usize = 4;
    let name = |(position, one): (usize, &Undescribed)| match &one.origin {
        Origin::Imported(label, _) => Some(label.clone()),
        Origin::Listed(_) => {
            labels::own_name(&one.object, |name, text| links.find(position, Some(name), text).is_some())
        }
    };
    let described = request.described.iter();
    let names: Vec<_> = request
        .objects
        .iter()
        .enumerate()
        .map(name)
        .chain(described.clone().map(|one| Some(one.resource.name.to_string())))
        .collect();
    let unlabelled = request.objects.iter().enumerate().map(|(position, one)| {
        let ancestors =
            std::iter::successors(uses[position].parents.first(), |&&parent| uses.get(parent)?.parents.first());
        let partner = uses[position].parents.get(1).and_then(|&partner| names[partner].clone());
        let parent = ancestors.take(GENERATIONS).find_map(|&ancestor| names[ancestor].clone());
        Unlabelled { type_name: &one.type_name, name: names[position].clone(), parent, partner, object: &one.object }
    });
    let labels = labels::assign(&unlabelled.collect::<Vec<_>>(), request.is_declared);
    let new = request.objects.iter().zip(labels).map(|(one, label)| {
        let (label, key) = match &one.origin {
            Origin::Imported(label, key) => (label.clone(), key.clone()),
            Origin::Listed(_) => (label, InstanceKey::None),
        };
        (Resource { mode: ResourceMode::Managed, type_name: one.type_name.as_str().into(), name: label.into() }, key)
    });
    new.chain(described.map(|one| (one.resource.clone(), one.key.clone()))).collect()
}

/// An order of the new resources in which each comes after those it uses, but for the uses that would close a cycle.
fn ranks<'a>(
    groups: &IndexMap<&'a Resource, Vec<usize>>,
    addresses: &[(Resource, InstanceKey)],
    uses: &[Uses],
) -> HashMap<&'a Resource, usize> {
    let mut graph = DiGraph::<&Resource, ()>::new();
    groups.keys().for_each(|resource| _ = graph.add_node(resource));
    for (from, positions) in groups.values().enumerate() {
        let used = positions.iter().flat_map(|&position| &uses[position].owners);
        for to in used.filter_map(|&owner| groups.get_index_of(&addresses[owner].0)) {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), ());
        }
    }
    let mut ranks = HashMap::new();
    let mut walk = DfsPostOrder::empty(&graph);
    for start in graph.node_indices() {
        walk.move_to(start);
        while let Some(node) = walk.next(&graph) {
            ranks.insert(graph[node], ranks.len());
        }
    }
    ranks
}

fn formatted(text: String) -> Result<String, Diagnostics> {
    terrane_syntax::format(&SourceFile::new("<generated>", text))
}
