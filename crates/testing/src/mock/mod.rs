//! Which instances a run mocks or overrides, and with which values.

mod provider;
mod values;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use terrane_address::{AbsProviderConfig, AbsResourceInstance, ModuleInstance, Name, ResourceMode, Target};
use terrane_config::{Config, MockProvider, MockValues, RunBlock, TestCommand, TestFile};
use terrane_eval::pool::Configured;
use terrane_provider::ProviderWriter;
use terrane_syntax::{Diagnostic, Diagnostics, Span};
use terrane_value::Value;

use self::provider::Mock;
use crate::variables::FileScope;

pub struct Mocks {
    /// The `mock_resource` and `mock_data` blocks of each mock provider.
    providers: BTreeMap<AbsProviderConfig, BTreeMap<(ResourceMode, Name), Given>>,
    /// Of two with the same target, the later wins.
    overrides: Vec<Overriding>,
    /// For the types that a mock provider does not mention.
    otherwise: Given,
    /// Made-up values differ from run to run, but not between a run's plan and its apply.
    seeds: RandomState,
}

/// What the test says of an object.
#[derive(Clone)]
struct Given {
    values: Value,
    during_plan: bool,
    span: Span,
}

struct Overriding {
    target: Target,
    given: Given,
    /// An override within a mock provider holds only for that provider's objects.
    provider: Option<AbsProviderConfig>,
}

impl Mocks {
    /// Only what concerns this module is evaluated: the rest may read runs that are yet to come.
    pub fn new<'a>(
        config: &Config,
        file: &'a TestFile,
        run: &'a RunBlock,
        mocked: impl Iterator<Item = (&'a AbsProviderConfig, &'a MockProvider)>,
        scope: &FileScope,
    ) -> Result<Self, Diagnostics> {
        let otherwise = Given { values: Value::empty_object(), during_plan: file.is_opentofus, span: run.span.clone() };
        let (mut providers, mut written) = (BTreeMap::new(), Vec::new());
        for (address, mock) in mocked {
            let is_used = |(mode, name): &(ResourceMode, Name)| {
                config.resources().any(|(_, it)| it.address.mode == *mode && it.address.type_name == *name)
            };
            let defaults = mock.defaults.iter().filter(|(kind, _)| is_used(kind));
            let defaults = defaults.map(|(kind, values)| Ok((kind.clone(), evaluate(values, &otherwise, scope)?)));
            providers.insert(address.clone(), defaults.collect::<Result<_, Diagnostics>>()?);
            written.extend(mock.overrides.iter().map(|it| (it, Some(address.clone()))));
        }
        written.extend(file.overrides.iter().chain(&run.overrides).map(|it| (it, None)));
        let mut overrides = Vec::new();
        for (block, provider) in written.into_iter().filter(|(block, _)| config.declares(&block.target)) {
            let given = evaluate(&block.values, &otherwise, scope)?;
            overrides.push(Overriding { target: block.target.clone(), given, provider });
        }
        Ok(Self { providers, overrides, otherwise, seeds: RandomState::new() })
    }

    pub fn provider_for(&self, address: &AbsResourceInstance, real: &Configured) -> Option<Arc<dyn ProviderWriter>> {
        let block = real.address.without_key();
        let applies = |it: &Overriding| {
            let is_named = match &it.target {
                Target::Module(_) => false,
                Target::Resource(target) => target.resource == address.resource,
                Target::Instance(target) => target.resource == address.resource && target.key == address.key,
            };
            is_named && it.provider.as_ref().is_none_or(|provider| *provider == block)
        };
        let overriding = self.narrowest(&address.module, applies);
        let kind = (address.resource.mode, address.resource.type_name.clone());
        let mocked = || Some(self.providers.get(&block)?.get(&kind).unwrap_or(&self.otherwise));
        Some(Arc::new(Mock {
            given: overriding.or_else(mocked)?.clone(),
            is_override: overriding.is_some(),
            real: real.reader.clone(),
            seed: self.seeds.hash_one(address),
        }))
    }

    pub fn module_outputs(&self, module: &ModuleInstance) -> Option<&Value> {
        Some(&self.narrowest(module, |it| matches!(it.target, Target::Module(_)))?.values)
    }

    /// Of the overrides that reach a module instance, the one with the most keys. A step without a key reaches all.
    fn narrowest(&self, module: &ModuleInstance, applies: impl Fn(&Overriding) -> bool) -> Option<&Given> {
        let reaches = |target: &Target| {
            let (wanted, steps) = (target.module().steps(), module.steps());
            let mut pairs = wanted.iter().zip(steps);
            wanted.len() == steps.len()
                && pairs.all(|(it, step)| it.name == step.name && (it.key.is_none() || it == step))
        };
        let keys = |target: &Target| {
            let steps = target.module().steps().iter().filter(|step| !step.key.is_none());
            (steps.count(), matches!(target, Target::Instance(_)))
        };
        let candidates = self.overrides.iter().filter(|it| applies(it) && reaches(&it.target));
        candidates.max_by_key(|it| keys(&it.target)).map(|it| &it.given)
    }
}

fn evaluate(written: &MockValues, otherwise: &Given, scope: &FileScope) -> Result<Given, Diagnostics> {
    let mut values = otherwise.values.clone();
    if let Some(expr) = &written.expr {
        values = Some(scope.evaluate(expr)?).filter(|value| !value.is_null()).unwrap_or(values);
        if !values.ty().is_mapping() {
            let error = Diagnostic::error(format!("an object is needed here, not a {}", values.ty()));
            return Err(error.at(expr.span()).help("for example: { id = \"an-id\" }").into());
        }
    }
    let during_plan = written.during.map_or(otherwise.during_plan, |during| during == TestCommand::Plan);
    Ok(Given { values, during_plan, span: written.span.clone() })
}
