//! Where another root module keeps its states, whether or not it was initialised.

use std::path::{Path, PathBuf};

use terrane_backend::{Kind, Settings, StoredSettings};
use terrane_syntax::{Diagnostic, Diagnostics};

use super::{block, record};
use crate::context::Context;

/// What only a root module's folder has.
const SIGNS_OF_A_ROOT: [&str; 3] = ["terraform.tfstate", "terraform.tfstate.d", "terragrunt.hcl"];

pub struct OtherRoot {
    pub settings: Result<Settings, Diagnostics>,
    pub data_dir: PathBuf,
    /// The settings are those that `init` stored, with all that `-backend-config` added.
    pub is_initialised: bool,
    /// If not, it may be a module that others call.
    pub is_surely_root: bool,
}

impl OtherRoot {
    /// `None` if the folder holds neither a configuration nor a state.
    pub fn load(context: &Context, folder: &Path) -> Option<Self> {
        let config = terrane_config::load_root_module(folder).0;
        let (module, has_sign) = (&config.root().module, SIGNS_OF_A_ROOT.iter().any(|name| folder.join(name).exists()));
        if module.files.is_empty() && !module.is_incomplete && !has_sign {
            return None;
        }
        let data_dir = context.data_dir_of(folder);
        let mut is_initialised = false;
        let mut settings = || {
            config.syntax_errors().clone().into_result(())?;
            let recorded = record::read(&data_dir)?;
            let written = module.backend.as_ref().map(block::read);
            // A record of another block is out of date: a colleague has moved the state since.
            let is_current = |recorded: &StoredSettings| match &written {
                Some(Ok(written)) => recorded.stem_from(written),
                _ => true,
            };
            match (recorded.filter(is_current), written) {
                (Some(recorded), _) => {
                    is_initialised = true;
                    Ok(record::settings_of(&recorded)?)
                }
                (None, Some(written)) => written,
                (None, None) if folder.join("terragrunt.hcl").exists() => {
                    Err(Diagnostic::error("Terragrunt chooses its backend").into())
                }
                (None, None) => Ok(Settings::new(Kind::Local)),
            }
        };
        let settings = settings();
        let is_surely_root = has_sign || is_initialised || module.backend.is_some() || module.is_incomplete;
        Some(Self { settings, data_dir, is_initialised, is_surely_root })
    }
}
