use std::collections::BTreeSet;

use semver::Version;
use terrane_config::VersionConstraints;

use crate::error::Failure;

pub(crate) fn none_fits<'a>(constraints: &VersionConstraints, offered: impl Iterator<Item = &'a Version>) -> Failure {
    let newest: Vec<_> = offered.collect::<BTreeSet<_>>().iter().rev().take(5).map(ToString::to_string).collect();
    let wanted = if constraints.is_empty() { "is a release".into() } else { format!("fits \"{constraints}\"") };
    let offer = if newest.is_empty() {
        "none is on offer".into()
    } else {
        format!("the newest on offer: {}", newest.join(", "))
    };
    Failure::new(format!("no version {wanted} ({offer})"))
        .help("change the version constraints; a pre-release is chosen only by naming it exactly")
}
