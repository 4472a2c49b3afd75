//! Which of the attributes that a provider cannot update really change.

use terrane_value::{Path, Step, Value};

use super::{Violation, is_unchanged, secrets::is_write_only};
use crate::Block;

pub fn changed_replace_paths(
    block: &Block,
    prior: &Value,
    planned: &Value,
    paths: &[Path],
) -> Result<Vec<Path>, Violation> {
    let mut changed = Vec::new();
    for path in paths.iter().filter(|_| !prior.is_null()) {
        let differs = match (reach(prior, path), reach(planned, path)) {
            (None, None) => {
                return Err(Violation { path: path.clone(), problem: "is to force a replacement, but does not exist" });
            }
            (Some(before), Some(after)) => !is_unchanged(before, after),
            (Some(only), None) | (None, Some(only)) => !only.is_null(),
        };
        // A write-only value is never kept, so only the provider can tell.
        if differs || is_write_only(block, path) {
            changed.push(path.clone());
        }
    }
    changed.sort_by_cached_key(Path::to_string);
    changed.dedup();
    Ok(changed)
}

/// The part at a path, or the unknown that hides it.
fn reach<'a>(value: &'a Value, path: &[Step]) -> Option<&'a Value> {
    path.chunks(1).try_fold(value, |value, step| if value.is_known() { value.get_path(step) } else { Some(value) })
}
