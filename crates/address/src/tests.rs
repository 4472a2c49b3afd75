use terrane_syntax::{SourceFile, parse_traversal};

use crate::*;

fn reference(text: &str) -> Result<Reference, terrane_syntax::Diagnostic> {
    Reference::parse(&parse_traversal(&SourceFile::new("", text)).unwrap())
}

#[test]
fn addresses_read_back_from_their_text_in_either_parser() {
    for key in ["", "a.b[0]", "\"\\\n\t", "${a} %{b} $${c} $", "\u{1}\u{a0}é\u{10ffff}"] {
        let module = ModuleInstance::root().child("m", key.into()).child("n-1", 3.into());
        let instance = Resource::new(ResourceMode::Data, "a_b", "c").absolute(&module).instance(key.into());
        let text = instance.to_string();
        assert_eq!(text.parse(), Ok(instance.clone()));
        if !key.contains("$$") {
            let traversal = parse_traversal(&SourceFile::new("", text)).unwrap();
            assert_eq!(Target::from_traversal(&traversal), Ok(Target::Instance(instance)));
        }
    }
}

#[test]
fn malformed_addresses_are_refused() {
    for text in ["", "a", "a.", "a.b.c", "a.b[x]", "a.b[\"x]", "a.b[-1]", "a.b[0][1]", "module", "data.a", "a.b c"] {
        assert!(text.parse::<Target>().is_err(), "{text}");
    }
    assert!("module.a[0].b.c".parse::<ConfigResource>().is_err());
}

#[test]
fn addresses_sort_by_depth_then_mode_then_key() {
    let sorted = ["data.z.z", "a.a", "a.a[2]", "a.a[10]", "a.a[\"1\"]", "module.z.a.a", "module.a.module.a.a.a"];
    assert!(sorted.map(|text| text.parse::<AbsResourceInstance>().unwrap()).is_sorted());
}

#[test]
fn a_target_without_a_last_key_contains_every_instance() {
    let instance = "module.a[0].module.b[1].c.d[2]".parse().unwrap();
    let contains = |target: &str| target.parse::<Target>().unwrap().contains(&instance);
    assert!(["module.a", "module.a[0].module.b", "module.a[0].module.b[1].c.d"].into_iter().all(contains));
    assert!(!["module.a[1]", "module.a.module.b", "c.d", "module.a[0].module.b[1].c.d[0]"].into_iter().any(contains));
}

#[test]
fn the_two_public_registries_are_one_host() {
    let parse = |text: &str| text.parse::<ProviderSource>();
    let theirs = parse("registry.opentofu.org/HashiCorp/aws").unwrap();
    assert_eq!((parse("aws"), theirs.to_string()), (Ok(theirs.clone()), "registry.opentofu.org/hashicorp/aws".into()));
    assert_ne!(parse("localhost:8443/hashicorp/aws"), Ok(theirs));
    for invalid in ["a/b/c/d", "../a/b", "a/../b", "a//b", "a/b_c", "a/terraform-provider-b"] {
        assert!(parse(invalid).is_err(), "{invalid}");
    }
    let config = "module.a.provider[\"registry.terraform.io/hashicorp/aws\"].west";
    assert_eq!(config.parse::<AbsProviderConfig>().unwrap().to_string(), config);
}

#[test]
fn a_reference_splits_into_its_subject_and_the_rest() {
    for (text, subject, remaining) in [
        ("var.a[0].b", "var.a", 2),
        ("resource.a.b[\"k\"].id", "a.b[\"k\"]", 1),
        ("ephemeral.a.b.c", "ephemeral.a.b", 1),
        ("module.m[0].out.x", "module.m[0].out", 1),
        ("module.m[0][\"out\"]", "module.m[0]", 1),
        ("each.value.x", "each.value", 1),
        ("self.id", "self", 1),
    ] {
        let found = reference(text).unwrap();
        assert_eq!((found.subject.to_string(), found.remaining.len()), (subject.into(), remaining));
    }
    for text in ["var", "var[\"a\"]", "word", "data.a", "count.size", "terraform.env", "a.b[1.5]", "lazy.a"] {
        assert!(reference(text).is_err(), "{text}");
    }
}

#[test]
fn dependencies_are_equal_by_their_members_whatever_list_they_are_chosen_from() {
    let of = |names: &str| -> Dependencies { names.chars().map(|name| format!("t.{name}").parse().unwrap()).collect() };
    let all = of("dcbab");
    let choose = |positions: &[u32]| all.choose(std::sync::Arc::new(positions.iter().collect()));
    let odd = choose(&[1, 3]).unwrap();
    assert_eq!(format!("{odd:?}"), format!("{:?}", of("db")));
    assert_eq!(std::collections::HashSet::from([odd.clone(), of("bd"), choose(&[3, 1]).unwrap()]).len(), 1);
    assert!(odd != all && odd != of("b") && choose(&[]) == Some(Dependencies::default()) && choose(&[4]).is_none());
    assert_eq!(all.iter().map(|block| odd.contains(block)).collect::<Vec<_>>(), [false, true, false, true]);
    assert_eq!((odd.union(&of("de")), odd.union(&of("b"))), (of("bde"), odd));
}
