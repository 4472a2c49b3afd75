//! What of a plugin's process is particular to an operating system.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

/// Arranges that the child outlives the signals that ask us to stop, since it has work to finish, and does not
/// outlive us. The thread that spawns it must last as long as it does.
pub(super) fn tie_to_us(command: &mut Command) {
    // A signal to our whole group must not reach it. At a terminal it stays in the group all the same, as a
    // credential helper could not prompt from outside; the signals that a terminal sends are ignored below.
    if File::open("/dev/tty").is_err() {
        command.process_group(0);
    }
    let parent = rustix::process::getpid();
    // SAFETY: between fork and exec this makes only system calls that are safe in a signal handler.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGINT, libc::SIG_IGN);
            libc::signal(libc::SIGHUP, libc::SIG_IGN);
            #[cfg(target_os = "linux")]
            rustix::process::set_parent_process_death_signal(Some(rustix::process::Signal::KILL))?;
            // We may have died before that took effect.
            if rustix::process::getppid() == Some(parent) { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
        });
    }
}

/// Lets the child's timers end up to half a millisecond late. While a Go program works, a thread of its runtime asks to
/// be woken every 20 microseconds, which costs a provider up to a tenth of its time.
#[cfg(target_os = "linux")]
pub(super) fn loosen_timers(command: &mut Command) {
    const SLACK_NANOSECONDS: libc::c_ulong = 500_000;
    // SAFETY: this is one system call, which takes no pointer. If it is refused, the child only costs more.
    unsafe {
        command.pre_exec(|| {
            libc::prctl(libc::PR_SET_TIMERSLACK, SLACK_NANOSECONDS);
            Ok(())
        });
    }
}
