//! The results of conditions, validations and `check` blocks.

use serde_json::{Value, json};
use terrane_address::{AbsResourceInstance, ConfigResource};
use terrane_state::{CheckKind, CheckResult, CheckedObject};

pub(super) fn all(results: &[CheckResult]) -> Vec<Value> {
    let mut results: Vec<_> = results.iter().collect();
    results.sort_by_key(|result| &result.config_addr);
    results.into_iter().map(result).collect()
}

fn result(result: &CheckResult) -> Value {
    let text = &result.config_addr;
    let mut address = match text.parse::<ConfigResource>() {
        Ok(ConfigResource { module, resource }) if matches!(result.object_kind, CheckKind::Resource) => {
            let address = json!({"mode": resource.mode, "type": resource.type_name, "name": resource.name});
            with_module(address, &module.to_string())
        }
        _ => with_module(json!({"name": text.rsplit('.').next()}), module_of(text)),
    };
    address["to_display"] = json!(text);
    address["kind"] = json!(match result.object_kind {
        CheckKind::Resource => "resource",
        CheckKind::Output => "output_value",
        CheckKind::Check => "check",
        CheckKind::Variable => "var",
    });
    let mut document = json!({"address": address, "status": result.status});
    let mut objects: Vec<_> = result.objects.iter().flatten().collect();
    objects.sort_by_key(|object| &object.object_addr);
    if !objects.is_empty() {
        document["instances"] = objects.into_iter().map(|object| instance(&result.object_kind, object)).collect();
    }
    document
}

fn instance(kind: &CheckKind, object: &CheckedObject) -> Value {
    let text = &object.object_addr;
    let mut address = json!({"to_display": text});
    address = match text.parse::<AbsResourceInstance>() {
        Ok(instance) if matches!(kind, CheckKind::Resource) => {
            if let Some(key) = super::values::instance_key(&instance.key) {
                address["instance_key"] = key;
            }
            with_module(address, &instance.module.to_string())
        }
        _ => with_module(address, module_of(text)),
    };
    let mut document = json!({"address": address, "status": object.status});
    if !object.failure_messages.is_empty() {
        document["problems"] = object.failure_messages.iter().map(|message| json!({"message": message})).collect();
    }
    document
}

/// What stands before `output.NAME`, `check.NAME` or `var.NAME`.
fn module_of(address: &str) -> &str {
    address.rsplitn(3, '.').nth(2).unwrap_or_default()
}

fn with_module(mut address: Value, module: &str) -> Value {
    if !module.is_empty() {
        address["module"] = json!(module);
    }
    address
}
