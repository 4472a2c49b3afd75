//! The one step between what is stored and the place that keeps it.

use std::io;

use bytes::Bytes;

use crate::{FormatError, State};

/// Every state, journal line, list of interrupted creates and saved plan passes through a codec, both ways.
pub trait Codec: Send + Sync {
    /// Returns the bytes as they are, or a JSON object on one line.
    fn encode(&self, plain: Bytes) -> io::Result<Bytes>;

    fn encode_state(&self, state: &State) -> io::Result<Bytes> {
        self.encode(state.encode().into())
    }

    fn decode(&self, stored: Bytes) -> io::Result<Bytes>;

    /// Whether this can be decoded, but only in a way that is being given up, such as with an earlier key.
    fn needs_fallback(&self, _stored: &Bytes) -> bool {
        false
    }
}

/// Stores everything as it is.
pub struct Unencrypted;

impl Codec for Unencrypted {
    fn encode(&self, plain: Bytes) -> io::Result<Bytes> {
        Ok(plain)
    }

    fn decode(&self, stored: Bytes) -> io::Result<Bytes> {
        // An encrypted state begins otherwise, and is told by its fields.
        if stored.starts_with(b"{\"meta\":") { Err(io::Error::other(FormatError::Encrypted)) } else { Ok(stored) }
    }
}

impl dyn Codec {
    pub fn decode_state(&self, stored: Bytes) -> Result<State, FormatError> {
        State::decode(&self.decode(stored).map_err(|error| FormatError::Undecodable(error.to_string()))?)
    }
}
