//! The objects, the log of calls, and the ways for a test to interfere.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use terrane_value::Value;

use super::schemas::{self, NETWORK};
use crate::ProviderSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CallKind {
    ValidateSettings,
    Configure,
    Validate,
    Upgrade,
    Read,
    Plan,
    Import,
    ReadData,
    List,
    Open,
    Close,
    Stop,
    Create,
    Update,
    Delete,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    pub kind: CallKind,
    pub type_name: String,
    /// The object's id or else its name; empty if neither is known.
    pub id: String,
}

impl Call {
    pub fn is_write(&self) -> bool {
        matches!(self.kind, CallKind::Create | CallKind::Update | CallKind::Delete)
    }
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// The call does nothing, and gives this error.
    Error(String),
    /// A write is made, and its object comes with this error.
    ErrorAfter(String),
    /// The call does nothing, and is never answered.
    Die,
    /// A write is made, and never answered.
    DieAfter,
}

type Hook = Arc<dyn Fn(&Call, &Cloud) -> Option<Fault> + Send + Sync>;

/// One region of a cloud, and the factory of its providers. Clones and other regions share the log and the hooks.
#[derive(Clone)]
pub struct Cloud {
    pub(super) schema: Arc<ProviderSchema>,
    pub(super) region: String,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Default)]
struct Shared {
    /// By region and type, then by id.
    objects: BTreeMap<(String, String), BTreeMap<String, Value>>,
    made: usize,
    calls: Vec<Call>,
    hooks: Vec<Hook>,
}

impl Default for Cloud {
    fn default() -> Self {
        Self { schema: Arc::new(schemas::schema()), region: "home".into(), shared: Arc::default() }
    }
}

impl Cloud {
    /// The region `home`, which a provider uses unless told otherwise.
    pub fn new() -> Self {
        Self::default()
    }

    pub fn region(&self, region: &str) -> Self {
        Self { region: region.into(), ..self.clone() }
    }

    fn with_objects<T>(&self, type_name: &str, act: impl FnOnce(&mut BTreeMap<String, Value>) -> T) -> T {
        act(self.shared.lock().objects.entry((self.region.clone(), type_name.into())).or_default())
    }

    /// Makes an object behind the engine's back, and gives its id.
    pub fn add<'a>(&self, type_name: &str, attributes: impl IntoIterator<Item = (&'a str, Value)>) -> String {
        let empty = self.schema.resources.get(type_name).expect("a type of this provider").block.empty_value();
        let given = attributes.into_iter().fold(empty.clone(), |object, (name, value)| object.with_attr(name, value));
        let object = self.create(type_name, &terrane_value::convert(&given, empty.ty()).expect("values that fit"));
        id_of(&object.expect("a name that is free"))
    }

    /// Changes an attribute behind the engine's back.
    pub fn set(&self, type_name: &str, id: &str, attribute: &str, value: Value) {
        let object = self.get(type_name, id).expect("an object that exists");
        self.update(
            type_name,
            &terrane_value::convert(&object.with_attr(attribute, value), object.ty()).expect("a value that fits"),
        );
    }

    pub fn remove(&self, type_name: &str, id: &str) -> Option<Value> {
        self.with_objects(type_name, |objects| objects.remove(id))
    }

    pub fn get(&self, type_name: &str, id: &str) -> Option<Value> {
        self.with_objects(type_name, |objects| objects.get(id).cloned())
    }

    /// By id.
    pub fn objects(&self, type_name: &str) -> BTreeMap<String, Value> {
        self.with_objects(type_name, |objects| objects.clone())
    }

    /// In the order in which they began.
    pub fn calls(&self) -> Vec<Call> {
        self.shared.lock().calls.clone()
    }

    pub fn writes(&self) -> Vec<Call> {
        self.calls().into_iter().filter(Call::is_write).collect()
    }

    pub fn clear_calls(&self) {
        self.shared.lock().calls.clear();
    }

    /// Runs before each call from now on. It may change the cloud, and may make the call fail.
    pub fn hook(&self, hook: impl Fn(&Call, &Cloud) -> Option<Fault> + Send + Sync + 'static) {
        self.shared.lock().hooks.push(Arc::new(hook));
    }

    /// Makes each call of this kind about this id or name fail.
    pub fn fail(&self, kind: CallKind, id: &str, fault: Fault) {
        let id = id.to_owned();
        self.hook(move |call, _| (call.kind == kind && call.id == id).then(|| fault.clone()));
    }

    pub fn clear_hooks(&self) {
        self.shared.lock().hooks.clear();
    }

    pub(super) fn hear(&self, call: &Call) -> Option<Fault> {
        let hooks = {
            let mut shared = self.shared.lock();
            shared.calls.push(call.clone());
            shared.hooks.clone()
        };
        hooks.iter().fold(None, |fault, hook| fault.or(hook(call, self)))
    }

    /// `None` if the name is taken.
    pub(super) fn create(&self, type_name: &str, planned: &Value) -> Option<Value> {
        let serial = {
            let mut shared = self.shared.lock();
            shared.made += 1;
            shared.made
        };
        let id = if type_name == NETWORK { format!("net-{serial}") } else { id_of(planned) };
        let tier = planned.attr("tier").and_then(Value::as_str).unwrap_or("standard");
        let object = planned
            .with_attr("arn", format!("arn:{}:{id}:{serial}", self.region).into())
            .with_attr("id", id.as_str().into())
            .with_attr("tier", tier.into());
        self.with_objects(type_name, |objects| {
            (!objects.contains_key(&id)).then(|| objects.entry(id).or_insert(object).clone())
        })
    }

    /// `None` if the object is gone.
    pub(super) fn update(&self, type_name: &str, planned: &Value) -> Option<Value> {
        self.with_objects(type_name, |objects| {
            objects.get_mut(&id_of(planned))?.clone_from(planned);
            Some(planned.clone())
        })
    }
}

pub(super) fn id_of(object: &Value) -> String {
    ["id", "name"].iter().find_map(|name| object.attr(name)?.as_str()).unwrap_or_default().to_owned()
}
