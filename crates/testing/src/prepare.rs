//! From a `run` block to the module that it tests, with its variables, providers and mocks.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use terrane_address::{AbsProviderConfig, LocalProviderConfig, Name, ProviderSource};
use terrane_config::{Config, MockValues, ProviderConfig, RunBlock, TestFile};
use terrane_engine::Providers;
use terrane_eval::TestProvider;
use terrane_syntax::{Diagnostic, Diagnostics, Expr, Span, Traversal};
use terrane_value::Value;

use crate::Suite;
use crate::assertions::{self, Assertions};
use crate::mock::Mocks;
use crate::under_test::ModuleUnderTest;
use crate::variables::{FileScope, member};

pub struct Preparation<'a> {
    file: &'a TestFile,
    run: &'a RunBlock,
    config: &'a Config,
    providers: Vec<GivenProvider<'a>>,
}

/// A provider of the file, as the module gets it.
struct GivenProvider<'a> {
    local: LocalProviderConfig,
    address: AbsProviderConfig,
    declared: &'a terrane_config::TestProvider,
    references: Vec<Traversal>,
}

/// The provider that a test file means by a name, if the module needs it. Setup modules and the modules that a root
/// calls often declare providers that the root does not, and a mock must not be lost on that account.
pub fn provider_source(config: &Config, root: &Config, name: &str) -> Option<ProviderSource> {
    let needed = config.provider_requirements();
    let modules = [config.root(), root.root()].into_iter().chain(config.modules());
    modules.map(|node| node.module.provider_source(name)).find(|source| needed.contains_key(source))
}

impl<'a> Preparation<'a> {
    pub async fn new(suite: &'a Suite, file: &'a TestFile, run: &'a RunBlock) -> Result<Self, Diagnostics> {
        let config = run.config().unwrap_or(&suite.settings.config);
        let mut given: Vec<_> = file.providers.iter().filter(|_| run.providers.is_empty()).collect();
        for passed in &run.providers {
            if let Some(key) = passed.in_parent.key.as_ref().or(passed.in_child.key.as_ref()) {
                let error = Diagnostic::error("a run is given whole provider blocks, not their instances");
                return Err(error.at(key.span()).help("remove the key").into());
            }
            let name = &passed.in_parent.address;
            let declared = file.providers.get(name).ok_or_else(|| {
                Diagnostic::error(format!("this test file has no provider `{name}`"))
                    .at(&passed.in_parent.span)
                    .help("add a `provider` or `mock_provider` block for it")
                    .suggest(&name.to_string(), file.providers.keys().map(ToString::to_string))
            })?;
            given.push((&passed.in_child.address, declared));
        }
        let mut providers = Vec::new();
        for (local, declared) in given {
            let Some(source) = provider_source(config, &suite.settings.config, &local.name) else { continue };
            let schema = suite.providers.factory(&source).await?.schema().await?;
            let mut references = terrane_provider::traversals(&declared.block.body, &schema.provider.block);
            references.retain(|it| declared.block.for_each.is_none() || &*it.root != "each");
            references.extend(declared.block.for_each.iter().flat_map(Expr::traversals).cloned());
            let address = AbsProviderConfig { alias: local.alias.clone(), ..AbsProviderConfig::default_for(source) };
            providers.push(GivenProvider { local: local.clone(), address, declared, references });
        }
        Ok(Self { file, run, config, providers })
    }

    /// The runs whose outputs this one may read.
    pub fn runs_read(&self, scope: &FileScope<'a>) -> BTreeSet<Name> {
        let mocks = self.providers.iter().filter_map(|provider| provider.declared.mock.as_ref());
        let overrides =
            mocks.clone().flat_map(|it| &it.overrides).chain(&self.file.overrides).chain(&self.run.overrides);
        let values = overrides.map(|it| &it.values).chain(mocks.flat_map(|mock| mock.defaults.values()));
        let expressions = values.filter_map(|values: &MockValues| values.expr.as_ref());
        let expressions = expressions.chain(self.run.variables.values().map(|attribute| &attribute.expr));
        let is_set_here = |name: &Name| self.run.variables.contains_key(name);
        let asserted = self.run.asserts.iter().flat_map(assertions::references);
        let asserted = asserted.filter(|it| &*it.root != "var" || !member(it).is_ok_and(is_set_here));
        let traversals = expressions.flat_map(|expr| expr.traversals()).chain(asserted);
        let traversals: Vec<_> =
            traversals.chain(self.providers.iter().flat_map(|it| &it.references)).cloned().collect();
        scope.runs_read(&traversals, self.config.root().module.variables.keys().filter(|name| !is_set_here(name)))
    }

    /// Evaluates what the test file says. The runs that it reads must be over.
    pub fn evaluate(
        &self,
        scope: &FileScope,
        warnings: &mut Diagnostics,
    ) -> Result<(Arc<ModuleUnderTest>, Assertions), Diagnostics> {
        let own = self.run.variables.iter().map(|(name, it)| Ok((name.clone(), scope.evaluate(&it.expr)?)));
        let own = own.collect::<Result<BTreeMap<_, _>, Diagnostics>>()?;
        warnings.extend(self.unused_variables());
        let variables = self.inputs(&own, scope)?;
        let assertions = Assertions::new(self.run, &self.config.root().module, &own, scope)?;

        let (mut providers, mut blocks) = (BTreeMap::new(), Vec::new());
        for GivenProvider { local, address, declared, references } in &self.providers {
            let provider = match declared.mock {
                Some(_) => TestProvider::Mock,
                None => TestProvider::Real(scope.scope(references, true)),
            };
            providers.insert(address.clone(), provider);
            let mut block = ProviderConfig { address: local.clone(), ..declared.block.clone() };
            if let Some(expr) = &mut block.for_each {
                *expr = Expr::literal(scope.evaluate(expr)?, expr.span().clone());
            }
            blocks.push((address.provider.clone(), block));
        }
        let mocked = self.providers.iter().filter_map(|it| Some((&it.address, it.declared.mock.as_ref()?)));
        let mocks = Mocks::new(self.config, self.file, self.run, mocked, scope)?;
        let config = Arc::new(self.config.with_providers(blocks));
        Ok((Arc::new(ModuleUnderTest { config, variables, providers, mocks }), assertions))
    }

    fn inputs(
        &self,
        own: &BTreeMap<Name, Value>,
        scope: &FileScope,
    ) -> Result<BTreeMap<Name, (Value, Option<Span>)>, Diagnostics> {
        let (mut inputs, mut errors) = (BTreeMap::new(), Diagnostics::new());
        for (name, variable) in &self.config.root().module.variables {
            let found = match own.get(name) {
                Some(value) => Ok(Some((value.clone(), Some(self.run.variables[name].expr.span().clone())))),
                None => scope.input(variable),
            };
            match errors.collect(found) {
                Some(Some(input)) => _ = inputs.insert(name.clone(), input),
                Some(None) if variable.default.is_none() => errors.push(
                    Diagnostic::error(format!("this run gives the variable `{name}` no value"))
                        .at(&self.run.span)
                        .related(&variable.span, "declared here, with no default")
                        .help("set it in a `variables` block of the run or of the file, or pass -var"),
                ),
                _ => {}
            }
        }
        errors.into_result(inputs)
    }

    fn unused_variables(&self) -> impl Iterator<Item = Diagnostic> {
        let declared = &self.config.root().module.variables;
        let is_asserted = |name: &Name| {
            let mut references = self.run.asserts.iter().flat_map(assertions::references);
            references.any(|it| &*it.root == "var" && member(it).is_ok_and(|read| read == name))
        };
        let unused =
            self.run.variables.values().filter(move |it| !declared.contains_key(&it.name) && !is_asserted(&it.name));
        unused.map(move |attribute| {
            let warning = Diagnostic::warning(format!("the module declares no variable `{}`", attribute.name));
            warning.at(&attribute.name_span).hide_source().help("remove it").suggest(&attribute.name, declared.keys())
        })
    }
}
