//! Turns runs of records into text, many records at a time.

use gpu_printf_spec::render::{Columns, Pending, Text};

use super::{Capture, record_outside_launch};
use crate::Kind;
use crate::store::{Alike, Run, SHORT_PREFIX, Sites, StoredRecord};

pub(super) struct Renderer<'a> {
    sites: &'a Sites,
    columns: Columns,
    /// What `columns` has not yet taken of the latest run.
    run: Run<'a>,
    pub text: Text,
}

impl<'a> Renderer<'a> {
    pub fn new(capture: &'a Capture) -> Self {
        let columns = Columns::new(capture.sites.len(), false);
        Self { sites: &capture.sites, columns, run: Run::default(), text: Text::new() }
    }

    /// Replaces its text with that of the next records. It pauses soon after `limit` bytes, and
    /// returns whether it has come to the end of `runs` instead.
    pub fn render(&mut self, runs: &mut dyn Iterator<Item = Run<'a>>, limit: usize) -> bool {
        let sites = self.sites;
        self.text.clear();
        while self.text.len() < limit {
            if let Some(Pending { site, payload }) = self.columns.write(&mut self.text, drop) {
                let record = record_outside_launch(sites, site, payload);
                if record.site().kind != Kind::Cell {
                    record.render(false, &mut self.text);
                }
                continue;
            }
            while !self.fill() {
                let Some(run) = runs.next() else { break };
                self.run = run;
            }
            if self.columns.is_empty() {
                return true;
            }
            self.columns.render(&|site| sites[usize::from(site)].whole_plan());
        }
        false
    }

    /// Moves records from the run to the columns, and returns whether those are full.
    #[inline(never)]
    fn fill(&mut self) -> bool {
        std::hint::black_box(
            self.run.onward().iter().step_by(64).take(128).fold(0, |all, byte| all | byte),
        );
        if let Some(Alike { site, size, bytes }) =
            self.run.take_alike(|size| self.columns.room_for(size))
        {
            self.columns.fill_alike(site, bytes, size, SHORT_PREFIX);
        }
        // A copy can be kept in registers.
        let mut run = self.run.clone();
        let pending = |StoredRecord { site, payload, .. }| Pending { site, payload };
        let is_full = self.columns.fill(run.onward(), run.by_ref().map(pending));
        self.run = run;
        is_full
    }
}
