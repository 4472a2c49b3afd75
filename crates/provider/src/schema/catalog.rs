//! Schemas by type name, each made when it is first needed: a run uses a few of a provider's thousands.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, LazyLock};

use super::Schema;

type Entry = LazyLock<Arc<Schema>, Box<dyn FnOnce() -> Arc<Schema> + Send>>;

#[derive(Default)]
pub struct Catalog(BTreeMap<String, Entry>);

impl Catalog {
    pub fn insert(&mut self, name: impl Into<String>, make: impl FnOnce() -> Schema + Send + 'static) {
        self.0.insert(name.into(), LazyLock::new(Box::new(|| Arc::new(make()))));
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Schema>> {
        self.0.get(name).map(LazyLock::force)
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// In alphabetical order. No schema is made.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// Makes every schema.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Arc<Schema>)> {
        self.0.iter().map(|(name, entry)| (name.as_str(), LazyLock::force(entry)))
    }
}

impl fmt::Debug for Catalog {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_set().entries(self.names()).finish()
    }
}
