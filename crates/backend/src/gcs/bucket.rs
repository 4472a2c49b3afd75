//! The objects of one bucket, through Cloud Storage's JSON API.

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use md5::{Digest, Md5};
use reqwest::header::CONTENT_TYPE;
use reqwest::{Method, RequestBuilder, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::credentials::SignIn;
use crate::Settings;
use crate::customer_key::{ALGORITHM, CustomerKey};
use crate::objects::{Failure, Listed, segment};
use crate::sources::{http_url, variable};
use crate::tls::Tls;
use crate::transport::{Answer, Sender, explain, header, http_client};

const ENDPOINT_VARIABLES: &[&str] = &["GOOGLE_BACKEND_STORAGE_CUSTOM_ENDPOINT", "GOOGLE_STORAGE_CUSTOM_ENDPOINT"];
const UNIVERSE_VARIABLES: &[&str] = &["GOOGLE_BACKEND_UNIVERSE_DOMAIN", "GOOGLE_CLOUD_UNIVERSE_DOMAIN"];

pub type Query<'a> = &'a [(&'a str, &'a str)];

pub struct Bucket {
    sender: Sender,
    sign_in: SignIn,
    name: String,
    /// Of the bucket's objects.
    pub endpoint: Url,
    uploads: Url,
}

pub enum Encryption {
    /// Whatever the bucket does by itself.
    Unasked,
    Kms(String),
    Customer(CustomerKey),
}

pub struct Object {
    pub bytes: Bytes,
    pub generation: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page {
    #[serde(default)]
    items: Vec<Item>,
    next_page_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Item {
    name: String,
    generation: String,
    size: Option<String>,
    time_deleted: Option<String>,
}

impl Bucket {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        let name = settings.required("bucket", &[])?;
        let universe = settings.text_or("universe_domain", UNIVERSE_VARIABLES);
        let emulator = variable("STORAGE_EMULATOR_HOST");
        let api = match (settings.text_or("storage_custom_endpoint", ENDPOINT_VARIABLES), &emulator) {
            (Some(url), _) => url,
            (None, Some(host)) if host.contains("://") => format!("{}/storage/v1/", host.trim_end_matches('/')),
            (None, Some(host)) => format!("http://{host}/storage/v1/"),
            (None, None) => format!("https://storage.{}/storage/v1/", universe.as_deref().unwrap_or("googleapis.com")),
        };
        let api = http_url("storage_custom_endpoint", &api)?;
        let objects = |base| api.join(&format!("{base}b/{}/o", segment(&name))).map_err(explain);
        Ok(Self {
            sender: Sender::new(http_client(Tls::default().config()?).build().map_err(explain)?),
            sign_in: if emulator.is_some() {
                SignIn::anonymous()
            } else {
                SignIn::new(settings, universe, "devstorage.read_write")?
            },
            endpoint: objects("")?,
            uploads: objects("/upload/storage/v1/")?,
            name,
        })
    }

    pub fn location(&self, name: &str) -> String {
        format!("gs://{}/{name}", self.name)
    }

    /// `None` also if the bucket is missing: see [`Self::check_existence`].
    pub async fn get(&self, name: &str, encryption: &Encryption) -> Result<Option<Object>, Failure> {
        let request = || with_key(self.request(Method::GET, name).query(&[("alt", "media")]), encryption);
        match self.send(request).await {
            Ok(answer) => {
                let generation = header(&answer, "x-goog-generation").unwrap_or_default().to_owned();
                Ok(Some(Object { generation, bytes: answer.into_body() }))
            }
            Err(failure) if failure.is(StatusCode::NOT_FOUND) => Ok(None),
            Err(failure) => Err(failure),
        }
    }

    /// A missing bucket and a missing object get the same status, except in a listing.
    pub async fn check_existence(&self, prefix: &str) -> Result<(), Failure> {
        match self.page(prefix, &[("maxResults", "1")]).await {
            // Only a bucket that exists can deny anything.
            Err(failure) if !failure.is(StatusCode::FORBIDDEN) => Err(failure),
            _ => Ok(()),
        }
    }

    /// The digest goes along, so that the store refuses what was damaged on the way.
    pub async fn put(
        &self,
        name: &str,
        bytes: &[u8],
        encryption: &Encryption,
        query: Query<'_>,
    ) -> Result<(), Failure> {
        let digest = BASE64_STANDARD.encode(Md5::digest(bytes));
        let about = json!({ "name": name, "md5Hash": digest, "contentType": "application/json" });
        let boundary = uuid::Uuid::new_v4().simple();
        let part = format!("--{boundary}\r\nContent-Type: application/json\r\n\r\n");
        let (head, tail) = (format!("{part}{about}\r\n{part}"), format!("\r\n--{boundary}--\r\n"));
        let body = Bytes::from([head.as_bytes(), bytes, tail.as_bytes()].concat());
        let request = || {
            let request = (self.sender.client.post(self.uploads.clone()))
                .query(&[("uploadType", "multipart"), ("name", name)])
                .query(query)
                .header(CONTENT_TYPE, format!("multipart/related; boundary={boundary}"))
                .body(body.clone());
            match encryption {
                Encryption::Kms(key) => request.query(&[("kmsKeyName", key)]),
                _ => with_key(request, encryption),
            }
        };
        self.send(request).await.map(drop)
    }

    /// An object that is missing already is no error.
    pub async fn delete(&self, name: &str, query: Query<'_>) -> Result<(), Failure> {
        match self.send(|| self.request(Method::DELETE, name).query(query)).await {
            Err(failure) if !failure.is(StatusCode::NOT_FOUND) => Err(failure),
            _ => Ok(()),
        }
    }

    /// From all pages. An object's version is its generation.
    pub async fn list(&self, prefix: &str, query: Query<'_>) -> Result<Vec<Listed>, Failure> {
        let mut page = self.page(prefix, query).await?;
        let mut items = page.items;
        while let Some(token) = page.next_page_token.filter(|token| !token.is_empty()) {
            page = self.page(prefix, &[query, &[("pageToken", &token)]].concat()).await?;
            items.extend(page.items);
        }
        let listed = |item: Item| Listed {
            name: item.name,
            version: item.generation,
            size: item.size.and_then(|size| size.parse().ok()).unwrap_or(0),
            is_current: item.time_deleted.is_none(),
        };
        Ok(items.into_iter().map(listed).collect())
    }

    async fn page(&self, prefix: &str, query: Query<'_>) -> Result<Page, Failure> {
        let own = [("prefix", prefix), ("fields", "items(name,generation,size,timeDeleted),nextPageToken")];
        let answer = self.send(|| self.sender.client.get(self.endpoint.clone()).query(&own).query(query)).await?;
        Ok(serde_json::from_slice(answer.body()).map_err(|_| "the server's answer is no list of objects")?)
    }

    fn request(&self, method: Method, name: &str) -> RequestBuilder {
        self.sender.client.request(method, format!("{}/{}", self.endpoint, segment(name)))
    }

    async fn send(&self, request: impl Fn() -> RequestBuilder) -> Result<Answer, Failure> {
        let signed = || async { request().headers(self.sign_in.headers().await?).build().map_err(explain) };
        let answer = self.sender.send(signed).await?;
        if answer.status().is_success() {
            return Ok(answer);
        }
        // A download is refused in plain text.
        let is_text = header(&answer, "content-type").is_some_and(|kind| kind.starts_with("text/"));
        let text = str::from_utf8(answer.body()).ok().filter(|text| is_text && !text.starts_with('<'));
        let error: Value = serde_json::from_slice(answer.body()).unwrap_or_default();
        Err(Failure::refusal(answer.status(), "", error["error"]["message"].as_str().or(text)))
    }
}

fn with_key(request: RequestBuilder, encryption: &Encryption) -> RequestBuilder {
    let Encryption::Customer(CustomerKey { key, digest }) = encryption else { return request };
    request
        .header("x-goog-encryption-algorithm", ALGORITHM)
        .header("x-goog-encryption-key", key)
        .header("x-goog-encryption-key-sha256", digest)
}
