//! The services that keep keys for state encryption. They stand here because they sign in as the backends do.

mod aws_kms;
mod azure_vault;
mod gcp_kms;
mod openbao;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ring::rand::{SecureRandom, SystemRandom};
use serde_json::Value as Json;
use terrane_value::Value;

use crate::arguments::{Argument, Kind, Shape};
use crate::settings::{Given, Settings};
use crate::tls::Tls;
use crate::transport::{Sender, explain, http_client};

/// A key for a cipher, and what must be stored with the data to get it back, in OpenTofu's form.
pub struct DataKey {
    pub key: Vec<u8>,
    pub metadata: Json,
}

#[derive(Clone, Copy)]
pub enum KeyServiceKind {
    AwsKms,
    GcpKms,
    AzureVault,
    OpenBao,
}

impl KeyServiceKind {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "aws_kms" => Some(Self::AwsKms),
            "gcp_kms" => Some(Self::GcpKms),
            "azure_vault" => Some(Self::AzureVault),
            "openbao" => Some(Self::OpenBao),
            _ => None,
        }
    }

    pub fn argument_names(self) -> Vec<&'static str> {
        let (own, _, borrowed) = self.arguments();
        own.iter().map(|argument| argument.name).chain(borrowed.split_whitespace()).collect()
    }

    /// Its own, and the names of those with which it signs in like a backend.
    fn arguments(self) -> (&'static [Argument], Kind, &'static str) {
        match self {
            Self::AwsKms => (aws_kms::ARGUMENTS, Kind::S3, aws_kms::SIGN_IN),
            Self::GcpKms => (gcp_kms::ARGUMENTS, Kind::Gcs, gcp_kms::SIGN_IN),
            Self::AzureVault => (azure_vault::ARGUMENTS, Kind::Azure, azure_vault::SIGN_IN),
            Self::OpenBao => (openbao::ARGUMENTS, Kind::Local, ""),
        }
    }
}

pub struct KeyService {
    kind: KeyServiceKind,
    own: Given,
    sign_in: Settings,
}

impl KeyService {
    pub fn new(kind: KeyServiceKind) -> Self {
        Self { kind, own: Given::default(), sign_in: Settings::new(kind.arguments().1) }
    }

    pub fn set(&mut self, name: &str, value: &Value) -> Result<(), String> {
        let own = self.kind.arguments().0;
        match own.iter().any(|argument| argument.name == name) {
            true => self.own.set(own, name, value),
            false => self.sign_in.set(name, value),
        }
    }

    /// Whether the key is named rightly. Makes no request.
    pub fn check(&self) -> Result<(), String> {
        match self.kind {
            KeyServiceKind::AwsKms => aws_kms::Key::new(self).map(drop),
            KeyServiceKind::GcpKms => gcp_kms::Key::new(self).map(drop),
            KeyServiceKind::AzureVault => azure_vault::Key::new(self).map(drop),
            KeyServiceKind::OpenBao => openbao::Key::new(self).map(drop),
        }
    }

    pub async fn new_key(&self) -> Result<DataKey, String> {
        match self.kind {
            KeyServiceKind::AwsKms => aws_kms::Key::new(self)?.new_data_key().await,
            KeyServiceKind::GcpKms => gcp_kms::Key::new(self)?.new_data_key().await,
            KeyServiceKind::AzureVault => azure_vault::Key::new(self)?.new_data_key().await,
            KeyServiceKind::OpenBao => openbao::Key::new(self)?.new_data_key().await,
        }
    }

    pub async fn earlier_key(&self, metadata: &Json) -> Result<Vec<u8>, String> {
        match self.kind {
            KeyServiceKind::AwsKms => aws_kms::Key::new(self)?.decrypt(metadata).await,
            KeyServiceKind::GcpKms => gcp_kms::Key::new(self)?.decrypt(metadata).await,
            KeyServiceKind::AzureVault => azure_vault::Key::new(self)?.decrypt(metadata).await,
            KeyServiceKind::OpenBao => openbao::Key::new(self)?.decrypt(metadata).await,
        }
    }

    fn key_length(&self) -> Result<u32, String> {
        let length = self.own.number_or("key_length", &[])?.filter(|length| (1..=1024).contains(length));
        length.ok_or("`key_length` is required: a number of bytes from 1 to 1024, such as 32".to_owned())
    }
}

/// From the operating system.
pub fn random_bytes(count: u32) -> Result<Vec<u8>, String> {
    let mut bytes = vec![0; count as usize];
    SystemRandom::new().fill(&mut bytes).map_err(|_| "the system gives no random numbers")?;
    Ok(bytes)
}

const fn argument(name: &'static str, shape: Shape) -> Argument {
    Argument { name, shape, in_terraform: false }
}

fn sender() -> Result<Sender, String> {
    Ok(Sender::new(http_client(Tls::default().config()?).build().map_err(explain)?))
}

/// A field of an answer or of metadata.
fn text_at<'a>(json: &'a Json, field: &str) -> Result<&'a str, String> {
    json[field].as_str().filter(|text| !text.is_empty()).ok_or_else(|| format!("`{field}` is missing"))
}

fn bytes_at(json: &Json, field: &str) -> Result<Vec<u8>, String> {
    BASE64_STANDARD.decode(text_at(json, field)?).map_err(|_| format!("`{field}` is not in base 64"))
}

fn base64_argument(given: &Given, name: &str) -> Result<Option<String>, String> {
    match given.text(name) {
        Some(text) if BASE64_STANDARD.decode(&text).is_err() => Err(format!("`{name}` must be in base 64")),
        text => Ok(text),
    }
}
