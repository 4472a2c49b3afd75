use std::time::Duration;

use insta::assert_snapshot;
use terrane_plan::*;
use terrane_value::Value;

use super::{change, object, printed, schemas, value};
use crate::{EventStream, Printer};

fn shown(plan: &Plan) -> String {
    printed(|printer| printer.plan(plan, &schemas()))
}

const OLD: &str = r#"{ id = "i", size = 1 }"#;
const NEW: &str = "{ id = unknown, size = 1 }";

fn because(reason: Reason, address: &str, action: Action) -> Change {
    let (before, after) =
        (if action == Action::Read { "null" } else { OLD }, if action == Action::Delete { "null" } else { NEW });
    Change { reason: Some(reason), ..change(address, action, before, after) }
}

fn every_action() -> Plan {
    let moved = Some("test_thing.old".parse().unwrap());
    let output = |name: &str, action, before, after, sensitive| OutputChange {
        name: name.into(),
        action,
        before: value(before),
        after: value(after),
        before_sensitive: sensitive,
        after_sensitive: sensitive,
    };
    Plan {
        changes: vec![
            because(Reason::ReadBecauseConfigUnknown, "data.test_thing.a", Action::Read),
            change("test_thing.a", Action::NoOp, OLD, OLD),
            Change { previous_address: moved, ..change("test_thing.b", Action::NoOp, OLD, OLD) },
            because(Reason::ReplaceBecauseTainted, "test_thing.c", Action::CreateThenDelete),
            because(Reason::ReplaceByRequest, "test_thing.d", Action::CreateThenForget),
            because(Reason::DeleteBecauseEachKey, r#"test_thing.e["k"]"#, Action::Delete),
            Change {
                deposed: serde_json::from_str(r#""0badcafe""#).unwrap(),
                ..change("test_thing.f", Action::Delete, OLD, "null")
            },
            change("test_thing.g", Action::Forget, OLD, "null"),
            because(Reason::DeleteBecauseNoModule, "module.m[1].test_thing.a", Action::Delete),
        ],
        outputs: vec![
            output("gone", Action::Delete, "[1]", "null", false),
            output("late", Action::Create, "null", "{ a = unknown, b = 1 }", false),
            output("same", Action::NoOp, "1", "1", false),
            output("secret", Action::Update, r#""hunter2""#, r#""hunter3""#, true),
        ],
        ..Plan::default()
    }
}

#[test]
fn each_action_has_its_comment() {
    assert_snapshot!(shown(&every_action()));
}

#[test]
fn colour_adds_nothing_but_colour() {
    let mut out = Vec::new();
    Printer::new(&mut out, true).plan(&every_action(), &schemas()).unwrap();
    let coloured = String::from_utf8(out).unwrap();
    assert!(coloured.contains("\x1b[31m-\x1b[0m"));
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), shown(&every_action()));
}

#[test]
fn claims_say_when_they_are_decided() {
    let claim = |address, action, importing, may_create: Option<bool>| {
        let (before, after) = match action {
            Action::Create => ("null", NEW),
            Action::NoOp => (OLD, OLD),
            _ => (OLD, r#"{ id = "i", size = 2 }"#),
        };
        let late_claim = may_create.map(|may_create| LateClaim { may_create });
        Change { importing, late_claim, ..change(address, action, before, after) }
    };
    let deferred = |address: &str, reason, cause: &str| Deferred {
        address: address.into(),
        block: address.parse().unwrap(),
        reason,
        cause: cause.into(),
    };
    assert_snapshot!(shown(&Plan {
        changes: vec![
            claim("test_thing.a", Action::NoOp, Some(Importing::Id("i".into())), None),
            claim("test_thing.b", Action::Update, Some(Importing::Sensitive), None),
            claim("test_thing.c", Action::DeleteThenCreate, Some(Importing::Id("i".into())), None),
            claim("test_thing.d", Action::Create, None, Some(true)),
            claim("test_thing.e", Action::Create, Some(Importing::Unknown), Some(false)),
            claim("test_thing.f", Action::Create, Some(Importing::Unknown), Some(true)),
            claim("test_thing.g", Action::DeleteThenCreate, Some(Importing::Unknown), Some(false)),
        ],
        deferred: vec![
            deferred("test_thing.x", DeferralReason::UnknownInstances, "test_thing.x"),
            deferred("test_thing.y", DeferralReason::Dependency, "test_thing.x"),
        ],
        ..Plan::default()
    }));
}

#[test]
fn an_import_only_run_reports_what_it_leaves() {
    let import =
        |address| Change { importing: Some(Importing::Id("i".into())), ..change(address, Action::NoOp, OLD, OLD) };
    let claim =
        |address: &str, outcome, preview, left| Adoption { address: address.parse().unwrap(), outcome, preview, left };
    let preview = |replaces: bool| {
        let (differences, after) = (vec!["size".to_owned()], Some(object(r#"{ id = "i", size = 2 }"#)));
        Some(Preview { replaced_by: if replaces { differences.clone() } else { Vec::new() }, differences, after })
    };
    let (found, missing) = (AdoptionOutcome::Found, AdoptionOutcome::Missing);
    let block = "import {\n  to = test_thing.h\n  id = \"...\"\n}\n";
    let plan = Plan {
        options: Options { import_only: true, ..Options::default() },
        changes: vec![import("test_thing.a"), import("test_thing.b"), import("test_thing.c")],
        adoptions: vec![
            claim("test_thing.a", found, preview(false), None),
            claim("test_thing.b", found, preview(true), None),
            claim("test_thing.c", found, None, None),
            claim("test_thing.d", found, preview(true), Some(LeftBecause::WouldBeReplaced)),
            claim("test_thing.e", missing, None, Some(LeftBecause::Missing)),
            claim("test_thing.f", AdoptionOutcome::AtApply, None, Some(LeftBecause::NotNamedYet)),
            claim("test_thing.g", missing, None, Some(LeftBecause::Ambiguous(vec!["one".into(), "two".into()]))),
            claim("test_thing.h", missing, None, Some(LeftBecause::Unnameable(block.into()))),
        ],
        ..Plan::default()
    };
    assert_snapshot!("import_only_plan", shown(&plan));
    assert_snapshot!("import_only_report", printed(|printer| printer.claims(&plan)));
}

#[test]
fn drift_is_shown_where_the_plan_draws_on_it() {
    let drifted =
        |address| change(address, Action::Update, r#"{ size = 1, text = "a" }"#, r#"{ size = 2, text = "b" }"#);
    let relevant = |address: &str| RelevantAttribute {
        resource: address.parse().unwrap(),
        instance: None,
        path: vec![terrane_value::Step::attr("size")].into(),
    };
    let mut plan = Plan {
        drift: vec![
            drifted("test_thing.a[0]"),
            drifted("test_thing.b"),
            change("test_thing.c", Action::Delete, OLD, "null"),
        ],
        relevant_attributes: vec![relevant("test_thing.a"), relevant("test_thing.c")],
        ..Plan::default()
    };
    assert_eq!(shown(&plan), "\nNo changes. Your infrastructure matches the configuration.\n");
    plan.changes.push(change("test_thing.c", Action::Create, "null", NEW));
    assert_snapshot!("relevant_drift", shown(&plan));
    (plan.changes, plan.options.mode) = (Vec::new(), Mode::RefreshOnly);
    assert_snapshot!("refresh_only", shown(&plan));
}

#[test]
fn a_failed_plan_never_says_that_nothing_changes() {
    assert_eq!(shown(&Plan { errored: true, ..Plan::default() }), "\nPlanning failed.\n");
}

#[test]
fn events_read_as_lines_and_as_json() {
    let address = || r#"module.m.test_thing.a["k"]"#.parse().unwrap();
    let (id, elapsed) = (|| Some(ShownId { key: "id", value: "i".into() }), Duration::from_secs(67));
    let mut events = Vec::new();
    for step in [Step::Refresh, Step::Import, Step::Read, Step::Update, Step::Open] {
        events.push(Event::Started { address: address(), deposed: None, step, id: id() });
        events.push(Event::Finished { address: address(), deposed: None, step, id: id(), elapsed });
    }
    events.push(Event::AdoptedDiffers(Box::new(change("test_thing.a", Action::Update, OLD, r#"{ id = "i" }"#))));
    let provisioner = terrane_config::ProvisionerKind::LocalExec;
    events.push(Event::ProvisionerOutput { address: address(), provisioner, line: "hello".into() });
    events.push(Event::Failed { address: address(), deposed: None, step: Step::Create, elapsed });
    let tally = Tally { imported: 1, added: 2, ..Tally::default() };
    let lines = printed(|printer| {
        events.iter().try_for_each(|event| printer.event(event, &schemas()))?;
        printer.still_running(&address(), Step::Create, elapsed)?;
        printer.applied(tally, Mode::Normal)
    });
    assert_snapshot!("event_lines", lines);

    let mut out = Vec::new();
    let mut stream = EventStream::new(&mut out, jiff::Timestamp::UNIX_EPOCH);
    events.iter().try_for_each(|event| stream.event(event)).unwrap();
    stream.applied(tally, Mode::Normal).unwrap();
    let summarise = |line: &str| {
        let event = terrane_value::json::decode_implied(line).unwrap();
        let [kind, message, time] =
            ["type", "@message", "@timestamp"].map(|key| event.attr(key).and_then(Value::as_str).unwrap());
        assert_eq!(time, "1970-01-01T00:00:00.000000Z");
        format!("{kind}: {message}\n")
    };
    assert_snapshot!("event_stream", String::from_utf8(out).unwrap().lines().map(summarise).collect::<String>());
}
