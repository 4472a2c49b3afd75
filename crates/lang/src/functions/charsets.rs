//! Text in character encodings other than UTF-8.

use encoding_rs::Encoding;
use terrane_value::{Type, Value};

use super::CallError;
use super::definition::{Arguments, Function, Outcome, STRING, function};
use super::encoding::{from_base64, to_base64};

pub(super) fn functions() -> Vec<Function> {
    vec![
        function("textencodebase64", [STRING, STRING], Type::String, |arguments| {
            let bytes = Charset::named(arguments)?.encode(arguments.string(0));
            bytes
                .map(|bytes| to_base64(&bytes))
                .ok_or_else(|| CallError::argument(0, "the encoding lacks some of its characters"))
        }),
        function("textdecodebase64", [STRING, STRING], Type::String, |arguments| {
            let text = Charset::named(arguments)?.decode(&from_base64(arguments)?);
            text.map(Value::from).ok_or_else(|| CallError::argument(0, "what it encodes is not text in that encoding"))
        }),
    ]
}

/// The library follows the web's standard, which differs from IANA's for the first two of these.
enum Charset {
    /// Each byte up to this is the character of that number.
    Bytes(u8),
    Utf16 {
        little_endian: bool,
        with_mark: bool,
    },
    Other(&'static Encoding),
}

impl Charset {
    fn named(arguments: &Arguments) -> Outcome<Self> {
        let name = arguments.string(1).trim().to_ascii_lowercase();
        Ok(match &*name {
            "us-ascii" | "us" | "iso646-us" | "ansi_x3.4-1968" | "ibm367" | "cp367" | "csascii" => Self::Bytes(127),
            "iso-8859-1" | "iso_8859-1" | "iso_8859-1:1987" | "latin1" | "l1" | "ibm819" | "cp819" | "csisolatin1" => {
                Self::Bytes(255)
            }
            "utf-16" | "utf-16be" | "utf-16le" => {
                Self::Utf16 { little_endian: name == "utf-16le", with_mark: name == "utf-16" }
            }
            _ => {
                // For some labels the library substitutes a similar Windows encoding, or UTF-8.
                let exact = |encoding: &&'static Encoding| {
                    encoding.output_encoding() == *encoding
                        && (!encoding.name().starts_with("windows") || encoding.name() == name)
                };
                Self::Other(Encoding::for_label(name.as_bytes()).filter(exact).ok_or_else(|| {
                    CallError::argument(1, "this encoding is not supported")
                        .help("give its IANA name, such as `UTF-16LE`, `ISO-8859-1` or `windows-1252`")
                })?)
            }
        })
    }

    fn encode(&self, text: &str) -> Option<Vec<u8>> {
        match *self {
            Self::Bytes(last) => {
                text.chars().map(|character| u8::try_from(character).ok().filter(|byte| *byte <= last)).collect()
            }
            Self::Utf16 { little_endian, with_mark } => {
                let units = with_mark.then_some(0xfeff).into_iter().chain(text.encode_utf16());
                Some(units.flat_map(if little_endian { u16::to_le_bytes } else { u16::to_be_bytes }).collect())
            }
            Self::Other(encoding) => {
                let (bytes, _, lacking) = encoding.encode(text);
                (!lacking).then(|| bytes.into_owned())
            }
        }
    }

    fn decode(&self, bytes: &[u8]) -> Option<String> {
        let (text, malformed) = match *self {
            Self::Bytes(last) => return bytes.iter().map(|&byte| (byte <= last).then_some(char::from(byte))).collect(),
            Self::Utf16 { with_mark: true, .. } => {
                let (text, _, malformed) = encoding_rs::UTF_16BE.decode(bytes);
                (text, malformed)
            }
            Self::Utf16 { little_endian: true, .. } => encoding_rs::UTF_16LE.decode_without_bom_handling(bytes),
            Self::Utf16 { .. } => encoding_rs::UTF_16BE.decode_without_bom_handling(bytes),
            Self::Other(encoding) => encoding.decode_without_bom_handling(bytes),
        };
        (!malformed).then(|| text.into_owned())
    }
}
