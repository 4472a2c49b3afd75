//! Version constraints, as `required_version`, `required_providers` and module calls write them.

use std::fmt;
use std::str::FromStr;

use semver::{BuildMetadata, Prerelease, Version};

/// The version of Terraform whose language is implemented, which `required_version` is checked against.
pub const LANGUAGE_VERSION: Version = Version::new(1, 15, 5);

/// The versions of OpenTofu whose language is implemented. A constraint on OpenTofu must allow one of them.
pub(crate) const OPENTOFU_VERSIONS: [Version; 2] = [Version::new(1, 11, 5), Version::new(1, 12, 6)];

/// Constraints that must all hold. The default is none. Displays in the lock file's normal form.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VersionConstraints(Vec<Constraint>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Constraint {
    version: Version,
    operator: Operator,
}

/// In the order in which a lock file lists constraints on one version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Operator {
    Greater,
    AtLeast,
    Equal,
    /// `~> 1.2.3`
    SameMinor,
    /// `~> 1.2` and `~> 1`
    SameMajor,
    AtMost,
    Less,
    NotEqual,
}

/// Longer symbols come before those that they start with.
const OPERATORS: [(&str, Operator); 7] = [
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::NotEqual),
    ("~>", Operator::SameMinor),
    (">", Operator::Greater),
    ("<", Operator::Less),
    ("=", Operator::Equal),
];

impl VersionConstraints {
    /// Reads a module's `version` or a `required_version`. There, unlike for a provider, `~> 5` has no upper bound.
    pub fn for_module(text: &str) -> Result<Self, String> {
        Self::parse(text, Operator::AtLeast)
    }

    fn parse(text: &str, one_number: Operator) -> Result<Self, String> {
        let mut constraints =
            text.split(',').map(|part| Constraint::parse(part, one_number)).collect::<Result<Vec<_>, _>>()?;
        constraints.sort();
        constraints.dedup();
        Ok(Self(constraints))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A prerelease is allowed only where a constraint asks for exactly that version.
    pub fn allows(&self, version: &Version) -> bool {
        let version = Version { build: BuildMetadata::EMPTY, ..version.clone() };
        let asked_for = || self.0.iter().any(|constraint| constraint.operator == Operator::Equal);
        (version.pre.is_empty() || asked_for()) && self.0.iter().all(|constraint| constraint.allows(&version))
    }

    /// Adds the constraints of `other`.
    pub fn merge(&mut self, other: &Self) {
        for constraint in &other.0 {
            if let Err(place) = self.0.binary_search(constraint) {
                self.0.insert(place, constraint.clone());
            }
        }
    }
}

impl Constraint {
    fn allows(&self, version: &Version) -> bool {
        let bound = &self.version;
        match self.operator {
            Operator::Greater => version > bound,
            Operator::AtLeast => version >= bound,
            Operator::Equal => version == bound,
            Operator::SameMinor => version >= bound && (version.major, version.minor) == (bound.major, bound.minor),
            Operator::SameMajor => version >= bound && version.major == bound.major,
            Operator::AtMost => version <= bound,
            Operator::Less => version < bound,
            Operator::NotEqual => version != bound,
        }
    }

    /// `one_number` is the meaning of `~>` before a major version alone.
    fn parse(text: &str, one_number: Operator) -> Result<Self, String> {
        let text = text.trim();
        let written = OPERATORS.iter().find_map(|(symbol, operator)| Some((*operator, text.strip_prefix(symbol)?)));
        let (operator, rest) = written.unwrap_or((Operator::Equal, text));
        let (version, numbers) = parse_numbers(rest.trim_start())
            .ok_or_else(|| format!("`{text}` is not a version, or one of = != > >= < <= ~> followed by a version"))?;
        let operator = match (operator, numbers) {
            (Operator::SameMinor, 1) => one_number,
            (Operator::SameMinor, 2) => Operator::SameMajor,
            _ => operator,
        };
        Ok(Self { version: Version { build: BuildMetadata::EMPTY, ..version }, operator })
    }
}

/// Reads a version as registries and tags write it: a leading `v` and missing minor or patch numbers are accepted.
pub fn parse_version(text: &str) -> Option<Version> {
    parse_numbers(text).map(|(version, _)| version)
}

/// The version, and how many of its three numbers were written.
fn parse_numbers(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text);
    let (text, build) = text.split_once('+').unwrap_or((text, ""));
    let (text, pre) = text.split_once('-').unwrap_or((text, ""));
    let numbers: Vec<u64> = text.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    let number = |index| numbers.get(index).copied().unwrap_or(0);
    let (pre, build) = (Prerelease::new(pre).ok()?, BuildMetadata::new(build).ok()?);
    let version = Version { major: number(0), minor: number(1), patch: number(2), pre, build };
    (numbers.len() <= 3).then_some((version, numbers.len()))
}

impl FromStr for VersionConstraints {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::parse(text, Operator::SameMajor)
    }
}

impl fmt::Display for VersionConstraints {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, Constraint { version, operator }) in self.0.iter().enumerate() {
            out.write_str(if index == 0 { "" } else { ", " })?;
            match (operator, OPERATORS.iter().find(|(_, known)| known == operator)) {
                (Operator::Equal, _) => write!(out, "{version}")?,
                (_, Some((symbol, _))) => write!(out, "{symbol} {version}")?,
                (_, None) => write!(out, "~> {}.{}", version.major, version.minor)?,
            }
        }
        Ok(())
    }
}
