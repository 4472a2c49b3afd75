//! Arithmetic, rounded half to even.

use dashu_float::Context;
use dashu_float::round::mode::HalfEven;
use dashu_int::IBig;
use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};

use super::{Float, Number, NumberError, Repr, TEXT_PRECISION};

type Outcome = Result<Number, NumberError>;

impl Number {
    fn fast(&self, other: &Self, operation: impl Fn(i64, i64) -> Option<i64>) -> Option<Self> {
        let (Repr::Small(a, _), Repr::Small(b, _)) = (&self.0, &other.0) else { return None };
        Self::small(operation(*a, *b)?, self.precision().max(other.precision()))
    }

    #[must_use]
    pub fn negate(&self) -> Self {
        match &self.0 {
            _ if self.is_zero() => Self::zero(!self.is_sign_negative(), self.precision()),
            Repr::Small(number, precision) if *number != i64::MIN => Self(Repr::Small(-number, *precision)),
            Repr::Infinite { negative } => Self::infinity(!negative),
            _ => Self::rounded(-self.float(), self.precision()).expect("the range is the same on both sides of zero"),
        }
    }

    #[must_use]
    pub fn abs(&self) -> Self {
        if self.is_sign_negative() { self.negate() } else { self.clone() }
    }

    pub fn add(&self, other: &Self) -> Outcome {
        if let Some(sum) = self.fast(other, i64::checked_add) {
            return Ok(sum);
        }
        let precision = self.precision().max(other.precision());
        match (&self.0, &other.0) {
            (Repr::Infinite { negative: a }, Repr::Infinite { negative: b }) if a != b => Err(NumberError::Undefined),
            (Repr::Infinite { negative }, _) | (_, Repr::Infinite { negative }) => Ok(Self::infinity(*negative)),
            (Repr::NegativeZero(_), Repr::NegativeZero(_)) => Ok(Self::zero(true, precision)),
            _ => {
                let exact = Context::<HalfEven>::new(0).add(self.float().repr(), other.float().repr());
                Self::rounded(exact.map_err(|_| NumberError::Range)?.value(), precision)
            }
        }
    }

    pub fn subtract(&self, other: &Self) -> Outcome {
        self.add(&other.negate())
    }

    /// A product takes more precision than its operands have if it needs it, up to 512 bits.
    pub fn multiply(&self, other: &Self) -> Outcome {
        let negative = self.is_sign_negative() != other.is_sign_negative();
        let precision = self.precision().max(other.precision());
        match (self.is_infinite() || other.is_infinite(), self.is_zero() || other.is_zero()) {
            (true, true) => return Err(NumberError::Undefined),
            (true, false) => return Ok(Self::infinity(negative)),
            (false, true) => return Ok(Self::zero(negative, precision)),
            (false, false) => {}
        }
        if let Some(product) = self.fast(other, i64::checked_mul) {
            return Ok(product);
        }
        let ((a, a_exponent), (b, b_exponent)) = (self.parts(), other.parts());
        let product = Self::rounded(Float::from_parts(a * b, a_exponent + b_exponent), TEXT_PRECISION)?.float();
        let needed = product.repr().digits() as u16;
        Self::rounded(product, precision.max(needed))
    }

    /// Any number but zero, divided by zero, is infinite.
    pub fn divide(&self, other: &Self) -> Outcome {
        let negative = self.is_sign_negative() != other.is_sign_negative();
        let precision = self.precision().max(other.precision());
        match (self.is_infinite() || other.is_zero(), self.is_zero() || other.is_infinite()) {
            (true, true) => return Err(NumberError::Undefined),
            (true, false) => return Ok(Self::infinity(negative)),
            (false, true) => return Ok(Self::zero(negative, precision)),
            (false, false) => {}
        }
        if let Some(quotient) = self.fast(other, |a, b| (a.checked_rem(b)? == 0).then(|| a / b)) {
            return Ok(quotient);
        }
        let ((a, a_exponent), (b, b_exponent)) = (self.parts(), other.parts());
        Self::quotient(a, b, a_exponent - b_exponent, precision)
    }

    /// `dividend / divisor * 2^exponent`, correctly rounded however long the two are.
    pub(super) fn quotient(dividend: IBig, divisor: IBig, exponent: isize, precision: u16) -> Outcome {
        let sign = dividend.sign() * divisor.sign();
        let (dividend, divisor) = (dividend.unsigned_abs(), divisor.unsigned_abs());
        let shift = (divisor.bit_len() + usize::from(precision) + 2).saturating_sub(dividend.bit_len());
        let (quotient, remainder) = (dividend << shift).div_rem(divisor);
        // One more bit records whether anything was cut off, which decides ties.
        let significand = (quotient << 1) + u8::from(!remainder.is_zero());
        Self::rounded(Float::from_parts(IBig::from_parts(sign, significand), exponent - shift as isize - 1), precision)
    }

    /// The remainder has the sign of the dividend. By zero, it is the dividend.
    pub fn remainder(&self, other: &Self) -> Outcome {
        if self.is_infinite() || other.is_infinite() {
            return self.multiply(other);
        }
        if other.is_zero() {
            return Ok(self.clone());
        }
        if let (Repr::Small(a, precision), Repr::Small(b, _)) = (&self.0, &other.0) {
            return Ok(Self(Repr::Small(a.wrapping_rem(*b), *precision)));
        }
        let at_own_precision = |number: Self| Self::rounded(number.float(), self.precision());
        let times = at_own_precision(self.divide(other)?.round_with(Float::trunc))?;
        at_own_precision(self.subtract(&at_own_precision(other.multiply(&times)?)?)?)
    }

    #[must_use]
    pub fn floor(&self) -> Self {
        self.round_with(Float::floor)
    }

    #[must_use]
    pub fn ceil(&self) -> Self {
        self.round_with(Float::ceil)
    }

    fn round_with(&self, round: fn(&Float) -> Float) -> Self {
        match &self.0 {
            Repr::Big(big) if !self.is_whole() => {
                Self::rounded(round(&big.float), big.precision).expect("a fraction is far from the largest number")
            }
            Repr::NegativeZero(precision) => Self::zero(false, *precision),
            _ => self.clone(),
        }
    }

    /// The significand and the binary exponent of a finite number.
    pub(super) fn parts(&self) -> (IBig, isize) {
        self.float().into_repr().into_parts()
    }
}
