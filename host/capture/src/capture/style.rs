//! How a view spells records.

use gpu_printf_spec::render::{Plan, Text};

use super::Record;
use crate::store::Entry;

/// Gives each record's text. Most records go through their site's plan, many at a time.
pub(crate) trait Style: Sync {
    /// Whether its plans leave out what can differ between runs and back ends.
    fn is_stable(&self) -> bool {
        false
    }

    /// A plan that gives what [`render`](Self::render) does, for each of a site's records on which
    /// it does not fail.
    fn plan<'a>(&'a self, number: usize, entry: &'a Entry) -> Option<&'a Plan>;

    /// Appends the text of any record. That may lack its launch and its thread.
    fn render(&self, record: &Record, out: &mut Text);
}

/// The text as it was printed.
pub(crate) struct AsPrinted;

impl Style for AsPrinted {
    fn plan<'a>(&'a self, _: usize, entry: &'a Entry) -> Option<&'a Plan> {
        (!entry.site.is_scanned).then(|| entry.text_plan(false))
    }

    fn render(&self, record: &Record, out: &mut Text) {
        record.render(false, out);
    }
}

/// Another style, in which the records of some sites have no text, because they are shown in a grid.
pub(crate) struct Without<S> {
    pub is_left_out: fn(&Entry) -> bool,
    pub style: S,
}

impl<S: Style> Style for Without<S> {
    fn is_stable(&self) -> bool {
        self.style.is_stable()
    }

    fn plan<'a>(&'a self, number: usize, entry: &'a Entry) -> Option<&'a Plan> {
        self.style.plan(number, entry).filter(|_| !(self.is_left_out)(entry))
    }

    fn render(&self, record: &Record, out: &mut Text) {
        if !(self.is_left_out)(record.entry) {
            self.style.render(record, out);
        }
    }
}
