//! Making a key for this run, and getting an earlier one back from the metadata that is stored with what it encrypted.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use terrane_backend::{DataKey, KeyService};

use crate::blocking::wait_for;
use crate::external::Program;
use crate::passphrase::Derivation;

/// What each key provider of a chain needs to find its key again: JSON, in base 64.
pub type Metadata = BTreeMap<String, String>;

pub type Key = Vec<u8>;

pub enum Source {
    Passphrase(Derivation),
    Service(KeyService),
    External(Program),
}

pub struct KeyProvider {
    address: String,
    metadata_name: String,
    source: Source,
    /// Where the passphrase comes from.
    chain: Option<Arc<KeyProvider>>,
    /// One key serves a whole run, so that saving a result never waits for a service, or fails with it.
    new_key: Mutex<Option<(Key, Metadata)>>,
    earlier_keys: Mutex<HashMap<Metadata, Result<Key, String>>>,
}

impl KeyProvider {
    pub fn new(address: String, metadata_name: String, source: Source, chain: Option<Arc<Self>>) -> Self {
        Self { address, metadata_name, source, chain, new_key: Mutex::default(), earlier_keys: Mutex::default() }
    }

    pub fn stores_under(&self, name: &str) -> bool {
        self.metadata_name == name || self.chain.as_ref().is_some_and(|chain| chain.stores_under(name))
    }

    pub fn encryption_key(&self) -> Result<(Key, Metadata), String> {
        let mut known = self.new_key.lock();
        if let Some(known) = &*known {
            return Ok(known.clone());
        }
        let (chained, mut metadata) = match self.chain.as_ref().map(|chain| chain.encryption_key()).transpose()? {
            Some((key, metadata)) => (Some(key), metadata),
            None => (None, Metadata::new()),
        };
        let made = match &self.source {
            Source::Passphrase(derivation) => derivation.new_key(chained.as_deref()),
            Source::Service(service) => wait_for(|| service.new_key()),
            Source::External(program) => program.new_key(),
        };
        let DataKey { key, metadata: own } = made.map_err(|reason| self.blame(reason))?;
        metadata.insert(self.metadata_name.clone(), BASE64_STANDARD.encode(own.to_string()));
        self.earlier_keys.lock().insert(metadata.clone(), Ok(key.clone()));
        Ok(known.insert((key, metadata)).clone())
    }

    pub fn decryption_key(&self, metadata: &Metadata) -> Result<Key, String> {
        self.earlier_keys.lock().entry(metadata.clone()).or_insert_with(|| self.find_key(metadata)).clone()
    }

    fn find_key(&self, metadata: &Metadata) -> Result<Key, String> {
        let own = metadata.get(&self.metadata_name).ok_or_else(|| {
            let names: Vec<_> = metadata.keys().map(|name| format!("{name:?}")).collect();
            format!("its key is not from {:?}, but from {}", self.metadata_name, names.join(" and "))
        })?;
        let own = BASE64_STANDARD.decode(own).ok().and_then(|json| serde_json::from_slice(&json).ok());
        let own: serde_json::Value = own.ok_or_else(|| self.blame("its metadata is damaged".to_owned()))?;
        let chained = self.chain.as_ref().map(|chain| chain.decryption_key(metadata)).transpose()?;
        let found = match &self.source {
            Source::Passphrase(derivation) => derivation.earlier_key(chained.as_deref(), &own),
            Source::Service(service) => wait_for(|| service.earlier_key(&own)),
            Source::External(program) => program.earlier_key(&own),
        };
        found.map_err(|reason| self.blame(reason))
    }

    fn blame(&self, reason: String) -> String {
        format!("{} gave no key: {reason}", self.address)
    }
}
