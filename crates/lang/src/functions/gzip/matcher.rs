//! Finding repeated text: hash chains over four bytes, and one step of lazy matching.

use super::Token;

const WINDOW: usize = 1 << 15;
const MIN_MATCH: usize = 4;
const MAX_MATCH: usize = 258;
const HASH_BITS: u32 = 17;
const TOKENS_IN_BLOCK: usize = 1 << 14;
/// After a match this long, the next position is not searched for a better one.
const LAZY_LENGTH: usize = 16;
/// A match this long ends the search.
const NICE_LENGTH: usize = 128;
const MAX_TRIES: usize = 128;
/// The shortest match is not worth a greater distance.
const MAX_SHORT_DISTANCE: usize = 4096;

struct Chains<'a> {
    input: &'a [u8],
    latest: Vec<Option<u32>>,
    earlier: Vec<Option<u32>>,
}

impl Chains<'_> {
    /// Records a position, and returns the last one with the same hash.
    fn insert(&mut self, position: usize) -> Option<u32> {
        let bytes = u32::from_be_bytes(*self.input[position..].first_chunk()?);
        let hash = bytes.wrapping_mul(0x1e35_a7bd) >> (32 - HASH_BITS);
        let previous = self.latest[hash as usize].replace(position as u32);
        self.earlier[position % WINDOW] = previous;
        previous
    }

    /// The length and distance of the best match in a chain, no earlier than `oldest`.
    fn best(&self, position: usize, first: u32, oldest: usize) -> Option<(usize, usize)> {
        let ahead = &self.input[position..self.input.len().min(position + MAX_MATCH)];
        let next = |&candidate: &usize| self.earlier[candidate % WINDOW].filter(|_| candidate > oldest);
        let chain = std::iter::successors(Some(first as usize), |candidate| Some(next(candidate)? as usize));
        let mut best = None;
        for candidate in chain.take_while(|&candidate| candidate >= oldest).take(MAX_TRIES) {
            let to_beat = best.map_or(MIN_MATCH - 1, |(length, _)| length);
            if self.input[candidate + to_beat] != ahead[to_beat] {
                continue;
            }
            let length = self.input[candidate..].iter().zip(ahead).take_while(|(a, b)| a == b).count();
            if length > to_beat && (length > MIN_MATCH || position - candidate <= MAX_SHORT_DISTANCE) {
                best = Some((length, position - candidate));
                if length >= NICE_LENGTH.min(ahead.len()) {
                    break;
                }
            }
        }
        best
    }
}

/// Passes on each block's tokens, with its bytes if it may be stored as they are.
pub(super) fn tokenize(input: &[u8], mut block: impl FnMut(&[Token], Option<&[u8]>)) {
    let mut chains = Chains { input, latest: vec![None; 1 << HASH_BITS], earlier: vec![None; WINDOW] };
    let (mut tokens, mut block_start) = (Vec::new(), 0);
    // Go keeps two windows of input in a buffer, and can neither match nor store what has slid out of it.
    let mut buffer_start = 0;
    let (mut position, mut pending_match, mut pending_literal) = (0, None::<(usize, usize)>, false);
    while position < input.len() {
        let buffer_end = buffer_start + 2 * WINDOW;
        if buffer_end < input.len() && buffer_end - position < MIN_MATCH + MAX_MATCH {
            buffer_start += WINDOW;
        }
        let pending_length = pending_match.map_or(MIN_MATCH - 1, |(length, _)| length);
        let worth_searching = input.len() - position > pending_length && pending_length < LAZY_LENGTH;
        let oldest = position.saturating_sub(WINDOW).max(buffer_start);
        let first = chains.insert(position).filter(|_| worth_searching);
        let found = first.and_then(|first| chains.best(position, first, oldest));
        let block_end;
        match std::mem::replace(&mut pending_match, found) {
            Some((length, distance)) if found.is_none_or(|(next, _)| next <= length) => {
                tokens.push(Token::Match { length, distance });
                block_end = position + length - 1;
                (position + 1..block_end).for_each(|covered| _ = chains.insert(covered));
                (position, pending_match, pending_literal) = (block_end, None, false);
            }
            _ => {
                tokens.extend(pending_literal.then(|| Token::Literal(input[position - 1])));
                block_end = position;
                (position, pending_literal) = (position + 1, true);
            }
        }
        if tokens.len() == TOKENS_IN_BLOCK {
            block(&tokens, (block_start >= buffer_start).then(|| &input[block_start..block_end]));
            tokens.clear();
            block_start = block_end;
        }
    }
    tokens.extend(pending_literal.then(|| Token::Literal(input[position - 1])));
    if !tokens.is_empty() {
        block(&tokens, (block_start >= buffer_start).then(|| &input[block_start..]));
    }
}
