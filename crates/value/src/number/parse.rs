//! Numbers from text.

use std::num::IntErrorKind;
use std::str::FromStr;

use dashu_int::IBig;

use super::{Float, MAX_EXPONENT, Number, NumberError, Repr, TEXT_PRECISION};

/// Room for every digit of any number within range.
const MAX_DIGITS: usize = 25_000;

/// A decimal with an optional sign and exponent (`e` for tens, `p` for twos), or `Inf`.
impl FromStr for Number {
    type Err = NumberError;

    fn from_str(text: &str) -> Result<Self, NumberError> {
        if let Ok(whole) = text.parse::<i64>()
            && whole != 0
        {
            return Ok(Self(Repr::Small(whole, TEXT_PRECISION)));
        }
        let negative = text.starts_with('-');
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        if matches!(unsigned, "Inf" | "inf") {
            return Ok(Self::infinity(negative));
        }
        let (mantissa, exponent) = unsigned.split_once(['e', 'E', 'p', 'P']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(NumberError::Syntax);
        }
        let exponent = exponent.parse::<i32>().map_err(|error| match error.kind() {
            IntErrorKind::PosOverflow | IntErrorKind::NegOverflow => NumberError::Range,
            _ => NumberError::Syntax,
        })? as isize;
        if digits.bytes().all(|byte| byte == b'0') {
            return Ok(Self::zero(negative, TEXT_PRECISION));
        }
        if digits.len() > MAX_DIGITS || exponent.abs() > 2 * MAX_EXPONENT {
            return Err(NumberError::Range);
        }
        let (tens, twos) = if unsigned.contains(['p', 'P']) { (0, exponent) } else { (exponent, 0) };
        let tens = tens - fraction.len() as isize;
        let magnitude: IBig = digits.parse().map_err(|_| NumberError::Syntax)?;
        let significand = if negative { -magnitude } else { magnitude };
        let fives = IBig::from(5).pow(tens.unsigned_abs());
        if tens >= 0 {
            Self::rounded(Float::from_parts(significand * fives, tens + twos), TEXT_PRECISION)
        } else {
            Self::quotient(significand, fives, tens + twos, TEXT_PRECISION)
        }
    }
}
