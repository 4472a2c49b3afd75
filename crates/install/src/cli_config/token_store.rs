//! Where `login` keeps a host's token: with the credentials helper, or in the file that the peers use too.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use terrane_syntax::{Diagnostic, Diagnostics};
use terrane_system::{Access, replace_file};
use url::Url;

use super::{CliConfig, Token, login_folders, normal_host};
use crate::error::{Failure, Outcome};
use crate::files;

const FILE_NAME: &str = "credentials.tfrc.json";

pub struct TokenStore<'a> {
    config: &'a CliConfig,
    host: String,
    /// The last is written to.
    files: Vec<PathBuf>,
}

impl<'a> TokenStore<'a> {
    pub fn new(config: &'a CliConfig, host: &str) -> Result<Self, Diagnostic> {
        if host.contains(['/', '@', '?', '#', '\\']) || Url::parse(&format!("https://{host}/")).is_err() {
            return Err(
                Diagnostic::error("that is no host name").help("give it without https://, as in app.example.com")
            );
        }
        let files: Vec<_> = login_folders(&config.environment).map(|folder| folder.join(FILE_NAME)).collect();
        if files.is_empty() {
            return Err(Diagnostic::error("there is no home folder in which to keep tokens").help("set HOME"));
        }
        Ok(Self { config, host: normal_host(host), files })
    }

    pub fn host(&self) -> &str {
        &self.host
    }

    pub fn place(&self) -> String {
        match &self.config.credentials.helper {
            Some(helper) => format!("the credentials helper \"{}\"", helper.name),
            None => format!("the plain text of {}", self.file().display()),
        }
    }

    fn file(&self) -> &Path {
        self.files.last().expect("there is one")
    }

    /// Returns warnings.
    pub async fn keep(&self, token: &Token) -> Result<Diagnostics, Diagnostic> {
        let (entry, environment) = (json!({ "token": token.reveal() }), &self.config.environment);
        let kept = match &self.config.credentials.helper {
            Some(helper) => helper.run("store", &self.host, &entry.to_string(), environment).await.map(drop),
            None => self.edit(self.file(), Some(entry)).map(drop),
        };
        kept.map_err(|failure| failure.into_diagnostic("the token cannot be stored"))?;
        let is_used = self.token_now().await.is_some_and(|now| now.reveal() == token.reveal());
        let warning = Diagnostic::warning("the new token will not be used").detail(
            "TF_CLI_CONFIG_FILE names another file, or a TF_TOKEN_ variable or a `credentials` block has another token.",
        );
        Ok((!is_used).then_some(warning).into_iter().collect())
    }

    /// Returns whether there was a token, and warnings.
    pub async fn forget(&self) -> Result<(bool, Diagnostics), Diagnostic> {
        let forgetting = async {
            let (mut was_there, environment) = (false, &self.config.environment);
            for path in &self.files {
                was_there |= self.edit(path, None)?;
            }
            if let Some(helper) = &self.config.credentials.helper {
                was_there |= helper.ask(&self.host, environment).await?.is_some();
                helper.run("forget", &self.host, "", environment).await?;
            }
            Ok(was_there)
        };
        let was_there = forgetting.await.map_err(|it: Failure| it.into_diagnostic("the token cannot be removed"))?;
        let warning = Diagnostic::warning(format!("{} has a token that `login` did not store", self.host))
            .help("remove its TF_TOKEN_ variable, or its `credentials` block in the CLI configuration");
        Ok((was_there, self.token_now().await.map(|_| warning).into_iter().collect()))
    }

    /// The one that the next command will find.
    async fn token_now(&self) -> Option<Token> {
        let environment = &self.config.environment;
        CliConfig::load(environment).0.credentials.token(&self.host, environment).await.ok().flatten()
    }

    /// Replaces or removes the host's entry, and keeps all else. Returns whether there was one.
    fn edit(&self, path: &Path, entry: Option<Value>) -> Outcome<bool> {
        let damaged =
            || Failure::new(format!("{} is not as `login` writes it", path.display())).help("mend or delete it");
        let text = files::read_if_present(path)?.filter(|text| !text.trim().is_empty()).unwrap_or("{}".to_owned());
        let mut document: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|_| damaged())?;
        let hosts = document.as_object_mut().ok_or_else(damaged)?.entry("credentials").or_insert(json!({}));
        let hosts = hosts.as_object_mut().ok_or_else(damaged)?;
        let was_there = hosts.keys().any(|host| normal_host(host) == self.host);
        if was_there || entry.is_some() {
            hosts.retain(|host, _| normal_host(host) != self.host);
            hosts.extend(entry.map(|entry| (self.host.clone(), entry)));
            files::make_parent(path)?;
            replace_file(path, format!("{document:#}\n").as_bytes(), Access::OwnerOnly)?;
        }
        Ok(was_there)
    }
}
