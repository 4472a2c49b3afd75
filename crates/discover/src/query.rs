//! Running the `list` blocks of `.tfquery.hcl` files.

use std::collections::{BTreeMap, BTreeSet};

use futures::{StreamExt, future};
use terrane_address::{InstanceKey, Name, Reference, Resource, ResourceMode, Subject};
use terrane_config::{Repetition, ResourceConfig};
use terrane_lang::{Scope, evaluate};
use terrane_provider::{ListRequest, Listed, decode, rules::mark_sensitive, traversals};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, Traversal};
use terrane_value::{Type, Value, convert};

use crate::{Connection, Found, Site};

/// How many objects a `list` block gives unless it says otherwise.
const DEFAULT_LIMIT: u64 = 100;

/// The most instances of one `list` block.
pub const MAX_LIST_INSTANCES: usize = 100_000;

/// What one instance of a `list` block gave.
pub struct Results {
    pub resource: Resource,
    pub key: InstanceKey,
    /// With its marks.
    pub config: Value,
    pub found: Vec<Found>,
    /// The provider may have more than `limit` let it give.
    pub is_full: bool,
}

/// A `list` block, or a local value that reads one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    List(Resource),
    Local(Name),
}

struct Query<'a> {
    site: &'a Site<'a>,
    connections: BTreeMap<Resource, Connection>,
    reads: BTreeMap<Node, Vec<Traversal>>,
    values: BTreeMap<Node, Value>,
}

/// The results in an order in which each block comes after those it reads, with the providers' warnings.
pub async fn run(site: &Site<'_>) -> Result<(Vec<Results>, Diagnostics), Diagnostics> {
    let mut query = Query::new(site).await?;
    let (mut results, mut diagnostics) = (Vec::new(), Diagnostics::new());
    while query.values.len() < query.reads.len() {
        let waiting: Vec<_> = query.reads.keys().filter(|node| !query.values.contains_key(node)).cloned().collect();
        let is_ready = |node: &&Node| {
            query.reads[node].iter().filter_map(|read| query.node(read)).all(|read| query.values.contains_key(&read))
        };
        let ready: Vec<_> = waiting.iter().filter(is_ready).collect();
        if ready.is_empty() {
            let names: Vec<_> = waiting.iter().map(Node::to_string).collect();
            return Err(Diagnostic::error("lists read each other in a cycle")
                .detail(format!("These cannot run: {}.", names.join(", ")))
                .into());
        }
        for (node, outcome) in ready.iter().zip(future::join_all(ready.iter().map(|node| query.evaluate(node))).await) {
            if let Some((value, listed, warnings)) = diagnostics.collect(outcome) {
                query.values.insert((*node).clone(), value);
                results.extend(listed);
                diagnostics.extend(warnings);
            }
        }
        if diagnostics.has_errors() {
            return Err(diagnostics);
        }
    }
    Ok((results, diagnostics))
}

impl<'a> Query<'a> {
    async fn new(site: &'a Site<'a>) -> Result<Self, Diagnostics> {
        let module = &site.config.root().module;
        let mut query = Self { site, connections: BTreeMap::new(), reads: BTreeMap::new(), values: BTreeMap::new() };
        for block in module.resources.values().filter(|block| block.address.mode == ResourceMode::List) {
            let connection = site.connect(&block.provider.address).await?;
            let own = [block.repetition.expr(), block.list.include_resource.as_ref(), block.list.limit.as_ref()];
            let mut reads = traversals(&block.body, list_schema(&connection, block)?);
            reads.extend(own.into_iter().flatten().flat_map(Expr::traversals).cloned());
            query.reads.insert(Node::List(block.address.clone()), reads);
            query.connections.insert(block.address.clone(), connection);
        }
        if query.reads.is_empty() {
            let error = Diagnostic::error("there is nothing to query");
            return Err(error
                .help("write a `list` block in a file whose name ends in .tfquery.hcl, or run `terrane discover`")
                .into());
        }
        // The engine evaluates the other local values.
        let is_new = |query: &Self, local: &terrane_config::Local| {
            !query.reads.contains_key(&Node::Local(local.name.clone()))
                && local.expr.traversals().iter().any(|read| query.node(read).is_some())
        };
        while let Some(local) = module.locals.values().find(|local| is_new(&query, local)) {
            query.reads.insert(Node::Local(local.name.clone()), local.expr.traversals().into_iter().cloned().collect());
        }
        Ok(query)
    }

    fn node(&self, traversal: &Traversal) -> Option<Node> {
        let node = match Reference::parse(traversal).ok()?.subject {
            Subject::Resource { resource, .. } => Node::List(resource),
            Subject::Local(name) => Node::Local(name),
            _ => return None,
        };
        self.reads.contains_key(&node).then_some(node)
    }

    async fn scope(&self, node: &Node) -> Result<Scope, Diagnostics> {
        let reads = &self.reads[node];
        let is_engines =
            |read: &&Traversal| self.node(read).is_none() && !["count", "each", "list"].contains(&&*read.root);
        let scope = self.site.inspector.scope(reads.iter().filter(is_engines).cloned().collect()).await?;
        let bound = scope.get("local").and_then(Value::entries).into_iter().flatten();
        let mut locals: BTreeMap<_, _> = bound.map(|(name, value)| (name.clone(), value.clone())).collect();
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        for read in reads.iter().filter_map(|read| self.node(read)).collect::<BTreeSet<_>>() {
            match (self.values[&read].clone(), read) {
                (value, Node::Local(name)) => _ = locals.insert(name, value),
                (value, Node::List(resource)) => {
                    lists.entry(resource.type_name).or_default().push((resource.name, value))
                }
            }
        }
        let lists = Value::object(lists.into_iter().map(|(type_name, blocks)| (type_name, Value::object(blocks))));
        Ok(scope.with("local", Value::object(locals)).with("list", lists))
    }

    async fn evaluate(&self, node: &Node) -> Result<(Value, Vec<Results>, Diagnostics), Diagnostics> {
        let (module, scope) = (&self.site.config.root().module, self.scope(node).await?);
        let (block, connection) = match node {
            Node::Local(name) => {
                return Ok((evaluate(&module.locals[name].expr, &scope)?, Vec::new(), Diagnostics::new()));
            }
            Node::List(resource) => (&module.resources[resource], &self.connections[resource]),
        };
        let calls: Vec<_> = instances(&block.repetition, &scope)?
            .into_iter()
            .map(async |(key, scope)| {
                let _permit = self.site.permit(connection, "list", &block.address.type_name).await;
                list(connection, block, key, scope).await
            })
            .collect();
        let width = self.site.inspector.run().width(&block.address.type_name);
        let answers: Vec<_> = futures::stream::iter(calls).buffered(width).collect().await;
        let (results, warnings): (Vec<_>, Vec<_>) = answers.into_iter().collect::<Result<_, _>>()?;
        let value = match block.repetition {
            Repetition::Single | Repetition::Enabled(_) => results[0].value(),
            Repetition::Count(_) => Value::tuple(results.iter().map(Results::value)),
            Repetition::ForEach(_) => Value::object(results.iter().filter_map(|one| match &one.key {
                InstanceKey::String(key) => Some((key.clone(), one.value())),
                _ => None,
            })),
        };
        Ok((value, results, warnings.into_iter().flatten().collect()))
    }
}

fn list_schema<'a>(
    connection: &'a Connection,
    block: &ResourceConfig,
) -> Result<&'a terrane_provider::Block, Diagnostic> {
    let (lists, type_name) = (&connection.reader.schema().list_resources, &*block.address.type_name);
    let unlistable = || {
        Diagnostic::error(format!("the provider cannot list `{type_name}`"))
            .at(&block.span)
            .suggest(type_name, lists.names())
    };
    lists.get(type_name).map(|schema| &schema.block).ok_or_else(unlistable)
}

/// The value of an argument that must be known, not null and not sensitive.
fn setting<T>(
    expr: &Expr,
    scope: &Scope,
    ty: &Type,
    kind: &str,
    read: impl Fn(&Value) -> Option<T>,
) -> Result<T, Diagnostics> {
    let value = evaluate(expr, scope)?;
    let error = || Diagnostic::error(format!("this must be {kind}, known and not sensitive")).at(expr.span()).into();
    convert(&value, ty).ok().filter(|value| !value.is_marked()).as_ref().and_then(read).ok_or_else(error)
}

fn instances(repetition: &Repetition, scope: &Scope) -> Result<Vec<(InstanceKey, Scope)>, Diagnostics> {
    let each = |key: &Name, value: &Value| {
        let each = Value::object([("key", Value::string(key.clone())), ("value", value.clone())]);
        (InstanceKey::String(key.clone()), scope.with("each", each))
    };
    match repetition {
        // A `list` block has no `lifecycle`.
        Repetition::Single | Repetition::Enabled(_) => Ok(vec![(InstanceKey::None, scope.clone())]),
        Repetition::Count(expr) => {
            let kind = format!("a whole number from 0 to {MAX_LIST_INSTANCES}");
            let count = setting(expr, scope, &Type::Number, &kind, |value| {
                value.as_number()?.as_usize().filter(|count| *count <= MAX_LIST_INSTANCES)
            })?;
            let instance =
                |index| (InstanceKey::Int(index), scope.with("count", Value::object([("index", Value::int(index))])));
            Ok((0..count as i64).map(instance).collect())
        }
        Repetition::ForEach(expr) => {
            setting(expr, scope, &Type::Dynamic, "a map or a set of strings", |value| match value.entries() {
                Some(entries) => Some(entries.iter().map(|(key, value)| each(key, value)).collect()),
                None if value.ty().is_set() => {
                    value.elements()?.iter().map(|element| Some(each(element.as_name()?, element))).collect()
                }
                None => None,
            })
        }
    }
}

async fn list(
    connection: &Connection,
    block: &ResourceConfig,
    key: InstanceKey,
    scope: Scope,
) -> Result<(Results, Diagnostics), Diagnostics> {
    let (type_name, options) = (&*block.address.type_name, &block.list);
    let flag = |expr| setting(expr, &scope, &Type::Bool, "true or false", Value::as_bool);
    let positive = |value: &Value| u64::try_from(value.as_i64()?).ok().filter(|limit| *limit > 0);
    let number = |expr| setting(expr, &scope, &Type::Number, "a whole number above 0", positive);
    let include_resource = options.include_resource.as_ref().map_or(Ok(false), flag)?;
    let limit = options.limit.as_ref().map_or(Ok(DEFAULT_LIMIT), number)?;
    let config = decode(&block.body, list_schema(connection, block)?, &scope)?;
    if !config.is_wholly_known() {
        let error = Diagnostic::error("this list depends on a value that is not known yet").at(&block.span);
        return Err(error.help("apply the configuration first").into());
    }
    let request = ListRequest { type_name, config: &config.unmarked(), include_resource, limit: Some(limit) };
    let mut reports = connection.reader.validate_list(request).await;
    let mut found = Vec::new();
    if !reports.has_errors() {
        let mut listing = connection.reader.list(request).await;
        while (found.len() as u64) < limit
            && let Some(answer) = listing.next().await
        {
            match reports.absorb(answer) {
                Ok(listed) => found.extend(listed.map(|listed| Found {
                    import_id: None,
                    type_name: type_name.to_owned(),
                    connection: connection.clone(),
                    listed,
                })),
                Err(all) => {
                    reports = all;
                    break;
                }
            }
        }
    }
    let diagnostics =
        reports.redact(&terrane_provider::Secrets::of(&config)).place(Some(&block.body), Some(&block.span));
    let results = Results { resource: block.address.clone(), key, config, is_full: found.len() as u64 == limit, found };
    if diagnostics.has_errors() { Err(diagnostics) } else { Ok((results, diagnostics)) }
}

impl Results {
    /// What `list.TYPE.NAME` gives.
    fn value(&self) -> Value {
        let entry = |found: &Found| {
            let Listed { identity, display_name, .. } = &found.listed;
            let always = [("identity", identity.clone()), ("display_name", Value::string(display_name.as_str()))];
            Value::object(always.into_iter().chain(found.marked_resource().map(|state| ("state", state))))
        };
        Value::object([("data", Value::tuple(self.found.iter().map(entry))), ("config", self.config.clone())])
    }
}

impl Found {
    /// The object's attributes, if they were asked for, with its secrets marked.
    pub fn marked_resource(&self) -> Option<Value> {
        let schema = self.connection.reader.schema().resources.get(&self.type_name)?;
        Some(mark_sensitive(&schema.block, self.listed.resource.as_ref()?))
    }
}

impl std::fmt::Display for Node {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::List(resource) => resource.fmt(out),
            Self::Local(name) => write!(out, "local.{name}"),
        }
    }
}
