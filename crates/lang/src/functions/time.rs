//! Dates and times, written as RFC 3339 has them.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use terrane_value::{Type, Value};

use super::CallError;
use super::definition::{Arguments, Body, Function, Outcome, STRING, function};

pub(super) fn functions() -> Vec<Function> {
    vec![
        function("formatdate", [STRING, STRING], Type::String, format_date),
        function("timeadd", [STRING, STRING], Type::String, time_add),
        function("timecmp", [STRING, STRING], Type::Number, |arguments| {
            Ok((Time::parse(arguments, 0)?.since_epoch().cmp(&Time::parse(arguments, 1)?.since_epoch()) as i64).into())
        }),
        function("plantimestamp", [], Type::String, |arguments| {
            Ok(arguments.functions.plan_timestamp.clone().map_or(Value::unknown(Type::String), Value::string))
        }),
        Function::new("timestamp", [], Type::String, Body::Impure(|_| Ok(format!("{:.0}", Timestamp::now()).into()))),
    ]
}

struct Time {
    local: DateTime,
    offset_minutes: i64,
}

impl Time {
    fn parse(arguments: &Arguments, position: usize) -> Outcome<Self> {
        Self::read(arguments.string(position))
            .ok_or_else(|| CallError::argument(position, "it is not a valid time in the form 2031-07-09T04:05:06Z"))
    }

    fn read(text: &str) -> Option<Self> {
        static FORM: LazyLock<Regex> = LazyLock::new(|| {
            let form =
                r"(?-u)^(\d{4}-\d\d-\d\dT\d\d:\d\d:[0-5]\d(?:\.\d{1,9})?)(\d*)(?:Z|([+-])([01]\d|2[0-3]):([0-5]\d))$";
            Regex::new(form).expect("the pattern is valid")
        });
        let parts = FORM.captures(text).filter(|parts| parts[2].is_empty() || parts[1].contains('.'))?;
        let number = |group| parts.get(group).and_then(|digits| digits.as_str().parse().ok()).unwrap_or(0_i64);
        let sign = if parts.get(3).is_some_and(|sign| sign.as_str() == "-") { -1 } else { 1 };
        Some(Self { local: parts[1].parse().ok()?, offset_minutes: sign * (60 * number(4) + number(5)) })
    }

    fn since_epoch(&self) -> SignedDuration {
        self.local.duration_since(DateTime::ZERO) - SignedDuration::from_mins(self.offset_minutes)
    }

    /// The offset, or the name given for UTC.
    fn zone(&self, utc: Option<&str>, separator: &str) -> String {
        let (sign, minutes) = (if self.offset_minutes < 0 { '-' } else { '+' }, self.offset_minutes.abs());
        let name = utc.filter(|_| minutes == 0).map(str::to_owned);
        name.unwrap_or_else(|| format!("{sign}{:02}{separator}{:02}", minutes / 60, minutes % 60))
    }

    fn field(&self, verb: &str) -> Option<String> {
        let directive = match verb {
            "YYYY" => "%Y",
            "YY" => return Some(format!("{:02}", self.local.year() % 100)),
            "MMMM" => "%B",
            "MMM" => "%b",
            "MM" => "%m",
            "M" => "%-m",
            "DD" => "%d",
            "D" => "%-d",
            "EEEE" => "%A",
            "EEE" => "%a",
            "hh" => "%H",
            "h" => "%-H",
            "HH" => "%I",
            "H" => "%-I",
            "AA" => "%p",
            "aa" => "%P",
            "mm" => "%M",
            "m" => "%-M",
            "ss" => "%S",
            "s" => "%-S",
            "ZZZZZ" => return Some(self.zone(None, ":")),
            "ZZZZ" => return Some(self.zone(None, "")),
            "ZZZ" => return Some(self.zone(Some("UTC"), "")),
            "Z" => return Some(self.zone(Some("Z"), ":")),
            _ => return None,
        };
        Some(self.local.strftime(directive).to_string())
    }
}

fn format_date(arguments: &Arguments) -> Outcome {
    let time = Time::parse(arguments, 1)?;
    let (mut rest, mut output) = (arguments.string(0), String::new());
    while let Some(first) = rest.chars().next() {
        if let Some(after) = rest.strip_prefix("''") {
            output.push('\'');
            rest = after;
        } else if first == '\'' {
            // Within quotes, two of them stand for one.
            while let Some(quoted) = rest.strip_prefix('\'') {
                let text;
                (text, rest) =
                    quoted.split_once('\'').ok_or_else(|| CallError::argument(0, "a quote is not closed"))?;
                output.extend([text, if rest.starts_with('\'') { "'" } else { "" }]);
            }
        } else {
            let run;
            (run, rest) = rest.split_at(rest.len() - rest.trim_start_matches(first).len());
            let field = if first.is_ascii_alphabetic() { time.field(run) } else { Some(run.to_owned()) };
            output += &field.ok_or_else(|| {
                CallError::argument(0, "some of its letters stand for no part of a time")
                    .particulars(format_args!("They are {run:?}."))
                    .help("put literal letters in single quotes")
            })?;
        }
    }
    Ok(output.into())
}

fn time_add(arguments: &Arguments) -> Outcome {
    let time = Time::parse(arguments, 0)?;
    let duration = nanoseconds(arguments.string(1)).ok_or_else(|| {
        CallError::argument(1, "it is not a duration such as 1h30m, of less than 292 years")
            .help("the units are h, m, s, ms, us and ns")
    })?;
    let local = time.local.checked_add(SignedDuration::from_nanos(duration));
    let local = local.map_err(|_| CallError::new("the result is after the year 9999"))?;
    Ok(format!("{}{}", local.strftime("%Y-%m-%dT%H:%M:%S"), time.zone(Some("Z"), ":")).into())
}

fn nanoseconds(duration: &str) -> Option<i64> {
    let mut rest = duration.strip_prefix(['-', '+']).unwrap_or(duration);
    let mut total = 0_i64;
    let is_numeric = |character: char| character.is_ascii_digit() || character == '.';
    if rest == "0" {
        return Some(0);
    }
    loop {
        let (number, after) = rest.split_at(rest.find(|character| !is_numeric(character))?);
        let unit;
        (unit, rest) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let unit: i64 = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => 1_000_000_000,
            "m" => 60_000_000_000,
            "h" => 3_600_000_000_000,
            _ => return None,
        };
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        number.parse::<f64>().ok()?;
        let fraction = (format!("0.{fraction}").parse::<f64>().ok()? * unit as f64).round() as i64;
        total =
            total.checked_add(format!("0{whole}").parse::<i64>().ok()?.checked_mul(unit)?)?.checked_add(fraction)?;
        if rest.is_empty() {
            return Some(if duration.starts_with('-') { -total } else { total });
        }
    }
}
