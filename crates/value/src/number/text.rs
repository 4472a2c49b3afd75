//! Numbers as text.

use std::cmp::Ordering;
use std::fmt;

use dashu_int::UBig;
use dashu_int::ops::{BitTest, UnsignedAbs};

use super::{Number, Repr};

/// The magnitude `0.DIGITS * 10^point`, with no zero at either end of the digits.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Decimal {
    point: isize,
    digits: Vec<u8>,
}

impl Decimal {
    /// Exactly `significand * 2^exponent`.
    fn new(significand: UBig, exponent: isize) -> Self {
        let power = exponent.unsigned_abs();
        let scaled = if exponent < 0 { significand * UBig::from(5_u8).pow(power) } else { significand << power };
        let digits = scaled.to_string().into_bytes();
        Self { point: digits.len() as isize + exponent.min(0), digits }.trimmed()
    }

    fn trimmed(mut self) -> Self {
        while self.digits.pop_if(|digit| *digit == b'0').is_some() {}
        if self.digits.is_empty() { Self::default() } else { self }
    }

    fn cut(&self, length: usize, up: bool) -> Self {
        let mut cut = Self { point: self.point, digits: self.digits[..length].to_vec() };
        if up {
            while cut.digits.pop_if(|digit| *digit == b'9').is_some() {}
            match cut.digits.last_mut() {
                Some(last) => *last += 1,
                None => cut = Self { point: self.point + 1, digits: vec![b'1'] },
            }
        }
        cut.trimmed()
    }

    /// Rounded to so many digits, half to even.
    fn round(&self, length: isize) -> Self {
        let Ok(length) = usize::try_from(length) else { return Self::default() };
        let up = match self.digits.get(length..) {
            None | Some([]) => return self.clone(),
            Some(b"5") => length > 0 && self.digits[length - 1] % 2 == 1,
            Some([next, ..]) => *next >= b'5',
        };
        self.cut(length, up)
    }

    fn digit(&self, position: isize) -> char {
        usize::try_from(position).ok().and_then(|position| self.digits.get(position)).map_or('0', |&byte| byte.into())
    }

    fn fixed(&self, decimals: isize) -> String {
        let whole = if self.point > 0 { 0..self.point } else { -1..0 };
        let mut text: String = whole.map(|position| self.digit(position)).collect();
        if decimals > 0 {
            text.push('.');
            text.extend((0..decimals).map(|offset| self.digit(self.point + offset)));
        }
        text
    }

    fn plain(&self) -> String {
        self.fixed(self.digits.len() as isize - self.point)
    }

    fn exponent(&self) -> isize {
        if self.digits.is_empty() { 0 } else { self.point - 1 }
    }

    fn scientific(&self, decimals: isize) -> String {
        let mantissa = Self { point: 1, digits: self.digits.clone() }.fixed(decimals);
        format!("{mantissa}e{:+03}", self.exponent())
    }
}

impl Number {
    fn exact(&self) -> Decimal {
        if self.is_zero() {
            return Decimal::default();
        }
        let (significand, exponent) = self.parts();
        Decimal::new(significand.unsigned_abs(), exponent)
    }

    /// The fewest digits that are within half a unit in the last place, and so read back as this number.
    fn shortest(&self) -> Decimal {
        let exact = self.exact();
        let Repr::Big(big) = &self.0 else { return exact };
        let (significand, exponent) = self.parts();
        let significand = significand.unsigned_abs();
        let shift = usize::from(big.precision) + 1 - significand.bit_len();
        let (halves, exponent) = (significand << shift, exponent - shift as isize);
        let ties_read_back = !halves.bit(1);
        let (lower, upper) = (Decimal::new(&halves - 1_u8, exponent), Decimal::new(halves + 1_u8, exponent));
        let inside = |order: Ordering| order.is_lt() || ties_read_back && order.is_eq();
        for length in 1..exact.digits.len() {
            let (down, up) = (exact.cut(length, false), exact.cut(length, true));
            match (inside(lower.cmp(&down)), inside(up.cmp(&upper))) {
                (true, true) => return exact.round(length as isize),
                (true, false) => return down,
                (false, true) => return up,
                (false, false) => {}
            }
        }
        exact
    }

    fn signed(&self, magnitude: impl FnOnce() -> String) -> String {
        match (self.is_infinite(), self.is_sign_negative()) {
            (true, true) => "-Inf".into(),
            (true, false) => "+Inf".into(),
            (false, true) => format!("-{}", magnitude()),
            (false, false) => magnitude(),
        }
    }

    /// As `%.Nf`.
    pub fn to_fixed(&self, decimals: usize) -> String {
        self.signed(|| {
            let exact = self.exact();
            exact.round(exact.point + decimals as isize).fixed(decimals as isize)
        })
    }

    /// As `%.Ne`.
    pub fn to_scientific(&self, decimals: usize) -> String {
        self.signed(|| self.exact().round(decimals as isize + 1).scientific(decimals as isize))
    }

    /// As `%.Ng`, or as `%g` with the fewest digits that tell the number from its neighbours.
    pub fn to_general(&self, digits: Option<usize>) -> String {
        if let (Repr::Small(small @ -99_999..=99_999, _), None | Some(5..)) = (&self.0, digits) {
            return small.to_string();
        }
        self.signed(|| {
            let wanted = digits.map(|digits| digits.max(1) as isize);
            let decimal = wanted.map_or_else(|| self.shortest(), |wanted| self.exact().round(wanted));
            if (-4..wanted.unwrap_or(6)).contains(&decimal.exponent()) {
                decimal.plain()
            } else {
                decimal.scientific(decimal.digits.len() as isize - 1)
            }
        })
    }

    fn with_text<T>(&self, read: impl FnOnce(&str) -> T) -> T {
        let write = || self.signed(|| self.shortest().plain());
        match &self.0 {
            Repr::Big(big) => read(big.text.get_or_init(write)),
            _ => read(&write()),
        }
    }

    /// Orders two fractions by their text.
    pub(super) fn compare_as_written(&self, other: &Self) -> Ordering {
        let negative = self.is_sign_negative();
        if self.precision() == other.precision() || negative != other.is_sign_negative() {
            return self.compare_exactly(other);
        }
        let order = self.with_text(|a| other.with_text(|b| (a.find('.'), a).cmp(&(b.find('.'), b))));
        if negative { order.reverse() } else { order }
    }
}

/// The fewest digits that tell the number from its neighbours, with no exponent: what `tostring` gives.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Small(small, _) => write!(formatter, "{small}"),
            _ => self.with_text(|text| formatter.write_str(text)),
        }
    }
}

impl fmt::Debug for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
