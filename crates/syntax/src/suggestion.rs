//! "Did you mean".

use crate::Diagnostic;

/// The candidate that the name is most likely a misspelling of.
pub fn suggest<S: AsRef<str>>(name: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    // Comparing costs the product of the lengths, and nobody mistypes a name this long.
    const LONGEST: usize = 200;
    let tolerance = (name.len() / 3).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| name.len() <= LONGEST && candidate.as_ref().len().abs_diff(name.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&name.to_lowercase(), &candidate.as_ref().to_lowercase()), candidate))
        .filter(|(distance, candidate)| *distance <= tolerance && candidate.as_ref() != name)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

/// Rations suggestions where there may be a mistake in each of thousands of blocks, since each mistake is compared
/// with every name.
#[derive(Default)]
pub struct Suggestions {
    made: usize,
}

impl Suggestions {
    const MOST: usize = 20;

    /// Takes one from the ration, if any is left.
    pub fn take(&mut self) -> bool {
        self.made += 1;
        self.made <= Self::MOST
    }

    /// [`Diagnostic::suggest`], while the ration lasts.
    pub fn add<S: AsRef<str>>(
        &mut self,
        diagnostic: Diagnostic,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Diagnostic {
        if self.take() { diagnostic.suggest(name, candidates) } else { diagnostic }
    }
}
