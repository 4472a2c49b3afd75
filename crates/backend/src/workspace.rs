//! The names of workspaces.

use std::fmt;
use std::ops::Deref;
use std::str::FromStr;

/// A name that is safe as one segment of a path or a URL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Workspace(String);

const DEFAULT: &str = "default";

impl Workspace {
    pub fn is_default(&self) -> bool {
        self.0 == DEFAULT
    }
}

impl Default for Workspace {
    fn default() -> Self {
        Self(DEFAULT.to_owned())
    }
}

impl FromStr for Workspace {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let is_allowed = |character: char| character.is_ascii_alphanumeric() || "-_.~$&+=:@".contains(character);
        if matches!(name, "" | "." | "..") || !name.chars().all(is_allowed) {
            return Err(format!("{name:?} cannot name a workspace: use letters, digits, `-` and `_`"));
        }
        Ok(Self(name.to_owned()))
    }
}

impl Deref for Workspace {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Workspace {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
