//! Who holds what in an organisation's other states and stacks.

mod holdings;
mod parts;
mod stacks;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::{Arc, OnceLock};

use futures::future::BoxFuture;
pub use holdings::Holdings;
use holdings::{Holding, Names};
pub use parts::{ids_of_wholes, types_of_wholes};
use serde::Serialize;
pub use stacks::StackResource;
use stacks::Stacks;
use terrane_naming::{Inquiry, Question, Rules, TypeFacts};
use terrane_provider::{Object, Secrets};
use terrane_syntax::Diagnostics;
use tokio::sync::Mutex;

use crate::{Fingerprint, Likeness, Register};

/// A state, a stack or a controller, and what it knows an object as.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Owner {
    pub state: String,
    pub address: String,
    /// If not, the type and the id agree, and nothing says where the two objects lie.
    #[serde(skip)]
    pub is_certain: bool,
    #[serde(skip)]
    pub is_state: bool,
    /// It holds an object of which this one is a part.
    #[serde(skip)]
    pub has_the_whole: bool,
    /// Its state marks the object's name as sensitive.
    #[serde(skip)]
    pub hides_the_name: bool,
    #[serde(skip)]
    account: Option<Box<str>>,
}

impl Owner {
    pub fn in_state(state: String, address: String) -> Self {
        Self { state, address, is_certain: true, is_state: true, ..Self::default() }
    }

    fn outside_states(name: String, address: String) -> Self {
        Self { is_state: false, ..Self::in_state(name, address) }
    }

    /// Whether the other objects of its state show that it lies in none of these accounts. None means any.
    fn lies_outside(&self, accounts: &[&str]) -> bool {
        !self.is_certain && !accounts.is_empty() && self.account.as_ref().is_some_and(|it| !accounts.contains(&&**it))
    }
}

impl fmt::Display for Owner {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self.address.as_str() {
            "" => self.state.clone(),
            address if self.has_the_whole => format!("{address} in {}, of which it is a part", self.state),
            address => format!("{address} in {}", self.state),
        };
        // Whoever can tag an object must not get to send commands to the terminal.
        formatter.write_str(&text.replace(char::is_control, "\u{fffd}"))
    }
}

#[derive(Default)]
pub struct Estate {
    states: Vec<KnownState>,
    register: Register<Holder>,
    stacks: Stacks,
    /// The name of the state that the run works on, which is left out of the rest.
    pub own_name: Option<String>,
    /// A state or stack that is named here may hold anything.
    pub unreadable: Diagnostics,
}

struct KnownState {
    name: String,
    objects: usize,
    types: BTreeSet<String>,
}

struct Holder {
    state: usize,
    address: Box<str>,
    names: Names,
}

/// An object with more than one owner.
#[derive(Serialize)]
pub struct Shared {
    #[serde(rename = "type")]
    pub type_name: String,
    /// `None` if it is sensitive.
    pub id: Option<String>,
    pub owners: Vec<Owner>,
    /// If not, the type and the id agree, and nothing says where the objects lie.
    #[serde(skip_serializing_if = "Clone::clone")]
    pub certain: bool,
}

impl Estate {
    pub fn unreadable(errors: Diagnostics) -> Self {
        Self { unreadable: errors, ..Self::default() }
    }

    pub fn add_state(&mut self, name: String, holdings: Holdings, rules: &Rules) {
        let mut known = KnownState { name, objects: holdings.count, types: BTreeSet::new() };
        for (type_name, held) in holdings.by_type {
            let facts = rules.facts(&type_name);
            for Holding { address, names, digests } in held {
                let holder = Holder { state: self.states.len(), address, names };
                self.register.insert(Fingerprint { facts: facts.clone(), digests }, holder);
            }
            known.types.insert(type_name);
        }
        self.states.push(known);
    }

    pub fn add_stack_resource(&mut self, resource: StackResource) {
        self.stacks.insert(resource);
    }

    /// The name of each state and stack, with its number of objects.
    pub fn sizes(&self) -> Vec<(String, usize)> {
        let mut stacks = BTreeMap::<_, usize>::new();
        self.stacks.all().for_each(|it| *stacks.entry((it.owner().state, &it.stack_arn)).or_default() += 1);
        let states = self.states.iter().map(|state| (state.name.clone(), state.objects));
        states.chain(stacks.into_iter().map(|((name, _), objects)| (name, objects))).collect()
    }

    /// The resource types in a state, or with `None` in any.
    pub fn types<'a>(&'a self, state: Option<&'a str>) -> impl Iterator<Item = &'a String> {
        self.states.iter().filter(move |it| state.is_none_or(|name| it.name == name)).flat_map(|it| &it.types)
    }

    /// The states and stacks that hold an object.
    pub fn holders(&self, facts: &Arc<TypeFacts>, object: &Object) -> Vec<Owner> {
        if !facts.has_object || (self.register.entries.is_empty() && self.stacks.all().next().is_none()) {
            return Vec::new();
        }
        let names = Names::of(&object.value, &Secrets::default());
        self.holders_of(&Fingerprint::of(facts, object, None), &names)
    }

    /// The same for an object that a provider has read, which can say in which account that is. The object may also be
    /// a part of what they hold.
    pub async fn holders_here(&self, rules: &Rules, inquiry: Inquiry<'_>, object: &Object) -> Vec<Owner> {
        let mut holders = self.holders(&rules.facts(inquiry.type_name), object);
        if holders.is_empty() {
            holders = self.holders_of_the_whole(rules, inquiry, object);
        }
        if holders.iter().any(|holder| !holder.is_certain && holder.account.is_some())
            && let Ok(Some(accounts)) = rules.ask(Question::Accounts, inquiry, &object.value.unmarked()).await
        {
            let accounts: Vec<_> = accounts.children().iter().filter_map(|it| it.as_str()).collect();
            holders.retain(|holder| !holder.lies_outside(&accounts));
        }
        holders
    }

    /// Those, or else whoever the object's own marks name. The error is why the marks could not be read.
    pub async fn owners(
        &self,
        rules: &Rules,
        inquiry: Inquiry<'_>,
        object: &Object,
    ) -> Result<Vec<Owner>, Diagnostics> {
        let holders = self.holders_here(rules, inquiry, object).await;
        if !holders.is_empty() {
            return Ok(holders);
        }
        let managers = rules.managers(inquiry, &object.value).await?.into_iter();
        Ok(managers.map(|it| Owner::outside_states(it.name, it.address)).collect())
    }

    fn holders_of(&self, print: &Fingerprint, names: &Names) -> Vec<Owner> {
        let in_states = self.register.positions(print, Fingerprint::likeness_across_states).into_iter();
        let in_states = in_states.map(|(position, likeness)| self.owner(&self.register.entries[position].1, likeness));
        let in_states = in_states.filter(|owner| !owner.lies_outside(names.account.as_deref().as_slice()));
        let mut owners: Vec<_> =
            in_states.chain(self.stacks.holding(print, names).iter().map(|it| it.owner())).collect();
        owners.sort();
        // A deposed object may have the name of its successor.
        owners.dedup_by(|one, other| (&one.state, &one.address) == (&other.state, &other.address));
        owners
    }

    fn owner(&self, holder: &Holder, likeness: Likeness) -> Owner {
        let (state, address) = (self.states[holder.state].name.clone(), holder.address.to_string());
        let (account, hides_the_name) = (holder.names.account.clone(), holder.names.is_secret);
        Owner { is_certain: likeness == Likeness::Same, account, hides_the_name, ..Owner::in_state(state, address) }
    }

    /// Whoever holds an object with this id, name or ARN, and its type.
    pub fn owners_by_name(&self, name: &str) -> Vec<(Owner, &str)> {
        // Azure spells one id in several ways.
        let is_it =
            |known: &str| known == name || (known.starts_with("/subscriptions/") && known.eq_ignore_ascii_case(name));
        let held = self.register.entries.iter().filter(|(_, holder)| holder.names.all().any(is_it));
        let held = held.map(|(print, holder)| (self.owner(holder, Likeness::Same), print.facts.type_name.as_str()));
        let in_stacks = self.stacks.all().filter(|it| it.goes_by(name)).map(|it| (it.owner(), it.type_name.as_str()));
        held.chain(in_stacks).collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn shared(&self) -> Vec<Shared> {
        let (mut shared, mut told) = (Vec::new(), BTreeSet::new());
        for (print, holder) in &self.register.entries {
            let owners = self.holders_of(print, &holder.names);
            let addresses = || owners.iter().map(|it| (it.state.clone(), it.address.clone())).collect::<Vec<_>>();
            if owners.len() > 1 && told.insert(addresses()) {
                let id = holder.names.all().next().map(str::to_owned);
                let certain = owners.iter().all(|owner| owner.is_certain);
                shared.push(Shared { type_name: print.facts.type_name.clone(), id, owners, certain });
            }
        }
        shared.sort_by(|one, other| (&one.type_name, &one.id).cmp(&(&other.type_name, &other.id)));
        shared
    }
}

type Read = Box<dyn Fn() -> BoxFuture<'static, Estate> + Send + Sync>;

/// An estate that is read when it is first asked about. Until it is told how, it is empty.
#[derive(Default)]
pub struct LazyEstate {
    read: OnceLock<Read>,
    estate: Mutex<Option<Arc<Estate>>>,
}

impl LazyEstate {
    pub fn read_with(&self, read: impl Fn() -> BoxFuture<'static, Estate> + Send + Sync + 'static) {
        self.read.get_or_init(|| Box::new(read));
    }

    pub async fn get(&self) -> Arc<Estate> {
        let mut estate = self.estate.lock().await;
        if let (None, Some(read)) = (&*estate, self.read.get()) {
            *estate = Some(Arc::new(read().await));
        }
        estate.get_or_insert_default().clone()
    }

    /// The next question reads it again.
    pub async fn forget(&self) {
        *self.estate.lock().await = None;
    }
}
