//! Tokens for registries and mirrors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Deserialize;
use url::Url;

use crate::error::{Failure, Outcome};
use crate::{Environment, Platform, files};

/// A secret: it has neither `Debug` nor `Display`.
#[derive(Clone, Deserialize)]
pub(crate) struct Token(String);

impl Token {
    pub fn reveal(&self) -> &str {
        self.0.trim()
    }
}

#[derive(Clone, Default)]
pub(crate) struct Credentials {
    tokens: BTreeMap<String, Token>,
    pub(super) helper: Option<Helper>,
}

#[derive(Clone)]
pub(super) struct Helper {
    pub name: String,
    pub arguments: Vec<String>,
}

impl Credentials {
    pub(super) fn insert(&mut self, host: &str, token: &str) {
        self.tokens.insert(normal_host(host), Token(token.into()));
    }

    /// Adds `TF_TOKEN_*`, in whose names `_` stands for a dot and `__` for a dash.
    pub(super) fn insert_variables(&mut self, environment: &Environment) {
        for (name, token) in environment.variables().filter(|(_, token)| !token.is_empty()) {
            if let Some(host) = name.strip_prefix("TF_TOKEN_") {
                self.insert(&host.replace("__", "-").replace('_', "."), token);
            }
        }
    }

    pub async fn token(&self, host: &str, environment: &Environment) -> Outcome<Option<Token>> {
        let host = normal_host(host);
        match (self.tokens.get(&host), &self.helper) {
            (None, Some(helper)) => helper.ask(&host, environment).await,
            (token, _) => Ok(token.cloned()),
        }
    }
}

impl Helper {
    async fn ask(&self, host: &str, environment: &Environment) -> Outcome<Option<Token>> {
        #[derive(Deserialize)]
        struct Answer {
            token: Option<Token>,
        }

        let name = format!("terraform-credentials-{}", self.name);
        let failed = |why: &str| Failure::new(format!("the credentials helper {name} {why}"));
        let program = find_program(&name, environment)
            .ok_or_else(|| failed("is not installed").help("put it in ~/.terraform.d/plugins"))?;
        let mut command = tokio::process::Command::new(program);
        let output = command.args(&self.arguments).args(["get", host]).stdin(Stdio::null()).output().await?;
        if !output.status.success() {
            return Err(failed(&format!("failed for {host}: {}", String::from_utf8_lossy(&output.stderr).trim())));
        }
        let answer: Answer = serde_json::from_slice(&output.stdout).map_err(|_| failed("printed no JSON object"))?;
        Ok(answer.token)
    }
}

fn find_program(name: &str, environment: &Environment) -> Option<PathBuf> {
    let with_platform = |folder: PathBuf| [folder.join(Platform::current().to_string()), folder];
    let folders = [
        environment.in_home(".terraform.d/plugins"),
        environment.base_dir("XDG_DATA_HOME", ".local/share").map(|base| base.join("opentofu/plugins")),
    ];
    let is_named = |file: &str| file.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with("_v"));
    let in_folder = |folder: &Path| files::entries(folder).into_iter().rfind(|(file, _)| is_named(file));
    folders.into_iter().flatten().flat_map(with_platform).find_map(|folder| in_folder(&folder)).map(|(_, path)| path)
}

/// Lower case, punycode, and no default port.
pub(crate) fn normal_host(host: &str) -> String {
    Url::parse(&format!("https://{host}/")).map_or_else(|_| host.to_lowercase(), |url| url.authority().into())
}
