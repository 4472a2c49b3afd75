//! The blocks of RFC 1951: each is stored, or has the fixed code or its own, whichever is shortest.

use super::Token;
use super::huffman::Code;

const END_OF_BLOCK: usize = 256;
const LENGTH_CODE_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// A symbol of an alphabet, and the bits that follow it.
#[derive(Clone, Copy)]
struct Symbol {
    number: usize,
    extra: usize,
    extra_bits: usize,
}

impl Symbol {
    fn plain(number: usize) -> Self {
        Self { number, extra: 0, extra_bits: 0 }
    }

    /// Lengths and distances are grouped by magnitude, with `2^precision` symbols to each power of two.
    fn ranged(value: usize, precision: usize, first: usize) -> Self {
        let extra_bits = (value.max(1).ilog2() as usize).saturating_sub(precision);
        let number = first + (extra_bits << precision) + (value >> extra_bits);
        Self { number, extra: value & ((1 << extra_bits) - 1), extra_bits }
    }

    /// The literal or length, and the distance.
    fn of(token: Token) -> (Self, Option<Self>) {
        match token {
            Token::Literal(byte) => (Self::plain(byte.into()), None),
            Token::Match { length, distance } => (
                if length == 258 { Self::plain(285) } else { Self::ranged(length - 3, 2, 257) },
                Some(Self::ranged(distance - 1, 1, 0)),
            ),
        }
    }
}

/// How often each symbol occurs, and all their extra bits.
fn tally(symbols: impl Iterator<Item = Symbol>, alphabet: usize) -> (Vec<usize>, usize) {
    let (mut counts, mut extra_bits) = (vec![0; alphabet], 0);
    for symbol in symbols {
        counts[symbol.number] += 1;
        extra_bits += symbol.extra_bits;
    }
    (counts, extra_bits)
}

/// Code lengths, with runs shortened by the symbols 16, 17 and 18.
fn shorten_runs(lengths: &[u8]) -> Vec<Symbol> {
    let mut symbols = Vec::new();
    for run in lengths.chunk_by(|a, b| a == b) {
        let (plain, mut left) = (Symbol::plain(run[0].into()), run.len());
        let repeats: &[_] = if run[0] == 0 { &[(18, 11, 7), (17, 3, 3)] } else { &[(16, 3, 2)] };
        if run[0] != 0 {
            symbols.push(plain);
            left -= 1;
        }
        for &(number, least, extra_bits) in repeats {
            while left >= least {
                let extra = (left - least).min((1 << extra_bits) - 1);
                symbols.push(Symbol { number, extra, extra_bits });
                left -= least + extra;
            }
        }
        symbols.extend(std::iter::repeat_n(plain, left));
    }
    symbols
}

fn used(lengths: &[u8], at_least: usize) -> &[u8] {
    &lengths[..lengths.iter().rposition(|&length| length > 0).map_or(0, |last| last + 1).max(at_least)]
}

#[derive(Default)]
pub(super) struct BitWriter {
    pub(super) bytes: Vec<u8>,
    pending: usize,
    pending_bits: usize,
}

impl BitWriter {
    fn bits(&mut self, value: usize, count: usize) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += count;
        while self.pending_bits >= 8 {
            self.bytes.push(self.pending as u8);
            (self.pending, self.pending_bits) = (self.pending >> 8, self.pending_bits - 8);
        }
    }

    fn symbol(&mut self, symbol: Symbol, code: &Code) {
        self.bits(code.words[symbol.number].into(), code.lengths[symbol.number].into());
        self.bits(symbol.extra, symbol.extra_bits);
    }

    pub(super) fn stored(&mut self, bytes: &[u8], is_last: bool) {
        self.bits(is_last.into(), 3);
        self.bits(0, (8 - self.pending_bits) % 8);
        self.bits(bytes.len(), 16);
        self.bits(!bytes.len() & 0xffff, 16);
        self.bytes.extend_from_slice(bytes);
    }

    pub(super) fn block(&mut self, tokens: &[Token], bytes: Option<&[u8]>) {
        let symbols = || tokens.iter().map(|&token| Symbol::of(token)).chain([(Symbol::plain(END_OF_BLOCK), None)]);
        let (literal_counts, length_bits) = tally(symbols().map(|(literal, _)| literal), 286);
        let (mut distance_counts, distance_bits) = tally(symbols().filter_map(|(_, distance)| distance), 30);
        if distance_counts.iter().all(|&count| count == 0) {
            distance_counts[0] = 1;
        }
        let cost = |(literals, distances): &(Code, Code)| {
            3 + literals.cost(&literal_counts) + distances.cost(&distance_counts) + length_bits + distance_bits
        };
        let fixed_lengths = [(8, 144), (9, 112), (7, 24), (8, 8)].map(|(length, count)| vec![length; count]).concat();
        let fixed = (Code::with_lengths(fixed_lengths), Code::with_lengths(vec![5; 30]));
        let own = (Code::for_counts(&literal_counts, 15), Code::for_counts(&distance_counts, 15));
        let mut header = Self::default();
        header.describe(&own);
        let own_cost = cost(&own) + 8 * header.bytes.len() + header.pending_bits;
        let least = own_cost.min(cost(&fixed));
        if let Some(bytes) = bytes.filter(|bytes| bytes.len() <= 0xffff && 8 * (bytes.len() + 5) < least) {
            return self.stored(bytes, false);
        }
        let (literals, distances) = if own_cost < cost(&fixed) {
            self.bits(0b100, 3);
            self.describe(&own);
            own
        } else {
            self.bits(0b010, 3);
            fixed
        };
        for (literal, distance) in symbols() {
            self.symbol(literal, &literals);
            distance.into_iter().for_each(|distance| self.symbol(distance, &distances));
        }
    }

    /// Writes the lengths of a block's own codes.
    fn describe(&mut self, (literals, distances): &(Code, Code)) {
        let (literals, distances) = (used(&literals.lengths, 257), used(&distances.lengths, 1));
        let symbols = shorten_runs(&[literals, distances].concat());
        let code = Code::for_counts(&tally(symbols.iter().copied(), LENGTH_CODE_ORDER.len()).0, 7);
        let ordered = LENGTH_CODE_ORDER.map(|number| code.lengths[number]);
        let ordered = used(&ordered, 4);
        self.bits(literals.len() - 257, 5);
        self.bits(distances.len() - 1, 5);
        self.bits(ordered.len() - 4, 4);
        ordered.iter().for_each(|&length| self.bits(length.into(), 3));
        symbols.into_iter().for_each(|symbol| self.symbol(symbol, &code));
    }
}
