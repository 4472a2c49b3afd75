use terrane_config::{VersionConstraints, parse_version};

#[test]
fn constraints_allow_and_exclude() {
    for (constraints, allowed, excluded) in [
        ("1.2", "1.2.0", "1.2.1"),
        ("~> 1.2", "1.9.0", "2.0.0"),
        ("~> 1.2.3", "1.2.9", "1.3.0"),
        ("~> 1", "1.9.0", "2.0.0"),
        (">= 1, != 1.5.0, < 2", "v1.4.0+build", "1.5.0"),
        (">= 1.0.0-beta", "1.0.0", "1.1.0-rc1"),
        ("= 1.0.0-beta", "1.0.0-beta", "1.0.0"),
    ] {
        let constraints: VersionConstraints = constraints.parse().unwrap();
        assert!(constraints.allows(&parse_version(allowed).unwrap()), "{constraints} {allowed}");
        assert!(!constraints.allows(&parse_version(excluded).unwrap()), "{constraints} {excluded}");
    }
    assert!(VersionConstraints::for_module("~> 1").unwrap().allows(&parse_version("2.0.0").unwrap()));
}

#[test]
fn constraints_have_one_normal_form() {
    let constraints: VersionConstraints = "<4,~>3.1.0, =3.1.2,>=2, >= 2.0, ~> 3".parse().unwrap();
    assert_eq!(constraints.to_string(), ">= 2.0.0, ~> 3.0, ~> 3.1.0, 3.1.2, < 4.0.0");
    for invalid in ["", "latest", ">= 1,", "=> 1", "1.*", "^1.2", "1.2.3.4"] {
        assert!(invalid.parse::<VersionConstraints>().is_err(), "{invalid}");
    }
}
