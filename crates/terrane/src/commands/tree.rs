//! Trees, drawn with lines.

/// A line of a tree, with those below it.
pub struct Branch(pub String, pub Vec<Branch>);

pub fn draw(branches: &[Branch]) -> String {
    let mut text = String::from(".\n");
    write_branches(&mut text, branches, "");
    text
}

fn write_branches(text: &mut String, branches: &[Branch], indent: &str) {
    for (index, Branch(label, below)) in branches.iter().enumerate() {
        let (twig, stem) = if index + 1 < branches.len() { ("├── ", "│   ") } else { ("└── ", "    ") };
        *text += &format!("{indent}{twig}{}\n", label.trim_end());
        write_branches(text, below, &format!("{indent}{stem}"));
    }
}
