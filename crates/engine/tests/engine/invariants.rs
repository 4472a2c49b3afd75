//! Seeded histories of configurations, outside changes and runs, with what must hold after each run.

use std::collections::{BTreeMap, BTreeSet};

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use terrane_plan::Options;
use terrane_provider::memory::{BUCKET, CallKind, Fault};
use terrane_value::Value;

use crate::decisions::{SPELLINGS, bucket};
use crate::harness::Lab;

const NAMES: [&str; 3] = ["north", "south", "west"];
const LABELS: [&str; 4] = ["a", "b", "c", "d"];

fn configuration(random: &mut StdRng) -> String {
    let new_forms: Vec<_> =
        SPELLINGS.into_iter().filter(|it| !it.is_plain() && !it.options().create_when_missing).collect();
    let mut text = String::new();
    for (index, label) in LABELS.iter().enumerate() {
        let name = NAMES.choose(random).unwrap();
        let mut arguments = format!("size = {}\n", random.random_range(0..2));
        arguments += ["", "", "", "kind = \"other\"\n"].choose(random).unwrap();
        if let Some(earlier) =
            LABELS[..index].choose(random).filter(|it| text.contains(&format!("\"mem_bucket\" \"{it}\"")))
        {
            arguments += &format!("tags = {{ after = mem_bucket.{earlier}.arn }}\n");
        }
        text += &match random.random_range(0..6) {
            0..=2 => String::new(),
            3 => bucket(label, name, &arguments),
            _ => new_forms.choose(random).unwrap().claim(label, name, &arguments),
        };
    }
    text
}

fn meddle(lab: &Lab, random: &mut StdRng) {
    let name = *NAMES.choose(random).unwrap();
    if lab.cloud.get(BUCKET, name).is_none() {
        lab.cloud.add(BUCKET, [("name", Value::string(name))]);
    }
    lab.cloud.clear_hooks();
    if random.random_ratio(1, 5) {
        let kind = *[CallKind::Import, CallKind::Create, CallKind::Update].choose(random).unwrap();
        lab.cloud.fail(kind, NAMES.choose(random).unwrap(), Fault::Error("refused".into()));
    }
}

fn buckets(lab: &Lab) -> BTreeMap<String, String> {
    lab.ids().into_iter().filter(|(address, _)| address.starts_with(BUCKET)).collect()
}

#[test]
fn adoption_writes_nothing_when_told_so_shares_nothing_and_destroys_nothing() {
    let (mut imported, mut refused) = (0, 0);
    for seed in 0..120 {
        let (mut random, lab) = (StdRng::seed_from_u64(seed), Lab::new(""));
        for step in 0..5 {
            let text = configuration(&mut random);
            let place = format!("seed {seed}, step {step}:\n{text}");
            let (import_only, take_ownership) = (random.random_ratio(1, 4), random.random_ratio(1, 4));
            let before = buckets(&lab);
            lab.configure(&text).cloud.clear_calls();
            meddle(&lab, &mut random);
            let (plan, _) = lab.plan_with(Options { import_only, take_ownership, ..Options::default() });
            let approved: BTreeSet<_> = plan
                .changes
                .iter()
                .filter(|it| it.action.deletes())
                .filter_map(|it| before.get(&it.address.to_string()))
                .collect();
            meddle(&lab, &mut random);
            let ran = lab.apply_saved(plan, false);
            (imported, refused) = (imported + ran.tally.imported, refused + usize::from(ran.failed()));

            assert!(!import_only || lab.writes().is_empty(), "an import-only run wrote: {place}");
            let after = buckets(&lab);
            assert_eq!(after.values().collect::<BTreeSet<_>>().len(), after.len(), "two owners in {after:?}: {place}");
            for deleted in lab.cloud.writes().iter().filter(|call| call.kind == CallKind::Delete) {
                assert!(approved.contains(&deleted.id), "{} was deleted without consent: {place}", deleted.id);
            }
        }
    }
    assert!(imported > 50 && refused > 50, "the histories are too tame: {imported} imports, {refused} refusals");
}
