//! Huffman codes of limited length.

pub(super) struct Code {
    /// In bits, by symbol; 0 for a symbol that has no code.
    pub(super) lengths: Vec<u8>,
    /// With the bits reversed, as they are written.
    pub(super) words: Vec<u16>,
}

impl Code {
    /// The canonical code with these lengths.
    pub(super) fn with_lengths(lengths: Vec<u8>) -> Self {
        let (mut words, mut next) = (vec![0; lengths.len()], 0_u32);
        for length in 1..=15 {
            for symbol in (0..lengths.len()).filter(|&symbol| lengths[symbol] == length) {
                words[symbol] = (next as u16).reverse_bits() >> (16 - length);
                next += 1;
            }
            next <<= 1;
        }
        Self { lengths, words }
    }

    /// The best code for these counts, by the package-merge algorithm.
    pub(super) fn for_counts(counts: &[usize], max_length: usize) -> Self {
        let mut symbols: Vec<_> = (0..counts.len()).filter(|&symbol| counts[symbol] > 0).collect();
        symbols.sort_by_key(|&symbol| counts[symbol]);
        // An item is a weight, and whether it is a leaf. Of equal weights, a package comes first.
        let mut levels: Vec<Vec<(usize, bool)>> = Vec::new();
        for _ in 0..max_length.min(symbols.len().max(2) - 1) {
            let below = levels.last().map_or(&[][..], Vec::as_slice);
            let packages = below.chunks_exact(2).map(|pair| (pair[0].0 + pair[1].0, false));
            let mut level: Vec<_> = packages.chain(symbols.iter().map(|&symbol| (counts[symbol], true))).collect();
            level.sort();
            levels.push(level);
        }
        let (mut lengths, mut taken) = (vec![0; counts.len()], (2 * symbols.len()).saturating_sub(2).max(1));
        for level in levels.iter().rev() {
            let leaves = level.iter().take(taken).filter(|(_, is_leaf)| *is_leaf).count();
            symbols[..leaves].iter().for_each(|&symbol| lengths[symbol] += 1);
            taken = 2 * (taken - leaves);
        }
        Self::with_lengths(lengths)
    }

    /// How many bits the symbols take.
    pub(super) fn cost(&self, counts: &[usize]) -> usize {
        counts.iter().zip(&self.lengths).map(|(count, &length)| count * usize::from(length)).sum()
    }
}
