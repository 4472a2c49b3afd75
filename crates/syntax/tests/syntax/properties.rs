use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use terrane_syntax::{format, parse_file, parse_template};

use crate::formatting::MESSY;
use crate::{json, native, rendered, sound_body};

const PIECES: [&str; 24] = [
    "", " ", "\n", "\r", "\t", "\"", "\\", "${", "%{", "~}", "{", "}", "[", "]", "(", ")", "<<END\n", "#", "/*", ",",
    "=", "é", "\u{feff}", ".0",
];

/// A sound text with a few stretches replaced by troublesome pieces.
fn damaged(text: &'static str) -> impl Strategy<Value = String> {
    prop::collection::vec((0..text.len(), 0..3usize, prop::sample::select(&PIECES[..])), 1..4).prop_map(move |edits| {
        edits.into_iter().fold(text.to_owned(), |mut text, (at, length, piece)| {
            text.replace_range(text.floor_char_boundary(at)..text.floor_char_boundary(at + length), piece);
            text
        })
    })
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damaged_text_is_reported_or_formats_to_sound_text(text in damaged(MESSY)) {
        let (_, diagnostics) = parse_file(&native(&text));
        match format(&native(&text)) {
            Ok(tidy) => drop(sound_body(&native(&tidy))),
            Err(_) => prop_assert!(rendered(&diagnostics).contains("main.tf:")),
        }
        prop_assert!(parse_template(&native(&text)).err().is_none_or(|errors| rendered(&errors).contains("main.tf:")));
    }

    #[test]
    fn json_is_accepted_exactly_when_it_is_json(text in damaged(r#"{"a": [1, -2.5e3, null, true], "b": {"c": "\u00e9\n${d}"}}"#)) {
        let is_json = serde_json::from_str::<serde_json::Map<_, _>>(text.strip_prefix('\u{feff}').unwrap_or(&text)).is_ok();
        prop_assert_eq!(parse_file(&json(&text)).1.is_empty(), is_json);
    }
}
