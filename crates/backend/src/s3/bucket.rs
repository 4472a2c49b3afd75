//! The objects of one bucket, with the encryption that the settings ask for.

mod records;

use aws_sdk_s3::Client;
use aws_sdk_s3::error::ProvideErrorMetadata;
use aws_sdk_s3::operation::get_object::builders::GetObjectFluentBuilder;
use aws_sdk_s3::operation::put_object::builders::PutObjectFluentBuilder;
use aws_sdk_s3::types::{ObjectCannedAcl, ServerSideEncryption};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use md5::Md5;
use sha2::{Digest, Sha256};

pub use self::records::Records;
use super::reason;
use crate::Settings;
use crate::customer_key::{ALGORITHM, CustomerKey};
use crate::objects::Listed;
use crate::transport::explain;

#[derive(Clone)]
pub struct Bucket {
    client: Client,
    pub name: String,
    encryption: Encryption,
    acl: Option<ObjectCannedAcl>,
    sends_checksum: bool,
}

#[derive(Clone)]
enum Encryption {
    /// Whatever the bucket does by itself.
    Unasked,
    Managed,
    Kms(String),
    Customer(CustomerKey),
}

impl Encryption {
    fn new(settings: &Settings) -> Result<Self, String> {
        let chosen =
            match (settings.text("kms_key_id"), settings.text_or("sse_customer_key", &["AWS_SSE_CUSTOMER_KEY"])) {
                (Some(_), Some(_)) => return Err("`kms_key_id` and `sse_customer_key` exclude each other".to_owned()),
                (Some(key), None) => Self::Kms(key),
                (None, Some(key)) => Self::Customer(CustomerKey::parse::<Md5>("sse_customer_key", &key)?),
                (None, None) => Self::Managed,
            };
        // The peers use a key only along with `encrypt`, and must be able to read what we write.
        Ok(if settings.flag("encrypt") { chosen } else { Self::Unasked })
    }
}

impl Bucket {
    pub fn new(settings: &Settings, client: Client) -> Result<Self, String> {
        Ok(Self {
            client,
            name: settings.required("bucket", &[])?,
            encryption: Encryption::new(settings)?,
            acl: settings.text("acl").as_deref().map(ObjectCannedAcl::from),
            sends_checksum: !settings.flag("skip_s3_checksum"),
        })
    }

    /// `None` only if S3 says that there is no such key: a missing bucket or a denial is an error.
    pub async fn get(&self, key: &str) -> Result<Option<Bytes>, String> {
        match self.download(key).send().await {
            Ok(object) => Ok(Some(object.body.collect().await.map_err(explain)?.into_bytes())),
            Err(error) if error.code() == Some("NoSuchKey") => Ok(None),
            Err(error) => Err(reason(error)),
        }
    }

    pub async fn put(&self, key: &str, bytes: Bytes, tags: Option<String>) -> Result<(), String> {
        self.upload(key, bytes, tags).send().await.map(drop).map_err(reason)
    }

    /// Returns `false` if the key is taken, or is being taken.
    pub async fn put_new(&self, key: &str, bytes: Bytes, tags: Option<String>) -> Result<bool, String> {
        match self.upload(key, bytes, tags).if_none_match("*").send().await {
            Ok(_) => Ok(true),
            Err(error) if error.raw_response().is_some_and(|answer| matches!(answer.status().as_u16(), 409 | 412)) => {
                Ok(false)
            }
            Err(error) => Err(reason(error)),
        }
    }

    pub async fn delete(&self, key: &str) -> Result<(), String> {
        self.client.delete_object().bucket(&self.name).key(key).send().await.map(drop).map_err(reason)
    }

    pub async fn list(&self, prefix: &str) -> Result<Vec<Listed>, String> {
        let pages = self.client.list_objects_v2().bucket(&self.name).prefix(prefix).into_paginator().send();
        let pages = pages.try_collect().await.map_err(reason)?;
        Ok(pages
            .into_iter()
            .flat_map(|page| page.contents.unwrap_or_default())
            .filter_map(|object| {
                let (version, size) = (object.e_tag.unwrap_or_default(), object.size.unwrap_or(0).unsigned_abs());
                Some(Listed { name: object.key?, version, size, is_current: true })
            })
            .collect())
    }

    fn download(&self, key: &str) -> GetObjectFluentBuilder {
        let request = self.client.get_object().bucket(&self.name).key(key);
        let Encryption::Customer(CustomerKey { key, digest }) = &self.encryption else { return request };
        request.sse_customer_algorithm(ALGORITHM).sse_customer_key(key).sse_customer_key_md5(digest)
    }

    fn upload(&self, key: &str, bytes: Bytes, tags: Option<String>) -> PutObjectFluentBuilder {
        let request = self.client.put_object().bucket(&self.name).key(key).content_type("application/json");
        let request = match self.sends_checksum {
            true => request.checksum_sha256(BASE64_STANDARD.encode(Sha256::digest(&bytes))),
            false => request,
        };
        let request = request.body(bytes.into()).set_acl(self.acl.clone()).set_tagging(tags);
        match &self.encryption {
            Encryption::Unasked => request,
            Encryption::Managed => request.server_side_encryption(ServerSideEncryption::Aes256),
            Encryption::Kms(key) => request.server_side_encryption(ServerSideEncryption::AwsKms).ssekms_key_id(key),
            Encryption::Customer(CustomerKey { key, digest }) => {
                request.sse_customer_algorithm(ALGORITHM).sse_customer_key(key).sse_customer_key_md5(digest)
            }
        }
    }
}

/// A map of tags as S3 takes them.
pub fn tagging(settings: &Settings, name: &str) -> Option<String> {
    let tags = settings.pairs(name);
    (!tags.is_empty()).then(|| url::form_urlencoded::Serializer::new(String::new()).extend_pairs(tags).finish())
}
