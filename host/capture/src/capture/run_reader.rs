//! Turns runs into records, whether the runs are a whole capture's or one job's.

use super::source::{Launch, UNKNOWN_LAUNCH};
use super::{Capture, Record};
use crate::store::{Run, StoredRecord};

#[derive(Clone)]
pub(crate) struct RunReader<'a> {
    capture: &'a Capture,
    /// What is left of the run that is being read, and its launch.
    pub run: Run<'a>,
    launch: &'a Launch,
}

impl<'a> RunReader<'a> {
    pub fn new(capture: &'a Capture) -> Self {
        Self { capture, run: Run::default(), launch: &UNKNOWN_LAUNCH }
    }

    /// The next record. It calls `next_run` whenever it has used a run up.
    #[inline(always)]
    pub fn next(&mut self, mut next_run: impl FnMut() -> Option<Run<'a>>) -> Option<Record<'a>> {
        while self.run.size() == 0 {
            self.begin_run(&mut next_run)?;
        }
        self.next_in_run()
    }

    #[inline(always)]
    pub fn next_in_run(&mut self) -> Option<Record<'a>> {
        let StoredRecord { origin, site, payload } = self.run.next()?;
        Some(Record::new(&self.capture.sites, site, origin, payload).in_launch(self.launch))
    }

    #[inline(never)]
    fn begin_run(&mut self, next_run: impl FnOnce() -> Option<Run<'a>>) -> Option<()> {
        self.run = next_run()?;
        self.launch = self.capture.launches.with_tag(self.run.launch());
        Some(())
    }
}
