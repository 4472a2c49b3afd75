//! OpenTofu's `encryption` block, as the [`Codec`]s through which states and plans are stored.
//!
//! This crate must not know where they are stored, nor how a variable gets its value. No message of it quotes a line or
//! a value of the configuration, since any may be a key.

mod aes;
mod arguments;
mod blocking;
mod declarations;
mod envelope;
mod external;
mod key_provider;
mod method;
mod passphrase;
mod resolve;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use terrane_state::{Codec, Unencrypted};
use terrane_syntax::{Body, Diagnostic, Diagnostics, Expr, SourceFile, parse_file};
use terrane_value::Value;

use self::declarations::{Declarations, Target};
pub use self::envelope::is_encrypted;
use self::resolve::Resolver;

/// Gives the value of a reference to the root module, such as `var.passphrase`.
pub type RootValues = Box<dyn Fn(&Expr) -> Result<Value, Diagnostics> + Send + Sync>;

/// What a root module says about encryption. Nothing is evaluated before a codec is asked for, and no key is fetched
/// before a codec needs it.
pub struct Encryption(Resolver);

impl Encryption {
    /// Later `blocks` override earlier ones, and the text of `TF_ENCRYPTION` overrides all.
    pub fn new(
        blocks: &[Body],
        from_environment: Option<&str>,
        folder: &Path,
        values: RootValues,
    ) -> Result<Self, Diagnostics> {
        let mut diagnostics = Diagnostics::new();
        let from_environment = from_environment.map(|text| {
            let name = if text.trim_start().starts_with('{') { "TF_ENCRYPTION.json" } else { "TF_ENCRYPTION" };
            diagnostics.absorb(parse_file(&SourceFile::new(name, text)))
        });
        let declarations = Declarations::read(blocks.iter().chain(&from_environment), &mut diagnostics);
        diagnostics.into_result(Self(Resolver::new(declarations, folder, values))).map_err(without_secrets)
    }

    pub fn covers_the_state(&self) -> bool {
        self.0.declarations.state.is_some()
    }

    /// For the state, and all that is kept beside it.
    pub fn state(&self) -> Result<Arc<dyn Codec>, Diagnostics> {
        self.codec(self.0.declarations.state.as_ref())
    }

    pub fn plan(&self) -> Result<Arc<dyn Codec>, Diagnostics> {
        self.codec(self.0.declarations.plan.as_ref())
    }

    /// For the `terraform_remote_state` data source at this address.
    pub fn remote_state(&self, address: &str) -> Result<Arc<dyn Codec>, Diagnostics> {
        let name = address.replacen("data.terraform_remote_state.", "", 1);
        let declarations = &self.0.declarations;
        let named = declarations.remote_states.get(name.strip_prefix("module.").unwrap_or(&name));
        self.codec(named.or(declarations.remote_default.as_ref()))
    }

    fn codec(&self, target: Option<&Target>) -> Result<Arc<dyn Codec>, Diagnostics> {
        let Some(target) = target else { return Ok(Arc::new(Unencrypted)) };
        Ok(Arc::new(self.0.methods(target).map_err(without_secrets)?))
    }
}

fn without_secrets(diagnostics: Diagnostics) -> Diagnostics {
    diagnostics.map(|mut diagnostic: Diagnostic| {
        diagnostic.values.clear();
        diagnostic.hide_source()
    })
}
