//! Claims over time: replacements, deletions behind our back, regions, secrets and interruptions.

use terrane_plan::{Event, Importing, LeftBecause, Options};
use terrane_provider::memory::{BUCKET, CallKind, Fault, NETWORK};
use terrane_value::Value;

use crate::decisions::{Spelling, add_bucket, bucket};
use crate::harness::Lab;

#[test]
fn a_finished_block_makes_no_call() {
    let lab = Lab::new(&Spelling::BlockThatMayCreate.claim("a", "app", ""));
    lab.apply().ok();
    lab.cloud.clear_calls();
    assert!(lab.plan().adoptions.is_empty());
    assert!(lab.cloud.calls().iter().all(|call| call.kind != CallKind::Import));
}

#[test]
fn a_plain_block_does_not_stop_a_deleted_object_being_made_again() {
    let lab = Lab::new(&Spelling::Block.claim("a", "app", ""));
    add_bucket(&lab, "app");
    lab.apply().ok();
    lab.cloud.remove(BUCKET, "app");
    assert_eq!(lab.apply().ok().counts(), [0, 1, 0, 0]);
}

#[test]
fn a_claim_holds_for_a_replacement() {
    let lab = Lab::new(&Spelling::TakeOwnership.claim("a", "old", ""));
    lab.apply().ok();
    add_bucket(&lab, "new");
    assert_eq!(lab.configure(&Spelling::TakeOwnership.claim("a", "new", "")).apply().ok().counts(), [1, 0, 0, 1]);
    assert_eq!(lab.ids()["mem_bucket.a"], "new");
}

#[test]
fn an_address_never_adopts_the_object_that_it_is_replacing() {
    let lab = Lab::new(
        "resource \"mem_network\" \"a\" {\ntags = { Name = \"a\" }\nlifecycle {\ntake_ownership = true\ncreate_before_destroy = true\n}\n}",
    );
    lab.apply().ok();
    let ran = lab.apply_with(Options { replace: vec!["mem_network.a".parse().unwrap()], ..Options::default() });
    assert_eq!(ran.ok().counts(), [0, 1, 0, 1]);
    assert_eq!(lab.cloud.objects(NETWORK).into_keys().collect::<Vec<_>>(), [lab.ids()["mem_network.a"].clone()]);
}

#[test]
fn an_object_that_still_shows_after_its_delete_is_not_adopted_again() {
    // The built-in provider finds whatever id it is asked for.
    let lab = Lab::new(
        "import {\nto = terraform_data.a\nid = \"old\"\ncreate_when_missing = true\n}\nresource \"terraform_data\" \"a\" {}",
    );
    assert_eq!(lab.apply().ok().counts(), [1, 0, 0, 0]);
    let ran = lab.apply_with(Options { replace: vec!["terraform_data.a".parse().unwrap()], ..Options::default() });
    assert_eq!(ran.ok().counts(), [0, 1, 0, 1]);
}

#[test]
fn like_siblings_each_get_an_object_of_their_own() {
    let lab = Lab::new("resource \"mem_network\" \"a\" {\ncount = 30\ntags = { Name = \"same\" }\n}");
    assert_eq!(lab.apply_with(Options { take_ownership: true, ..Options::default() }).ok().counts(), [0, 30, 0, 0]);
}

#[test]
fn one_name_is_one_object_only_through_equal_providers() {
    for (region, is_refused) in [("home", true), ("away", false)] {
        let provider = |alias: &str, region: &str| {
            format!("provider \"mem\" {{\nalias = \"{alias}\"\nregion = \"{region}\"\n}}\n")
        };
        let note =
            |alias: &str| format!("resource \"mem_note\" \"{alias}\" {{\nprovider = mem.{alias}\nname = \"n\"\n}}\n");
        let lab = Lab::new(&(provider("one", "home") + &provider("two", region) + &note("one") + &note("two")));
        assert_eq!(lab.apply_with(Options { take_ownership: true, ..Options::default() }).failed(), is_refused);
    }
}

#[test]
fn not_found_errors_must_match_every_error() {
    for (pattern, creates) in [("no such", true), ("throttled", false)] {
        let lines = format!("create_when_missing = true\nnot_found_errors = [\"{pattern}\"]");
        let lab =
            Lab::new(&Spelling::BlockThatMayCreate.claim("a", "app", "").replace("create_when_missing = true", &lines));
        lab.cloud.fail(CallKind::Import, "app", Fault::Error("no such bucket".into()));
        assert_eq!((!lab.apply().failed(), lab.ids().len()), (creates, usize::from(creates)));
    }
}

#[test]
fn a_sensitive_id_reaches_no_event_and_no_message() {
    let lab = Lab::new("import {\nto = mem_network.a\nid = sensitive(\"net-1\")\n}\nresource \"mem_network\" \"a\" {}");
    lab.cloud.add(NETWORK, []);
    let plan = lab.plan();
    assert_eq!(plan.changes[0].importing, Some(Importing::Sensitive));
    assert!(["id", "arn"].iter().all(|name| plan.changes[0].after.attr(name).is_some_and(Value::is_sensitive)));
    lab.apply_saved(plan, false).ok();
    assert!(!lab.plan().has_changes());
    assert!(!format!("{:?}", lab.events.lock()).contains("net-1"));
    lab.cloud.fail(CallKind::Read, "net-1", Fault::Error("cannot read net-1".into()));
    assert!(!lab.apply().fails(&["cannot read"]).text().contains("net-1"));
}

#[test]
fn recovery_works_down_the_dependencies_and_says_what_it_leaves() {
    let text = r#"
        resource "mem_network" "top" { tags = { Name = "top" } }
        resource "mem_network" "below" { tags = { in = mem_network.top.id } }
        resource "mem_bucket" "gone" { name = "gone" }
        resource "mem_bucket" "orphan" { name = mem_bucket.gone.arn }"#;
    let first = Lab::new(text);
    first.apply().ok();
    first.cloud.remove(BUCKET, "gone");
    let mut lab = Lab::new(text);
    lab.cloud = first.cloud.clone();
    let (plan, _) = lab.plan_with(Options { import_only: true, take_ownership: true, ..Options::default() });
    let left: Vec<_> = plan.adoptions.iter().map(|adoption| adoption.left.clone()).collect();
    assert_eq!(left, [Some(LeftBecause::Missing), Some(LeftBecause::NotNamedYet), None, None]);
    lab.apply_saved(plan, true).ok();
    assert_eq!(lab.ids()["mem_network.below"], first.ids()["mem_network.below"]);
}

#[test]
fn an_interrupted_create_is_adopted_only_if_its_name_was_free() {
    for was_there in [false, true] {
        let lab = Lab::new(&bucket("a", "app", ""));
        was_there.then(|| add_bucket(&lab, "app"));
        lab.cloud.fail(CallKind::Create, "app", if was_there { Fault::Die } else { Fault::DieAfter });
        assert!(lab.apply().failed());
        lab.cloud.clear_hooks();
        let ran = lab.apply().says(&["interrupted", "mem_bucket.a"]);
        assert_eq!((ran.failed(), ran.tally.imported), (was_there, usize::from(!was_there)));
        assert_eq!(lab.plan_with(Options::default()).1.text().contains("interrupted"), was_there);
    }
}

#[test]
fn the_difference_of_a_late_adoption_is_reported() {
    let lab = Lab::new(&Spelling::LateBlock.claim("a", "app", "size = 2"));
    add_bucket(&lab, "app");
    lab.apply().ok();
    let is_it = |event: &Event| matches!(event, Event::AdoptedDiffers(change) if change.after.attr("size") == Some(&Value::int(2)));
    assert!(lab.events.lock().iter().any(is_it));
}
