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
        let StoredRecord { origin, site, payload } = self.run.next()?;
        Some(Record::new(&self.capture.sites, site, origin, payload).in_launch(self.launch))
    }

    /// Adds to `records` until it has [`MOST_SIFTED`](super::MOST_SIFTED), or there are no more.
    #[cfg(feature = "query")]
    #[inline(never)]
    pub fn fill(
        &mut self,
        records: &mut Vec<Record<'a>>,
        next_run: &mut dyn FnMut() -> Option<Run<'a>>,
    ) {
        use super::MOST_SIFTED;
        let sites = &self.capture.sites;
        while records.len() < MOST_SIFTED
            && (self.run.size() > 0 || self.begin_run(&mut *next_run).is_some())
        {
            // A copy can be kept in registers.
            let Self { mut run, launch, .. } = self.clone();
            if let Some((site, alike)) = run.take_alike(MOST_SIFTED - records.len()) {
                let first = Record::new(sites, site, Default::default(), &[]).in_launch(launch);
                records.extend(alike.map(|(origin, payload)| first.with(origin, payload)));
            }
            for _ in records.len()..MOST_SIFTED {
                let Some(StoredRecord { origin, site, payload }) = run.next() else { break };
                records.push(Record::new(sites, site, origin, payload).in_launch(launch));
            }
            self.run = run;
        }
    }

    #[inline(never)]
    fn begin_run(&mut self, next_run: impl FnOnce() -> Option<Run<'a>>) -> Option<()> {
        self.run = next_run()?;
        self.launch = self.capture.launches.with_tag(self.run.launch());
        Some(())
    }
}
