//! Module packages in OCI registries: a manifest, whose one zip layer is the package.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use reqwest::StatusCode;
use reqwest::header::{ACCEPT, WWW_AUTHENTICATE};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::fetch::Fetcher;
use super::source::Remote;
use crate::cli_config::OciLogin;
use crate::error::{Failure, Outcome};
use crate::network::{Authorization, Page, below, with_form};

const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
const MODULE_PACKAGE: &str = "application/vnd.opentofu.modulepkg";

impl Fetcher<'_> {
    /// Saves the package's archive, and returns the digest that it must have.
    pub(super) async fn download_from_oci(&self, mut remote: Remote, archive: &Path) -> Outcome<String> {
        let (tag, digest) = (remote.take_argument("tag"), remote.take_argument("digest"));
        let (host, repository) = (remote.url.authority(), remote.url.path().trim_matches('/'));
        if remote.url.query().is_some() || (tag.is_some() && digest.is_some()) || repository.contains([':', '@']) {
            let failure = Failure::new("an oci:// source takes a `tag` or a `digest`, and nothing else");
            return Err(failure.help("write oci://HOST/REPOSITORY?tag=TAG"));
        }
        let base = Url::parse(&format!("https://{host}/v2/{repository}")).ok().filter(|_| !host.contains('@'));
        let base =
            base.filter(|_| !repository.is_empty()).ok_or_else(|| Failure::new("write oci://HOST/REPOSITORY"))?;
        let url = below(&base, &["manifests", digest.as_deref().or(tag.as_deref()).unwrap_or("latest")]);

        let ask = async |authorization: &Authorization| {
            let accepted = format!("{MANIFEST}, application/vnd.oci.image.index.v1+json");
            self.network
                .exchange(&url, |client| authorization.add_to(client.get(url.clone())).header(ACCEPT, &accepted))
                .await
        };
        let mut authorization = Authorization::Oci(None);
        let mut page = ask(&authorization).await?;
        if page.status == StatusCode::UNAUTHORIZED {
            let login = self.config.oci_credentials.login(host, repository, &self.config.environment).await?;
            authorization = Authorization::Oci(self.meet_challenge(&page, repository, login).await?);
            page = ask(&authorization).await?;
        }
        let page = page.successful(&authorization)?;
        if digest.is_some_and(|digest| digest != format!("sha256:{}", hex::encode(Sha256::digest(&page.body)))) {
            return Err(Failure::new("the registry's manifest does not have the SHA-256 digest that the source gives"));
        }
        let layer = zip_layer(&page.json()?)?;
        self.network.download(&below(&base, &["blobs", &layer]), &authorization, archive, None, &self.transfer).await?;
        Ok(layer)
    }

    /// A registry takes a password itself, or names a service that gives a token, to strangers too.
    async fn meet_challenge(
        &self,
        refusal: &Page,
        repository: &str,
        login: Option<OciLogin>,
    ) -> Outcome<Option<OciLogin>> {
        static PARAMETER: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"(\w+)="([^"]*)""#).expect("it is valid"));
        let challenge = refusal.headers.get(WWW_AUTHENTICATE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        if !challenge.to_lowercase().starts_with("bearer") || matches!(login, Some(OciLogin::AccessToken(_))) {
            return Ok(login);
        }
        let given: HashMap<_, _> = PARAMETER.captures_iter(challenge).map(|it| it.extract::<2>().1.into()).collect();
        let realm = given.get("realm").and_then(|realm| Url::parse(realm).ok()).filter(|url| url.scheme() == "https");
        let realm = realm.ok_or_else(|| Failure::new("the registry names no HTTPS address at which to sign in"))?;
        let scope = format!("repository:{repository}:pull");
        let mut wanted = vec![("scope", &*scope)];
        wanted.extend(given.get("service").map(|service: &&str| ("service", *service)));
        let authorization = Authorization::Oci(login);
        let answer = self.network.exchange(&realm, |client| match &authorization {
            Authorization::Oci(Some(OciLogin::RefreshToken(token))) => {
                let grant = [("grant_type", "refresh_token"), ("refresh_token", &**token), ("client_id", "terrane")];
                with_form(client.post(realm.clone()), &[&wanted[..], &grant].concat())
            }
            _ => authorization.add_to(client.get(realm.clone())).query(&wanted),
        });
        let answer: Value = answer.await?.successful(&authorization)?.json()?;
        let token = answer["token"].as_str().or(answer["access_token"].as_str());
        Ok(token.map(|token| OciLogin::AccessToken(token.to_owned())))
    }
}

/// Its digest.
fn zip_layer(manifest: &Value) -> Outcome<String> {
    if manifest["artifactType"] != MODULE_PACKAGE {
        let failure = Failure::new("this artifact is no module package");
        return Err(failure.help(format!("push it with the artifact type {MODULE_PACKAGE}")));
    }
    let layers =
        manifest["layers"].as_array().into_iter().flatten().filter(|layer| layer["mediaType"] == "archive/zip");
    match layers.filter_map(|layer| layer["digest"].as_str()).collect::<Vec<_>>()[..] {
        [digest] if digest.starts_with("sha256:") || digest.starts_with("sha512:") => Ok(digest.to_owned()),
        _ => Err(Failure::new("a module package must have exactly one layer of the type archive/zip")),
    }
}
