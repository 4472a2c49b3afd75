//! The decision table of adoption: each spelling, with each answer of the cloud, at plan and at apply.

use terrane_plan::{Action, AdoptionOutcome, Importing, Options};
use terrane_provider::memory::{BUCKET, CallKind, Fault};
use terrane_value::Value;

use crate::harness::Lab;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    Block,
    BlockByIdentity,
    BlockThatMayCreate,
    LateBlock,
    LateBlockThatMayCreate,
    TakeOwnership,
    CreateFlag,
    OwnershipFlag,
}

use Spelling::*;

pub const SPELLINGS: [Spelling; 8] = [
    Block,
    BlockByIdentity,
    BlockThatMayCreate,
    LateBlock,
    LateBlockThatMayCreate,
    TakeOwnership,
    CreateFlag,
    OwnershipFlag,
];

impl Spelling {
    pub fn may_create(self) -> bool {
        !matches!(self, Block | BlockByIdentity | LateBlock)
    }

    pub fn is_plain(self) -> bool {
        matches!(self, Block | BlockByIdentity)
    }

    pub fn is_late(self) -> bool {
        matches!(self, LateBlock | LateBlockThatMayCreate)
    }

    pub fn options(self) -> Options {
        Options { create_when_missing: self == CreateFlag, take_ownership: self == OwnershipFlag, ..Options::default() }
    }

    /// `mem_bucket.LABEL`, with more `arguments`, claiming the bucket `name`.
    pub fn claim(self, label: &str, name: &str, arguments: &str) -> String {
        let import = |lines: &str| format!("import {{\nto = mem_bucket.{label}\n{lines}\n}}\n");
        let late = format!("resource \"terraform_data\" \"{label}\" {{ input = \"{name}\" }}\n");
        let (id, late_id) = (format!("id = \"{name}\""), format!("id = terraform_data.{label}.output"));
        let blocks = match self {
            Block | CreateFlag => import(&id),
            BlockByIdentity => import(&format!("identity = {{ name = \"{name}\" }}")),
            BlockThatMayCreate => import(&format!("{id}\ncreate_when_missing = true")),
            LateBlock => late + &import(&late_id),
            LateBlockThatMayCreate => late + &import(&format!("{late_id}\ncreate_when_missing = true")),
            TakeOwnership | OwnershipFlag => String::new(),
        };
        let lifecycle = if self == TakeOwnership { "lifecycle { take_ownership = true }" } else { "" };
        blocks + &bucket(label, name, &format!("{arguments}\n{lifecycle}"))
    }
}

pub fn bucket(label: &str, name: &str, arguments: &str) -> String {
    format!("resource \"mem_bucket\" \"{label}\" {{\nname = \"{name}\"\n{arguments}\n}}\n")
}

pub fn add_bucket(lab: &Lab, name: &str) {
    lab.cloud.add(BUCKET, [("name", Value::string(name))]);
}

fn has(lab: &Lab, label: &str) -> bool {
    lab.ids().contains_key(&format!("mem_bucket.{label}"))
}

#[test]
fn what_is_found_is_imported_and_updated() {
    for spelling in SPELLINGS {
        let lab = Lab::new(&spelling.claim("a", "app", "size = 2"));
        add_bucket(&lab, "app");
        let (plan, _) = lab.plan_with(spelling.options());
        let outcome = if spelling.is_late() { AdoptionOutcome::AtApply } else { AdoptionOutcome::Found };
        assert_eq!(plan.adoptions.iter().map(|it| it.outcome).collect::<Vec<_>>(), [outcome], "{spelling:?}");
        assert_eq!(plan.changes[0].importing == Some(Importing::Unknown), spelling.is_late());
        assert_eq!(lab.apply_saved(plan, false).ok().counts(), [1, usize::from(spelling.is_late()), 1, 0]);
        assert_eq!(lab.writes(), ["Update app"], "{spelling:?}");
        assert!(!lab.plan().has_changes(), "{spelling:?}");
    }
}

#[test]
fn what_is_missing_is_created_only_with_consent() {
    for spelling in SPELLINGS {
        let lab = Lab::new(&spelling.claim("a", "app", ""));
        let ran = lab.apply_with(spelling.options());
        if spelling.may_create() {
            ran.ok();
            assert_eq!(lab.writes(), ["Create app"], "{spelling:?}");
        } else {
            ran.fails(&["mem_bucket.a", "app", "create_when_missing"]);
            assert!(lab.writes().is_empty() && !has(&lab, "a"), "{spelling:?}");
        }
    }
}

#[test]
fn a_failed_lookup_never_leads_to_a_create() {
    for (spelling, at_apply) in SPELLINGS.into_iter().flat_map(|spelling| [(spelling, false), (spelling, true)]) {
        let lab = Lab::new(&spelling.claim("a", "app", ""));
        if !spelling.may_create() {
            add_bucket(&lab, "app");
        }
        let plan = at_apply.then(|| lab.plan_with(spelling.options()).0);
        lab.cloud.fail(CallKind::Read, "app", Fault::Error("access denied".into()));
        let ran = plan.map_or_else(|| lab.apply_with(spelling.options()), |plan| lab.apply_saved(plan, false));
        ran.fails(&["mem_bucket.a", "access denied"]);
        assert!(lab.writes().is_empty() && !has(&lab, "a"), "{spelling:?}");
    }
}

#[test]
fn what_appears_after_the_plan_is_adopted() {
    for spelling in SPELLINGS.into_iter().filter(|spelling| spelling.may_create()) {
        let lab = Lab::new(&spelling.claim("a", "app", ""));
        let (plan, _) = lab.plan_with(spelling.options());
        assert_eq!(plan.changes[0].action, Action::Create);
        add_bucket(&lab, "app");
        assert_eq!(lab.apply_saved(plan, false).ok().tally.imported, 1, "{spelling:?}");
        assert!(lab.writes().is_empty(), "{spelling:?}");
    }
}

#[test]
fn a_lost_race_ends_in_adoption() {
    for spelling in SPELLINGS.into_iter().filter(|spelling| spelling.may_create()) {
        let lab = Lab::new(&spelling.claim("a", "app", "size = 2"));
        lab.cloud.hook(|call, cloud| {
            (call.kind == CallKind::Create).then(|| cloud.add(BUCKET, [("name", Value::string("app"))]));
            None
        });
        assert_eq!(lab.apply_with(spelling.options()).ok().tally.imported, 1, "{spelling:?}");
        assert_eq!(lab.writes(), ["Create app", "Update app"]);
    }
}

#[test]
fn what_vanishes_after_the_plan_is_not_recorded() {
    for spelling in SPELLINGS.into_iter().filter(|spelling| !spelling.is_late()) {
        let lab = Lab::new(&spelling.claim("a", "app", ""));
        add_bucket(&lab, "app");
        let (plan, _) = lab.plan_with(spelling.options());
        lab.cloud.remove(BUCKET, "app");
        lab.apply_saved(plan, false).fails(&["mem_bucket.a", "new plan"]);
        assert!(lab.writes().is_empty() && !has(&lab, "a"), "{spelling:?}");
    }
}

#[test]
fn adoption_does_not_destroy() {
    for (spelling, at_apply) in SPELLINGS.into_iter().flat_map(|spelling| [(spelling, false), (spelling, true)]) {
        if at_apply && !spelling.may_create() {
            continue;
        }
        let lab = Lab::new(&spelling.claim("a", "app", "kind = \"other\""));
        let plan = at_apply.then(|| lab.plan_with(spelling.options()).0);
        add_bucket(&lab, "app");
        let ran = plan.map_or_else(|| lab.apply_with(spelling.options()), |plan| lab.apply_saved(plan, false));
        if spelling.is_plain() {
            assert_eq!(ran.ok().says(&["would destroy it", "kind"]).counts(), [1, 1, 0, 1]);
        } else {
            ran.fails(&["mem_bucket.a", "kind", "-replace"]);
            assert!(lab.writes().is_empty() && !has(&lab, "a"), "{spelling:?}");
        }
    }
}

#[test]
fn replace_consents_at_plan_time_only() {
    for spelling in SPELLINGS.into_iter().filter(|spelling| !spelling.is_plain()) {
        let lab = Lab::new(&spelling.claim("a", "app", "kind = \"other\""));
        add_bucket(&lab, "app");
        let ran = lab.apply_with(Options { replace: vec!["mem_bucket.a".parse().unwrap()], ..spelling.options() });
        assert_eq!(ran.failed(), spelling.is_late(), "{spelling:?}");
        assert_eq!(lab.writes().len(), if spelling.is_late() { 0 } else { 2 });
    }
}

#[test]
fn an_object_has_one_owner() {
    for spelling in SPELLINGS {
        let lab = Lab::new(&bucket("old", "app", ""));
        lab.apply().ok();
        lab.configure(&(bucket("old", "app", "") + &spelling.claim("a", "app", "")));
        let ran = lab.apply_with(spelling.options()).says(&["mem_bucket.a", "mem_bucket.old"]);
        assert_eq!((ran.failed(), has(&lab, "a")), (!spelling.is_plain(), spelling.is_plain()), "{spelling:?}");
    }
}

#[test]
fn an_object_that_another_address_is_creating_is_not_taken() {
    for spelling in SPELLINGS.into_iter().filter(|spelling| spelling.may_create()) {
        let other = bucket("other", "app", "lifecycle { take_ownership = false }");
        let lab = Lab::new(&(other + &spelling.claim("a", "app", "")));
        lab.apply_with(spelling.options()).fails(&["mem_bucket.a", "mem_bucket.other"]);
        assert!(!has(&lab, "a"), "{spelling:?}");
    }
}

#[test]
fn an_object_that_another_address_would_overwrite_is_not_taken() {
    for spelling in SPELLINGS.into_iter().filter(|spelling| !spelling.is_plain()) {
        let other = bucket("other", "app", "lifecycle { take_ownership = false }");
        let lab = Lab::new(&(other + &spelling.claim("a", "app", "")));
        add_bucket(&lab, "app");
        assert!(lab.apply_with(spelling.options()).failed() && !has(&lab, "a"), "{spelling:?}");
    }
}

#[test]
fn an_object_that_is_being_destroyed_is_refused_by_every_form() {
    for spelling in SPELLINGS {
        let lab = Lab::new(&bucket("old", "app", ""));
        lab.apply().ok();
        lab.configure(&spelling.claim("a", "app", "")).cloud.clear_calls();
        lab.apply_with(spelling.options()).fails(&["mem_bucket.old", "moved"]);
        lab.import("mem_bucket.a", "app").fails(&["mem_bucket.old", "moved"]);
        assert!(lab.writes().is_empty() && has(&lab, "old"), "{spelling:?}");
    }
}

#[test]
fn an_object_that_is_being_forgotten_is_free() {
    for spelling in SPELLINGS {
        let lab = Lab::new(&bucket("old", "app", ""));
        lab.apply().ok();
        let removed = "removed {\nfrom = mem_bucket.old\nlifecycle { destroy = false }\n}\n";
        lab.configure(&(spelling.claim("a", "app", "") + removed)).cloud.clear_calls();
        lab.apply_with(spelling.options()).ok();
        assert!(lab.writes().is_empty() && has(&lab, "a") && !has(&lab, "old"), "{spelling:?}");
    }
}

#[test]
fn an_import_only_run_takes_what_exists_as_it_is() {
    for spelling in SPELLINGS {
        let lab = Lab::new(&(spelling.claim("a", "app", "size = 2") + &bucket("pending", "pending", "")));
        add_bucket(&lab, "app");
        let (plan, ran) = lab.plan_with(Options { import_only: true, ..spelling.options() });
        ran.ok();
        let differences = plan.adoptions[0].preview.as_ref().map(|preview| preview.differences.join(" "));
        assert_eq!(differences.as_deref(), (!spelling.is_late()).then_some("size"), "{spelling:?}");
        lab.apply_saved(plan, false).ok();
        assert!(lab.writes().is_empty());
        assert_eq!(lab.ids().len(), usize::from(!spelling.is_late()), "{spelling:?}");
    }
}
