//! The keys of a root module: its `encryption` block and TF_ENCRYPTION, with the values of its variables.

use std::io;
use std::path::Path;
use std::sync::{Arc, LazyLock, OnceLock};

use bytes::Bytes;
use terrane_config::{Module, Variable, VariableSource, evaluate_early, load_root_module};
use terrane_encryption::{Encryption, is_encrypted};
use terrane_state::Codec;
use terrane_syntax::Diagnostics;
use terrane_value::Value;

use crate::context::{Context, setting};
use crate::session::{VariableArguments, Variables};

/// `variables` is called only if the block refers to the root module.
pub fn of_root<V: VariableSource + Send + Sync + 'static>(
    folder: &Path,
    root: &Arc<Module>,
    variables: impl FnOnce() -> Result<Arc<V>, Diagnostics> + Send + 'static,
) -> Result<Arc<Encryption>, Diagnostics> {
    let (base, module, variables) = (folder.to_owned(), root.clone(), LazyLock::new(variables));
    let values = move |expr: &_| evaluate_early(&base, &module, &*(*variables).clone()?, expr);
    Encryption::new(&root.encryption, setting("TF_ENCRYPTION").as_deref(), folder, Box::new(values)).map(Arc::new)
}

pub fn of_working_folder(context: &Context) -> Result<Arc<Encryption>, Diagnostics> {
    let (config, own) = (load_root_module(&context.folder).0, context.clone());
    of_root(&context.folder, &config.root().module, move || Variables::read(&own, &own.variable_flags, false))
}

/// `None` if its root module has no `encryption` block.
pub fn declared_in_working_folder(
    context: &Context,
    variables: Arc<Variables>,
) -> Result<Option<Arc<Encryption>>, Diagnostics> {
    let root = load_root_module(&context.folder).0.root().module.clone();
    (!root.encryption.is_empty()).then(|| of_root(&context.folder, &root, move || Ok(variables))).transpose()
}

/// The codec for the state of a workspace that may not be the selected one, since a key may depend on its name.
pub fn for_workspace(context: &Context, workspace: &str) -> Result<Arc<dyn Codec>, Diagnostics> {
    state_codec(context.clone(), workspace.to_owned())
}

/// The codec that a run in another root's folder would use for a workspace's state. This run's `-var` does not reach it.
pub fn state_codec_of(context: &Context, folder: &Path, workspace: &str) -> Result<Arc<dyn Codec>, Diagnostics> {
    state_codec(context.of_other_root(folder, VariableArguments::default())?, workspace.to_owned())
}

fn state_codec(context: Context, workspace: String) -> Result<Arc<dyn Codec>, Diagnostics> {
    let (config, folder) = (load_root_module(&context.folder).0, context.folder.clone());
    config.syntax_errors().clone().into_result(())?;
    let variables = move || {
        let variables = Variables::read(&context, &context.variable_flags, false)?;
        Ok(Arc::new(InWorkspace { variables, workspace }))
    };
    of_root(&folder, &config.root().module, variables)?.state()
}

struct InWorkspace {
    variables: Arc<Variables>,
    workspace: String,
}

impl VariableSource for InWorkspace {
    fn value(&self, variable: &Variable) -> Result<Option<Value>, Diagnostics> {
        self.variables.value(variable)
    }

    fn workspace(&self) -> Result<String, Diagnostics> {
        Ok(self.workspace.clone())
    }
}

/// Reads what is not encrypted as it is, and looks for keys only for what is. It cannot write.
pub struct KeysOnDemand<F> {
    find: F,
    found: OnceLock<Result<Arc<dyn Codec>, Diagnostics>>,
}

impl<F: Fn() -> Result<Arc<dyn Codec>, Diagnostics> + Send + Sync> KeysOnDemand<F> {
    pub fn new(find: F) -> Arc<Self> {
        Arc::new(Self { find, found: OnceLock::new() })
    }

    pub fn were_needed(&self) -> bool {
        self.found.get().is_some()
    }
}

impl<F: Fn() -> Result<Arc<dyn Codec>, Diagnostics> + Send + Sync> Codec for KeysOnDemand<F> {
    fn encode(&self, _: Bytes) -> io::Result<Bytes> {
        Err(io::Error::other("this state was opened only to be read"))
    }

    fn decode(&self, stored: Bytes) -> io::Result<Bytes> {
        if !is_encrypted(&stored) {
            return Ok(stored);
        }
        match self.found.get_or_init(&self.find) {
            Ok(codec) => codec.decode(stored),
            Err(errors) => Err(io::Error::other(format!("it is encrypted, and its keys cannot be had: {errors}"))),
        }
    }
}
