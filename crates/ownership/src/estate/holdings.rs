//! What is kept of another state: enough to recognise and to name its objects, and no other value.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use terrane_address::ResourceMode;
use terrane_naming::Rules;
use terrane_provider::{Object, Secrets};
use terrane_state::State;
use terrane_value::{Marks, Step, Value};

use super::stacks::{ACCOUNT, arn_field};
use crate::fingerprint::Digests;
use crate::{Fingerprint, recall};

/// The attributes that may hold an object's name, the likeliest first.
const NAMES: [&str; 4] = ["name", "identifier", "function_name", "bucket"];

/// The length from which a text is not found in another by chance.
const SHORTEST_TELLING: usize = 8;

/// The managed objects of one state.
#[derive(Default, Serialize, Deserialize)]
pub struct Holdings {
    pub lineage: String,
    /// With those that exist in the state alone, which are not kept.
    pub(super) count: usize,
    pub(super) by_type: Vec<(String, Vec<Holding>)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Holding {
    pub address: Box<str>,
    pub names: Names,
    pub digests: Digests,
}

/// What people and stacks know an object by.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Names {
    pub id: Option<Box<str>>,
    /// Absent where it equals the id, and so is `arn`.
    name: Option<Box<str>>,
    arn: Option<Box<str>>,
    region: Option<Box<str>>,
    /// That of all the ARNs which the object's provider has given in its state, if they agree.
    pub account: Option<Box<str>>,
    /// Its id is left out, since it is sensitive.
    pub is_secret: bool,
}

impl Holdings {
    pub fn of(state: &State, rules: &Rules) -> Self {
        let mut holdings = Self { lineage: state.lineage.clone(), ..Self::default() };
        let instances: Vec<_> =
            state.instances().iter().filter(|(address, _)| address.resource.mode == ResourceMode::Managed).collect();
        let (mut accounts, mut providers) = (HashMap::<_, HashSet<Box<str>>>::new(), Vec::new());
        for of_type in instances.chunk_by(|(one, _), (next, _)| one.resource.type_name == next.resource.type_name) {
            let facts = rules.facts(&of_type[0].0.resource.type_name);
            let objects = of_type
                .iter()
                .flat_map(|(address, instance)| instance.objects().map(move |it| (address, &instance.provider, it.1)));
            holdings.count += of_type.iter().map(|(_, instance)| instance.objects().count()).sum::<usize>();
            if !facts.has_object {
                continue;
            }
            let held = objects.map(|(address, provider, stored)| {
                let object = recall(stored, None);
                let secrets = secrets_in(&object.value, &stored.sensitive_paths);
                let (names, print) = (Names::of(&object.value, &secrets), Fingerprint::of(&facts, &object, None));
                let account = names.arn().filter(|_| print.is_unique()).and_then(|arn| arn_field(arn, ACCOUNT));
                accounts.entry(provider).or_default().extend(account.map(Box::from));
                providers.push(provider);
                Holding { address: address.to_string().into(), names, digests: print.digests }
            });
            holdings.by_type.push((facts.type_name.clone(), held.collect()));
        }
        for (holding, provider) in holdings.by_type.iter_mut().flat_map(|(_, held)| held).zip(providers) {
            holding.names.account = accounts[provider].iter().next().filter(|_| accounts[provider].len() == 1).cloned();
        }
        holdings
    }

    /// Holdings that were kept under another edition must be made anew: the rules or the digests have changed.
    pub fn edition(rules: &Rules) -> String {
        let sample = Value::object([("id", Value::string("a")), ("region", Value::int(1))]);
        let sample = Object { identity: Some(sample.clone()), ..Object::new(sample) };
        let digests = Fingerprint::of(&rules.facts("any_type"), &sample, None).digests;
        hex::encode(Sha256::digest(format!("2 {} {digests:?} {}", env!("CARGO_PKG_VERSION"), rules.facts_text())))
    }
}

/// An id or an ARN repeats a sensitive name without being marked itself.
fn secrets_in(object: &Value, paths: &[terrane_value::Path]) -> Secrets {
    let mut secrets = Secrets::default();
    for path in paths {
        // Without a schema, a map is an object and a set is a tuple.
        let step = |value: &Value, step: &Step| match step.name() {
            Some(name) => value.attr(name).cloned(),
            None => value.get_path(std::slice::from_ref(step)).or(Some(value)).cloned(),
        };
        if let Some(secret) = path.iter().try_fold(object.clone(), |value, next| step(&value, next)) {
            // No id is made from a parameter's or a variable's value, and "prod" is in many a name by chance.
            let is_content = path.first().and_then(Step::name) == Some("value");
            match secret.as_str() {
                Some(text) if text.is_empty() || (is_content && text.len() < SHORTEST_TELLING) => {}
                Some(text) => secrets.add(text),
                None => secrets.add_marked(&secret.mark(Marks::SENSITIVE)),
            }
        }
    }
    secrets
}

impl Names {
    pub fn of(object: &Value, secrets: &Secrets) -> Self {
        let text = |value: Option<&Value>| {
            value?.as_str().filter(|text| !text.is_empty() && !secrets.occur_in(text)).map(Box::<str>::from)
        };
        let id = text(object.attr("id"));
        let in_metadata = object.attr("metadata").and_then(|it| it.index(0)?.attr("name"));
        let name = NAMES.iter().find_map(|name| text(object.attr(name))).or_else(|| text(in_metadata));
        let [name, arn] = [name, text(object.attr("arn"))].map(|text| text.filter(|text| Some(text) != id.as_ref()));
        let is_secret = id.is_none() && object.attr("id").is_some_and(|id| !id.is_blank());
        Self { id, name, arn, region: text(object.attr("region")), account: None, is_secret }
    }

    pub fn all(&self) -> impl Iterator<Item = &str> {
        [&self.id, &self.name, &self.arn].into_iter().filter_map(Option::as_deref)
    }

    pub fn arn(&self) -> Option<&str> {
        self.arn.as_deref().or(self.id.as_deref()).filter(|arn| arn.starts_with("arn:"))
    }

    pub fn region(&self) -> Option<&str> {
        self.region.as_deref().or_else(|| self.arn()?.split(':').nth(3)).filter(|region| !region.is_empty())
    }
}
