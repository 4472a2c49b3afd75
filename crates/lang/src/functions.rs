//! The built-in functions, one module to a family, and what a call needs from its surroundings.
//!
//! They are Terraform's, and OpenTofu's `base64gunzip`, `cidrcontains`, `urldecode` and `assume...`.

mod assumptions;
mod charsets;
mod conversion;
mod crypto;
mod definition;
mod encoding;
mod error;
mod files;
mod format;
mod gzip;
mod lists;
mod maps;
mod network;
mod numeric;
mod paths;
mod regex;
mod search;
mod sets;
mod signatures;
mod strings;
mod time;
mod yaml;

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

pub(crate) use definition::{Body, Function, Special};
pub use error::CallError;
use rustc_hash::FxHashMap;
pub use signatures::{NamedParameter, Signature, signatures};
use terrane_value::Value;

static BUILT_IN: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
    let families = [
        assumptions::functions,
        charsets::functions,
        conversion::functions,
        crypto::functions,
        encoding::functions,
        files::functions,
        format::functions,
        lists::functions,
        maps::functions,
        network::functions,
        numeric::functions,
        paths::functions,
        regex::functions,
        search::functions,
        sets::functions,
        strings::functions,
        time::functions,
        yaml::functions,
    ];
    families.iter().flat_map(|family| family()).map(|function| (function.name, function)).collect()
});

pub(crate) fn find(name: &str) -> Option<&'static Function> {
    BUILT_IN.get(name)
}

pub(crate) fn names() -> impl Iterator<Item = &'static str> {
    BUILT_IN.keys().copied()
}

/// `timestamp`, `uuid` and `bcrypt` give an unknown until `Apply`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Validate,
    Plan,
    Apply,
}

/// Answers `provider::PROVIDER::FUNCTION(...)`.
pub trait ProviderFunctions: Send + Sync {
    /// `provider` is the local name. The arguments have no marks (the caller puts them on the result), but are
    /// otherwise as written: not counted, not converted, and perhaps null or unknown. The result must depend on them
    /// alone, since it is remembered.
    fn call(&self, provider: &str, function: &str, arguments: &[Value]) -> Result<Value, CallError>;
}

/// What functions may know of their surroundings. It is cheap to clone.
#[derive(Clone)]
pub struct Functions {
    allowed: bool,
    /// False within `templatestring`, whose template may come from anywhere.
    reads_files: bool,
    base: Arc<Path>,
    mode: Mode,
    plan_timestamp: Option<Arc<str>>,
    providers: Option<Arc<dyn ProviderFunctions>>,
}

impl Functions {
    /// Relative paths start from `base`, the root module's folder.
    pub fn new(base: impl Into<PathBuf>, mode: Mode) -> Self {
        Self { allowed: true, reads_files: true, base: base.into().into(), mode, plan_timestamp: None, providers: None }
    }

    /// For places where no function may be called.
    pub fn none() -> Self {
        Self { allowed: false, ..Self::new("", Mode::Validate) }
    }

    /// What `plantimestamp` gives, in RFC 3339. Until this is set, it is unknown.
    #[must_use]
    pub fn with_plan_timestamp(self, timestamp: impl Into<Arc<str>>) -> Self {
        Self { plan_timestamp: Some(timestamp.into()), ..self }
    }

    #[must_use]
    pub fn with_providers(self, providers: Arc<dyn ProviderFunctions>) -> Self {
        Self { providers: Some(providers), ..self }
    }

    pub(crate) fn are_allowed(&self) -> bool {
        self.allowed
    }

    pub(crate) fn call_provider(&self, provider: &str, name: &str, arguments: &[Value]) -> Result<Value, CallError> {
        let Some(providers) = &self.providers else {
            return Err(CallError::new("the functions of providers are not available here"));
        };
        let unmarked: Vec<_> = arguments.iter().map(Value::unmarked).collect();
        providers.call(provider, name, &unmarked).map_err(|error| match arguments.iter().any(Value::contains_marks) {
            // A provider's message may quote the arguments.
            true => CallError { message: "the provider refused it".into(), particulars: Some(String::new()), ..error },
            false => error,
        })
    }
}
