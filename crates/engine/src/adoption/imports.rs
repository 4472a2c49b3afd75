//! Import blocks, and the instances that they name.

use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use terrane_address::{AbsResourceInstance, InstanceKey};
use terrane_config::{Import, Repetition};
use terrane_lang::{Scope, evaluate};
use terrane_plan::Options;
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics, Expr, Span, Suggestions};
use terrane_value::{Value, View};

use super::claim::Claim;
use crate::graph::{Declaration, NodeId};
use crate::halt::{Deferral, Halt, Outcome};
use crate::walk::{Frame, Member, Walk};

/// The instances that one import block names from one module instance, each with its `each`.
pub struct ImportTargets(pub IndexMap<AbsResourceInstance, Member>);

pub(super) fn block(walk: &Walk, id: NodeId) -> &Arc<Import> {
    let Declaration::Import(import) = &walk.graph[id].declaration else { unreachable!("this node is an import block") };
    import
}

impl ImportTargets {
    pub async fn expand(walk: Arc<Walk>, frame: Arc<Frame>, id: NodeId) -> Outcome<Arc<Self>> {
        walk.sound(id)?;
        let import = block(&walk, id);
        let scope = walk.scope(&frame, &walk.graph[id].reads.expansion).await?;
        let unknown = || Deferral::Import(import.to.config_resource(&frame.path));
        let mut targets = IndexMap::new();
        for member in members(import, &scope)?.ok_or_else(unknown)? {
            let address = target(import, &frame, &member.bind(&scope))?.ok_or_else(unknown)?;
            if targets.contains_key(&address) {
                return Err(named_twice(&address, &import.to.span).into());
            }
            targets.insert(address, member);
        }
        Ok(Arc::new(Self(targets)))
    }
}

/// Which of a module instance's import blocks names each instance of one resource. There may be a block for each.
pub struct ImportIndex {
    blocks: FxHashMap<AbsResourceInstance, NodeId>,
    /// That of the first block that could not be expanded. It may name any instance that no block before it does.
    halt: Option<Halt>,
}

impl ImportIndex {
    pub async fn build(walk: Arc<Walk>, frame: Arc<Frame>, group: Arc<[NodeId]>) -> Arc<Self> {
        let mut blocks = FxHashMap::default();
        for &id in &*group {
            match walk.import_targets(&frame, id).await {
                Ok(targets) => targets.0.keys().for_each(|address| _ = blocks.entry(address.clone()).or_insert(id)),
                Err(halt) => return Arc::new(Self { blocks, halt: Some(halt) }),
            }
        }
        Arc::new(Self { blocks, halt: None })
    }

    pub fn block_for(&self, address: &AbsResourceInstance) -> Outcome<Option<NodeId>> {
        match (self.blocks.get(address), &self.halt) {
            (None, Some(halt)) => Err(halt.clone()),
            (id, _) => Ok(id.copied()),
        }
    }
}

fn named_twice(address: &AbsResourceInstance, span: &Span) -> Diagnostic {
    Diagnostic::error(format!("{address} is imported twice")).at(span).help("give each instance one import")
}

/// `None` while `for_each` is unknown. Unlike a resource's, it may be any collection.
fn members(import: &Import, scope: &Scope) -> Result<Option<Vec<Member>>, Diagnostics> {
    let Some(expr) = &import.for_each else { return Ok(Some(vec![Member::single()])) };
    let value = evaluate(expr, scope)?;
    let invalid = |problem: &str| {
        let error = Diagnostic::error(format!("`for_each` {problem}")).at(expr.span());
        Err(error.help("give a map, a set or a list that is no secret").into())
    };
    let member = |key: Value, value: &Value| Member::each(InstanceKey::None, key, value.clone());
    Ok(Some(match value.view() {
        _ if value.is_marked() => return invalid("is sensitive or ephemeral"),
        View::Unknown => return Ok(None),
        View::Set(_) if !value.is_wholly_known() => return Ok(None),
        View::Set(items) => items.iter().map(|item| member(item.clone(), item)).collect(),
        View::List(items) | View::Tuple(items) => {
            (0..).zip(items).map(|(at, item)| member(Value::int(at), item)).collect()
        }
        View::Map(entries) | View::Object(entries) => {
            entries.iter().map(|(key, item)| member(Value::string(key.clone()), item)).collect()
        }
        View::Null => return invalid("is null"),
        _ => return invalid(&format!("is a {}", value.ty())),
    }))
}

/// `None` while a key is unknown.
fn target(import: &Import, frame: &Frame, scope: &Scope) -> Result<Option<AbsResourceInstance>, Diagnostics> {
    let mut module = frame.address.clone();
    for (name, expr) in &import.to.calls {
        let Some(key) = key(expr.as_ref(), scope)? else { return Ok(None) };
        module = module.child(name.clone(), key);
    }
    Ok(key(import.to.key.as_ref(), scope)?.map(|key| import.to.resource.absolute(&module).instance(key)))
}

fn key(expr: Option<&Expr>, scope: &Scope) -> Result<Option<InstanceKey>, Diagnostics> {
    let Some(expr) = expr else { return Ok(Some(InstanceKey::None)) };
    let value = evaluate(expr, scope)?;
    match (value.as_name(), value.as_i64()) {
        _ if !value.is_known() && !value.is_marked() => Ok(None),
        (Some(name), _) if !value.is_marked() => Ok(Some(InstanceKey::String(name.clone()))),
        (_, Some(index)) if !value.is_marked() => Ok(Some(InstanceKey::Int(index))),
        _ => Err(Diagnostic::error("this is no instance key")
            .at(expr.span())
            .help("give a string or a whole number that is neither sensitive nor ephemeral")
            .into()),
    }
}

/// Evaluates every expression of an import block for an instance of which nothing is known.
pub async fn validate_import(walk: &Arc<Walk>, frame: &Arc<Frame>, id: NodeId) -> Outcome<()> {
    let import = block(walk, id);
    let scope = walk.scope(frame, &walk.graph[id].reads.expansion).await?;
    members(import, &scope)?;
    let member = Member::each(InstanceKey::None, Value::dynamic(), Value::dynamic());
    target(import, frame, &member.bind(&scope))?;
    let resource = walk.graph.resource(&import.to.config_resource(&frame.path));
    Claim::of_block(walk, frame, id, &member, resource.map(|(_, node)| &*node.schema), false).await.map(drop)
}

/// Every import block in every instance of its module, with its targets. Blocks that halt are left out.
pub(super) async fn expanded(
    walk: &Arc<Walk>,
    wanted: impl Fn(&Import, NodeId) -> bool,
) -> Vec<(NodeId, Arc<ImportTargets>)> {
    let mut all = Vec::new();
    for (id, node) in walk.graph.nodes() {
        if matches!(&node.declaration, Declaration::Import(import) if wanted(import, id)) {
            for frame in walk.frames(&node.module).await {
                all.extend(walk.import_targets(&frame, id).await.ok().map(|targets| (id, targets)));
            }
        }
    }
    all
}

/// The targets of import blocks that have no object yet.
pub async fn pending_imports(walk: &Arc<Walk>, state: &State) -> Vec<AbsResourceInstance> {
    let all = expanded(walk, |_, _| true).await;
    let targets = all.iter().flat_map(|(_, targets)| targets.0.keys());
    targets.filter(|address| state.current(address).is_none()).cloned().collect()
}

/// An error for each import that would otherwise come to nothing, unless `-target` leaves it out.
pub async fn stray_imports(walk: &Arc<Walk>, options: &Options) -> Diagnostics {
    let is_wanted = |import: &Import, id: NodeId| options.may_cover(&import.to.config_resource(&walk.graph[id].module));
    let (mut errors, mut suggestions) = (Diagnostics::new(), Suggestions::default());
    let mut named = FxHashMap::default();
    for (id, expansion) in expanded(walk, is_wanted).await {
        let span = &block(walk, id).to.span;
        for address in expansion.0.keys() {
            let error = match named.insert((address.clone(), walk.graph[id].module.clone()), span) {
                Some(first) => Some(named_twice(address, span).related(first, "first imported here")),
                None if walk.declares(address).await.is_ok_and(|declared| !declared) => {
                    Some(undeclared_target(walk, address, &mut suggestions).await.at(span))
                }
                None => None,
            };
            if let Some(error) = error {
                // One is enough for a block: the others have the same cause as a rule, and may be thousands.
                errors.push(error);
                break;
            }
        }
    }
    errors
}

/// Says which part of an address the configuration lacks, and what may have been meant.
pub(super) async fn undeclared_target(
    walk: &Arc<Walk>,
    address: &AbsResourceInstance,
    suggestions: &mut Suggestions,
) -> Diagnostic {
    let error = Diagnostic::error(format!("there is no {address} to import into"));
    let (config, block) = (&walk.run.config, address.config());
    let Some(resource) = config.resource(&block) else {
        let declared =
            config.resources().map(|(module, resource)| resource.address.in_module(&module.path).to_string());
        let error = match config.module(&block.module) {
            Some(_) => {
                error.help("write the resource block, or have `terrane plan -generate-config-out=FILE` write it")
            }
            None => error.detail(format!("The configuration has no {}.", block.module)).help("correct the address"),
        };
        return suggestions.add(error, &block.to_string(), declared);
    };
    let detail = match (&resource.repetition, &address.key) {
        (Repetition::Count(_), InstanceKey::None | InstanceKey::String(_)) => "It has `count`, so it takes a number.",
        (Repetition::ForEach(_), InstanceKey::None | InstanceKey::Int(_)) => "It has `for_each`, so it takes a string.",
        (Repetition::Single, InstanceKey::Int(_) | InstanceKey::String(_)) => "It has one instance, and takes no key.",
        _ => "The configuration makes no instance with that key.",
    };
    if !suggestions.take() {
        return error.detail(detail).help("correct the key, or `count` or `for_each`");
    }
    let mut instances = Vec::new();
    if let Some((id, _)) = walk.graph.resource(&block) {
        for frame in walk.frames(&block.module).await {
            let block = walk.block(&frame, id);
            if let Ok(expansion) = block.expansion().await {
                instances.extend(expansion.members.iter().map(|member| block.instance(member).address.to_string()));
            }
        }
    }
    let written = address.to_string();
    let help = match terrane_syntax::suggest(&written, &instances).or(instances.first()) {
        Some(meant) => format!("did you mean {meant}?"),
        None => "it has no instances at present: check `count` or `for_each`".to_owned(),
    };
    error.detail(detail).help(help)
}
