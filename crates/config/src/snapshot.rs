use serde::{Deserialize, Serialize};
use terrane_syntax::Diagnostics;

use crate::Config;

/// The text of every file of a configuration, and where each module call led.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {}

impl Snapshot {
    /// Loads the configuration again, reading nothing from disk.
    pub fn load(&self) -> (Config, Diagnostics) {
        todo!()
    }
}
