//! What the engine tells its caller while it works.

use std::ops::AddAssign;
use std::time::Duration;

use terrane_address::AbsResourceInstance;
use terrane_config::ProvisionerKind;
use terrane_state::DeposedKey;

use super::Change;

#[derive(Clone, Debug)]
pub enum Event {
    /// More steps have become certain: the total of a progress display grows by this many `Progress` events.
    Expected(usize),
    /// One of the expected pieces of work is over, however it ended.
    Progress,
    Started {
        address: AbsResourceInstance,
        deposed: Option<DeposedKey>,
        step: Step,
        id: Option<ShownId>,
    },
    /// For a write, this is sent only once the result is on disk.
    Finished {
        address: AbsResourceInstance,
        deposed: Option<DeposedKey>,
        step: Step,
        id: Option<ShownId>,
        elapsed: Duration,
    },
    Failed {
        address: AbsResourceInstance,
        deposed: Option<DeposedKey>,
        step: Step,
        elapsed: Duration,
    },
    /// An object adopted during apply is about to be updated like this, which no plan has shown.
    AdoptedDiffers(Box<Change>),
    ProvisionerOutput {
        address: AbsResourceInstance,
        provisioner: ProvisionerKind,
        line: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Refresh,
    /// Looking for an existing object.
    Lookup,
    /// Recording an existing object.
    Import,
    /// Reading a data source.
    Read,
    Create,
    Update,
    Delete,
    Forget,
    /// Running one provisioner.
    Provision(ProvisionerKind),
    /// The three steps in the life of an ephemeral resource.
    Open,
    Renew,
    Close,
}

/// An attribute that identifies an object to people, and that is safe to show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShownId {
    pub key: &'static str,
    pub value: String,
}

/// The figures of a summary line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub imported: usize,
    pub added: usize,
    pub changed: usize,
    pub destroyed: usize,
    pub forgotten: usize,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.imported += other.imported;
        self.added += other.added;
        self.changed += other.changed;
        self.destroyed += other.destroyed;
        self.forgotten += other.forgotten;
    }
}
