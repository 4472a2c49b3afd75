//! Running commands on another machine, and copying files to it, through the OpenSSH client.
//!
//! The client gets every setting from here, and none from `~/.ssh`. This crate knows nothing of configurations,
//! provisioners or the terminal. Its errors are sentences for the user.

mod connection;
mod login;
mod private_key;
mod proxy;
mod upload;

pub use connection::{Connection, Failure};
pub use upload::Source;

/// How to reach a machine. It has no `Debug`: it holds secrets.
pub struct Settings {
    pub target: Host,
    pub bastion: Option<Host>,
    /// It leads to the bastion, if there is one.
    pub proxy: Option<HttpProxy>,
    /// Whether to use the agent at `SSH_AUTH_SOCK`, if there is one, and to forward it to the target.
    pub uses_agent: bool,
    /// The file or the comment of the agent's key that is to be tried first.
    pub agent_identity: Option<String>,
    pub is_windows: bool,
}

pub struct Host {
    pub name: String,
    pub port: u16,
    pub user: String,
    pub password: Option<String>,
    pub private_key: Option<String>,
    pub certificate: Option<String>,
    /// Its public key, or that of its authority. Without it, any key is accepted.
    pub host_key: Option<String>,
}

#[derive(Clone)]
pub struct HttpProxy {
    pub host: String,
    pub port: u16,
    /// A user and a password.
    pub login: Option<(String, String)>,
}
