//! What `-target` keeps a run to, or `-exclude` keeps it from. A script may pass thousands of addresses, and each is held
//! against every instance.

use std::collections::{HashMap, HashSet};
use std::iter::successors;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::pattern::KeyPattern;
use crate::{AbsResource, AbsResourceInstance, ConfigResource, InstanceKey, ModulePath, Pattern, Selector, Target};

/// It dereferences to the arguments as they were given, and is cheap to clone.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Saved", into = "Saved")]
pub struct Targets {
    index: Arc<Index>,
    excludes: bool,
    /// The blocks that are left out along with the excluded ones, and where.
    also_excluded: Arc<HashMap<ConfigResource, HashSet<ModuleKeys>>>,
}

/// The keys of the outermost calls around a block. If it is empty, every instance of the block's module is meant.
type ModuleKeys = Vec<KeyPattern>;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Saved {
    Targeted(Vec<Selector>),
    Excluded { excluded: Vec<Selector> },
}

#[derive(Default)]
struct Index {
    given: Vec<Selector>,
    all: HashSet<Target>,
    blocks: HashMap<ConfigResource, Vec<Target>>,
    modules: HashMap<ModulePath, Vec<Target>>,
    patterns: Vec<Pattern>,
}

impl Targets {
    pub fn only(given: Vec<Selector>) -> Self {
        let mut index = Index::default();
        for selector in &given {
            match selector {
                Selector::Pattern(pattern) => index.patterns.push(pattern.clone()),
                Selector::Address(target) => {
                    index.all.insert(target.clone());
                    match target.block() {
                        Some(block) => index.blocks.entry(block).or_default().push(target.clone()),
                        None => index.modules.entry(target.module().path()).or_default().push(target.clone()),
                    }
                }
            }
        }
        Self { index: Arc::new(Index { given, ..index }), ..Self::default() }
    }

    pub fn all_but(given: Vec<Selector>) -> Self {
        Self { excludes: !given.is_empty(), ..Self::only(given) }
    }

    pub fn excludes(&self) -> bool {
        self.excludes
    }

    pub fn flag(&self) -> &'static str {
        if self.excludes { "-exclude" } else { "-target" }
    }

    /// Whether a run is asked for the instance. With no targets, it is asked for all.
    pub fn selects(&self, instance: &AbsResourceInstance) -> bool {
        if !self.excludes {
            return self.is_empty() || self.contains(instance);
        }
        // An address without the keys of its modules spares the resource in each of them.
        let unkeyed = AbsResourceInstance { module: instance.module.path().unkeyed_instance(), ..instance.clone() };
        let is_named = self.contains(instance) || self.index.contains(&unkeyed);
        !is_named && !self.is_also_excluded(&instance.abs_resource())
    }

    /// Whether a run may be asked for an instance of the block.
    pub fn selects_block(&self, block: &ConfigResource) -> bool {
        match self.excludes {
            true => !self.excludes_resource(&block.resource.absolute(&block.module.unkeyed_instance())),
            false => self.is_empty() || self.may_contain(block),
        }
    }

    /// Whether every instance of a resource is excluded, whatever its keys.
    pub fn excludes_resource(&self, resource: &AbsResource) -> bool {
        let named_whole = || {
            let has_it = |pattern: &Pattern| {
                pattern.takes_whole_resources() && pattern.contains(&resource.instance(InstanceKey::None))
            };
            let places = [resource.module.clone(), resource.module.path().unkeyed_instance()];
            let mut instances = places.iter().map(|it| resource.resource.absolute(it).instance(InstanceKey::None));
            instances.any(|instance| self.index.contains(&instance)) || self.index.patterns.iter().any(has_it)
        };
        self.excludes && (self.is_also_excluded(resource) || named_whole())
    }

    /// Whether a run that needs an instance's block needs the instance: a block that is targeted is narrowed to the
    /// instances named, and one that is only depended on is taken whole.
    pub fn keeps(&self, instance: &AbsResourceInstance) -> bool {
        self.selects(instance) || !(self.excludes || self.selects_block(&instance.config()))
    }

    /// Extends an exclusion from the first block of each pair to the second, within the module instances that they share.
    pub fn excluding_along<'a>(&self, pairs: impl Iterator<Item = (&'a ConfigResource, &'a ConfigResource)>) -> Self {
        if !self.excludes {
            return self.clone();
        }
        let mut followers: HashMap<_, HashSet<_>> = HashMap::new();
        pairs.for_each(|(first, second)| _ = followers.entry(first).or_default().insert(second));
        let named = |&block: &&'a ConfigResource| self.module_keys(block).into_iter().map(move |keys| (block, keys));
        let mut pending: Vec<_> = followers.keys().flat_map(named).collect();
        let mut also_excluded: HashMap<ConfigResource, HashSet<ModuleKeys>> = HashMap::new();
        while let Some((block, keys)) = pending.pop() {
            for &follower in followers.get(block).into_iter().flatten() {
                let shared = block.module.names().iter().zip(follower.module.names()).take_while(|(a, b)| a == b);
                let keys: ModuleKeys = keys.iter().take(shared.count()).cloned().collect();
                if also_excluded.entry(follower.clone()).or_default().insert(keys.clone()) {
                    pending.push((follower, keys));
                }
            }
        }
        Self { also_excluded: Arc::new(also_excluded), ..self.clone() }
    }

    fn is_also_excluded(&self, resource: &AbsResource) -> bool {
        let mut places = self.also_excluded.get(&resource.config()).into_iter().flatten();
        places.any(|keys| KeyPattern::all_match(keys, &resource.module))
    }

    /// The module instances in which some instance of the block is named.
    fn module_keys(&self, block: &ConfigResource) -> HashSet<ModuleKeys> {
        let of_target = |it: &Target| it.module().steps().iter().map(|step| KeyPattern::of(&step.key)).collect();
        let patterns = self.index.patterns.iter().filter(|pattern| pattern.may_contain(block));
        self.index.naming(block).map(of_target).chain(patterns.map(|it| it.module_keys().cloned().collect())).collect()
    }

    /// Whether any of them [contains](Target::contains) the instance.
    fn contains(&self, instance: &AbsResourceInstance) -> bool {
        self.index.contains(instance) || self.index.patterns.iter().any(|pattern| pattern.contains(instance))
    }

    /// Whether any of them [may contain](Target::may_contain) an instance of the block.
    fn may_contain(&self, block: &ConfigResource) -> bool {
        self.index.naming(block).next().is_some() || self.index.patterns.iter().any(|it| it.may_contain(block))
    }
}

impl Index {
    fn contains(&self, instance: &AbsResourceInstance) -> bool {
        let has = |target| self.all.contains(&target);
        let mut modules = successors(Some(instance.module.clone()), |module| Some(module.parent()?.0));
        has(Target::Instance(instance.clone()))
            || has(Target::Resource(instance.abs_resource()))
            || modules.any(|module| {
                let call = module.parent().map(|(parent, step)| parent.child(step.name.clone(), InstanceKey::None));
                call.into_iter().chain([module]).map(Target::Module).any(has)
            })
    }

    /// The addresses that name the block, or a module around it.
    fn naming(&self, block: &ConfigResource) -> impl Iterator<Item = &Target> {
        let modules = successors(Some(block.module.clone()), |module| Some(module.parent()?.0));
        self.blocks.get(block).into_iter().chain(modules.filter_map(|module| self.modules.get(&module))).flatten()
    }
}

impl From<Vec<Target>> for Targets {
    fn from(given: Vec<Target>) -> Self {
        Self::only(given.into_iter().map(Selector::Address).collect())
    }
}

impl From<Saved> for Targets {
    fn from(saved: Saved) -> Self {
        match saved {
            Saved::Targeted(given) => Self::only(given),
            Saved::Excluded { excluded } => Self::all_but(excluded),
        }
    }
}

impl From<Targets> for Saved {
    fn from(targets: Targets) -> Self {
        if targets.excludes { Self::Excluded { excluded: targets.to_vec() } } else { Self::Targeted(targets.to_vec()) }
    }
}

impl PartialEq for Targets {
    fn eq(&self, other: &Self) -> bool {
        (self.excludes, &**self) == (other.excludes, &**other)
    }
}

impl std::fmt::Debug for Targets {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{} {:?}", self.flag(), &**self)
    }
}

impl Deref for Targets {
    type Target = [Selector];

    fn deref(&self) -> &[Selector] {
        &self.index.given
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_agrees_with_asking_each_target() {
        let calls = ["", "module.a.", "module.a[0].", "module.a[\"0\"].", "module.b."];
        let modules: Vec<_> = calls.iter().flat_map(|outer| calls.map(|inner| format!("{outer}{inner}"))).collect();
        let within = |module| ["x.y", "x.y[0]", "x.y[1]", "x.z", "data.x.y"].map(|name| format!("{module}{name}"));
        let addresses: Vec<_> = modules.iter().flat_map(within).collect();
        let named = addresses.iter().map(String::as_str).chain(modules.iter().filter_map(|it| it.strip_suffix('.')));
        let all: Vec<Target> = named.map(|text| text.parse().unwrap()).collect();
        for given in all.chunks(1).chain(all.chunks(7)).chain([&[][..]]) {
            let targets = Targets::from(given.to_vec());
            for instance in addresses.iter().map(|text| text.parse::<AbsResourceInstance>().unwrap()) {
                let block = instance.config();
                let asked =
                    (given.iter().any(|it| it.contains(&instance)), given.iter().any(|it| it.may_contain(&block)));
                assert_eq!(
                    (targets.contains(&instance), targets.may_contain(&block)),
                    asked,
                    "{instance} in {given:?}"
                );
            }
        }
    }
}
