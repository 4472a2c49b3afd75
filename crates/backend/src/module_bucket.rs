//! Reading the packages of modules from S3 and Cloud Storage, with the sign-in of the backends.

use bytes::Bytes;
use percent_encoding::percent_decode_str;
use terrane_value::Value;
use url::Url;

use crate::s3::clients::Clients;
use crate::transport::explain;
use crate::{Kind, Settings, gcs, s3};

/// The arguments of an `s3::` source, and those of the backend that they stand for.
const S3_ARGUMENTS: [(&str, &str); 5] = [
    ("region", "region"),
    ("aws_profile", "profile"),
    ("aws_access_key_id", "access_key"),
    ("aws_access_key_secret", "secret_key"),
    ("aws_access_token", "token"),
];

/// The bucket that a module's source names.
pub struct ModuleBucket {
    store: Store,
    /// Of the object or the prefix.
    pub path: String,
}

enum Store {
    S3 { bucket: s3::bucket::Bucket, client: aws_sdk_s3::Client, version: Option<String> },
    Gcs(gcs::bucket::Bucket),
}

impl ModuleBucket {
    pub async fn in_s3(url: &Url) -> Result<Self, String> {
        let (mut settings, mut version) = (Settings::new(Kind::S3), None);
        let mut set = |name: &str, text: &str| settings.set(name, &Value::string(text));
        let (in_host, region) = match amazon_host(url.host_str().unwrap_or_default()) {
            Some(parts) => parts,
            None => {
                let scheme = if url.scheme() == "http" { "http" } else { "https" };
                set("endpoint", &format!("{scheme}://{}", &url[url::Position::BeforeHost..url::Position::AfterPort]))?;
                set("use_path_style", "true")?;
                (None, None)
            }
        };
        let path = decoded(url.path());
        let place = in_host.map(|bucket| (bucket, &*path)).or(path.split_once('/')).filter(|(_, key)| !key.is_empty());
        let (bucket, key) = place.ok_or("write s3::https://s3.REGION.amazonaws.com/BUCKET/KEY")?;
        set("bucket", bucket)?;
        set("region", region.unwrap_or("us-east-1"))?;
        for (name, text) in url.query_pairs() {
            match S3_ARGUMENTS.iter().find(|(known, _)| *known == name) {
                Some((_, argument)) => set(argument, &text)?,
                None if name == "version" => version = Some(text.into_owned()),
                None => return Err(format!("an s3:: source has no argument `{name}`")),
            }
        }
        let client = Clients::new(&settings).await?.s3();
        let bucket = s3::bucket::Bucket::new(&settings, client.clone())?;
        Ok(Self { store: Store::S3 { bucket, client, version }, path: key.to_owned() })
    }

    pub fn in_cloud_storage(url: &Url) -> Result<Self, String> {
        const FORM: &str = "write gcs::https://www.googleapis.com/storage/v1/BUCKET/PATH, with no query or fragment";
        let is_googles = url.host_str().is_some_and(|host| host.ends_with(".googleapis.com"));
        let path = decoded(url.path());
        let ["storage", _, bucket, name] = path.splitn(4, '/').collect::<Vec<_>>()[..] else { return Err(FORM.into()) };
        if !is_googles || url.query().is_some() || url.fragment().is_some() {
            return Err(FORM.into());
        }
        let mut settings = Settings::new(Kind::Gcs);
        settings.set("bucket", &Value::string(bucket))?;
        Ok(Self { store: Store::Gcs(gcs::bucket::Bucket::new(&settings)?), path: name.to_owned() })
    }

    pub async fn get(&self, name: &str) -> Result<Bytes, String> {
        match &self.store {
            Store::S3 { bucket, client, version } => {
                let request = client.get_object().bucket(&bucket.name).key(name).set_version_id(version.clone());
                Ok(request.send().await.map_err(s3::reason)?.body.collect().await.map_err(explain)?.into_bytes())
            }
            Store::Gcs(bucket) => {
                let object = bucket.get(name, &gcs::bucket::Encryption::Unasked).await.map_err(|it| it.reason)?;
                Ok(object.ok_or("there is no such object, or no such bucket")?.bytes)
            }
        }
    }

    pub async fn list(&self, prefix: &str) -> Result<Vec<String>, String> {
        let listed = match &self.store {
            Store::S3 { bucket, .. } => bucket.list(prefix).await?,
            Store::Gcs(bucket) => bucket.list(prefix, &[]).await.map_err(|failure| failure.reason)?,
        };
        Ok(listed.into_iter().map(|object| object.name).collect())
    }
}

fn decoded(path: &str) -> String {
    percent_decode_str(path.strip_prefix('/').unwrap_or(path)).decode_utf8_lossy().into_owned()
}

/// The bucket and the region in `[BUCKET.]s3[-REGION|.REGION].amazonaws.com`.
fn amazon_host(host: &str) -> Option<(Option<&str>, Option<&str>)> {
    let labels = host.trim_end_matches(".cn").strip_suffix(".amazonaws.com")?;
    let (bucket, rest) = match labels.rsplit_once(".s3") {
        Some((bucket, rest)) => (Some(bucket), rest),
        None => (None, labels.strip_prefix("s3")?),
    };
    let region = rest.get(1..).map(|region| region.trim_start_matches("dualstack."));
    Some((bucket, region))
}

#[cfg(test)]
#[test]
fn each_form_of_amazons_hosts_gives_its_bucket_and_region() {
    for (labels, bucket, region) in [
        ("s3", None, None),
        ("s3-eu-west-1", None, Some("eu-west-1")),
        ("s3.dualstack.eu-west-1", None, Some("eu-west-1")),
        ("s3-modules.s3", Some("s3-modules"), None),
        ("a.s3.b.s3.eu-west-1", Some("a.s3.b"), Some("eu-west-1")),
    ] {
        assert_eq!(amazon_host(&format!("{labels}.amazonaws.com")), Some((bucket, region)));
    }
    assert_eq!(amazon_host("s3.example.com"), None);
}
