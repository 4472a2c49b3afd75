//! Credentials for OCI registries: those in the CLI configuration, and those that `docker login` and its like leave.

use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use super::credentials::run_with_input;
use super::document::{Item, Mistake};
use super::named;
use crate::error::{Failure, Outcome};
use crate::{Environment, files};

#[derive(Clone)]
pub(crate) enum OciLogin {
    /// A user and a password.
    Password(String, String),
    AccessToken(String),
    RefreshToken(String),
}

#[derive(Clone)]
enum Source {
    Given(OciLogin),
    Helper(String),
}

/// A source with the repositories that it is for: a host with any leading part of a path, or nothing for all.
type Entry = (String, Source);

#[derive(Clone, Default)]
pub(crate) struct OciCredentials {
    entries: Vec<Entry>,
    /// In place of the usual ones.
    docker_files: Option<Vec<PathBuf>>,
}

impl OciCredentials {
    pub(super) fn decode(&mut self, block: &Item) -> Result<(), Mistake> {
        for entry in block.items()? {
            let text = |name| named(entry, name)?.next().map(|item| item.text().map(str::to_owned)).transpose();
            let password = text("username")?.zip(text("password")?).map(|(user, word)| OciLogin::Password(user, word));
            let token = text("refresh_token")?.map(OciLogin::RefreshToken);
            let login = password.or(token).or(text("access_token")?.map(OciLogin::AccessToken));
            let source = login.map(Source::Given).or(text("docker_credentials_helper")?.map(Source::Helper));
            let empty = || entry.mistake("this needs a `username` and a `password`, a token, or a helper");
            self.entries.push((entry.name.clone(), source.ok_or_else(empty)?));
        }
        Ok(())
    }

    pub(super) fn decode_defaults(&mut self, block: &Item, environment: &Environment) -> Result<(), Mistake> {
        for setting in block.items()? {
            match setting.name.as_str() {
                "discover_ambient_credentials" if setting.parsed("true or false")? => {}
                "discover_ambient_credentials" => self.docker_files = Some(Vec::new()),
                "docker_style_config_files" => {
                    self.docker_files.get_or_insert(setting.texts()?.iter().map(|it| environment.path(it)).collect());
                }
                "docker_credentials_helper" => {
                    self.entries.push((String::new(), Source::Helper(setting.text()?.into())))
                }
                other => return Err(setting.mistake(format!("`oci_default_credentials` has no argument `{other}`"))),
            }
        }
        Ok(())
    }

    /// The most particular entry wins, and of equals the first.
    pub async fn login(&self, host: &str, repository: &str, environment: &Environment) -> Outcome<Option<OciLogin>> {
        let mut entries = self.entries.clone();
        for path in self.docker_files.clone().unwrap_or_else(|| usual_docker_files(environment)) {
            entries.extend(read_docker_file(&path)?);
        }
        let address = format!("{host}/{repository}/");
        entries.retain(|(prefix, _)| prefix.is_empty() || address.starts_with(&format!("{prefix}/")));
        match entries.into_iter().rev().max_by_key(|(prefix, _)| prefix.len()) {
            None => Ok(None),
            Some((_, Source::Given(login))) => Ok(Some(login)),
            Some((_, Source::Helper(name))) => ask_helper(&name, host).await,
        }
    }
}

fn usual_docker_files(environment: &Environment) -> Vec<PathBuf> {
    let paths = [
        environment.get("XDG_RUNTIME_DIR").map(|folder| environment.path(folder).join("containers/auth.json")),
        environment.base_dir("XDG_CONFIG_HOME", ".config").map(|folder| folder.join("containers/auth.json")),
        environment.base_dir("DOCKER_CONFIG", ".docker").map(|folder| folder.join("config.json")),
        environment.in_home(".dockercfg"),
    ];
    paths.into_iter().flatten().collect()
}

fn read_docker_file(path: &Path) -> Outcome<Vec<Entry>> {
    let text = files::read_if_present(path)?.filter(|text| !text.trim().is_empty()).unwrap_or("{}".to_owned());
    let json: Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|_| Failure::new(format!("{} is not JSON", path.display())))?;
    let members = |name| json[name].as_object().into_iter().flatten();
    let helper = |name: &Value| Some(Source::Helper(name.as_str().filter(|name| !name.is_empty())?.to_owned()));
    let helpers = members("credHelpers").filter_map(|(host, name)| Some((host.clone(), helper(name)?)));
    let logins = members("auths").filter_map(|(place, entry)| {
        // Older entries are URLs, whose path means nothing.
        let place = place.split_once("://").and_then(|(_, rest)| rest.split('/').next()).unwrap_or(place);
        if let Some(token) = entry["identitytoken"].as_str().filter(|token| !token.is_empty()) {
            return Some((place.to_owned(), Source::Given(OciLogin::RefreshToken(token.to_owned()))));
        }
        let pair = String::from_utf8(BASE64_STANDARD.decode(entry["auth"].as_str()?).ok()?).ok()?;
        let (user, password) = pair.split_once(':')?;
        Some((place.to_owned(), Source::Given(OciLogin::Password(user.to_owned(), password.to_owned()))))
    });
    Ok(helpers.chain(logins).chain(helper(&json["credsStore"]).map(|store| (String::new(), store))).collect())
}

async fn ask_helper(name: &str, host: &str) -> Outcome<Option<OciLogin>> {
    let program = format!("docker-credential-{name}");
    let failed = |why: &str| Failure::new(format!("{program} failed for {host}: {}", why.trim()));
    let output = run_with_input(tokio::process::Command::new(&program).arg("get"), host).await;
    let output = output.map_err(|error| failed(&error.to_string()))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        return if complaint.contains("credentials not found") { Ok(None) } else { Err(failed(&complaint)) };
    }
    let answer: Value = serde_json::from_slice(&output.stdout).map_err(|_| failed("it printed no JSON"))?;
    Ok(answer["Username"].as_str().zip(answer["Secret"].as_str()).map(|login| match login {
        ("<token>", token) => OciLogin::RefreshToken(token.to_owned()),
        (user, password) => OciLogin::Password(user.to_owned(), password.to_owned()),
    }))
}
