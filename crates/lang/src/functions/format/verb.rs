//! One `%` sequence of a format.

use dashu_int::ops::UnsignedAbs;
use terrane_value::{Number, Type, Value, View, convert};
use unicode_segmentation::UnicodeSegmentation;

use crate::CallError;
use crate::functions::definition::Outcome;
use crate::functions::encoding::to_json;
use crate::limits::check_string;

pub(super) struct Verb<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    /// Of the value, from 0, if the verb names one.
    pub(super) index: Option<usize>,
    letter: char,
}

/// Splits off the digits at the start. Too many of them give a number that is past every limit.
fn number(text: &str) -> (usize, &str) {
    let rest = text.trim_start_matches(|character: char| character.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    (if digits.is_empty() { 0 } else { digits.parse().unwrap_or(usize::MAX) }, rest)
}

impl<'a> Verb<'a> {
    /// Reads what follows a `%`, and returns the rest of the format too.
    pub(super) fn parse(text: &'a str) -> Option<(Self, &'a str)> {
        let rest = text.trim_start_matches(['0', '#', '-', '+', ' ']);
        let flags = &text[..text.len() - rest.len()];
        let (width, mut rest) = number(rest);
        let (mut precision, mut index) = (None, None);
        if let Some((digits, after)) = rest.strip_prefix('.').map(number) {
            (precision, rest) = (Some(digits), after);
        }
        if let Some(bracketed) = rest.strip_prefix('[').filter(|digits| !digits.starts_with('0')) {
            let (position, after) = number(bracketed);
            (index, rest) = (Some(position.checked_sub(1)?), after.strip_prefix(']')?);
        }
        let letter = rest.chars().next().filter(|letter| "vtbdoxXeEfgGsq".contains(*letter))?;
        Some((Self { flags, width, precision, index, letter }, &rest[1..]))
    }

    fn has(&self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    pub(super) fn apply(&self, value: &Value) -> Outcome<String> {
        check_string(self.width.max(self.precision.unwrap_or(0)))?;
        let ty = match self.letter {
            'v' => Type::Dynamic,
            _ if value.is_null() => return Err(CallError::new(format!("`%{}` cannot format null", self.letter))),
            't' => Type::Bool,
            's' | 'q' => Type::String,
            _ => Type::Number,
        };
        let value = convert(value, &ty).map_err(|error| CallError::new(format!("for `%{}`, {error}", self.letter)))?;
        Ok(match (self.letter, value.view()) {
            ('t', View::Bool(flag)) => flag.to_string(),
            ('v', View::String(text)) if !self.has('#') => self.pad(text),
            ('v', View::Number(number)) if !self.has('#') => self.pad(&number.to_general(None)),
            ('s', View::String(text)) => self.pad(self.cut(text)),
            ('q', View::String(text)) => self.pad(&to_json(&self.cut(text).into())?),
            ('e' | 'E' | 'f' | 'g' | 'G', View::Number(number)) => self.float(number),
            ('b' | 'd' | 'o' | 'x' | 'X', View::Number(number)) => self.integer(number)?,
            _ => self.pad(&to_json(&value)?),
        })
    }

    fn cut<'t>(&self, text: &'t str) -> &'t str {
        let limit = self.precision.filter(|&precision| precision > 0);
        limit.and_then(|limit| text.grapheme_indices(true).nth(limit)).map_or(text, |(end, _)| &text[..end])
    }

    fn pad(&self, text: &str) -> String {
        let missing = self.width - text.graphemes(true).take(self.width).count();
        let padding = if self.has('0') { "0" } else { " " }.repeat(missing);
        if self.has('-') { [text, &padding] } else { [&padding, text] }.concat()
    }

    fn sign(&self, negative: bool) -> &'static str {
        match (negative, self.has('+'), self.has(' ')) {
            (true, _, _) => "-",
            (false, true, _) => "+",
            (false, false, true) => " ",
            (false, false, false) => "",
        }
    }

    /// Zeros go between the sign and the digits; spaces go outside.
    fn pad_number(&self, sign: &str, digits: &str, with_zeros: bool) -> String {
        let missing = self.width.saturating_sub(sign.len() + digits.len());
        match (with_zeros, self.has('-')) {
            (true, _) => [sign, &"0".repeat(missing), digits].concat(),
            (false, true) => [sign, digits, &" ".repeat(missing)].concat(),
            (false, false) => [&" ".repeat(missing), sign, digits].concat(),
        }
    }

    fn integer(&self, number: &Number) -> Outcome<String> {
        let integer = number.to_integer();
        let integer = integer.ok_or_else(|| CallError::new(format!("`%{}` needs a whole number", self.letter)))?;
        if number.is_zero() && self.precision == Some(0) {
            return Ok(String::new());
        }
        let magnitude = integer.unsigned_abs();
        let (prefix, digits) = match self.letter {
            'b' => ("0b", format!("{magnitude:b}")),
            'o' => ("0", format!("{magnitude:o}")),
            'x' => ("0x", format!("{magnitude:x}")),
            'X' => ("0X", format!("{magnitude:X}")),
            _ => ("", magnitude.to_string()),
        };
        let digits = "0".repeat(self.precision.unwrap_or(0).saturating_sub(digits.len())) + &digits;
        let start = [self.sign(*number < Number::ZERO), if self.has('#') { prefix } else { "" }].concat();
        Ok(self.pad_number(&start, &digits, self.has('0') && !self.has('-') && self.precision.is_none()))
    }

    fn float(&self, number: &Number) -> String {
        let (magnitude, decimals) = (number.abs(), self.precision.unwrap_or(6));
        if number.is_infinite() {
            let sign = if number.is_sign_negative() {
                "-"
            } else if self.has(' ') {
                " "
            } else {
                "+"
            };
            return self.pad_number(sign, "Inf", false);
        }
        let digits = match self.letter {
            'f' => magnitude.to_fixed(decimals),
            'e' | 'E' => magnitude.to_scientific(decimals),
            _ => magnitude.to_general(self.precision),
        };
        let digits = if self.letter.is_ascii_uppercase() { digits.to_ascii_uppercase() } else { digits };
        self.pad_number(self.sign(number.is_sign_negative()), &digits, self.has('0'))
    }
}
