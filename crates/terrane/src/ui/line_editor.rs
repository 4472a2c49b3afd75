//! Editing a line at the terminal, with the arrow keys, a history and the usual control keys.
//!
//! The libraries for this bring `nix`, which changes how `libc` is built, and so every other crate.

use std::io::{self, Write};

use console::{Key, Term, measure_text_width};

pub enum Typed {
    Line(String),
    /// By Ctrl-C.
    Abandoned,
    End,
}

/// Blocks until a line is entered. `history` has the newest line last.
pub fn edit(prompt: &str, mut history: Vec<String>) -> io::Result<Typed> {
    let (mut terminal, mut line, mut cursor_row) = (Term::buffered_stdout(), Line::default(), 0);
    let mut recalled = history.len();
    history.push(String::new());
    loop {
        cursor_row = draw(&mut terminal, prompt, &line, cursor_row)?;
        let typed = match terminal.read_key_raw()? {
            Key::Enter => Typed::Line(line.text()),
            Key::CtrlC => Typed::Abandoned,
            Key::Char('\x04') if line.text().is_empty() => Typed::End,
            key @ (Key::ArrowUp | Key::ArrowDown | Key::Char('\x10' | '\x0e')) => {
                history[recalled] = line.text();
                recalled = match key {
                    Key::ArrowUp | Key::Char('\x10') => recalled.saturating_sub(1),
                    _ => (recalled + 1).min(history.len() - 1),
                };
                line = Line { before: history[recalled].clone(), after: String::new() };
                continue;
            }
            key => {
                line.press(&key);
                continue;
            }
        };
        line.press(&Key::End);
        draw(&mut terminal, prompt, &line, cursor_row)?;
        return terminal.write_line("").and_then(|()| terminal.flush()).map(|()| typed);
    }
}

/// The text on either side of the cursor.
#[derive(Default)]
struct Line {
    before: String,
    after: String,
}

impl Line {
    fn text(&self) -> String {
        format!("{}{}", self.before, self.after)
    }

    fn press(&mut self, key: &Key) {
        match key {
            Key::ArrowLeft | Key::Char('\x02') => self.before.pop().into_iter().for_each(|it| self.after.insert(0, it)),
            Key::ArrowRight | Key::Char('\x06') if !self.after.is_empty() => self.before.push(self.after.remove(0)),
            Key::Home => *self = Self { before: String::new(), after: self.text() },
            Key::End => *self = Self { before: self.text(), after: String::new() },
            Key::Backspace => drop(self.before.pop()),
            Key::Del | Key::Char('\x04') if !self.after.is_empty() => drop(self.after.remove(0)),
            Key::Char('\x15') => self.before.clear(),
            Key::Char('\x0b') => self.after.clear(),
            Key::Char('\x17') => self.before.truncate(self.before.trim_end().trim_end_matches(|it| it != ' ').len()),
            Key::Tab => self.before.push(' '),
            Key::Char(letter) if !letter.is_control() => self.before.push(*letter),
            _ => {}
        }
    }
}

/// Draws the line over what was there. Returns how many rows the cursor is below the prompt.
fn draw(terminal: &mut Term, prompt: &str, line: &Line, cursor_row: usize) -> io::Result<usize> {
    let columns = terrane_system::terminal::columns().unwrap_or(80);
    let cursor = measure_text_width(prompt) + measure_text_width(&line.before);
    let end = cursor + measure_text_width(&line.after);
    terminal.move_cursor_up(cursor_row)?;
    // The space takes the cursor to the next row when the text has filled one.
    write!(terminal, "\r\x1b[J{prompt}{} \r", line.text())?;
    terminal.move_cursor_up(end / columns - cursor / columns)?;
    terminal.move_cursor_right(cursor % columns)?;
    terminal.flush().map(|()| cursor / columns)
}
