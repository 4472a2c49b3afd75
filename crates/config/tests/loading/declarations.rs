use std::path::PathBuf;

use terrane_address::Resource;
use terrane_config::{IgnoreChanges, LoadOptions, Repetition, automatic_variables_files, load, read_variables_file};
use terrane_syntax::Body;
use terrane_value::{Step, Value};

use crate::{attempt, loaded, summaries, write};

fn arguments(body: &Body) -> Vec<String> {
    let mut arguments: Vec<_> =
        body.attributes().0.iter().map(|attribute| attribute.span().text().to_owned()).collect();
    arguments.sort();
    arguments
}

#[test]
fn overrides_change_arguments_and_lifecycle_settings_one_by_one() {
    let config = loaded(
        r#"
        variable "v" { default = "5" }
        resource "a_b" "c" {
          kept    = 1
          changed = 1
          lifecycle {
            create_before_destroy = true
            prevent_destroy       = true
          }
        }
        --- a_override.tf
        variable "v" { type = number }
        resource "a_b" "c" {
          changed = 2
          count   = 2
          lifecycle { prevent_destroy = false }
        }
        --- override.tf
        resource "a_b" "c" { changed = 3 }
        "#,
    );
    let module = &config.root().module;
    let resource = &module.resources[&Resource::managed("a_b", "c")];
    assert_eq!(arguments(&resource.body), ["changed = 3", "kept    = 1"]);
    assert!(resource.lifecycle.create_before_destroy && resource.lifecycle.prevent_destroy.is_none());
    assert!(matches!(resource.repetition, Repetition::Count(_)));
    assert_eq!(module.variables["v"].default, Some(Value::int(5)));
}

#[test]
fn an_opentofu_file_takes_the_place_of_its_namesake() {
    let config = loaded("not { valid\n--- main.tofu\nlocals { a = 1 }\n--- .hidden.tf\n{\n--- main.tf.json\n{}");
    assert_eq!(config.root().module.files, ["main.tf.json", "main.tofu"]);
}

#[test]
fn json_declares_what_native_syntax_does() {
    let config = loaded(
        r#"--- main.tf.json
        {
          "terraform": {"required_providers": {"a": {"source": "x/y", "configuration_aliases": ["a.west"]}}},
          "variable": {"v": {"type": "string", "default": "${left.alone}"}},
          "resource": {"a_b": {"c": {
            "depends_on": ["a_b.d"],
            "lifecycle": {"ignore_changes": ["tags[\"k\"]"], "replace_triggered_by": ["a_b.d[count.index].id"]},
            "provisioner": [{"local-exec": {"when": "destroy", "command": "echo ${self.id}"}}]
          }}},
          "import": {"to": "module.m[each.key].a_b.c[0]", "id": "x", "for_each": {}},
          "moved": {"from": "a_b.old", "to": "a_b.c"}
        }"#,
    );
    let module = &config.root().module;
    assert_eq!(module.variables["v"].default, Some(Value::string("${left.alone}")));
    assert_eq!(module.provider_source("a").short(), "x/y");
    let resource = &module.resources[&Resource::managed("a_b", "c")];
    let IgnoreChanges::Listed(ignored) = &resource.lifecycle.ignore_changes else { panic!() };
    assert_eq!(ignored[0].path.0, [Step::attr("tags"), Step::key("k")]);
    let trigger = &resource.lifecycle.replace_triggered_by[0];
    assert_eq!(
        (trigger.resource.to_string(), trigger.key.is_some(), trigger.remaining.len()),
        ("a_b.d".into(), true, 1)
    );
    let to = &module.imports[0].to;
    assert_eq!(to.config_resource(&config.root().path).to_string(), "module.m.a_b.c");
    assert_eq!((to.key_expressions().count(), module.moved.len(), resource.provisioners.len()), (2, 1, 1));
}

#[test]
fn an_escaping_block_passes_on_the_names_of_meta_arguments() {
    let config = loaded("resource \"a_b\" \"c\" {\nsize = 1\n_ { count = 2 }\n}");
    let (_, resource) = config.resources().next().unwrap();
    assert_eq!(arguments(&resource.body), ["count = 2", "size = 1"]);
    assert!(matches!(resource.repetition, Repetition::Single));
}

#[test]
fn import_files_and_query_files_join_the_root_module_when_asked_for() {
    let root = write(
        "--- extra/imports.hcl\nimport {\nto = a_b.c\nid = 1\n}\n--- extra/wrong.hcl\nlocals {}\n\
         --- all.tfquery.hcl\nlist \"a_b\" \"all\" {\nprovider = a\nconfig { size = 1 }\n}",
    );
    assert_eq!(load(root.path(), LoadOptions::default()).0.resources().count(), 0);
    let files = [PathBuf::from("extra/imports.hcl"), PathBuf::from("extra/wrong.hcl")];
    let (config, errors) = load(root.path(), LoadOptions { import_files: &files, queries: true, ..Default::default() });
    assert!(config.root().module.imports[0].external);
    assert_eq!(arguments(&config.resources().next().unwrap().1.body), ["size = 1"]);
    assert_eq!(
        Vec::from_iter(errors.iter().map(|error| error.span.as_ref().unwrap().file().name())),
        ["extra/wrong.hcl"]
    );
}

#[test]
fn errors_are_laid_at_the_declaration_that_they_spoil() {
    let (config, _) = attempt("resource \"a_b\" \"bad\" { depends_on = 1 }\nresource \"a_b\" \"good\" {}");
    let spoilt: Vec<_> = config.resources().map(|(_, resource)| config.errors_of(&resource.span).is_some()).collect();
    assert_eq!((spoilt, config.syntax_errors().len()), (vec![true, false], 0));
    for fatal in ["locals { a = }", "provder \"aws\" {}", "terraform {\ncloud {}\n}"] {
        assert!(attempt(fatal).0.syntax_errors().has_errors(), "{fatal}");
    }
}

#[test]
fn variables_files_hold_only_constants_and_their_errors_show_no_source() {
    let root = write("--- a.tfvars\nkept = [1]\nsecret = upper(\"quince\")\n--- b.tfvars.json\n{\"text\": \"${a}\"}");
    let (assignments, errors) = read_variables_file(&root.path().join("a.tfvars"));
    assert_eq!((&*assignments[0].name, assignments.len()), ("kept", 1));
    assert_eq!((summaries(&errors), errors[0].source_hidden), (vec!["function calls are not allowed here"], true));
    assert_eq!(read_variables_file(&root.path().join("b.tfvars.json")).0[0].value, Value::string("${a}"));
}

#[test]
fn automatic_variables_files_come_in_order_of_precedence() {
    let names = ["terraform.tfvars", "terraform.tfvars.json", "a.auto.tfvars.json", "z.auto.tfvars"];
    let root = write(&(names.map(|name| format!("--- {name}\n")).concat() + "--- other.tfvars"));
    assert_eq!(automatic_variables_files(root.path()).unwrap(), names.map(PathBuf::from));
}

#[test]
fn a_removed_block_that_is_silent_on_destroying_follows_the_program_whose_file_it_is_in() {
    for (file, destroys) in [("removed.tf", true), ("removed.tofu", false)] {
        let (config, warnings) = attempt(&format!("--- {file}\nremoved {{ from = a_b.c }}"));
        assert_eq!(
            (config.root().module.removed[0].destroys(config.dialect()), warnings.len()),
            (destroys, usize::from(destroys))
        );
    }
}

#[test]
fn a_source_may_read_any_variable_that_is_no_secret() {
    for (setting, loads) in [("", true), ("sensitive = true", false), ("ephemeral = true", false)] {
        let variable = format!("variable \"v\" {{\ndefault = \"m\"\n{setting}\n}}");
        let call = "module \"m\" { source = \"./${var.v}-${terraform.workspace}\" }";
        let (_, errors) = attempt(&format!("{variable}\n{call}\n--- m-default/main.tf"));
        assert_eq!(errors.is_empty(), loads, "{errors}");
    }
}

#[test]
fn a_version_constraint_is_held_against_the_program_that_it_is_meant_for() {
    let required = |constraint| format!("terraform {{ required_version = \"{constraint}\" }}\n");
    let compatible = |it| format!("language {{\ncompatible_with {{\nopentofu = \"{it}\"\nother = 1\n}}\n}}\n");
    let lock = "--- .terraform.lock.hcl\nprovider \"registry.opentofu.org/hashicorp/null\" {}";
    let state = "--- terraform.tfstate\n\"provider[\\\"registry.opentofu.org/hashicorp/null\\\"]\"";
    let child = format!("module \"m\" {{ source = \"./m\" }}\n--- m/main.tf\n{}", required(">= 1.14"));
    for (files, loads) in [
        (required("~> 1.11.0"), false),
        (required("~> 1.11.0") + lock, true),
        (required("~> 1.11.0") + state, true),
        (required(">= 2") + lock, false),
        (child + lock, true),
        ("--- versions.tofu\n".to_owned() + &required("~> 1.11.0"), true),
        ("--- versions.tofu\n".to_owned() + &required(">= 1.15"), false),
        (compatible(">= 1.12"), true),
        (compatible(">= 1.15"), false),
    ] {
        let (config, errors) = attempt(&files);
        assert_eq!(errors.is_empty(), loads, "{files}: {errors}");
        assert_eq!(config.snapshot().load().0.dialect(), config.dialect());
    }
}

#[test]
fn opentofus_arguments_are_refused_where_they_make_no_sense() {
    let resource = |inside: &str| format!("resource \"a_b\" \"c\" {{\n{inside}\n}}\n");
    let provider = |inside: &str| format!("provider \"a\" {{\n{inside}\n}}\n");
    let call = "module \"m\" {\nsource = \"./m\"\nproviders = { a = a.x }\n}\n--- m/main.tf";
    for (files, summary) in [
        (resource("count = 1\nlifecycle { enabled = true }"), "`enabled` and `count` cannot be used together"),
        (provider("for_each = {}"), "a provider block with `for_each` needs an `alias`"),
        (provider("alias = \"x\"") + &resource("provider = a.x[\"k\"]"), "`a.x` has only one instance"),
        (provider("alias = \"x\"\nfor_each = {}") + call, "`a.x` has `for_each`, so it needs a key"),
        (resource("provider = a[\"k\"]"), "invalid reference to a provider configuration"),
    ] {
        let (_, errors) = attempt(&files);
        assert!(summaries(&errors).contains(&summary), "{errors}");
    }
}

#[test]
fn each_call_of_a_module_may_require_another_provider() {
    let child = r#"--- m/main.tf
        variable "owner" {}
        locals { version = "~> 1.2" }
        terraform {
          required_providers {
            dns = { source = "${var.owner}/dns", version = local.version }
          }
        }"#;
    let call = |name: &str, owner: &str| format!("module \"{name}\" {{\nsource = \"./m\"\nowner = {owner}\n}}\n");
    let config = loaded(&(call("a", "\"acme\"") + &call("b", "\"other\"") + child));
    for config in [config.snapshot().load().0, config] {
        let required = config.provider_requirements();
        let found: Vec<_> =
            required.iter().map(|(source, it)| format!("{} {}", source.short(), it.constraints)).collect();
        assert_eq!(found, ["acme/dns ~> 1.2", "other/dns ~> 1.2"]);
    }
    for owner in ["\"not valid\"", "a_b.c.id", "sensitive(\"acme\")"] {
        assert!(attempt(&(call("a", owner) + child)).0.syntax_errors().has_errors(), "{owner}");
    }
}
