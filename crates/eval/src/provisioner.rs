//! The arguments of provisioners, and of their connections.

use std::sync::LazyLock;

use terrane_config::{Provisioner, ProvisionerKind};
use terrane_lang::Scope;
use terrane_provider::{Attribute, Block};
use terrane_syntax::{Body, Diagnostic, Diagnostics};
use terrane_value::{Type, Value};

use crate::blocker::Outcome;

pub fn schema(kind: ProvisionerKind) -> &'static Block {
    static LOCAL_EXEC: LazyLock<Block> = LazyLock::new(|| {
        optional_strings("working_dir")
            .with_attribute("command", Attribute::new(Type::String).required())
            .with_attribute("interpreter", Attribute::new(Type::list(Type::String)).optional())
            .with_attribute("environment", Attribute::new(Type::map(Type::String)).optional())
            .with_attribute("quiet", Attribute::new(Type::Bool).optional())
    });
    static REMOTE_EXEC: LazyLock<Block> = LazyLock::new(|| {
        optional_strings("script")
            .with_attribute("inline", Attribute::new(Type::list(Type::String)).optional())
            .with_attribute("scripts", Attribute::new(Type::list(Type::String)).optional())
    });
    static FILE: LazyLock<Block> = LazyLock::new(|| {
        optional_strings("source content").with_attribute("destination", Attribute::new(Type::String).required())
    });
    match kind {
        ProvisionerKind::LocalExec => &LOCAL_EXEC,
        ProvisionerKind::RemoteExec => &REMOTE_EXEC,
        ProvisionerKind::File => &FILE,
    }
}

/// A `connection` block means nothing to `local-exec`, but it is checked, and what it refers to is a dependency.
pub fn connection_schema() -> &'static Block {
    const STRINGS: &str = "type host user password port timeout script_path target_platform private_key certificate \
        host_key agent_identity proxy_scheme proxy_host proxy_port proxy_user_name proxy_user_password \
        bastion_host bastion_host_key bastion_port bastion_user bastion_password bastion_private_key \
        bastion_certificate https insecure cacert use_ntlm";
    static SCHEMA: LazyLock<Block> =
        LazyLock::new(|| optional_strings(STRINGS).with_attribute("agent", Attribute::new(Type::Bool).optional()));
    &SCHEMA
}

fn optional_strings(names: &'static str) -> Block {
    let add = |block: Block, name| block.with_attribute(name, Attribute::new(Type::String).optional());
    names.split_whitespace().fold(Block::default(), add)
}

pub fn decode(provisioner: &Provisioner, scope: &Scope) -> Outcome<Value> {
    let arguments = terrane_provider::decode(&provisioner.body, schema(provisioner.kind), scope)?;
    let alternatives: &[&str] = match provisioner.kind {
        ProvisionerKind::LocalExec => return Ok(arguments),
        ProvisionerKind::RemoteExec => &["inline", "script", "scripts"],
        ProvisionerKind::File => &["source", "content"],
    };
    let set: Vec<_> = alternatives.iter().filter_map(|name| arguments.attr(name)).filter(|it| !it.is_null()).collect();
    if set.is_empty() || set.iter().filter(|value| value.is_known()).count() > 1 {
        let summary = format!("this provisioner needs exactly one of `{}`", alternatives.join("`, `"));
        return Err(Diagnostics::from(Diagnostic::error(summary).at(&provisioner.span)).into());
    }
    Ok(arguments)
}

/// The resource's `shared` block with the provisioner's own on top. Empty where none is given or needed.
pub fn decode_connection(provisioner: &Provisioner, shared: Option<&Body>, scope: &Scope) -> Outcome<Value> {
    let body = shared.into_iter().chain(&provisioner.connection).cloned().reduce(|base, own| base.overridden_by(&own));
    let Some(body) = body.filter(|_| provisioner.kind != ProvisionerKind::LocalExec) else {
        return Ok(Value::empty_object());
    };
    let connection = terrane_provider::decode(&body, connection_schema(), scope)?;
    let text = |name| connection.attr(name).and_then(Value::as_str).filter(|text| !text.is_empty());
    let refusal = match (text("type"), text("proxy_host").and(text("proxy_scheme"))) {
        (Some("winrm"), _) => "terrane does not support `winrm` connections; use OpenSSH on that machine",
        (Some(kind), _) if kind != "ssh" => "the `type` of a connection must be \"ssh\"",
        (_, Some(scheme)) if scheme != "http" => "terrane does not support any `proxy_scheme` but \"http\"",
        _ => return Ok(connection),
    };
    Err(Diagnostics::from(Diagnostic::error(refusal).at(body.anchor())).into())
}
