//! Tokens for registries and mirrors.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use serde::Deserialize;
use tokio::io::AsyncWriteExt;
use tokio::process::Command;
use url::Url;

use crate::error::{Failure, Outcome};
use crate::{Environment, Platform, files};

/// A secret: it has neither `Debug` nor `Display`.
#[derive(Clone, Deserialize)]
pub struct Token(String);

impl Token {
    pub(crate) fn new(text: &str) -> Self {
        Self(text.into())
    }

    pub(crate) fn reveal(&self) -> &str {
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
    pub async fn ask(&self, host: &str, environment: &Environment) -> Outcome<Option<Token>> {
        #[derive(Deserialize)]
        struct Answer {
            token: Option<Token>,
        }

        let answer = serde_json::from_slice::<Answer>(&self.run("get", host, "", environment).await?);
        Ok(answer.map_err(|_| self.failure("printed no JSON object"))?.token)
    }

    /// Returns what it printed.
    pub async fn run(&self, verb: &str, host: &str, input: &str, environment: &Environment) -> Outcome<Vec<u8>> {
        let program = find_program(&format!("terraform-credentials-{}", self.name), environment)
            .ok_or_else(|| self.failure("is not installed").help("put it in ~/.terraform.d/plugins"))?;
        let output = run_with_input(Command::new(program).args(&self.arguments).args([verb, host]), input).await?;
        if !output.status.success() {
            let complaint = String::from_utf8_lossy(&output.stderr);
            return Err(self.failure(&format!("failed for {host}: {}", complaint.trim())));
        }
        Ok(output.stdout)
    }

    fn failure(&self, why: &str) -> Failure {
        Failure::new(format!("the credentials helper terraform-credentials-{} {why}", self.name))
    }
}

/// The input must be short enough to fit in a pipe.
pub(super) async fn run_with_input(command: &mut Command, input: &str) -> std::io::Result<Output> {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // A program that has ended without reading it says why.
    let _ = child.stdin.take().expect("it is piped").write_all(input.as_bytes()).await;
    child.wait_with_output().await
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
