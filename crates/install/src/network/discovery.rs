//! Remote service discovery: from a host's name to the base URL of its registry.

use std::collections::BTreeMap;
use std::sync::Arc;

use terrane_address::{OPENTOFU_REGISTRY, TERRAFORM_REGISTRY};
use url::Url;

use super::{Authorization, Network, Page, below};
use crate::cli_config::normal_host;
use crate::error::{Failure, Outcome};

pub(super) type Services = BTreeMap<String, Url>;

/// One service of a host, with that host's token.
pub(crate) struct Service<'a> {
    network: &'a Network<'a>,
    base: Url,
    authorization: Authorization,
}

impl Service<'_> {
    pub async fn find(&self, segments: &[&str]) -> Outcome<Option<Page>> {
        self.network.find(&below(&self.base, segments), &self.authorization).await
    }
}

impl Network<'_> {
    /// OpenTofu's, unless a `host` block gives a stand-in for Terraform's alone: that is where the user wants to go.
    pub fn public_registry(&self) -> &'static str {
        let is_configured = |host: &&str| self.config.services.contains_key(*host);
        [OPENTOFU_REGISTRY, TERRAFORM_REGISTRY].into_iter().find(is_configured).unwrap_or(OPENTOFU_REGISTRY)
    }

    /// The service with an id such as `providers.v1`.
    pub async fn service(&self, host: &str, id: &str) -> Outcome<Service<'_>> {
        let services = self.hosts.get(host, self.discover(host)).await?;
        let absent =
            || Failure::new(format!("{host} does not offer the service {id}")).help("check the host in `source`");
        self.service_at(host, services.get(id).ok_or_else(absent)?).await
    }

    pub async fn service_at(&self, host: &str, base: &Url) -> Outcome<Service<'_>> {
        Ok(Service { network: self, base: base.clone(), authorization: self.token_for(host, base).await? })
    }

    /// For a URL that the host has vouched for, so that its token goes there, though never in the clear.
    pub async fn token_for(&self, host: &str, url: &Url) -> Outcome<Authorization> {
        let is_own = |link: &String| Url::parse(link).is_ok_and(|service| service.origin() == url.origin());
        let is_configured =
            self.config.services.get(&normal_host(host)).is_some_and(|links| links.values().any(is_own));
        if url.scheme() == "https" || is_configured { self.token(host).await } else { Ok(Authorization::Withheld) }
    }

    async fn discover(&self, host: &str) -> Outcome<Arc<Services>> {
        let url = discovery_url(host)?;
        if let Some(configured) = self.config.services.get(&normal_host(host)) {
            let resolved = configured.iter().filter_map(|(id, link)| Some((id.clone(), url.join(link).ok()?)));
            return Ok(Arc::new(resolved.collect()));
        }
        let Some(page) = self.find(&url, &self.token(host).await?).await? else { return Ok(Arc::default()) };
        // Some services, such as login.v1, are described by an object.
        let links: BTreeMap<String, serde_json::Value> = page.json()?;
        Ok(Arc::new(
            links.into_iter().filter_map(|(id, link)| Some((id, page.resolve(link.as_str()?).ok()?))).collect(),
        ))
    }
}

pub(crate) fn discovery_url(host: &str) -> Outcome<Url> {
    Url::parse(&format!("https://{host}/.well-known/terraform.json"))
        .map_err(|error| Failure::new(format!("{host} is no host name: {error}")))
}
