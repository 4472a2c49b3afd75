//! Reaching the machine that a `connection` block names.

use std::time::Duration;

use terrane_ssh::{Connection, Failure, Host, HttpProxy, Settings};
use terrane_value::Value;
use tokio::time::{sleep, timeout};

use super::text;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub fn settings(block: &Value) -> Result<Settings, String> {
    let given = |name: &str| text(block, name).map(str::to_owned);
    let port = |name: &str| {
        let number = text(block, name).map(str::parse::<u16>).transpose();
        number.map(|port| port.filter(|port| *port > 0)).map_err(|_| format!("`{name}` is no port number."))
    };
    let address = |name: &str| text(block, name).map(|host| host.trim().trim_matches(['[', ']']).to_owned());
    let target = Host {
        name: address("host").ok_or("It needs a `connection` block with a `host`, and that is unset or empty.")?,
        port: port("port")?.unwrap_or(22),
        user: given("user").unwrap_or("root".to_owned()),
        password: given("password"),
        private_key: given("private_key"),
        certificate: given("certificate"),
        host_key: given("host_key"),
    };
    let mut bastion = None;
    if let Some(name) = address("bastion_host") {
        bastion = Some(Host {
            name,
            port: port("bastion_port")?.unwrap_or(target.port),
            user: given("bastion_user").unwrap_or(target.user.clone()),
            password: given("bastion_password").or(given("password")),
            private_key: given("bastion_private_key").or(given("private_key")),
            certificate: given("bastion_certificate").or(given("certificate")),
            host_key: given("bastion_host_key"),
        });
    }
    let (proxy_port, login) = (port("proxy_port")?, given("proxy_user_name").zip(given("proxy_user_password")));
    Ok(Settings {
        target,
        bastion,
        proxy: address("proxy_host").map(|host| HttpProxy { host, port: proxy_port.unwrap_or(80), login }),
        uses_agent: block.attr("agent").and_then(Value::as_bool).unwrap_or(true),
        agent_identity: given("agent_identity"),
        is_windows: match text(block, "target_platform") {
            Some("windows") => true,
            Some("unix") | None => false,
            Some(_) => return Err("`target_platform` must be \"unix\" or \"windows\".".to_owned()),
        },
    })
}

/// Tries until the block's `timeout`, since a new machine takes a while to start, and then to know its keys.
pub async fn open(block: &Value, settings: &Settings, mut on_failure: impl FnMut(&str)) -> Result<Connection, String> {
    let limit = text(block, "timeout").and_then(|text| text.parse::<jiff::SignedDuration>().ok()?.try_into().ok());
    // The peers too take the default for what is no duration, such as a bare number.
    let limit = limit.unwrap_or(DEFAULT_TIMEOUT);
    let mut last_reason = "it did not answer".to_owned();
    let trying = async {
        let (mut attempt, mut pause) = (0, FIRST_PAUSE);
        loop {
            match Connection::open(settings, attempt).await {
                Ok(connection) => return Ok(connection),
                Err(Failure::Lasting(reason)) => return Err(format!("No connection could be made: {reason}.")),
                Err(Failure::MayPass(reason)) if reason == last_reason => {}
                Err(Failure::MayPass(reason)) => {
                    on_failure(&reason);
                    last_reason = reason;
                }
            }
            sleep(pause).await;
            (attempt, pause) = (attempt + 1, LONGEST_PAUSE.min(2 * pause));
        }
    };
    let outcome = timeout(limit, trying).await;
    outcome.unwrap_or_else(|_| Err(format!("No connection was made within the timeout of {limit:?}: {last_reason}")))
}
