//! Values as msgpack, as the plugin protocol carries them. Unknowns are extensions; marks are ignored.

mod read;
mod write;

pub use read::decode;
pub use write::encode;

/// The extension of an unknown with refinements. Any other extension is an unknown with none.
const REFINED_UNKNOWN: i8 = 12;

/// The keys of the map in that extension.
mod key {
    pub(super) const NULLNESS: i64 = 1;
    pub(super) const PREFIX: i64 = 2;
    pub(super) const LOWER: i64 = 3;
    pub(super) const UPPER: i64 = 4;
    pub(super) const MIN_LENGTH: i64 = 5;
    pub(super) const MAX_LENGTH: i64 = 6;
}
