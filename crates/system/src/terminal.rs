//! The terminal that the user types at.

use std::io;

use rustix::termios::{LocalModes, OptionalActions, Termios, tcgetattr, tcsetattr};

/// Whether the process has a controlling terminal.
pub(crate) fn is_attached() -> bool {
    std::fs::File::open("/dev/tty").is_ok()
}

/// What is typed is not shown until this is dropped.
pub struct HiddenTyping(Termios);

impl HiddenTyping {
    /// `None` where the input is no terminal, so that nothing echoes it.
    pub fn start() -> Option<Self> {
        let settings = tcgetattr(io::stdin()).ok()?;
        let mut silent = settings.clone();
        silent.local_modes.remove(LocalModes::ECHO);
        tcsetattr(io::stdin(), OptionalActions::Now, &silent).ok().map(|()| Self(settings))
    }
}

impl Drop for HiddenTyping {
    fn drop(&mut self) {
        // This fails only if the terminal is gone.
        let _ = tcsetattr(io::stdin(), OptionalActions::Now, &self.0);
    }
}

/// The width of the terminal on stdout.
pub fn columns() -> Option<usize> {
    rustix::termios::tcgetwinsize(std::io::stdout()).ok().map(|size| size.ws_col.into()).filter(|columns| *columns > 0)
}
