//! From RE2's syntax, which Terraform uses, to that of the regex crate.
//!
//! They differ in small ways: in RE2, `\d`, `\w`, `\s` and `\b` are ASCII, a brace that starts no repetition is
//! itself, classes do not nest, and `\Q...\E` and octal escapes exist.

const MAX_REPETITIONS: usize = 1000;

type Outcome<T = ()> = Result<T, &'static str>;

/// The pattern with its groups' names taken out, and those names.
pub(super) fn translate(pattern: &str) -> Outcome<(String, Vec<Option<String>>)> {
    let mut translator = Translator { rest: pattern, output: String::new(), names: Vec::new() };
    let mut repeated = false;
    while let Some(character) = translator.next() {
        let repeats = translator.repetition(character)?;
        if repeats && repeated {
            return Err("a repetition cannot follow another");
        }
        repeated = repeats;
        match character {
            _ if repeats => {}
            '\\' => translator.escape()?,
            '[' => translator.class()?,
            '(' => translator.group()?,
            '.' | '^' | '$' | '|' | ')' => translator.output.push(character),
            _ => translator.literal(character),
        }
    }
    Ok((translator.output, translator.names))
}

struct Translator<'a> {
    rest: &'a str,
    output: String,
    names: Vec<Option<String>>,
}

impl<'a> Translator<'a> {
    fn next(&mut self) -> Option<char> {
        let character = self.rest.chars().next()?;
        self.rest = &self.rest[character.len_utf8()..];
        Some(character)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    /// Consumes the text up to `end`, and that too.
    fn until(&mut self, end: &str) -> Option<&'a str> {
        let before;
        (before, self.rest) = self.rest.split_once(end)?;
        Some(before)
    }

    fn literal(&mut self, character: char) {
        self.output.push_str(&regex::escape(character.encode_utf8(&mut [0; 4])));
    }

    /// Translates the repetition that the character starts, if it starts one.
    fn repetition(&mut self, character: char) -> Outcome<bool> {
        match character {
            '*' | '+' | '?' => self.output.push(character),
            '{' => {
                let after = self.rest.trim_start_matches(|character| matches!(character, '0'..='9' | ','));
                let counts = &self.rest[..self.rest.len() - after.len()];
                let (least, most) = counts.split_once(',').unwrap_or((counts, ""));
                let count = |digits: &str| digits.parse::<usize>().ok().filter(|count| count.to_string() == digits);
                let most = if most.is_empty() { Some(0) } else { count(most) };
                let (Some(least), Some(most), Some(after)) = (count(least), most, after.strip_prefix('}')) else {
                    return Ok(false);
                };
                if least.max(most) > MAX_REPETITIONS {
                    return Err("a count of repetitions may be at most 1000");
                }
                self.output.extend(["{", counts, "}"]);
                self.rest = after;
            }
            _ => return Ok(false),
        }
        if self.eat("?") {
            self.output.push('?');
        }
        Ok(true)
    }

    fn group(&mut self) -> Outcome {
        if ["?=", "?!", "?<=", "?<!"].iter().any(|start| self.rest.starts_with(start)) {
            return Err("looking ahead or behind is not supported");
        }
        self.output.push('(');
        if self.eat("?P<") || self.eat("?<") {
            let is_name = |name: &&str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let name = self.until(">").filter(is_name).ok_or("a group's name is not valid")?;
            self.names.push(Some(name.to_owned()));
        } else if self.eat("?") {
            let after = self.rest.trim_start_matches(['i', 'm', 's', 'U', '-']);
            if !after.starts_with([':', ')']) {
                return Err("the only flags are i, m, s and U");
            }
            let (flags, rest) = self.rest.split_at(self.rest.len() - after.len() + 1);
            self.output.extend(["?", if flags == ")" { ":)" } else { flags }]);
            self.rest = rest;
        } else {
            self.names.push(None);
        }
        Ok(())
    }

    fn escape(&mut self) -> Outcome {
        let assertions = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, translation)) = assertions.iter().find(|(letter, _)| self.eat(letter)) {
            self.output.push_str(translation);
        } else if self.eat("Q") {
            let text = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest));
            self.output.push_str(&regex::escape(text));
        } else if !self.class_escape()? {
            let character = self.escaped_character()?;
            self.literal(character);
        }
        Ok(())
    }

    /// Translates what follows a backslash, if it stands for a class.
    fn class_escape(&mut self) -> Outcome<bool> {
        let Some(letter) = self.rest.chars().next().filter(|letter| "dDsSwWpP".contains(*letter)) else {
            return Ok(false);
        };
        self.next();
        let mut negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            'd' => "0-9".to_owned(),
            's' => r"\t\n\f\r ".to_owned(),
            'w' => "0-9A-Za-z_".to_owned(),
            _ => {
                let name =
                    if self.eat("{") { self.until("}").map(str::to_owned) } else { self.next().map(String::from) };
                let name = name.ok_or("a Unicode class has no name")?;
                negated ^= name.starts_with('^');
                format!(r"\p{{{}}}", name.strip_prefix('^').unwrap_or(&name))
            }
        };
        self.output.extend([if negated { "[^" } else { "[" }, &members, "]"]);
        Ok(true)
    }

    /// The character that what follows a backslash stands for.
    fn escaped_character(&mut self) -> Outcome<char> {
        let is_octal = |byte: &u8| matches!(byte, b'0'..=b'7');
        let octal_digits = self.rest.bytes().take(3).take_while(is_octal).count();
        let code = if octal_digits > 1 || self.rest.starts_with('0') {
            self.code(octal_digits, 8)
        } else if self.eat("x{") {
            self.rest.find('}').and_then(|length| self.code(length, 16)).filter(|_| self.eat("}"))
        } else if self.eat("x") {
            self.code(2, 16)
        } else {
            match self.next() {
                Some('1'..='9') => return Err("references back to a group are not supported"),
                Some(other) if other.is_ascii() && !other.is_ascii_alphanumeric() => Some(other),
                letter => {
                    letter.and_then(|letter| "afnrtv".find(letter)).map(|index| b"\x07\x0c\n\r\t\x0b"[index].into())
                }
            }
        };
        code.ok_or("an escape is not valid")
    }

    fn code(&mut self, digits: usize, radix: u32) -> Option<char> {
        let text;
        (text, self.rest) = self.rest.split_at_checked(digits)?;
        char::from_u32(u32::from_str_radix(text, radix).ok()?)
    }

    fn class(&mut self) -> Outcome {
        let start = if self.eat("^") { "[^" } else { "[" };
        self.output.push_str(start);
        loop {
            self.class_member()?;
            if self.eat("]") {
                self.output.push(']');
                return Ok(());
            }
        }
    }

    fn class_member(&mut self) -> Outcome {
        const NAMED: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
        if let Some((name, rest)) = self.rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]")) {
            let bare = name.strip_prefix('^').unwrap_or(name);
            NAMED.split(' ').find(|known| *known == bare).ok_or("a named class is not known")?;
            self.output.extend(["[:", name, ":]"]);
            self.rest = rest;
            return Ok(());
        }
        let start = self.rest;
        if self.eat("\\") && self.class_escape()? {
            return Ok(());
        }
        self.rest = start;
        self.class_character()?;
        if !self.rest.starts_with("-]") && self.eat("-") {
            self.output.push('-');
            self.class_character()?;
        }
        Ok(())
    }

    fn class_character(&mut self) -> Outcome {
        let character = match self.next().ok_or("a class has no closing bracket")? {
            '\\' => self.escaped_character()?,
            character => character,
        };
        self.output.push_str(&format!(r"\x{{{:x}}}", u32::from(character)));
        Ok(())
    }
}
