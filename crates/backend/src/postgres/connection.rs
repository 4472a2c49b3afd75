//! Connection strings and `PG*` variables, as libpq reads them.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use regex::Regex;
use tokio_postgres::config::SslMode;
use tokio_postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::transport::{CONNECT_TIMEOUT, Tls, Verification, explain};

const VARIABLES: [(&str, &str); 18] = [
    ("application_name", "PGAPPNAME"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("dbname", "PGDATABASE"),
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("options", "PGOPTIONS"),
    ("passfile", "PGPASSFILE"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("service", "PGSERVICE"),
    ("sslcert", "PGSSLCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("user", "PGUSER"),
];

/// Never quotes the string, which may hold a password.
const MALFORMED: &str = "`conn_str` must be a postgres:// URL, or a list of name=value";

type Parameters = BTreeMap<String, String>;

pub struct Connection {
    config: Config,
    tls: MakeRustlsConnect,
    /// Without user and password.
    pub location: String,
}

impl Connection {
    pub fn parse(text: &str, variable: impl Fn(&str) -> Option<String>) -> Result<Self, String> {
        let mut given = parameters(text).ok_or(MALFORMED)?;
        given.retain(|_, value| !value.is_empty());
        let fallbacks = VARIABLES.iter().map(|(name, source)| (*name, variable(source)));
        let defaults = [("host", Some("localhost".into())), ("port", Some("5432".into())), ("user", variable("USER"))];
        for (name, value) in fallbacks.chain(defaults).filter_map(|(name, value)| Some((name, value?))) {
            given.entry(name.to_owned()).or_insert(value);
        }
        let user = given.get("user").cloned().unwrap_or_default();
        let database = given.entry("dbname".to_owned()).or_insert(user.clone()).clone();
        let (host, port) = (given["host"].clone(), given["port"].clone());

        let home = variable("HOME").unwrap_or_default();
        let passwords = take_file(&mut given, "passfile", &Path::new(&home).join(".pgpass"))?.unwrap_or_default();
        if let Some(password) = stored_password(&passwords, [&host, &port, &database, &user]) {
            given.entry("password".to_owned()).or_insert(password);
        }
        let (mode, tls) = take_tls(&mut given, &Path::new(&home).join(".postgresql"))?;
        if let Some(schemas) = given.remove("search_path") {
            *given.entry("options".to_owned()).or_default() += &format!(" -c search_path={}", schemas.replace(' ', ""));
        }

        let escaped = |value: &str| value.replace('\\', "\\\\").replace('\'', "\\'");
        let rest: Vec<_> = given.iter().map(|(name, value)| format!("{name}='{}'", escaped(value))).collect();
        let mut config: Config = rest.join(" ").parse().map_err(explain)?;
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        if !given.contains_key("keepalives_idle") {
            // The session holds the lock, so no firewall may take it for idle.
            config.keepalives_idle(Duration::from_secs(30));
        }
        config.ssl_mode(if host.starts_with('/') { SslMode::Disable } else { mode });
        let location = format!("postgres://{host}:{port}/{database}");
        Ok(Self { config, tls: MakeRustlsConnect::new(tls.config()?), location })
    }

    pub async fn open(&self) -> Result<Client, tokio_postgres::Error> {
        let (client, traffic) = self.config.connect(self.tls.clone()).await?;
        // If it fails, so does the client's next request.
        tokio::spawn(traffic);
        Ok(client)
    }
}

fn parameters(text: &str) -> Option<Parameters> {
    if text.starts_with("postgres://") || text.starts_with("postgresql://") {
        return url_parameters(text);
    }
    let pair = Regex::new(r"(\w+)\s*=\s*(?:'((?:\\.|[^'\\])*)'|((?:\\.|[^\s'\\])*))").expect("a valid pattern");
    let pairs = pair.captures_iter(text).map(|found| {
        let (_, [name, value]) = found.extract();
        (name.to_owned(), unescaped(value))
    });
    pair.replace_all(text, "").trim().is_empty().then(|| pairs.collect())
}

fn url_parameters(text: &str) -> Option<Parameters> {
    let url = url::Url::parse(text).ok()?;
    let port = url.port().map(|port| port.to_string()).unwrap_or_default();
    let parts = [
        ("user", url.username()),
        ("password", url.password().unwrap_or_default()),
        ("host", url.host_str().unwrap_or_default().trim_matches(['[', ']'])),
        ("port", &port),
        ("dbname", url.path().trim_start_matches('/')),
    ];
    let parts = parts.map(|(name, part)| (name.to_owned(), percent_decode_str(part).decode_utf8_lossy().into_owned()));
    let query: Parameters = url.query_pairs().into_owned().collect();
    let is_name = |name: &String| name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_');
    query.keys().all(is_name).then(|| parts.into_iter().chain(query).collect())
}

fn unescaped(text: &str) -> String {
    let mut characters = text.chars();
    std::iter::from_fn(|| {
        characters.next().and_then(|first| if first == '\\' { characters.next() } else { Some(first) })
    })
    .collect()
}

/// The content of the file that a parameter names, or else of the usual one if there is such a file.
fn take_file(given: &mut Parameters, name: &str, usual: &Path) -> Result<Option<String>, String> {
    let path = given.remove(name).map(Into::into).or_else(|| usual.is_file().then(|| usual.to_owned()));
    path.map(fs_err::read_to_string).transpose().map_err(|error| format!("{name}: {error}"))
}

/// From lines of `host:port:database:user:password`, where `*` stands for anything.
fn stored_password(file: &str, wanted: [&str; 4]) -> Option<String> {
    let line = Regex::new(&format!("^{}(.*)$", r"((?:\\.|[^:\\])*):".repeat(4))).expect("a valid pattern");
    file.lines().filter_map(|text| line.captures(text)).find_map(|found| {
        let (_, [fields @ .., password]) = found.extract::<5>();
        let matches = fields.iter().zip(wanted).all(|(field, wanted)| *field == "*" || unescaped(field) == wanted);
        matches.then(|| unescaped(password))
    })
}

fn take_tls(given: &mut Parameters, folder: &Path) -> Result<(SslMode, Tls), String> {
    let uses_system = given.get("sslrootcert").is_some_and(|path| path == "system");
    let authorities = match uses_system {
        true => given.remove("sslrootcert").and(None),
        false => take_file(given, "sslrootcert", &folder.join("root.crt"))?,
    };
    let certificate = take_file(given, "sslcert", &folder.join("postgresql.crt"))?;
    let key = take_file(given, "sslkey", &folder.join("postgresql.key"))?;
    if certificate.is_some() && key.is_none() {
        return Err("sslcert needs sslkey".to_owned());
    }
    // The peers' driver defaults to `require`, where libpq has `prefer`.
    let default = if uses_system { "verify-full" } else { "require" };
    let (mode, verification) = match given.remove("sslmode").as_deref().unwrap_or(default) {
        "disable" => (SslMode::Disable, Verification::Nothing),
        "allow" | "prefer" => (SslMode::Prefer, Verification::Nothing),
        "require" if authorities.is_none() && !uses_system => (SslMode::Require, Verification::Nothing),
        "require" | "verify-ca" => (SslMode::Require, Verification::Chain),
        "verify-full" => (SslMode::Require, Verification::ChainAndName),
        other => {
            return Err(format!("{other:?} is no sslmode: use disable, prefer, require, verify-ca or verify-full"));
        }
    };
    Ok((mode, Tls { verification, authorities, identity: certificate.zip(key) }))
}

#[cfg(test)]
mod tests;
