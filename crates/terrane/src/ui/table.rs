//! Aligned columns that fit the terminal.

use std::io::{self, IsTerminal};

use super::Ui;
use crate::context::setting;

const GAP: usize = 3;
/// No column is cut to less.
const NARROWEST: usize = 12;
/// Where there is no terminal to fit, one long cell is still not to push all the others aside.
const WIDEST_PADDING: usize = 120;

impl Ui {
    /// The width to fit, if a person is watching or `COLUMNS` says so.
    pub fn width(&self) -> Option<usize> {
        let of_terminal = || io::stdout().is_terminal().then(terrane_system::terminal::columns)?;
        setting("COLUMNS").and_then(|columns| columns.parse().ok()).or_else(of_terminal)
    }

    /// Ends with an empty line. Without rows it prints nothing, and neither does it print empty headings.
    pub fn table<const N: usize>(&self, headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
        let mut rows: Vec<_> = rows.into_iter().collect();
        if rows.is_empty() {
            return;
        }
        if headings.iter().any(|heading| !heading.is_empty()) {
            rows.insert(0, headings.map(str::to_owned));
        }
        let lines = lay_out(rows, self.width());
        self.write(|out| writeln!(out, "{}\n", lines.join("\n")));
    }
}

fn lay_out<const N: usize>(rows: Vec<[String; N]>, room: Option<usize>) -> Vec<String> {
    // Whoever can name an object must not get to send commands to the terminal.
    let rows: Vec<_> = rows.into_iter().map(|row| row.map(|cell| cell.replace(char::is_control, "\u{fffd}"))).collect();
    let mut widths: [usize; N] = std::array::from_fn(|column| {
        let widths = rows.iter().map(|row| row[column].chars().count());
        widths.filter(|width| room.is_some() || *width <= WIDEST_PADDING).max().unwrap_or(0)
    });
    while room.is_some_and(|room| widths.iter().sum::<usize>() + GAP * (N - 1) > room)
        && let Some(widest) = widths.iter_mut().max().filter(|widest| **widest > NARROWEST)
    {
        *widest -= 1;
    }
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| match room {
            Some(_) => format!("{:width$}", shortened(cell, width)),
            None => format!("{cell:width$}"),
        });
        cells.collect::<Vec<_>>().join(&" ".repeat(GAP)).trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// Without its middle: ids differ at their ends.
fn shortened(cell: &str, width: usize) -> String {
    let length = cell.chars().count();
    if length <= width {
        return cell.to_owned();
    }
    let start = (width - 1) / 3;
    cell.chars().take(start).chain(['…']).chain(cell.chars().skip(length - (width - 1 - start))).collect()
}

#[cfg(test)]
mod tests {
    use super::lay_out;

    #[test]
    fn the_widest_column_gives_way_and_only_to_a_terminal() {
        let rows = || vec![["type".to_owned(), "arn:aws:iam::123456789012:role/web\u{1b}".to_owned()]];
        assert_eq!(lay_out(rows(), None), ["type   arn:aws:iam::123456789012:role/web\u{fffd}"]);
        assert_eq!(lay_out(rows(), Some(23)), ["type   arn:a…:role/web\u{fffd}"]);
    }
}
