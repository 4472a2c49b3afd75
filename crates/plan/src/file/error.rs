//! Why a plan could not be saved or loaded.

use std::io;
use std::path::PathBuf;

use terrane_syntax::Diagnostic;

use super::VERSION;

#[derive(Debug, thiserror::Error)]
#[error("{} {fault}", path.display())]
pub struct FileError {
    pub path: PathBuf,
    pub fault: Fault,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("cannot be read: {0}")]
    Unreadable(io::Error),
    #[error("cannot be used: {0}")]
    Undecodable(io::Error),
    #[error("cannot be written: {0}")]
    Unwritable(io::Error),
    #[error("is not a saved plan")]
    NotAPlan,
    #[error("is a zip archive, such as a plan saved by Terraform or OpenTofu")]
    OfAPeer,
    #[error("is a plan of format {0}, and this version of terrane reads up to format {VERSION}")]
    OtherVersion(u32),
    #[error("is a damaged plan: {0}")]
    Damaged(String),
}

impl FileError {
    /// Whether the file is no plan at all, so that it may be something else that the caller reads.
    pub fn is_not_a_plan(&self) -> bool {
        matches!(self.fault, Fault::NotAPlan)
    }

    pub fn is_undecodable(&self) -> bool {
        matches!(self.fault, Fault::Undecodable(_))
    }

    pub fn help(&self) -> &'static str {
        match self.fault {
            Fault::Unreadable(_) | Fault::NotAPlan => "name a file that `terrane plan -out=FILE` has written",
            Fault::Undecodable(_) => "use the `plan` block of `encryption` that the plan was made with, or plan again",
            Fault::Unwritable(_) => "give `-out` a path in a folder that exists and has room",
            Fault::OfAPeer => "each program reads only its own plans: make one with `terrane plan -out=FILE`",
            Fault::OtherVersion(_) => "use the version of terrane that made the plan, or plan again",
            Fault::Damaged(_) => "copy it again as a binary file, or plan again",
        }
    }
}

impl From<FileError> for Diagnostic {
    fn from(error: FileError) -> Self {
        Diagnostic::error(error.to_string()).help(error.help())
    }
}
