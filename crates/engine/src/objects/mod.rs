//! What planning, applying and adoption all do with objects. It knows none of the three.

mod as_planned;
mod data;
mod exclusions;
mod instance_object;
mod outputs;
mod prior_rounds;
mod proposal;
mod roots;

pub use as_planned::AsPlanned;
pub use data::{read_data, unread_data};
pub use exclusions::complete_targets;
pub use instance_object::{InstanceObject, mark_at, marked_at, stored_value};
pub use outputs::store_output;
pub use prior_rounds::{AppliedChange, PriorRounds};
pub use proposal::{Proposal, no_change, propose, propose_again};
pub use roots::whole_roots;
