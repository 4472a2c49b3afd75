//! Numbers: binary floats of up to 512 bits, with a fast path for whole ones.
//!
//! As in Terraform, a number keeps the precision of its source (512 bits from text, 64 from a count, 53 from a
//! float), and a result has the greater precision of its operands. That decides how many digits `length(a) / 3` has.

mod arithmetic;
mod parse;
mod text;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, OnceLock};

use dashu_float::round::mode::HalfEven;
use dashu_int::IBig;
use dashu_int::ops::{BitTest, UnsignedAbs};

type Float = dashu_float::FBig<HalfEven, 2>;

const TEXT_PRECISION: u16 = 512;
const INTEGER_PRECISION: u16 = 64;
const FLOAT_PRECISION: u16 = 53;

/// Magnitudes stay between two to the power of this and its inverse, which is a little beyond 1e10000.
const MAX_EXPONENT: isize = 33_300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error("it is not a decimal number")]
    Syntax,
    #[error("the number is past the limit: magnitudes from 1e-10000 to 1e10000 are supported")]
    Range,
    #[error("the result is not a number")]
    Undefined,
}

#[derive(Clone)]
pub struct Number(Repr);

#[derive(Clone)]
enum Repr {
    /// A whole number whose every digit is within its precision.
    Small(i64, u16),
    NegativeZero(u16),
    Infinite {
        negative: bool,
    },
    /// Finite and not zero.
    Big(Arc<Big>),
}

struct Big {
    float: Float,
    precision: u16,
    text: OnceLock<String>,
}

impl Number {
    pub const ZERO: Self = Self(Repr::Small(0, FLOAT_PRECISION));

    pub fn infinity(negative: bool) -> Self {
        Self(Repr::Infinite { negative })
    }

    pub fn from_f64(number: f64) -> Result<Self, NumberError> {
        if number.is_infinite() {
            Ok(Self::infinity(number < 0.0))
        } else if number == 0.0 {
            Ok(Self::zero(number.is_sign_negative(), FLOAT_PRECISION))
        } else {
            Self::rounded(Float::try_from(number).map_err(|_| NumberError::Undefined)?, FLOAT_PRECISION)
        }
    }

    /// A whole number, exactly.
    pub fn from_integer(integer: IBig) -> Result<Self, NumberError> {
        let bits = u16::try_from((&integer).unsigned_abs().bit_len()).map_err(|_| NumberError::Range)?;
        Self::rounded(Float::from_parts(integer, 0), bits.max(INTEGER_PRECISION))
    }

    fn zero(negative: bool, precision: u16) -> Self {
        Self(if negative { Repr::NegativeZero(precision) } else { Repr::Small(0, precision) })
    }

    fn small(number: i64, precision: u16) -> Option<Self> {
        (precision >= 64 || number.unsigned_abs() >> precision == 0).then_some(Self(Repr::Small(number, precision)))
    }

    fn rounded(float: Float, precision: u16) -> Result<Self, NumberError> {
        let (significand, exponent) = float.into_repr().into_parts();
        if significand.is_zero() {
            return Ok(Self::zero(false, precision));
        }
        let float = Float::from_parts(significand, exponent).with_precision(precision.into()).value();
        let magnitude = float.repr().exponent() + float.repr().digits() as isize;
        if magnitude.abs() > MAX_EXPONENT {
            return Err(NumberError::Range);
        }
        let number = Self(Repr::Big(Arc::new(Big { float, precision, text: OnceLock::new() })));
        Ok(number.as_i64().and_then(|whole| Self::small(whole, precision)).unwrap_or(number))
    }

    fn precision(&self) -> u16 {
        match &self.0 {
            Repr::Small(_, precision) | Repr::NegativeZero(precision) => *precision,
            Repr::Infinite { .. } => FLOAT_PRECISION,
            Repr::Big(big) => big.precision,
        }
    }

    fn float(&self) -> Float {
        match &self.0 {
            Repr::Small(number, _) => Float::from(*number),
            Repr::NegativeZero(_) => Float::ZERO,
            Repr::Infinite { negative: true } => Float::NEG_INFINITY,
            Repr::Infinite { negative: false } => Float::INFINITY,
            Repr::Big(big) => big.float.clone(),
        }
    }

    pub fn is_infinite(&self) -> bool {
        matches!(self.0, Repr::Infinite { .. })
    }

    pub fn is_zero(&self) -> bool {
        matches!(self.0, Repr::Small(0, _) | Repr::NegativeZero(_))
    }

    /// Whether it is written with a minus sign, as negative zero is.
    pub fn is_sign_negative(&self) -> bool {
        match &self.0 {
            Repr::Small(number, _) => *number < 0,
            Repr::NegativeZero(_) => true,
            Repr::Infinite { negative } => *negative,
            Repr::Big(big) => big.float.repr().sign() == dashu_int::Sign::Negative,
        }
    }

    pub fn is_whole(&self) -> bool {
        match &self.0 {
            Repr::Big(big) => big.float.repr().is_int(),
            _ => !self.is_infinite(),
        }
    }

    /// The number, if it is whole and fits.
    pub fn as_i64(&self) -> Option<i64> {
        match &self.0 {
            Repr::Small(number, _) => Some(*number),
            Repr::Big(big) if big.float.repr().exponent() >= 64 => None,
            _ => self.to_integer()?.try_into().ok(),
        }
    }

    /// The number, if it is whole, not negative, and fits.
    pub fn as_usize(&self) -> Option<usize> {
        self.as_i64()?.try_into().ok()
    }

    /// The number, if it is whole.
    pub fn to_integer(&self) -> Option<IBig> {
        self.is_whole().then(|| self.float().repr().to_int().value())
    }

    /// The nearest float.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Repr::Small(number, _) => *number as f64,
            Repr::NegativeZero(_) => -0.0,
            _ => self.float().to_f64().value(),
        }
    }

    /// The float that is exactly this number, if there is one.
    pub fn as_exact_f64(&self) -> Option<f64> {
        let float = self.to_f64();
        Self::from_f64(float).is_ok_and(|back| back.compare_exactly(self).is_eq()).then_some(float)
    }

    /// The order of the binary values, which tells a float's 0.1 from the 0.1 of a text as `<` and `>` do.
    pub fn compare_exactly(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Small(a, _), Repr::Small(b, _)) => a.cmp(b),
            _ => self.float().cmp(&other.float()),
        }
    }
}

impl From<i64> for Number {
    fn from(number: i64) -> Self {
        Self(Repr::Small(number, INTEGER_PRECISION))
    }
}

impl From<u64> for Number {
    fn from(number: u64) -> Self {
        i64::try_from(number).map(Self::from).unwrap_or_else(|_| {
            Self(Repr::Big(Arc::new(Big { float: number.into(), precision: INTEGER_PRECISION, text: OnceLock::new() })))
        })
    }
}

/// Two fractions are equal if they are written the same, whatever their precision.
impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        match (&self.0, &other.0) {
            (Repr::Big(_), Repr::Big(_)) if !self.is_whole() && !other.is_whole() => self.compare_as_written(other),
            _ => self.compare_exactly(other),
        }
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

impl Hash for Number {
    fn hash<H: Hasher>(&self, state: &mut H) {
        if let Some(small) = self.as_i64() {
            small.hash(state);
        } else if let Some(integer) = self.to_integer() {
            integer.hash(state);
        } else {
            self.to_string().hash(state);
        }
    }
}
