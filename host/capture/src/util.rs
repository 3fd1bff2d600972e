//! Warnings and locks, as every part of the host needs them.

use std::fmt::Display;
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Writes a line to standard error, past the output capturing of `cargo test`, and never panics.
/// Control characters are replaced, so that a kernel's text cannot drive the terminal.
pub fn warn(message: impl Display) {
    let is_control = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    let line = format!("[gpu-printf] {message}\n").replace(is_control, "\u{fffd}");
    // There is nowhere left to report a failure.
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// Locks a mutex even if a holder has panicked. All our mutexes guard data that stays valid then.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A brace format that prints this text.
pub(crate) fn escape_braces(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}
