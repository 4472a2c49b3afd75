//! Crashes an apply at every write and sync, loses what was not synced, and checks the promise against the cloud: what
//! was reported survives, and what was in flight is accounted for.

use std::collections::BTreeSet;

use terrane_plan::{Event, Step};
use terrane_provider::memory::{BUCKET, NETWORK};
use terrane_state::memory::Loss;
use terrane_state::{Attributes, Loaded};
use terrane_value::Value;

use crate::harness::Lab;

/// How many partial losses are tried at each step.
const SEEDS: u64 = 16;

const BEFORE: &str = r#"
resource "mem_bucket" "grown" {
  name = "grown"
  size = 1
}
resource "mem_bucket" "dropped" { name = "dropped" }
resource "mem_network" "replaced" {
  kind = "old"
  lifecycle { create_before_destroy = true }
}
"#;

/// An update, a delete, a replacement, an import, and creates that can and cannot be looked for.
const AFTER: &str = r#"
resource "mem_bucket" "grown" {
  name = "grown"
  size = 2
}
resource "mem_network" "replaced" {
  kind = "new"
  lifecycle { create_before_destroy = true }
}
resource "mem_bucket" "found" { name = "found" }
import {
  to = mem_bucket.found
  id = "found"
}
resource "mem_network" "new" { count = 2 }
resource "mem_bucket" "new" {
  count  = 2
  name   = "new-${count.index}"
  parent = mem_network.new[count.index].id
}
output "network" { value = mem_network.replaced.id }
"#;

fn crashed_at(step: u64, parallelism: usize, unsynced: Option<&str>) -> Lab {
    let mut lab = Lab::new(BEFORE);
    lab.parallelism = parallelism;
    lab.apply().ok();
    lab.cloud.add(BUCKET, [("name", Value::from("found"))]);
    lab.events.lock().clear();
    unsynced.inspect(|suffix| lab.disk.ignore_syncs_of(suffix));
    lab.disk.crash_after(step);
    lab.configure(AFTER).apply();
    lab
}

/// The ids of all objects in the state, deposed ones too.
fn owned(loaded: &Loaded) -> BTreeSet<String> {
    let instances = loaded.state.iter().flat_map(|state| state.instances().values());
    instances.flat_map(|instance| instance.objects()).filter_map(|(_, object)| object.id()).collect()
}

fn strays(lab: &Lab, type_name: &str, loaded: &Loaded) -> Vec<String> {
    let owned = owned(loaded);
    lab.cloud.objects(type_name).into_keys().filter(|id| !owned.contains(id)).collect()
}

fn load(lab: &Lab) -> Result<Loaded, String> {
    lab.runtime.block_on(lab.disk.storage().read()).map_err(|error| error.to_string())
}

fn check_recovery(lab: &Lab) -> Result<(), String> {
    let loaded = load(lab)?;
    let state = loaded.state.as_ref().ok_or("the state is gone")?;
    for event in lab.events.lock().iter() {
        let Event::Finished { address, deposed, step, id, .. } = event else { continue };
        let object = state.instance(address).and_then(|instance| instance.object(deposed.as_ref()));
        let survives = match step {
            Step::Create => object.is_some_and(|object| object.id().as_ref() == id.as_ref().map(|id| &id.value)),
            Step::Import => object.is_some(),
            Step::Update => object.is_some_and(
                |object| matches!(&object.attributes, Attributes::Json(json) if json.as_str().contains(r#""size":2"#)),
            ),
            Step::Delete => object.is_none(),
            _ => true,
        };
        if !survives {
            return Err(format!("{step:?} of {address} was reported, and is lost"));
        }
    }
    for type_name in [BUCKET, NETWORK] {
        let strays = strays(lab, type_name, &loaded).into_iter().filter(|id| id != "found").count();
        if strays > loaded.interrupted.iter().filter(|create| *create.address.resource.type_name == *type_name).count()
        {
            return Err(format!("a {type_name} was made that nothing accounts for"));
        }
    }
    Ok(())
}

/// The next apply adopts each bucket that was in flight, and warns where a network may have been made twice.
fn check_next_apply(lab: &Lab) {
    let warnings = lab.apply().ok().text();
    let loaded = load(lab).unwrap();
    assert_eq!(strays(lab, BUCKET, &loaded), [""; 0]);
    assert!(strays(lab, NETWORK, &loaded).len() <= warnings.matches("duplicate").count(), "{warnings}");
    assert_eq!(owned(&loaded).len(), 7);
    assert!(loaded.interrupted.is_empty() && !lab.plan().has_changes());
}

/// The first crash that breaks the promise.
fn first_broken_promise(parallelism: usize, unsynced: Option<&str>) -> Result<(), String> {
    for step in 0.. {
        let mut lab = crashed_at(step, parallelism, unsynced);
        let crashed = lab.disk.clone();
        let mut losses = vec![Loss::Nothing, Loss::Everything];
        losses.extend((0..SEEDS).map(|seed| Loss::Some(step * SEEDS + seed)));
        // The next apply changes the cloud, so it follows only one of them.
        losses.rotate_left(step as usize % 4);
        for loss in losses {
            lab.disk = crashed.restart(loss);
            check_recovery(&lab).map_err(|fault| format!("at step {step} with {loss:?}: {fault}"))?;
        }
        if unsynced.is_none() {
            check_next_apply(&lab);
        }
        if !crashed.has_crashed() {
            assert!(step > 20, "the apply took only {step} steps");
            break;
        }
    }
    Ok(())
}

#[test]
fn an_apply_keeps_the_promise_wherever_it_crashes() {
    for parallelism in [1, 10] {
        assert_eq!(first_broken_promise(parallelism, None), Ok(()));
    }
}

#[test]
fn the_promise_breaks_when_a_sync_is_taken_out() {
    for suffix in [".journal", ".tfstate"] {
        assert!(first_broken_promise(1, Some(suffix)).is_err(), "{suffix}");
    }
}
