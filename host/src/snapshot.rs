//! Snapshot tests, on insta. The capture crate makes the text, and knows when two texts match.

use std::fmt::{self, Display, Write};

use gpu_printf_capture::internal::{SnapshotText, asserted_text};
use insta::{Comparator, Settings, Snapshot};

use crate::{Capture, Rules};

/// Compares a [`Capture`]'s [snapshot](Capture::snapshot) with the stored one, through insta. A lost
/// record or a [race](crate::Race) fails the test, whatever is stored. `cargo insta review` accepts
/// a change.
///
/// It takes `capture`, `"name", capture`, or `capture, @"inline snapshot"`. [`Rules`] go after the
/// capture:
///
/// ```
/// # use gpu_printf::{gpu_printf, kernel};
/// # use gpu_printf_host::{Backend, Device, Grid, Kernels, Rules, assert_capture_snapshot};
/// #[kernel]
/// fn third(x: f32, clock: u64) {
///     gpu_printf!("%.2f at %lu\n", x / 3.0, clock);
/// }
/// # let mut module = Device::open(Backend::Cpu)?.load(&Kernels::CPU_ONLY)?;
/// let capture = module.launch::<third>(Grid::new(1, 1), (1.0, 77))?;
/// let rules = Rules::new().ulp(2).redact("clock");
/// assert_capture_snapshot!(capture, rules = rules, @"block 0 thread 0: ~0.3333333f32 at [redacted]");
/// # Ok::<(), gpu_printf_host::Error>(())
/// ```
#[macro_export]
macro_rules! assert_capture_snapshot {
    (@under [$($rules:expr)?], $capture:expr, |$text:ident| $($assertion:tt)*) => {{
        let given: &[&$crate::Rules] = &[$(&$rules,)? &$crate::Rules::new()];
        let rules = given[0];
        // The text borrows the capture, and a `match` keeps that alive even if it is a temporary.
        match $crate::__snapshot_text(&$capture, rules) {
            $text => {
                let _comparator = $crate::__compare_by(rules);
                $crate::__insta::assert_snapshot!($($assertion)*)
            }
        };
    }};
    ($capture:expr, $(rules = $rules:expr,)? @$inline:literal $(,)?) => {
        $crate::assert_capture_snapshot!(
            @under [$($rules)?], $capture, |text| text, @$inline
        )
    };
    ($capture:expr $(, rules = $rules:expr)? $(,)?) => {
        // With no name, insta names the snapshot after the test.
        $crate::assert_capture_snapshot!(None::<&str>, $capture $(, rules = $rules)?)
    };
    ($name:expr, $capture:expr $(, rules = $rules:expr)? $(,)?) => {
        $crate::assert_capture_snapshot!(
            @under [$($rules)?],
            $capture,
            // insta reads a file without its last newline, and ignores white space at the end.
            |text| $name, $crate::__Trimmed(&text), stringify!($capture)
        )
    };
}

/// The text to compare. It panics if no stored text could be right.
#[track_caller]
pub fn snapshot_text<'a>(capture: &'a Capture, rules: &Rules) -> SnapshotText<'a> {
    match asserted_text(capture, rules) {
        Ok(text) => text,
        Err(unstable) => panic!("{unstable}"),
    }
}

/// Displays a text without the white space at its end.
pub struct Trimmed<T>(pub T);

impl<T: Display> Display for Trimmed<T> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        /// Holds white space back until other text follows it.
        struct Holder<W> {
            out: W,
            held: String,
        }

        impl<W: Write> Write for Holder<W> {
            fn write_str(&mut self, text: &str) -> fmt::Result {
                let (kept, space) = text.split_at(text.trim_end().len());
                if !kept.is_empty() {
                    self.out.write_str(&std::mem::take(&mut self.held))?;
                    self.out.write_str(kept)?;
                }
                self.held.write_str(space)
            }
        }

        write!(Holder { out, held: String::new() }, "{}", self.0)
    }
}

/// Makes insta compare by these rules, until the result is dropped.
pub fn compare_by(rules: &Rules) -> impl Sized + use<> {
    let mut settings = Settings::clone_current();
    let usual = settings.comparator().dyn_clone();
    settings.set_comparator(Box::new(ByRules { rules: rules.clone(), usual }));
    settings.bind_to_scope()
}

struct ByRules {
    rules: Rules,
    /// What compares snapshots that have no tolerance.
    usual: Box<dyn Comparator>,
}

impl Comparator for ByRules {
    fn matches(&self, stored: &Snapshot, new: &Snapshot) -> bool {
        match stored.as_text().zip(new.as_text()) {
            // Any other comparison first copies both texts several times.
            Some((stored, new)) if stored.matches_fully(new) => true,
            Some((stored, new)) if self.rules.is_tolerant() => {
                // insta copies a text three times to give it out, which takes longer than comparing.
                std::thread::scope(|scope| {
                    let stored = scope.spawn(|| stored.to_string());
                    let new = new.to_string();
                    stored.join().is_ok_and(|stored| self.rules.snapshots_match(&stored, &new))
                })
            }
            _ => self.usual.matches(stored, new),
        }
    }

    fn matches_fully(&self, stored: &Snapshot, new: &Snapshot) -> bool {
        match self.rules.is_tolerant() {
            true => self.matches(stored, new),
            false => self.usual.matches_fully(stored, new),
        }
    }

    fn dyn_clone(&self) -> Box<dyn Comparator> {
        Box::new(Self { rules: self.rules.clone(), usual: self.usual.dyn_clone() })
    }
}

#[cfg(test)]
mod tests {
    use super::Trimmed;

    #[test]
    fn only_the_white_space_at_the_very_end_is_trimmed() {
        let parts = [" a \n", "", "\n", "b\n", " ", "\n"];
        let text = std::fmt::from_fn(|out| parts.iter().try_for_each(|part| out.write_str(part)));
        assert_eq!(Trimmed(text).to_string(), " a \n\nb");
    }
}
