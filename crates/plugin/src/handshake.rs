//! What a plugin is told when it starts, and the line with which it answers.

use std::env;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::protocol::Protocol;

const COOKIE: &str = "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2";
const SDK_LOGS: [&str; 5] =
    ["TF_LOG_SDK", "TF_LOG_SDK_PROTO", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_HELPER_SCHEMA", "TF_LOG_SDK_MUX"];
/// Near this many bytes, Go collects as often as it must. The rest is for us and for other providers.
static HEAP_LIMIT: LazyLock<Option<String>> =
    LazyLock::new(|| terrane_system::memory::total_bytes().map(|bytes| (bytes / 3).to_string()));

/// How far a provider's heap grows before Go collects garbage. At the default, that is much of a provider's work.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Heap {
    /// For a process that is soon replaced.
    Lavish,
    Roomy,
    /// As under Terraform.
    Frugal,
}

impl Heap {
    /// As a percentage of what is in use.
    fn growth(self) -> Option<&'static str> {
        match self {
            Self::Lavish => Some("1000"),
            Self::Roomy => Some("400"),
            Self::Frugal => None,
        }
    }
}

/// Providers log requests and responses, secrets and all, so `TF_LOG` alone does not ask for their logs.
pub(crate) fn logs_are_wanted() -> bool {
    env::var("TF_LOG_PROVIDER").is_ok_and(|level| !level.is_empty() && !level.eq_ignore_ascii_case("off"))
}

pub(crate) fn command(program: &Path, provider_name: &str, socket_folder: &Path, heap: Heap) -> Command {
    let mut command = Command::new(program);
    command
        .env("TF_PLUGIN_MAGIC_COOKIE", COOKIE)
        .env("PLUGIN_PROTOCOL_VERSIONS", "5,6")
        .env("PLUGIN_UNIX_SOCKET_DIR", socket_folder)
        // Present when we ourselves run under a plugin, and it would turn TLS on.
        .env_remove("PLUGIN_CLIENT_CERT");
    let mut unless_set = |name: &str, value: &str| {
        if env::var_os(name).is_none() {
            command.env(name, value);
        }
    };
    heap.growth().iter().for_each(|percent| unless_set("GOGC", percent));
    HEAP_LIMIT.iter().for_each(|bytes| unless_set("GOMEMLIMIT", bytes));
    if !logs_are_wanted() {
        SDK_LOGS.iter().for_each(|name| unless_set(name, "off"));
        unless_set(&format!("TF_LOG_PROVIDER_{}", provider_name.to_uppercase().replace('-', "_")), "off");
    }
    command
}

#[derive(Debug, PartialEq)]
pub(crate) enum Endpoint {
    Unix(PathBuf),
    Tcp(SocketAddr),
}

/// Reads `1|5|unix|PATH|grpc|CERTIFICATE`. An error is the end of a sentence about the plugin.
pub(crate) fn parse(line: &str) -> Result<(Protocol, Endpoint), String> {
    let unreadable =
        || format!("greeted us with {:?}, which no provider does.", line.chars().take(200).collect::<String>());
    let fields: Vec<&str> = line.split('|').collect();
    let ["1", version, network, address, rest @ ..] = fields.as_slice() else { return Err(unreadable()) };
    let protocol = version.parse().ok().and_then(Protocol::from_number);
    let protocol = protocol.ok_or_else(|| format!("speaks plugin protocol {version}, and terrane speaks 5 and 6."))?;
    let endpoint = match (*network, rest) {
        (_, ["grpc", certificate, ..]) if !certificate.is_empty() => {
            return Err("insists on TLS, which terrane does not use with plugins.".into());
        }
        ("unix", ["grpc", ..]) => Endpoint::Unix(address.into()),
        ("tcp", ["grpc", ..]) => {
            let local = address.parse().ok().filter(|address: &SocketAddr| address.ip().is_loopback());
            Endpoint::Tcp(local.ok_or_else(|| format!("listens on {address}, which is no loopback address."))?)
        }
        _ => return Err(unreadable()),
    };
    Ok((protocol, endpoint))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_versions_and_both_networks_are_understood() {
        assert_eq!(parse("1|5|unix|/tmp/p|grpc|"), Ok((Protocol::Five, Endpoint::Unix("/tmp/p".into()))));
        assert_eq!(parse("1|6|tcp|127.0.0.1:9|grpc"), Ok((Protocol::Six, Endpoint::Tcp(([127, 0, 0, 1], 9).into()))));
    }

    #[test]
    fn other_greetings_are_refused_with_their_reason() {
        for (line, reason) in [
            ("usage: tool", "no provider does"),
            ("1|4|unix|/tmp/p|netrpc", "protocol 4"),
            ("1|5|unix|/tmp/p|netrpc", "no provider does"),
            ("1|5|unix|/tmp/p|grpc|MIIB", "TLS"),
            ("1|5|tcp|192.0.2.1:9|grpc|", "no loopback"),
        ] {
            assert!(parse(line).unwrap_err().contains(reason), "{line}");
        }
    }
}
