//! Which choices were guesses, seen from the side of the objects.

use std::collections::HashSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use terrane_address::AbsResourceInstance;

use super::fits::{Fit, Fits, Fitter, Grade};
use super::{Orphan, Unpaired, Vacancies};

/// With thousands of twins, the list of each would be as long.
const MOST_LISTED: usize = 20;

pub struct Rivals<'a> {
    orphans: &'a [Orphan],
    vacancies: &'a Vacancies,
    /// The instances that share their fits.
    classes: Vec<Vec<&'a AbsResourceInstance>>,
    /// For each orphan, the classes that it was tried for, the better first.
    suitors: Vec<Vec<(&'a Fit, usize)>>,
}

impl<'a> Rivals<'a> {
    pub fn new(fitter: &'a Fitter, vacancies: &'a Vacancies) -> Self {
        let (mut classes, mut suitors) = (Vec::<Vec<_>>::new(), vec![Vec::new(); fitter.orphans.len()]);
        let mut seen = FxHashMap::<*const Fits, usize>::default();
        for (address, vacancy) in vacancies {
            let class = *seen.entry(Arc::as_ptr(&vacancy.fits)).or_insert_with(|| {
                // An instance that has a better match is no rival for this one.
                let fits = if vacancy.fits.best().is_empty() { &vacancy.fits.all } else { vacancy.fits.best() };
                fits.iter().for_each(|fit| suitors[fit.orphan].push((fit, classes.len())));
                classes.push(Vec::new());
                classes.len() - 1
            });
            classes[class].push(address);
        }
        suitors.iter_mut().for_each(|suitors| suitors.sort_by_key(|(fit, _)| &fit.grade));
        Self { orphans: &fitter.orphans, vacancies, classes, suitors }
    }

    fn best_classes(&self, orphan: usize) -> impl Iterator<Item = &[&'a AbsResourceInstance]> {
        let suitors = &self.suitors[orphan];
        suitors
            .iter()
            .take_while(|(fit, _)| fit.grade == suitors[0].0.grade)
            .map(|(_, class)| &self.classes[*class][..])
    }

    /// The instances whose choice another fits as well or better, unless they are twins with equal keys.
    pub fn contested(&self) -> Vec<AbsResourceInstance> {
        let is_sound = |address: &AbsResourceInstance, fits: &Fits, orphan: usize| {
            let is_alone = fits.best().len() == 1 && self.best_classes(orphan).flatten().take(2).eq([&address]);
            let is_twin = || {
                fits.twin(address).is_some()
                    && self.best_classes(orphan).all(|class| class[0].config() == address.config())
            };
            self.suitors[orphan][0].0.grade == fits.best()[0].grade && (is_alone || is_twin())
        };
        let mut takers = vec![0; self.orphans.len()];
        self.vacancies.values().flat_map(|vacancy| &vacancy.choice).for_each(|(orphan, _)| takers[*orphan] += 1);
        let choices = self
            .vacancies
            .iter()
            .filter_map(|(address, vacancy)| Some((address, &*vacancy.fits, vacancy.choice.as_ref()?.0)));
        let (sound, unsound): (Vec<_>, Vec<_>) =
            choices.partition(|&(address, fits, orphan)| is_sound(address, fits, orphan));
        // Keys in modules and in resources may read alike, so even twins can want one object.
        let shared = sound.into_iter().filter(|(_, _, orphan)| unsound.is_empty() && takers[*orphan] > 1);
        shared.chain(unsound.iter().copied()).map(|(address, ..)| address.clone()).collect()
    }

    pub fn left(&self) -> Vec<Unpaired> {
        let taken: HashSet<_> =
            self.vacancies.values().filter_map(|vacancy| Some(vacancy.choice.as_ref()?.0)).collect();
        let unpaired = |orphan: usize| {
            let open = self.best_classes(orphan).flatten().filter(|address| self.vacancies[**address].choice.is_none());
            let candidates: Vec<_> = open.take(MOST_LISTED).map(|&address| address.clone()).collect();
            let reason =
                match self.suitors[orphan].first().map(|(fit, _)| &fit.grade).filter(|_| !candidates.is_empty()) {
                    None => "no instance that would be created is like it",
                    Some(Grade::Unfit(_, reason)) => reason,
                    Some(_) => "several fit alike, and nothing tells them apart",
                };
            Unpaired { address: self.orphans[orphan].address.clone(), reason: reason.to_owned(), candidates }
        };
        (0..self.orphans.len()).filter(|orphan| !taken.contains(orphan)).map(unpaired).collect()
    }
}
