use terrane_address::{AbsResourceInstance, ModuleInstance, ModulePath};
use terrane_config::moves::{self, Expansion};
use terrane_syntax::Diagnostics;

use crate::{loaded, summaries};

/// Turns each line of the form `FROM -> TO` into a `moved` block.
fn with_moves(files: &str) -> terrane_config::Config {
    let block = |line: &str| match line.split_once(" -> ") {
        Some((from, to)) => format!("moved {{\nfrom = {from}\nto = {to}\n}}\n"),
        None => format!("{line}\n"),
    };
    loaded(&String::from_iter(files.lines().map(block)))
}

/// Where each address of the state ends up.
fn apply(files: &str, state: &str) -> (String, Diagnostics) {
    let state: Vec<AbsResourceInstance> = state.split(' ').map(|address| address.parse().unwrap()).collect();
    let config = with_moves(files);
    let outcome = moves::apply(&config, config.dialect(), &state);
    let places: Vec<_> =
        state.iter().map(|address| outcome.moved.get(address).unwrap_or(address).to_string()).collect();
    (places.join(" "), outcome.diagnostics)
}

#[track_caller]
fn check(files: &str, before: &str, after: &str) {
    assert_eq!(apply(files, before), (after.into(), Diagnostics::new()));
}

#[test]
fn chains_are_followed_whatever_the_order_of_their_blocks() {
    check("t.b -> t.c\nt.a -> t.b", "t.a[0] t.a[1] t.z", "t.c[0] t.c[1] t.z");
    check("t.b[0] -> u.c\nt.a -> t.b", "t.a[0] t.a[1]", "u.c t.b[1]");
    check("t.b -> t.c\nt.a -> t.b[\"k\"]", "t.a", "t.c[\"k\"]");
}

#[test]
fn a_key_at_either_end_moves_one_instance() {
    check("t.a -> t.a[\"x\"]", "t.a t.a[1]", "t.a[\"x\"] t.a[1]");
    check("module.a -> module.b[1]", "module.a.t.x module.a[0].t.x", "module.b[1].t.x module.a[0].t.x");
    check("module.a -> module.b", "module.a[0].module.c.data.t.x", "module.b[0].module.c.data.t.x");
}

#[test]
fn moves_inside_a_module_apply_to_each_instance_once_it_has_arrived() {
    let files =
        "module.m -> module.n\nt.x -> module.m[2].t.x\nmodule \"n\" { source = \"./n\" }\n--- n/main.tf\nt.x -> t.y";
    check(files, "module.m[0].t.x module.m[1].t.x t.x", "module.n[0].t.y module.n[1].t.y module.n[2].t.y");
    check("t.x -> module.b.t.x\nmodule.a -> module.b", "t.x module.a.t.y", "module.b.t.x module.b.t.y");
    check("module.a -> module.a.module.b", "module.a.t.x", "module.a.module.b.t.x");
}

#[test]
fn adding_or_dropping_count_implies_a_move_unless_a_block_names_the_resource() {
    let files = "resource \"t\" \"a\" { count = 1 }\nresource \"t\" \"b\" {}\nresource \"t\" \"c\" { for_each = {} }\n";
    check(files, "t.a t.b[0] t.b[1] t.c t.gone[0]", "t.a[0] t.b t.b[1] t.c t.gone[0]");
    check(&format!("{files}t.b[1] -> t.b"), "t.b[0] t.b[1]", "t.b[0] t.b");
}

#[test]
fn nothing_is_moved_onto_an_object() {
    for (files, before, after) in [
        ("t.a -> t.b", "t.a[0] t.b[1]", "t.a[0] t.b[1]"),
        ("t.a[0] -> t.a[1]", "t.a[0] t.a[1]", "t.a[0] t.a[1]"),
        ("resource \"t\" \"a\" {}", "t.a t.a[0]", "t.a t.a[0]"),
        (
            "module.a -> module.b",
            "module.a.t.x module.a.module.c.t.x module.b.t.y",
            "module.a.t.x module.b.module.c.t.x module.b.t.y",
        ),
    ] {
        let (places, warnings) = apply(files, before);
        assert_eq!((&*places, warnings.len(), warnings.has_errors()), (after, 1, false));
    }
}

#[test]
fn a_cycle_moves_nothing() {
    let (places, errors) = apply("t.a -> t.b\nt.b -> t.a\nt.c -> t.d", "t.a t.c");
    assert_eq!((&*places, summaries(&errors)), ("t.a t.c", vec!["2 `moved` blocks form a cycle"]));
}

/// Every call and resource has the one instance `[0]`.
struct FirstInstances;

impl Expansion for FirstInstances {
    fn module_instances(&self, module: &ModulePath) -> Vec<ModuleInstance> {
        vec![format!("{module}[0]").parse().unwrap()]
    }

    fn has_module_instance(&self, module: &ModuleInstance) -> bool {
        module.to_string().ends_with("[0]")
    }

    fn has_resource_instance(&self, instance: &AbsResourceInstance) -> bool {
        instance.key == 0.into()
    }
}

#[test]
fn moves_that_contradict_the_configuration_or_each_other_are_refused() {
    let call = "module \"m\" { source = \"./m\" }\n--- m/main.tf\nresource \"t\" \"a\" {}";
    for (files, expected) in [
        ("t.a -> t.b\nt.a -> t.b\nt.c[1] -> t.c[0]".into(), vec![]),
        ("t.a -> t.a".into(), vec!["t.a is moved to itself"]),
        ("t.a[0] -> t.b".into(), vec!["t.a[0] is moved, but it is still declared"]),
        (format!("module.m -> module.n\n{call}"), vec!["module.m is moved, but it is still declared"]),
        (format!("module.m[1].t.a -> t.a\n{call}"), vec![]),
        (format!("{call}\nt.a -> t.b"), vec!["module.m[0].t.a is moved, but it is still declared"]),
        ("t.a -> t.b\nt.a -> t.c".into(), vec!["t.a is moved to both t.b and t.c"]),
        ("t.a -> t.c\nt.b -> t.c".into(), vec!["both t.a and t.b are moved to t.c"]),
    ] {
        assert_eq!(summaries(&moves::validate(&with_moves(&files), &FirstInstances)), expected);
    }
}
