//! Whose meaning holds, where Terraform and OpenTofu read the same words differently.

use std::path::Path;

use serde::{Deserialize, Serialize};
use terrane_address::OPENTOFU_REGISTRY;
use terrane_syntax::Span;

use crate::files::is_opentofu_file;
use crate::{Module, Repetition};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Dialect {
    #[default]
    Terraform,
    OpenTofu,
}

impl Dialect {
    pub fn or_opentofu(self, is_opentofus: bool) -> Self {
        if is_opentofus { Self::OpenTofu } else { self }
    }

    /// That of one declaration. A file that Terraform never reads is OpenTofu's in any root.
    pub(crate) fn at(self, span: &Span) -> Self {
        self.or_opentofu(is_opentofu_file(span.file().name()))
    }
}

impl Module {
    /// Whether it has something that OpenTofu reads and Terraform does not.
    pub(crate) fn is_written_for_opentofu(&self) -> bool {
        let resources = self.resources.values().map(|resource| &resource.repetition);
        let mut repetitions = resources.chain(self.calls.values().map(|call| &call.repetition));
        let backend = self.backend.iter().flat_map(|backend| backend.body.attributes().0);
        self.has_opentofu_settings
            || self.files.iter().any(|name| is_opentofu_file(name))
            || self.providers.values().any(|provider| provider.for_each.is_some())
            || repetitions.any(|repetition| matches!(repetition, Repetition::Enabled(_)))
            || backend.into_iter().any(|setting| !setting.expr.without_json_templates().traversals().is_empty())
    }
}

/// Whether a lock file or a state names a provider as only OpenTofu does.
pub(crate) fn names_opentofu_registry(file: &Path) -> bool {
    std::fs::read_to_string(file).is_ok_and(|text| text.contains(&format!("\"{OPENTOFU_REGISTRY}/")))
}
