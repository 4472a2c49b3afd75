//! The `source` of a module call that is not a local path.

use std::fmt;
use std::path::{Component, Path};

use terrane_address::{OPENTOFU_REGISTRY, TERRAFORM_REGISTRY};
use terrane_syntax::{Diagnostic, Span};
use url::{Url, form_urlencoded};

use crate::error::{Failure, Outcome};
use crate::network::shown;

/// The arguments of a source that are no secrets.
const PLAIN_ARGUMENTS: [&str; 8] = ["ref", "depth", "archive", "checksum", "tag", "digest", "region", "version"];

/// A source in its full form, without whatever may be a secret.
pub fn shown_source(text: &str) -> String {
    match Source::parse(text) {
        Ok(source) if !text.starts_with('.') && source.may_hold_secret() => source.package.to_string(),
        Ok(source) if !text.starts_with('.') => source.recorded(TERRAFORM_REGISTRY),
        _ => text.to_owned(),
    }
}

/// A package, and the module's folder in it. The text is the one that both peers record in `modules.json`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Source {
    pub package: Package,
    pub subfolder: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Package {
    Registry(RegistryModule),
    Remote(Remote),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct RegistryModule {
    /// `None` for either public registry.
    pub host: Option<String>,
    /// Namespace, name and target system.
    pub names: [String; 3],
}

#[derive(Clone, Debug)]
pub(crate) struct Remote {
    /// The word before `::`.
    pub getter: Option<String>,
    pub url: Url,
}

impl Source {
    pub fn parse(text: &str) -> Outcome<Self> {
        let (package, subfolder) = split_subfolder(text);
        let (package, inner) = match RegistryModule::parse(&package) {
            Some(module) => (Package::Registry(module), String::new()),
            None => Remote::parse(&package).map(|(remote, inner)| (Package::Remote(remote), inner))?,
        };
        // The peers record `//.` as it stands.
        if subfolder == "." && inner.is_empty() {
            return Ok(Self { package, subfolder: subfolder.into() });
        }
        let subfolder = crate::files::clean(&Path::new(&inner).join(subfolder.trim_start_matches('/')));
        if subfolder.starts_with(Component::ParentDir) {
            return Err(Failure::new("the folder after `//` leads out of the package"));
        }
        Ok(Self { package, subfolder: subfolder.to_string_lossy().into() })
    }

    /// Points an error at the source, whose line is not shown if it may hold a secret.
    pub fn blame(&self, error: Diagnostic, span: &Span) -> Diagnostic {
        if self.may_hold_secret() { error.at(span).hide_source() } else { error.at(span) }
    }

    fn may_hold_secret(&self) -> bool {
        let Package::Remote(Remote { url, .. }) = &self.package else { return false };
        let has_user = url.password().is_some() || (url.scheme().starts_with("http") && !url.username().is_empty());
        has_user || url.query_pairs().any(|(name, _)| !PLAIN_ARGUMENTS.contains(&&*name))
    }

    /// The text for `modules.json`. It may hold a password.
    pub fn recorded(&self, public_host: &str) -> String {
        let subfolder = if self.subfolder.is_empty() { String::new() } else { format!("//{}", self.subfolder) };
        match &self.package {
            Package::Registry(RegistryModule { host, names }) => {
                format!("{}/{}{subfolder}", host.as_deref().unwrap_or(public_host), names.join("/"))
            }
            Package::Remote(remote) => {
                let (address, query) = remote.url.as_str().split_at(remote.url[..url::Position::AfterPath].len());
                format!("{}{address}{subfolder}{query}", remote.prefix())
            }
        }
    }
}

/// Takes `//FOLDER` out of `PACKAGE//FOLDER?QUERY`.
fn split_subfolder(text: &str) -> (String, &str) {
    let (address, query) = text.split_at(text.find('?').unwrap_or(text.len()));
    let start = address.find("://").map_or(0, |scheme| scheme + "://".len());
    match address[start..].split_once("//") {
        Some((path, subfolder)) => (format!("{}{path}{query}", &address[..start]), subfolder),
        None => (text.into(), ""),
    }
}

impl RegistryModule {
    fn parse(text: &str) -> Option<Self> {
        let is_name = |name: &&str| {
            name.starts_with(|first: char| first.is_ascii_alphanumeric())
                && name.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character))
        };
        let (host, names) = match text.split('/').collect::<Vec<_>>()[..] {
            [namespace, name, system] => (TERRAFORM_REGISTRY.into(), [namespace, name, system]),
            [host, namespace, name, system] => (host.to_lowercase(), [namespace, name, system]),
            _ => return None,
        };
        let is_host = host.contains('.') && !host.starts_with('.') && !host.contains('@') && !host.contains("::");
        if !is_host || GIT_HOSTS.contains(&host.as_str()) || !names.iter().all(is_name) {
            return None;
        }
        let host = Some(host).filter(|host| ![TERRAFORM_REGISTRY, OPENTOFU_REGISTRY].contains(&host.as_str()));
        Some(Self { host, names: names.map(String::from) })
    }
}

/// Hosts whose repositories may be named without a scheme.
const GIT_HOSTS: [&str; 2] = ["github.com", "bitbucket.org"];

impl Remote {
    /// Also returns the folder that a shorthand names after its repository.
    fn parse(text: &str) -> Outcome<(Self, String)> {
        let is_word = |word: &str| !word.is_empty() && word.chars().all(|character| character.is_ascii_alphanumeric());
        let (mut getter, rest) = match text.split_once("::") {
            Some((getter, rest)) if is_word(getter) => (Some(getter), rest),
            _ => (None, text),
        };
        let (address, query) = rest.split_at(rest.find('?').unwrap_or(rest.len()));
        let (mut subfolder, mut query) = (String::new(), query.to_owned());
        let expanded = if address.contains("://") {
            address.into()
        } else if address.starts_with('/') {
            Url::from_file_path(address).map_or_else(|()| address.into(), String::from)
        } else if let [host, owner, repository, folders @ ..] = &address.split('/').collect::<Vec<_>>()[..]
            && GIT_HOSTS.contains(host)
        {
            getter.get_or_insert("git");
            subfolder = folders.join("/");
            format!("https://{host}/{owner}/{}.git", repository.trim_end_matches(".git"))
        } else if let Some((login, path)) = address.split_once(':')
            && (login.starts_with("git@") || (getter == Some("git") && !login.contains('/')))
        {
            getter.get_or_insert("git");
            query = sorted(&query);
            format!("ssh://{login}/{}", path.trim_start_matches('/'))
        } else if address.contains(".amazonaws.com/") || address.contains("googleapis.com/") {
            getter.get_or_insert(if address.contains(".amazonaws.com/") { "s3" } else { "gcs" });
            format!("https://{address}")
        } else {
            let help =
                "a local path starts with ./ or ../, and a registry's module is written [HOST/]NAMESPACE/NAME/SYSTEM";
            return Err(Failure::new("this is no local path, registry address, repository or URL").help(help));
        };
        let url =
            Url::parse(&(expanded + &query)).map_err(|error| Failure::new(format!("the URL is not valid: {error}")))?;
        Ok((Self { getter: getter.map(String::from), url }, subfolder))
    }

    /// Takes an argument that is meant for us out of the query, and leaves every other byte for the server.
    pub fn take_argument(&mut self, name: &str) -> Option<String> {
        let value = self.url.query_pairs().find(|(key, _)| key == name)?.1.into_owned();
        let others = self.url.query()?.split('&').filter(|pair| pair.split('=').next() != Some(name));
        let query = others.collect::<Vec<_>>().join("&");
        self.url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Some(value)
    }

    fn prefix(&self) -> String {
        self.getter.as_ref().map(|getter| format!("{getter}::")).unwrap_or_default()
    }
}

/// The query as the peers record it for an scp-like address: in order of name, and escaped.
fn sorted(query: &str) -> String {
    let Some(query) = query.strip_prefix('?') else { return String::new() };
    let mut arguments: Vec<_> = form_urlencoded::parse(query.as_bytes()).collect();
    arguments.sort();
    format!("?{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(arguments).finish())
}

/// A query is the same however it is ordered and escaped.
impl PartialEq for Remote {
    fn eq(&self, other: &Self) -> bool {
        let parts = |remote: &Self| {
            (
                remote.prefix(),
                remote.url[..url::Position::AfterPath].to_owned(),
                sorted(&remote.url[url::Position::AfterPath..]),
            )
        };
        parts(self) == parts(other)
    }
}

/// For people: without any secret.
impl fmt::Display for Package {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(RegistryModule { host, names }) => {
                host.iter().try_for_each(|host| write!(out, "{host}/"))?;
                out.write_str(&names.join("/"))
            }
            Self::Remote(remote) => {
                write!(out, "{}{}", remote.prefix(), shown(&remote.url))?;
                let mut revision = remote.url.query_pairs().filter(|(key, _)| key == "ref");
                revision.try_for_each(|(_, revision)| write!(out, "?ref={revision}"))
            }
        }
    }
}

#[cfg(test)]
#[path = "source_tests.rs"]
mod tests;
