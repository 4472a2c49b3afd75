use std::sync::Arc;

use terrane_syntax::{SourceFile, remove_blocks};

use crate::{json, native};

/// Removes the import blocks that hold the word `done`.
fn pruned(file: Arc<SourceFile>) -> String {
    let spans: Vec<_> = file.text().match_indices("done").map(|(at, _)| file.span(at..at)).collect();
    remove_blocks(&file, "import", &spans).unwrap()
}

#[test]
fn a_block_goes_with_its_lines_and_nothing_else() {
    let text = "\u{feff}# above\r\n  import {\r\n id = done\r\n} \r\n\r\nimport { id = 1 }\r\nx   { a = done }\r\nimport { id = done } # beside\r\nimport { id = done }";
    assert_eq!(pruned(native(text)), "\u{feff}# above\r\n\r\nimport { id = 1 }\r\nx   { a = done }\r\n # beside\r\n");
}

#[test]
fn json_stays_valid() {
    for (text, expected) in [
        (r#"{"import": [{"id": "done"}, {"id": 1}, {"id": "done"}, {"id": "done"}]}"#, r#"{"import": [{"id": 1}]}"#),
        (r#"{"import": [{"id": "done"}, {"id": "done"}]}"#, r#"{"import": []}"#),
        (r#"{"a": 1, "import": {"id": "done"}}"#, r#"{"a": 1}"#),
        (r#"{"import": {"id": "done"}, "a": 1}"#, r#"{"a": 1}"#),
    ] {
        assert_eq!(pruned(json(text)), expected);
    }
}
