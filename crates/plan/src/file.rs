//! The saved plan.
//!
//! | Bytes | Content |
//! |---|---|
//! | 13 | `terrane plan` and a newline |
//! | 4 | The format's version, little-endian |
//! | any | A deflate stream: the records of [`records`], then the prior state in format 4 |
//! | 4 | The CRC-32 of all that comes before, little-endian |

mod dependencies;
mod error;
mod interning;
mod records;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, Read};
use std::path::Path;

use flate2::Compression;
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use terrane_address::ProviderSource;
use terrane_config::Snapshot;
use terrane_state::Codec;
use terrane_system::{Access, replace_file};

pub use error::{Fault, FileError};

use crate::Plan;

const MAGIC: &[u8] = b"terrane plan\n";
/// Earlier formats lack some fields and cases of the present one, and are otherwise the same.
const VERSION: u32 = 4;
/// Terraform and OpenTofu save their plans as zip archives.
const PEER_MAGIC: &[u8] = b"PK\x03\x04";
/// The most that is read of a file, and the most that it may inflate to.
const MAX_BYTES: u64 = 4 << 30;

/// What showing or applying a saved plan needs besides the plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    pub configuration: Snapshot,
    /// A fingerprint of each provider's selected package, which must be the same when the plan is applied.
    pub providers: BTreeMap<ProviderSource, String>,
    /// Where the state is kept, as the backend describes it.
    pub backend: serde_json::Value,
    pub workspace: String,
    /// The text of each file of naming rules, by its name. Format 1 did not keep them.
    pub naming_rules: Option<BTreeMap<String, String>>,
    /// What `-estate` said, if it was given.
    pub estate: Option<String>,
}

/// Writes a plan that only its owner can read. The file is either replaced whole or left as it was.
pub fn save(path: &Path, plan: &Plan, origin: &Origin, codec: &dyn Codec) -> Result<(), FileError> {
    let stored = encode(plan, origin).and_then(|bytes| codec.encode(bytes.into()));
    let written = stored.and_then(|bytes| replace_file(path, &bytes, Access::OwnerOnly));
    written.map_err(|error| FileError { path: path.to_owned(), fault: Fault::Unwritable(error) })
}

pub fn load(path: &Path, codec: &dyn Codec) -> Result<(Plan, Origin), FileError> {
    let loaded = std::fs::File::open(path).map_err(Fault::Unreadable).and_then(|file| read(file, codec));
    loaded.map_err(|fault| FileError { path: path.to_owned(), fault })
}

fn read(file: impl Read, codec: &dyn Codec) -> Result<(Plan, Origin), Fault> {
    let (mut file, mut stored) = (file.take(MAX_BYTES), Vec::new());
    file.by_ref().take(MAGIC.len() as u64).read_to_end(&mut stored).map_err(Fault::Unreadable)?;
    // A file that is neither a plan nor a codec's JSON may be endless, and its beginning is enough to refuse it.
    if stored != MAGIC && !stored.starts_with(b"{") {
        return decode(&stored);
    }
    file.read_to_end(&mut stored).map_err(Fault::Unreadable)?;
    decode(&codec.decode(stored.into()).map_err(Fault::Undecodable)?)
}

fn encode(plan: &Plan, origin: &Origin) -> io::Result<Vec<u8>> {
    let header = [MAGIC, &VERSION.to_le_bytes()].concat();
    let mut body = BufWriter::with_capacity(1 << 16, DeflateEncoder::new(header, Compression::fast()));
    records::write(&mut body, plan, origin)?;
    let mut bytes = body.into_inner()?.finish()?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    Ok(bytes)
}

fn decode(bytes: &[u8]) -> Result<(Plan, Origin), Fault> {
    if !bytes.starts_with(MAGIC) {
        return Err(if bytes.starts_with(PEER_MAGIC) { Fault::OfAPeer } else { Fault::NotAPlan });
    }
    let cut_short = || Fault::Damaged("it is cut short".to_owned());
    let (checked, checksum) = bytes.split_last_chunk().ok_or_else(cut_short)?;
    let (version, body) = checked.get(MAGIC.len()..).and_then(<[u8]>::split_first_chunk).ok_or_else(cut_short)?;
    if crc32fast::hash(checked).to_le_bytes() != *checksum {
        return Err(Fault::Damaged("its checksum does not match its content".to_owned()));
    }
    match u32::from_le_bytes(*version) {
        1..=VERSION => records::read(BufReader::with_capacity(1 << 16, DeflateDecoder::new(body).take(MAX_BYTES)))
            .map_err(|error| Fault::Damaged(error.to_string())),
        other => Err(Fault::OtherVersion(other)),
    }
}
