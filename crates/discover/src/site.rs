//! A configuration with its state and its providers.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use terrane_address::{AbsProviderConfig, LocalProviderConfig, ModulePath, Resource, ResourceMode};
use terrane_config::{Config, Import};
use terrane_engine::{Engine, Inspector};
use terrane_naming::{Listings, Rules, describe};
use terrane_ownership::estate::LazyEstate;
use terrane_ownership::recall;
use terrane_pace::{Lane, Permit};
use terrane_provider::{ImportTarget, Listed, Lookup, Object, ProviderReader, Schema, lookup};
use terrane_state::State;
use terrane_syntax::{Diagnostic, Diagnostics, Expr};
use terrane_value::Value;

use crate::generate::{self, Described, Generated, Origin, Parts, Request, Undescribed};

pub struct Site<'a> {
    pub config: &'a Config,
    pub state: &'a State,
    pub engine: &'a Engine,
    pub inspector: &'a Inspector,
    pub rules: &'a Rules,
    pub estate: &'a LazyEstate,
}

/// A configured provider of the root module.
#[derive(Clone)]
pub struct Connection {
    pub local: LocalProviderConfig,
    pub address: AbsProviderConfig,
    pub reader: Arc<dyn ProviderReader>,
    pub(crate) settings: Value,
    pub(crate) listings: Arc<Listings>,
}

/// An object that a provider listed.
#[derive(Clone)]
pub struct Found {
    pub type_name: String,
    pub connection: Connection,
    /// Its identity is null if a data source gave it, and its type has none.
    pub listed: Listed,
    /// The id by which a data source's result was imported.
    pub import_id: Option<String>,
}

impl Site<'_> {
    pub(crate) async fn connect(&self, local: &LocalProviderConfig) -> Result<Connection, Diagnostics> {
        let address = self.config.provider_for(&ModulePath::root(), local);
        let (reader, settings) = (self.inspector.provider(&address).await?, self.inspector.settings(&address).await?);
        Ok(Connection { reader, settings, listings: Arc::default(), local: local.clone(), address })
    }

    /// A permit for one read, which is timed against others of the same `purpose` and type.
    pub(crate) async fn permit(&self, connection: &Connection, purpose: &str, type_name: &str) -> Permit {
        self.lane(connection, type_name).read((purpose, type_name), 0).await
    }

    fn lane(&self, connection: &Connection, type_name: &str) -> Lane {
        self.inspector.run().lane(&connection.address.provider, &connection.settings.unmarked(), type_name)
    }

    /// Asks the same of each object, by its position, and each with a permit. A question that is often answered without
    /// a call has no `purpose`, since its time says nothing of the API.
    pub(crate) async fn ask_each<Asking: Future>(
        &self,
        found: &[&Found],
        purpose: Option<&str>,
        ask: impl Fn(usize) -> Asking,
    ) -> Vec<Asking::Output> {
        let job = async |position: usize| {
            let Found { connection, type_name, .. } = found[position];
            let _permit = match purpose {
                Some(purpose) => self.permit(connection, purpose, type_name).await,
                None => self.lane(connection, type_name).untimed(0).await,
            };
            ask(position).await
        };
        self.inspector.run().side_by_side(found.iter().map(|found| found.type_name.as_str().into()), job).await
    }

    /// Resources and import blocks for listed objects. One that cannot be imported is left out, with a warning.
    pub async fn generate_for_found(
        &self,
        found: &[Found],
        progress: &(dyn Fn() + Sync),
    ) -> Result<(Vec<Generated>, Diagnostics), Diagnostics> {
        let look_up = |position: usize| found[position].look_up(self.rules);
        let answers = self.ask_each(&found.iter().collect::<Vec<_>>(), Some("import"), look_up).await;
        let mut warnings = Diagnostics::new();
        let (positions, objects): (Vec<_>, Vec<_>) = answers
            .into_iter()
            .enumerate()
            .filter_map(|(position, answer)| Some((position, warnings.collect(answer)?)))
            .unzip();
        let mut generated = warnings.absorb(self.generate(&objects, progress).await?);
        generated.iter_mut().flat_map(|one| &mut one.objects).for_each(|object| *object = positions[*object]);
        warnings.clone().into_result((generated, warnings))
    }

    /// Resources for the import blocks that lack one, and an error for each object that got none.
    pub async fn generate_for_imports(&self) -> Result<(Vec<Generated>, Diagnostics), Diagnostics> {
        let (mut objects, mut errors) = (Vec::new(), Diagnostics::new());
        let mut secrets = HashMap::new();
        for import in errors.absorb(self.inspector.undeclared_imports().await?) {
            if let Entry::Vacant(entry) = secrets.entry(import.block.object.expr().id()) {
                entry.insert(self.secrets_of(&import.block).await?);
            }
            let (address, written) = (import.address, import.block.provider.as_ref());
            let provider = self.inspector.provider(&import.provider).await?;
            objects.push(Undescribed {
                type_name: address.resource.type_name.to_string(),
                schema: schema_of(&*provider, &address.resource.type_name)?,
                provider,
                provider_argument: written.filter(|written| written.explicit).map(|written| written.address.clone()),
                secrets: secrets[&import.block.object.expr().id()].clone(),
                object: import.object,
                origin: Origin::Imported(address.resource.name.to_string(), address.key),
            });
        }
        Ok((errors.absorb(self.generate(&objects, &|| ()).await?), errors))
    }

    /// The sensitive texts that an import block reads.
    async fn secrets_of(&self, import: &Import) -> Result<Vec<String>, Diagnostics> {
        let reads = import.for_each.iter().chain([import.object.expr()]).flat_map(Expr::traversals);
        let reads: Vec<_> = reads.filter(|read| &*read.root != "each").cloned().collect();
        let scope = self.inspector.scope(reads.clone()).await?;
        let mut secrets = Vec::new();
        for value in reads.iter().filter_map(|read| scope.get(&read.root)) {
            for marked in value.marked_paths().iter().filter_map(|(path, _)| value.get_path(path)) {
                marked.walk(&mut |_, part| {
                    secrets.extend(part.as_str().filter(|text| !text.is_empty()).map(str::to_owned));
                    true
                });
            }
        }
        Ok(secrets)
    }

    async fn generate(
        &self,
        objects: &[Undescribed],
        progress: &(dyn Fn() + Sync),
    ) -> Result<(Vec<Generated>, Diagnostics), Diagnostics> {
        if objects.is_empty() {
            return Ok(Default::default());
        }
        let module = &self.config.root().module;
        let in_state =
            self.state.instances().keys().filter(|address| address.module.is_root()).map(|address| &address.resource);
        let imported =
            module.imports.iter().filter(|import| import.to.calls.is_empty()).map(|import| &import.to.resource);
        let taken: HashSet<_> = module.resources.keys().chain(in_state).chain(imported).collect();
        let is_declared = &|type_name: &str, label: &str| {
            taken.contains(&Resource { mode: ResourceMode::Managed, type_name: type_name.into(), name: label.into() })
        };
        let ((described, parts), rules) = (self.described().await?, self.rules);
        generate::generate(Request {
            objects,
            described: &described,
            parts,
            rules,
            is_declared,
            parallelism: self.inspector.run().pace.parallelism(),
            progress,
        })
        .await
    }

    async fn described(&self) -> Result<(Vec<Described>, Parts), Diagnostics> {
        let (mut described, mut parts) = (Vec::new(), Parts::default());
        for (address, instance) in self.state.instances() {
            let Some(stored) = instance.current.as_ref().filter(|_| address.resource.mode == ResourceMode::Managed)
            else {
                continue;
            };
            let schemas = self.engine.schema(&instance.provider.provider).await?;
            let Some(schema) = schemas.resources.get(&address.resource.type_name) else { continue };
            let value = recall(stored, None).value;
            parts.add(self.rules, &address.resource.type_name, schema, &value);
            // A tainted object is about to get another id.
            if address.module.is_root()
                && self.config.root().module.resources.contains_key(&address.resource)
                && !stored.tainted
            {
                described.push(Described {
                    resource: address.resource.clone(),
                    key: address.key.clone(),
                    schema: schema.clone(),
                    value,
                });
            }
        }
        Ok((described, parts))
    }
}

impl Found {
    /// As the listing describes it.
    pub(crate) fn object(&self) -> Object {
        let identity = Some(self.listed.identity.clone()).filter(|identity| !identity.is_null());
        Object { identity, ..Object::new(self.listed.resource.clone().unwrap_or_else(Value::empty_object)) }
    }

    /// One of its attributes, if that is text that may be shown.
    pub(crate) fn text(&self, name: &str) -> Option<&str> {
        let attribute = self.connection.reader.schema().resources.get(&self.type_name)?.block.attributes.get(name)?;
        self.listed.resource.as_ref()?.attr(name)?.as_str().filter(|text| !text.is_empty() && !attribute.sensitive)
    }

    /// Its id, or else its identity.
    pub fn id(&self) -> String {
        let id = self.import_id.as_deref().or(self.text("id"));
        id.map_or_else(|| describe(&ImportTarget::Identity(self.listed.identity.clone())), str::to_owned)
    }

    /// A listing may describe an object differently from the import that the generated code is planned against.
    async fn look_up(&self, rules: &Rules) -> Result<Undescribed, Diagnostics> {
        let Self { type_name, connection, listed, import_id } = self;
        let identity = match &listed.resource {
            Some(object) => rules.import_as(type_name, object, &listed.identity)?,
            None => listed.identity.clone(),
        };
        let target = import_id.clone().map_or(ImportTarget::Identity(identity), ImportTarget::Id);
        let left_out = |why: String| {
            Diagnostic::warning(format!("no code was generated for the {type_name} {:?}", listed.display_name))
                .detail(why)
                .into()
        };
        let object = match lookup(&*connection.reader, type_name, &target, None).await.0 {
            Lookup::Found(object) => object,
            Lookup::Missing => {
                return Err(left_out("The provider lists it, but does not find it for an import.".to_owned()));
            }
            Lookup::Failed(reports) => return Err(left_out(reports.place(None, None).to_string())),
        };
        let is_implied =
            connection.local.alias.is_none() && type_name.split('_').next() == Some(&*connection.local.name);
        Ok(Undescribed {
            type_name: type_name.clone(),
            schema: schema_of(&*connection.reader, type_name)?,
            provider: connection.reader.clone(),
            provider_argument: (!is_implied).then(|| connection.local.clone()),
            object,
            origin: Origin::Listed(target),
            secrets: Vec::new(),
        })
    }
}

fn schema_of(provider: &dyn ProviderReader, type_name: &str) -> Result<Arc<Schema>, Diagnostic> {
    let schema = provider.schema().resources.get(type_name).cloned();
    schema.ok_or_else(|| Diagnostic::error(format!("the provider has no resource type `{type_name}`")))
}
