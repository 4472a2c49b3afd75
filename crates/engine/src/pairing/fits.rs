//! Asking the provider how well each orphan fits a configuration.

use std::sync::{Arc, OnceLock};

use futures::{StreamExt, stream};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use terrane_address::{AbsProviderConfig, AbsResourceInstance, ConfigResource, InstanceKey, ProviderSource};
use terrane_eval::blocker::Outcome;
use terrane_eval::run::Run;
use terrane_eval::walk::{Client, Instance};
use terrane_naming::Subject;
use terrane_ownership::{Fingerprint, recall};
use terrane_provider::{ChangeKind, Ignore, ImportTarget, Lookup, MoveRequest, Object, Stored};
use terrane_state::{Attributes, StoredObject};
use terrane_value::Value;
use tokio::sync::OnceCell;

use super::index::{Index, Term, terms};
use super::{Orphan, Pair, names};
use crate::objects::{InstanceObject, propose};

/// The better comes first.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    Unchanged,
    Updated,
    /// With the number of arguments at fault, and the reason.
    Unfit(usize, String),
}

pub struct Fit {
    pub orphan: usize,
    pub grade: Grade,
    pub after: Value,
    /// Under the instance's type.
    object: InstanceObject,
    import_id: Option<String>,
}

/// The fits of one configuration, which all instances of a block that have it share.
#[derive(Default)]
pub struct Fits {
    /// The better first.
    pub all: Vec<Fit>,
    /// How many have the best grade, unless that is [`Grade::Unfit`].
    best: usize,
    /// The positions of the best by their keys, if they are all of one block.
    twins: FxHashMap<Vec<InstanceKey>, usize>,
}

impl Fits {
    pub fn best(&self) -> &[Fit] {
        &self.all[..self.best]
    }

    pub fn choose(&self, address: &AbsResourceInstance) -> Option<&Fit> {
        match self.best() {
            [only] => Some(only),
            _ => self.twin(address),
        }
    }

    pub fn twin(&self, address: &AbsResourceInstance) -> Option<&Fit> {
        Some(&self.all[*self.twins.get(&keys(address))?])
    }
}

fn keys(address: &AbsResourceInstance) -> Vec<InstanceKey> {
    address
        .module
        .steps()
        .iter()
        .map(|step| &step.key)
        .chain([&address.key])
        .filter(|key| !key.is_none())
        .cloned()
        .collect()
}

/// A kind, a provider and, within one state, its configuration.
type Group = (String, ProviderSource, Option<AbsProviderConfig>);
type Question = (ConfigResource, AbsProviderConfig, Value, Option<Value>);

pub struct Fitter {
    pub orphans: Vec<Orphan>,
    groups: FxHashMap<Group, (Vec<usize>, OnceLock<Index>)>,
    answers: Mutex<FxHashMap<Question, Arc<OnceCell<Arc<Fits>>>>>,
}

impl Fitter {
    pub fn new(run: &Run, orphans: Vec<Orphan>) -> Self {
        let mut groups = FxHashMap::<_, (Vec<_>, _)>::default();
        for (position, Orphan { address, provider, is_foreign, .. }) in orphans.iter().enumerate() {
            let group = (
                run.kind_of(&address.resource.type_name),
                provider.provider.clone(),
                (!is_foreign).then(|| provider.clone()),
            );
            groups.entry(group).or_default().0.push(position);
        }
        Self { orphans, groups, answers: Mutex::default() }
    }

    /// `imported` is the object that an import has found for the instance, and so the only one that it may take.
    pub async fn fits(
        &self,
        instance: &Instance,
        client: &Client,
        config: &Value,
        imported: Option<&Value>,
    ) -> Outcome<Arc<Fits>> {
        let (run, provider) = (&client.walk.run, &client.provider().address);
        let group = |own| self.groups.get(&(run.kind_of(client.type_name()), provider.provider.clone(), own));
        let Some((members, index)) = group(Some(provider.clone())).or_else(|| group(None)) else {
            return Ok(Arc::default());
        };
        let index = index.get_or_init(|| {
            let mut index = Index::default();
            members.iter().for_each(|&member| index.push(member, &self.as_stored(client, member).value));
            index
        });
        let id = imported.and_then(|object| object.attr("id")).map(Value::unmarked);
        let question = (instance.address.config(), provider.clone(), config.clone(), id.clone());
        let answer = self.answers.lock().entry(question).or_default().clone();
        let ask = async {
            let terms = telling_terms(client, config);
            let fitting = stream::iter(index.candidates(&terms))
                .map(|orphan| Box::pin(self.fit(instance, client, config, orphan, index, &terms)));
            let mut all: Vec<_> =
                fitting.buffered(run.pace.parallelism()).collect::<Vec<_>>().await.into_iter().flatten().collect();
            all.retain(|fit| id.is_none() || fit.object.value().attr("id").map(Value::unmarked) == id);
            Arc::new(self.ranked(all))
        };
        Ok(answer.get_or_init(|| ask).await.clone())
    }

    fn ranked(&self, mut all: Vec<Fit>) -> Fits {
        all.sort_by(|one, other| one.grade.cmp(&other.grade));
        let best = all.iter().take_while(|fit| fit.grade == all[0].grade && fit.grade <= Grade::Updated).count();
        let address = |position: usize| &self.orphans[all[position].orphan].address;
        let is_one_block = (1..best).all(|position| address(position).config() == address(0).config());
        let twins = (0..best).filter(|_| is_one_block).map(|position| (keys(address(position)), position)).collect();
        Fits { all, best, twins }
    }

    fn as_stored(&self, client: &Client, orphan: usize) -> Object {
        let Orphan { address, object, .. } = &self.orphans[orphan];
        recall(object, client.reader().schema().resources.get(&address.resource.type_name).map(|schema| &**schema))
    }

    /// `None` if the provider will have none of it.
    async fn fit(
        &self,
        instance: &Instance,
        client: &Client,
        config: &Value,
        orphan: usize,
        index: &Index,
        terms: &[Term],
    ) -> Option<Fit> {
        let _permit = client.walk.run.permit().await.ok()?;
        let (mut object, import_id) = self.load(client, &self.orphans[orphan]).await?;
        if self.orphans[orphan].is_foreign {
            let read = object.refresh(client).await.ok().flatten().filter(|read| is_same_object(client, &object, read));
            let is_here = would_be_made_there(client, &object.object.value, config).await;
            match read.filter(|_| is_here) {
                Some(read) => object = read,
                None => {
                    let grade =
                        Grade::Unfit(usize::MAX, "this root's provider does not read the same object".to_owned());
                    return Some(Fit { orphan, grade, after: Value::dynamic(), object, import_id });
                }
            }
        }
        // Taint says nothing of which object it is.
        let sound = InstanceObject { tainted: false, ..object.clone() };
        let proposal = propose(client, instance.block.node(), Some(sound), config, None).await.ok()?;
        let (value, written) = (object.value().unmarked(), config.unmarked());
        let unfit = |arguments: Vec<String>, reason: &str| {
            Grade::Unfit(arguments.len(), format!("{reason} {}", arguments.join(", ")))
        };
        let grade = match (proposal.planned.kind, names::dropped_name(client, &value, &written)) {
            (ChangeKind::Replace | ChangeKind::Create, _) => {
                unfit(proposal.preview(client, config).replaced_by, "it would be replaced, because of")
            }
            (_, Some(name)) => unfit(vec![name.to_owned()], "its name is no longer configured: see"),
            (ChangeKind::NoOp, _) => Grade::Unchanged,
            _ if names::share_a_name(client.type_name(), &value, &written) || share_a_key(client, &value, &written) => {
                Grade::Updated
            }
            _ if is_singled_out(
                client,
                &object.object,
                config,
                terms.iter().filter(|term| index.holders(term) == [orphan]),
            )
            .await =>
            {
                Grade::Updated
            }
            _ => unfit(
                proposal.preview(client, config).differences,
                "nothing shows that it is the same object, and it differs in",
            ),
        };
        Some(Fit { orphan, grade, after: proposal.after, object, import_id })
    }

    /// An orphan under the client's type, with its id if it had to be imported as that.
    async fn load(&self, client: &Client, orphan: &Orphan) -> Option<(InstanceObject, Option<String>)> {
        let (stored, source_type) = (&*orphan.object, &*orphan.address.resource.type_name);
        let Attributes::Json(attributes) = &stored.attributes else { return None };
        let state = Stored { version: stored.schema_version, json: attributes.as_str() };
        let identity =
            stored.identity.as_ref().map(|it| Stored { version: stored.identity_schema_version, json: it.as_str() });
        let (reader, target_type) = (client.reader(), client.type_name());
        let recalled = |object| InstanceObject::recalled(object, stored, client.schema());
        if source_type == target_type {
            let (object, _) =
                terrane_provider::upgrade(reader, target_type, state, identity, stored.private.clone()).await.ok()?;
            return Some((recalled(object), None));
        }
        let source_provider = &orphan.provider.provider.to_string();
        let request =
            MoveRequest { source_provider, source_type, state, identity, private: &stored.private, target_type };
        if reader.schema().capabilities.move_resource_state
            && let Ok((object, _)) = reader.move_state(request).await
        {
            return Some((recalled(object).refresh(client).await.ok()??, None));
        }
        let id = stored.id()?;
        let Lookup::Found(object) =
            terrane_provider::lookup(reader, target_type, &ImportTarget::Id(id.clone()), client.meta()).await.0
        else {
            return None;
        };
        Some((recalled(object), Some(id)))
    }

    pub fn pair(&self, instance: &Instance, client: &Client, fit: &Fit) -> Outcome<Pair> {
        let (orphan, to) = (&self.orphans[fit.orphan], instance.address.clone());
        let stored = match orphan.address.resource.type_name == to.resource.type_name {
            true => orphan.object.clone(),
            false => fit.object.encode(client.schema(), &to)?,
        };
        let object =
            Arc::new(StoredObject { dependencies: instance.block.node().dependencies.clone(), ..(*stored).clone() });
        let (from, provider, import_id) =
            (orphan.address.clone(), client.provider().address.clone(), fit.import_id.clone());
        Ok(Pair { from, to, provider, object, import_id })
    }
}

/// Those that an object must have for the configuration to leave it as it is.
fn telling_terms(client: &Client, config: &Value) -> Vec<Term> {
    let mut terms = terms(&config.unmarked());
    if let Ignore::Paths(paths) = client.ignore() {
        terms.retain(|term| {
            !paths.iter().any(|path| path.0.first().and_then(|step| step.name()) == Some(&term.argument))
        });
    }
    terms
}

/// The naming rules know what stands for a name where a type has none: a network has only one internet gateway.
fn share_a_key(client: &Client, object: &Value, config: &Value) -> bool {
    let key = |arguments| {
        let (provider, settings, meta) = (&**client.reader().schema(), &client.provider().settings, client.meta());
        let subject = Subject {
            type_name: client.type_name(),
            provider,
            settings,
            config: arguments,
            planned: arguments,
            ignore: client.ignore(),
            meta,
        };
        client.walk.run.naming_rules.name_key(&subject)
    };
    // The object as the block would have written it. With its id or its region, it would have a key of another kind.
    let as_written = Value::object(config.entries().into_iter().flatten().map(|(name, written)| {
        (name.clone(), object.attr(name).filter(|_| !written.is_null()).unwrap_or(written).clone())
    }));
    key(config).is_some_and(|wanted| key(&as_written) == Some(wanted))
}

/// A provider may read an object in the region that the object names, whichever its own is.
async fn would_be_made_there(client: &Client, object: &Value, config: &Value) -> bool {
    let facts = client.walk.run.naming_rules.facts(client.type_name());
    let place =
        |value: &Value, name: &str| Some(value.attr(name)?.as_str().filter(|it| !it.is_empty())?.to_lowercase());
    if facts.location.iter().all(|name| place(object, name).is_none() || place(config, name).is_some()) {
        return true;
    }
    let Ok(new) = client.plan(None, config, false, &[]).await else { return true };
    facts
        .location
        .iter()
        .all(|name| place(object, name).zip(place(&new.object.value, name)).is_none_or(|(old, new)| old == new))
}

fn is_same_object(client: &Client, stored: &InstanceObject, read: &InstanceObject) -> bool {
    let facts = client.walk.run.naming_rules.facts(client.type_name());
    let [stored, read] = [stored, read].map(|it| Fingerprint::of(&facts, &it.object, Some(client.schema())));
    !stored.is_surely_other(&read)
}

/// Whether, of the terms that no other orphan has, one is its `Name` tag or cannot change in place. Schemas do not say
/// the latter, so the provider is asked what it would do if the object lacked the argument.
async fn is_singled_out(client: &Client, object: &Object, config: &Value, unique: impl Iterator<Item = &Term>) -> bool {
    let location = &client.walk.run.naming_rules.facts(client.type_name()).location;
    let is_telling = |term: &&Term| {
        !location.iter().any(|it| **it == *term.argument)
            && config.attr(&term.argument).is_some_and(|it| it.as_bool().is_none())
    };
    let unique: Vec<_> = unique.filter(is_telling).collect();
    if unique.iter().any(|term| &*term.argument == "tags" && &*term.key == "Name") {
        return true;
    }
    for term in unique {
        let entries = object.value.entries().into_iter().flatten();
        let without = entries.map(|(name, value)| {
            (name.clone(), if *name == term.argument { Value::null(value.ty().clone()) } else { value.clone() })
        });
        let without = Object { value: Value::object(without), ..object.clone() };
        if client
            .plan(Some(&without), config, false, &[])
            .await
            .is_ok_and(|planned| planned.kind == ChangeKind::Replace)
        {
            return true;
        }
    }
    false
}
