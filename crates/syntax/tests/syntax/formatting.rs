use terrane_syntax::format;

use crate::native;

pub const MESSY: &str = include_str!("fixtures/messy.hcl");
/// What `terraform fmt` 1.15 makes of it.
const TIDY: &str = include_str!("fixtures/tidy.hcl");

#[test]
fn the_layout_is_terraforms_and_is_stable() {
    assert_eq!(format(&native(MESSY)).unwrap(), TIDY);
    assert_eq!(format(&native(TIDY)).unwrap(), TIDY);
}

#[test]
fn line_endings_stay() {
    assert_eq!(format(&native(&MESSY.replace('\n', "\r\n"))).unwrap(), TIDY.replace('\n', "\r\n"));
}

#[test]
fn a_byte_order_mark_goes_and_the_end_of_the_file_stays() {
    for (messy, tidy) in [("\u{feff}a=1\n", "a = 1\n"), ("a=1", "a = 1"), ("a=1\n \t", "a = 1\n  "), ("", "")] {
        assert_eq!(format(&native(messy)).unwrap(), tidy);
    }
}

#[test]
fn tokens_are_never_fused() {
    assert_eq!(format(&native("a = b . 0 . 1 . e1 . c\n")).unwrap(), "a = b.0 .1 .e1.c\n");
}

#[test]
fn a_broken_file_is_refused() {
    assert!(format(&native("a = [1 2]\n")).is_err());
}
