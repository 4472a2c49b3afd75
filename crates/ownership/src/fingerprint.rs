//! When two objects are the same one.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use terrane_naming::{Fact, TypeFacts};
use terrane_provider::{ImportTarget, Object, Schema};
use terrane_state::{Attributes, StoredObject};
use terrane_value::{Value, View, json};

/// What two descriptions of one object may have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Evidence {
    /// An ARN, a `uid` or the like.
    Unique,
    SameAs,
    LocalName,
    Identity,
    /// The attributes that an identity is made of, for objects that were stored without one.
    IdentityAttributes,
    /// The id and the computed-only attributes.
    Attributes,
    Id,
    /// A name under which it is about to be made.
    Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Key(Evidence, u64);

/// The digests of an attribute's name and of its value, which is set.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Part(u32, u64, Role);

/// What an attribute of an identity says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Role {
    Name,
    Location,
    Account,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    /// One name in two regions or two clusters is two objects, and these do not say where they are.
    SameInOnePlace,
}

/// All the ways to recognise one object.
#[derive(Clone, Debug)]
pub struct Fingerprint {
    pub(crate) facts: Arc<TypeFacts>,
    pub(crate) digests: Digests,
}

/// A fingerprint without its type. It holds no value of the object, so it may be kept on disk.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Digests {
    pub keys: Box<[Key]>,
    identity: Box<[Part]>,
    location: Box<[Part]>,
    /// Another attribute repeats what is unique, and no schema says whether that is an argument.
    may_borrow_unique: bool,
}

impl Fingerprint {
    /// `schema` is absent for an object whose provider this run has no other use for.
    pub fn of(facts: &Arc<TypeFacts>, object: &Object, schema: Option<&Schema>) -> Self {
        let value = &object.value.unmarked();
        let identity = object.identity.as_ref().map(Value::unmarked).filter(|identity| !is_void(identity));
        // An object that was stored under an older schema may lack what a rule reads.
        let say = |fact| facts.say(fact, value).ok().flatten();
        let unique = say(Fact::Unique).filter(|unique| !schema.is_some_and(|it| is_an_argument(it, value, unique)));
        let may_borrow_unique = schema.is_none() && unique.as_ref().is_some_and(|unique| is_repeated(value, unique));
        let id = if schema.is_some() || value.attr("id").is_some_and(|id| !is_void(id)) { "id" } else { "name" };
        let computed = pick(value, |name| {
            name == id || schema.and_then(|it| it.block.attributes.get(name)).is_some_and(|it| it.is_computed_only())
        });
        let spelled = schema.and_then(|schema| identity_attributes(facts, schema, value));
        let (kind, type_name) = (facts.kind.as_str(), facts.type_name.as_str());
        let all = [
            (Evidence::Unique, "", unique),
            (Evidence::Identity, kind, identity.clone()),
            (Evidence::IdentityAttributes, kind, spelled),
            (Evidence::Attributes, type_name, Some(computed)),
            (Evidence::Id, kind, value.attr("id").cloned()),
        ];
        let key = |(evidence, scope, value): (_, _, Option<Value>)| {
            value.filter(|value| !is_void(value)).map(|value| Key::new(evidence, scope, &value))
        };
        // One object may stand for several of another type, as a group's membership does for each user's.
        let several = [(Evidence::SameAs, Fact::SameAs), (Evidence::LocalName, Fact::LocalName)];
        let several = several.into_iter().flat_map(|(evidence, fact)| {
            let values = say(fact).map(|it| it.elements().map_or(vec![it.clone()], <[Value]>::to_vec));
            values.into_iter().flatten().map(move |value| (evidence, "", Some(value)))
        });
        let digests = Digests {
            keys: all.into_iter().chain(several).filter_map(key).collect(),
            identity: identity.map(|identity| parts(facts, &identity, |_| true)).unwrap_or_default(),
            location: location(facts, value),
            may_borrow_unique,
        };
        Self { facts: facts.clone(), digests }
    }

    pub fn of_stored(facts: &Arc<TypeFacts>, stored: &StoredObject, schema: Option<&Schema>) -> Self {
        Self::of(facts, &recall(stored, schema), schema)
    }

    /// For an object that does not exist yet: the targets that would import it, and its `Rules::name_key`.
    pub fn of_names<'a>(
        facts: &Arc<TypeFacts>,
        planned: &Value,
        targets: impl IntoIterator<Item = &'a ImportTarget>,
        name_key: Option<Value>,
    ) -> Self {
        let name = |target: &ImportTarget| match target {
            ImportTarget::Id(id) => Value::string(id.as_str()),
            ImportTarget::Identity(identity) => identity.clone(),
        };
        let names = targets.into_iter().map(name).chain(name_key);
        let keys = names.map(|name| Key::new(Evidence::Name, &facts.kind, &name)).collect();
        let digests = Digests { keys, location: location(facts, &planned.unmarked()), ..Digests::default() };
        Self { facts: facts.clone(), digests }
    }

    pub fn kind(&self) -> &str {
        &self.facts.kind
    }

    /// Without the evidence that two objects may share by chance, as two random numbers do.
    pub fn certain(mut self) -> Self {
        let keys = self.digests.keys.iter().filter(|key| !matches!(key.0, Evidence::Attributes | Evidence::Id));
        self.digests.keys = keys.copied().collect();
        self
    }

    /// Whether nothing tells the two apart, not even as an object and its successor of the same name.
    pub fn is_indistinguishable(&self, other: &Self) -> bool {
        !self.digests.keys.is_empty() && self.digests.keys == other.digests.keys
    }

    /// Whether it has an ARN or the like that is surely its own.
    pub(crate) fn is_unique(&self) -> bool {
        self.has(Evidence::Unique) && !self.digests.may_borrow_unique
    }

    fn has(&self, evidence: Evidence) -> bool {
        self.digests.keys.iter().any(|key| key.0 == evidence)
    }

    fn shares(&self, other: &Self, evidence: Evidence) -> bool {
        self.digests.keys.iter().any(|key| key.0 == evidence && other.digests.keys.contains(key))
    }

    fn differs_in(&self, other: &Self, evidence: Evidence) -> bool {
        self.has(evidence) && other.has(evidence) && !self.shares(other, evidence)
    }

    fn identities_conflict(&self, other: &Self, counts: impl Fn(Role) -> bool) -> bool {
        self.kind() == other.kind() && conflict(&self.digests.identity, &other.digests.identity, counts)
    }

    /// Whether something that never changes differs between two readings.
    pub fn is_surely_other(&self, other: &Self) -> bool {
        self.differs_in(other, Evidence::Unique)
            || self.identities_conflict(other, |_| true)
            || conflict(&self.digests.location, &other.digests.location, |_| true)
    }

    /// As [`Self::likeness`], where nothing is known of the providers: only the objects can say that they lie apart.
    pub(crate) fn likeness_across_states(&self, other: &Self) -> Option<Likeness> {
        let lie_apart =
            || self.differs_in(other, Evidence::Unique) || self.identities_conflict(other, |role| role != Role::Name);
        self.likeness(other).filter(|likeness| *likeness == Likeness::Same || !lie_apart())
    }

    /// `None` if they are two objects.
    pub fn likeness(&self, other: &Self) -> Option<Likeness> {
        let shares = |evidence| self.shares(other, evidence);
        let differs_in = |evidence| self.differs_in(other, evidence);
        let (ours, theirs) = (&*self.facts, &*other.facts);
        // An identity's region and account are often the provider's, whichever those of the object are.
        let are_siblings = self.identities_conflict(other, |role| role == Role::Name);
        let may_refer = ours.kind != theirs.kind && (self.digests.may_borrow_unique || other.digests.may_borrow_unique);
        let is_part = may_refer || is_part_of(ours, theirs) || is_part_of(theirs, ours);
        if shares(Evidence::SameAs) || (shares(Evidence::Unique) && !are_siblings && !is_part) {
            return Some(Likeness::Same);
        }
        if conflict(&self.digests.location, &other.digests.location, |_| true) {
            return None;
        }
        if shares(Evidence::LocalName) || shares(Evidence::Name) {
            return Some(Likeness::SameInOnePlace);
        }
        if shares(Evidence::Identity) {
            // Some identities leave out part of the name, as that of an AWS event rule does its bus.
            let is_other = differs_in(Evidence::Unique) && !shares(Evidence::Id);
            let names_account = self.digests.identity.iter().any(|part| part.2 == Role::Account);
            return (!is_other).then_some(if names_account { Likeness::Same } else { Likeness::SameInOnePlace });
        }
        if differs_in(Evidence::Unique) || self.identities_conflict(other, |_| true) {
            return None;
        }
        let by_id = ours.type_name != theirs.type_name && shares(Evidence::Id);
        (by_id || shares(Evidence::IdentityAttributes) || shares(Evidence::Attributes))
            .then_some(Likeness::SameInOnePlace)
    }
}

/// A part may give the ARN of the whole, and its type is called after that of the whole.
fn is_part_of(part: &TypeFacts, whole: &TypeFacts) -> bool {
    part.kind.strip_prefix(&whole.kind).is_some_and(|rest| rest.starts_with('_'))
}

/// What the user gives names another object: the target of an event rule has the `arn` of a function.
fn is_an_argument(schema: &Schema, object: &Value, unique: &Value) -> bool {
    let arguments = schema.block.attributes.iter().filter(|(_, attribute)| !attribute.computed);
    let mut texts = arguments.filter_map(|(name, _)| object.attr(name)?.as_str());
    texts.any(|text| unique.as_str().is_some_and(|unique| unique.eq_ignore_ascii_case(text)))
}

/// The same without a schema, as far as it can be told.
fn is_repeated(object: &Value, unique: &Value) -> bool {
    let others = object.entries().into_iter().flatten().filter(|(name, _)| !["id", "arn", "uid"].contains(&&***name));
    let mut texts = others.filter_map(|(_, value)| value.as_str());
    texts.any(|text| unique.as_str().is_some_and(|unique| unique.eq_ignore_ascii_case(text)))
}

/// A stored object, whatever schema it was written under.
pub fn recall(stored: &StoredObject, schema: Option<&Schema>) -> Object {
    let value = match &stored.attributes {
        Attributes::Json(text) => {
            let current = schema.filter(|schema| schema.version == stored.schema_version);
            let typed = current.and_then(|schema| json::decode(text.as_str(), schema.ty()).ok());
            typed.or_else(|| json::decode_implied(text.as_str()).ok()).unwrap_or_else(Value::empty_object)
        }
        Attributes::Flat(flat) => {
            Value::object(flat.iter().map(|(name, text)| (name.as_str(), Value::string(text.as_str()))))
        }
    };
    let identity_schema = schema.and_then(|schema| schema.identity.as_ref());
    let is_current = identity_schema.is_none_or(|it| it.version == stored.identity_schema_version);
    let identity = stored.identity.as_ref().filter(|_| is_current);
    Object { identity: identity.and_then(|text| json::decode_implied(text.as_str()).ok()), ..Object::new(value) }
}

/// The identity as far as the object spells it out, or else its id. `None` for a type without an identity.
fn identity_attributes(facts: &TypeFacts, schema: &Schema, object: &Value) -> Option<Value> {
    let attributes = &schema.identity.as_ref()?.block.attributes;
    let mut required = attributes.iter().filter(|(_, attribute)| attribute.required);
    if !required.all(|(name, _)| object.attr(name).is_some_and(|value| !is_void(value))) {
        return object.attr("id").cloned();
    }
    Some(pick(object, |name| attributes.contains_key(name) && !facts.location.iter().any(|it| it == name)))
}

fn pick(object: &Value, wanted: impl Fn(&str) -> bool) -> Value {
    let entries = object.entries().into_iter().flatten().filter(|(name, _)| wanted(name));
    Value::object(entries.map(|(name, value)| (name.clone(), value.clone())))
}

fn location(facts: &TypeFacts, object: &Value) -> Box<[Part]> {
    parts(facts, object, |name| facts.location.iter().any(|it| it == name))
}

fn parts(facts: &TypeFacts, object: &Value, wanted: impl Fn(&str) -> bool) -> Box<[Part]> {
    let role = |name: &str| match () {
        () if facts.account_identity.iter().any(|it| it == name) => Role::Account,
        () if facts.location.iter().any(|it| it == name) => Role::Location,
        () => Role::Name,
    };
    let set = object.entries().into_iter().flatten().filter(|(name, value)| wanted(name) && !is_void(value));
    set.map(|(name, value)| Part(hash(name) as u32, digest(value), role(name))).collect()
}

/// Whether both have one of these attributes, with different values.
fn conflict(one: &[Part], other: &[Part], counts: impl Fn(Role) -> bool) -> bool {
    one.iter().any(|ours| counts(ours.2) && other.iter().any(|theirs| theirs.0 == ours.0 && theirs.1 != ours.1))
}

/// Whether a value says nothing.
fn is_void(value: &Value) -> bool {
    !value.is_known() || value.is_blank() || (!value.children().is_empty() && value.children().iter().all(is_void))
}

impl Key {
    /// For an index, whose finds are compared in full.
    pub fn packed(&self) -> u64 {
        self.1 ^ self.0 as u64
    }

    fn new(evidence: Evidence, scope: &str, value: &Value) -> Self {
        Self(evidence, hash((scope, digest(value))))
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// An old state is read without its schema, so sequences hash alike and in any order, and so do mappings.
fn digest(value: &Value) -> u64 {
    match value.view() {
        View::Map(entries) | View::Object(entries) => {
            let set = entries.iter().filter(|(_, value)| !value.is_blank());
            set.map(|(name, value)| hash((name, digest(value)))).fold(0, u64::wrapping_add)
        }
        View::List(items) | View::Set(items) | View::Tuple(items) => {
            hash(items.iter().map(digest).fold(0, u64::wrapping_add))
        }
        _ => hash(value.unmarked()),
    }
}
