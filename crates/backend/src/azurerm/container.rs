//! The blobs of one container, with the encryption that the settings ask for.

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use md5::{Digest, Md5};
use reqwest::header::{CONTENT_LENGTH, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Request};
use roxmltree::{Document, Node};
use sha2::Sha256;

use super::account::Account;
use crate::Settings;
use crate::customer_key::{ALGORITHM, CustomerKey};
use crate::objects::{Failure, Listed, segment};
use crate::tls::Tls;
use crate::transport::{Answer, Sender, explain, header, http_client};

pub type Pairs<'a> = &'a [(&'a str, &'a str)];

const METADATA_PREFIX: &str = "x-ms-meta-";

pub struct Container {
    account: Account,
    name: String,
    /// The headers that go with whatever reads a blob or its metadata.
    for_reading: HeaderMap,
    for_writing: HeaderMap,
}

impl Container {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let mut sender = Sender::new(http_client(Tls::default().config()?).build().map_err(explain)?);
        if let Some(seconds) = settings.number_or("timeout_seconds", &["ARM_TIMEOUT_SECONDS"])? {
            sender.patience = if seconds == 0 { Duration::MAX } else { Duration::from_secs(seconds.into()) };
        }
        let key = settings.text_or("customer_provided_key", &["ARM_CUSTOMER_PROVIDED_KEY"]);
        let (for_reading, for_writing) = match (key, settings.text_or("encryption_scope", &["ARM_ENCRYPTION_SCOPE"])) {
            (Some(_), Some(_)) => {
                return Err("`customer_provided_key` and `encryption_scope` exclude each other".into());
            }
            (Some(key), None) => {
                let CustomerKey { key, digest } = CustomerKey::parse::<Sha256>("customer_provided_key", &key)?;
                let both = headers(&[
                    ("x-ms-encryption-algorithm", ALGORITHM),
                    ("x-ms-encryption-key", &key),
                    ("x-ms-encryption-key-sha256", &digest),
                ])?;
                (both.clone(), both)
            }
            (None, Some(scope)) => (HeaderMap::new(), headers(&[("x-ms-encryption-scope", &scope)])?),
            (None, None) => Default::default(),
        };
        let name = settings.required("container_name", &[])?;
        Ok(Self { account: Account::new(settings, sender)?, name, for_reading, for_writing })
    }

    pub fn location(&self, blob: &str) -> String {
        format!("azure://{}/{}/{blob}", self.account.name, self.name)
    }

    /// `None` only if Azure says that there is no such blob: a missing container or a denial is an error.
    pub async fn get(&self, blob: &str) -> Result<Option<Bytes>, Failure> {
        let answer = self.send(Method::GET, blob, &[], self.for_reading.clone(), Bytes::new()).await;
        Ok(unless_missing(answer)?.map(Answer::into_body))
    }

    /// As the headers that would set it again.
    pub async fn metadata(&self, blob: &str) -> Result<Option<HeaderMap>, Failure> {
        let answer = self.send(Method::HEAD, blob, &[], self.for_reading.clone(), Bytes::new()).await;
        Ok(unless_missing(answer)?.map(|answer| {
            let own = answer.headers().iter().filter(|(name, _)| name.as_str().starts_with(METADATA_PREFIX));
            own.map(|(name, value)| (name.clone(), value.clone())).collect()
        }))
    }

    /// Replaces the metadata too. The digest goes along, so that the store refuses what was damaged on the way.
    pub async fn put(&self, blob: &str, bytes: Bytes, mut more: HeaderMap) -> Result<(), Failure> {
        let digest = BASE64_STANDARD.encode(Md5::digest(&bytes));
        more.extend(headers(&[
            ("x-ms-blob-type", "BlockBlob"),
            ("content-type", "application/json"),
            ("content-md5", &digest),
        ])?);
        more.extend(self.for_writing.clone());
        self.send(Method::PUT, blob, &[], more, bytes).await.map(drop)
    }

    /// Sets the `metadata`, or takes a `snapshot`.
    pub async fn change(&self, blob: &str, operation: &str, mut more: HeaderMap) -> Result<(), Failure> {
        more.extend(self.for_writing.clone());
        self.send(Method::PUT, blob, &[("comp", operation)], more, Bytes::new()).await.map(drop)
    }

    pub async fn lease(&self, blob: &str, action: Pairs<'_>) -> Result<(), Failure> {
        self.send(Method::PUT, blob, &[("comp", "lease")], headers(action)?, Bytes::new()).await.map(drop)
    }

    /// A blob that is missing already is no error.
    pub async fn delete(&self, blob: &str, query: Pairs<'_>, more: HeaderMap) -> Result<(), Failure> {
        unless_missing(self.send(Method::DELETE, blob, query, more, Bytes::new()).await).map(drop)
    }

    /// From all pages. A blob's version is its ETag, or its version's ID where those are asked for.
    pub async fn list(&self, prefix: &str, more: Pairs<'_>) -> Result<Vec<Listed>, Failure> {
        let (mut listed, mut marker) = (Vec::new(), None::<String>);
        loop {
            let mut query = [&[("restype", "container"), ("comp", "list"), ("prefix", prefix)], more].concat();
            query.extend(marker.as_deref().map(|marker| ("marker", marker)));
            let answer = self.send(Method::GET, "", &query, HeaderMap::new(), Bytes::new()).await?;
            let page = xml(&answer).filter(|page| page.root_element().has_tag_name("EnumerationResults"));
            let page = page.ok_or("the server's answer is no list of blobs")?;
            listed.extend(page.descendants().filter(|node| node.has_tag_name("Blob")).filter_map(|blob| {
                let earlier = text(blob, "VersionId").filter(|_| text(blob, "IsCurrentVersion") != Some("true"));
                let version = earlier.or(text(blob, "Etag")).unwrap_or_default().to_owned();
                Some(Listed {
                    name: text(blob, "Name")?.to_owned(),
                    version,
                    size: text(blob, "Content-Length").and_then(|size| size.parse().ok()).unwrap_or(0),
                    is_current: earlier.is_none(),
                })
            }));
            marker = text(page.root(), "NextMarker").map(str::to_owned);
            if marker.is_none() {
                return Ok(listed);
            }
        }
    }

    /// To the container itself if `blob` is empty.
    async fn send(
        &self,
        method: Method,
        blob: &str,
        query: Pairs<'_>,
        mut headers: HeaderMap,
        body: Bytes,
    ) -> Result<Answer, Failure> {
        let mut url = self.account.endpoint().await?.clone();
        let path = format!("{}/{}/{}", url.path().trim_end_matches('/'), segment(&self.name), segment(blob));
        url.set_path(path.trim_end_matches('/'));
        let query: Vec<_> = query.iter().map(|(name, value)| format!("{name}={}", segment(value))).collect();
        url.set_query(Some(query.join("&")).filter(|query| !query.is_empty()).as_deref());
        if method == Method::PUT {
            headers.insert(CONTENT_LENGTH, body.len().into());
        }
        let prepare = || {
            let mut request = Request::new(method.clone(), url.clone());
            *request.headers_mut() = headers.clone();
            *request.body_mut() = (method == Method::PUT).then(|| body.clone().into());
            self.account.authorise(request)
        };
        let answer = self.account.sender.send(prepare).await?;
        if answer.status().is_success() {
            return Ok(answer);
        }
        // Beyond its message, an error may quote the request, with its key.
        let error = xml(&answer);
        let field = |name| text(error.as_ref()?.root(), name);
        let code = header(&answer, "x-ms-error-code").or(field("Code")).unwrap_or_default();
        Err(Failure::refusal(answer.status(), code, field("Message")))
    }
}

pub fn headers(pairs: Pairs) -> Result<HeaderMap, String> {
    let header = |(name, value): &(&str, &str)| match (HeaderName::try_from(*name), HeaderValue::try_from(*value)) {
        (Ok(name), Ok(value)) => Ok((name, value)),
        _ => Err(format!("the value for {name} has a character that HTTP does not allow")),
    };
    pairs.iter().map(header).collect()
}

fn unless_missing(answer: Result<Answer, Failure>) -> Result<Option<Answer>, Failure> {
    match answer {
        Err(failure) if failure.code == "BlobNotFound" => Ok(None),
        answer => answer.map(Some),
    }
}

fn xml(answer: &Answer) -> Option<Document<'_>> {
    Document::parse(str::from_utf8(answer.body()).ok()?).ok()
}

fn text<'a>(within: Node<'a, '_>, tag: &str) -> Option<&'a str> {
    within.descendants().find(|node| node.has_tag_name(tag))?.text()
}
