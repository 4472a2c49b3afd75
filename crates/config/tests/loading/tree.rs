use std::sync::Arc;

use terrane_config::{
    LoadOptions, ModuleRequest, ModuleResolver, Removals, ResolvedModule, Snapshot, Variable, VariableSource, load,
};
use terrane_syntax::Diagnostics;
use terrane_value::Value;

use crate::{attempt, load_in, loaded, summaries, write};

#[test]
fn providers_are_passed_inherited_or_declared_in_place() {
    let config = loaded(
        r#"
        terraform {
          required_providers { cloud = { source = "hashicorp/aws", version = "~> 6.1" } }
        }
        provider "cloud" { alias = "west" }
        module "passed" {
          source    = "./middle"
          providers = { aws = cloud.west }
        }
        module "inherited" { source = "./middle" }
        module "own" { source = "./own" }
        --- middle/main.tf
        module "leaf" { source = "../leaf" }
        --- own/main.tf
        provider "aws" { region = "x" }
        module "leaf" { source = "../leaf" }
        --- leaf/main.tf
        terraform {
          required_providers { aws = ">= 5" }
        }
        resource "aws_vpc" "a" {}
        "#,
    );
    let provider = |call| config.resource_provider(&format!("module.{call}.module.leaf.aws_vpc.a").parse().unwrap());
    let aws = "provider[\"registry.terraform.io/hashicorp/aws\"]";
    assert_eq!(provider("passed").unwrap().to_string(), format!("{aws}.west"));
    assert_eq!(provider("inherited").unwrap().to_string(), aws);
    assert_eq!(provider("own").unwrap().to_string(), format!("module.own.{aws}"));
    let requirements = config.provider_requirements().into_values().map(|it| it.constraints.to_string());
    assert_eq!(Vec::from_iter(requirements), [">= 5.0.0, ~> 6.1"]);
}

#[test]
fn a_folder_is_read_once_however_it_is_reached() {
    let root =
        write("module \"a\" { source = \"./x/child/\" }\nmodule \"b\" { source = \"./link\" }\n--- x/child/main.tf");
    std::os::unix::fs::symlink("x/child", root.path().join("link")).unwrap();
    let (config, _) = load_in(root.path());
    let [_, a, b] = config.modules().collect::<Vec<_>>()[..] else { panic!() };
    assert!(Arc::ptr_eq(&a.module, &b.module));
    assert_eq!(b.dir.to_str(), Some("x/child"));
}

#[test]
fn a_loop_of_calls_is_an_error_at_the_call_that_closes_it() {
    let (_, errors) = attempt("module \"a\" { source = \"./a\" }\n--- a/main.tf\nmodule \"up\" { source = \"../\" }");
    assert_eq!(summaries(&errors), ["the module in . calls itself"]);
    assert_eq!(errors[0].span.as_ref().unwrap().file().name(), "a/main.tf");
}

#[test]
fn trees_past_the_limits_are_refused_once() {
    let chain = |length, calls: &[&str]| {
        let level = |next| calls.iter().map(move |name| format!("module \"{name}\" {{ source = \"../{next}\" }}\n"));
        let levels = (1..=length).map(|next| String::from_iter(level(next)) + &format!("--- {next}/main.tf\n"));
        attempt(&format!("module \"a\" {{ source = \"./0\" }}\n--- 0/main.tf\n{}", String::from_iter(levels))).1
    };
    assert_eq!(summaries(&chain(100, &["a"])), ["module calls are nested more than 100 deep"]);
    let wide = chain(6, &["a", "b", "c", "d", "e", "f", "g", "h"]);
    assert_eq!(summaries(&wide), ["the configuration calls more than 100000 modules"]);
}

/// Keeps each module in the folder of its name, and gives every variable the value `cached`.
struct Installed;

impl ModuleResolver for Installed {
    fn resolve(&self, request: &ModuleRequest) -> Result<ResolvedModule, Diagnostics> {
        Ok(ResolvedModule { dir: request.source.split('/').nth(1).unwrap().into(), version: "1.2.3".parse().ok() })
    }
}

impl VariableSource for Installed {
    fn value(&self, _: &Variable) -> Result<Option<Value>, Diagnostics> {
        Ok(Some(Value::string("cached")))
    }
}

#[test]
fn a_snapshot_loads_again_without_files_variables_or_resolver() {
    let root = write(
        r#"
        variable "name" { const = true }
        module "m" {
          source  = "team/${var.name}/aws"
          version = "~> 1"
          inner   = "./${var.name}"
        }
        --- cached/main.tf
        variable "inner" { const = true }
        module "n" { source = var.inner }
        --- cached/cached/main.tf
        resource "a_b" "c" {}
        "#,
    );
    let options = LoadOptions { modules: Some(&Installed), variables: Some(&Installed), ..Default::default() };
    let stored = serde_json::to_string(load(root.path(), options).0.snapshot()).unwrap();
    drop(root);
    let (config, errors) = serde_json::from_str::<Snapshot>(&stored).unwrap().load();
    assert!(errors.is_empty() && config.resource(&"module.m.module.n.a_b.c".parse().unwrap()).is_some(), "{errors}");
    let called = config.module(&"module.m".parse().unwrap()).unwrap();
    assert_eq!((&*called.source, &called.version), ("team/cached/aws", &"1.2.3".parse().ok()));
    assert_eq!(serde_json::to_string(config.snapshot()).unwrap(), stored);
    assert!(Snapshot::default().load().1.has_errors());
}

#[test]
fn a_source_that_reads_itself_is_refused() {
    let (_, errors) = attempt("locals { a = local.a }\nmodule \"m\" { source = local.a }");
    assert_eq!(summaries(&errors), ["`local.a` depends on itself"]);
}

#[test]
fn the_nearest_removed_block_covers_a_resource() {
    let config = loaded(
        r#"
        module "m" { source = "./child" }
        removed { from = module.m.module.old.a_b.deleted }
        --- child/main.tf
        removed {
          from = module.old
          lifecycle { destroy = false }
        }
        "#,
    );
    let removals = Removals::new(&config);
    let destroys =
        |address: &str| removals.covering(&address.parse().unwrap()).map(|block| block.destroys(config.dialect()));
    assert_eq!(destroys("module.m.module.old.a_b.deleted"), Some(true));
    assert_eq!(destroys("module.m.module.old.module.deep.a_b.c"), Some(false));
    assert_eq!(destroys("module.old.a_b.c"), None);
}
