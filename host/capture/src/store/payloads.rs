//! Reads records without their threads, for rendering. It passes from one run to the next at almost no
//! cost, which matters where each block has only one record.

use super::packed::{Alike, HEAD, Run, take_record};

/// The sites and payloads of some runs that lie end to end in a packed batch.
#[derive(Clone, Copy, Default)]
pub(crate) struct Payloads<'a> {
    bytes: &'a [u8],
    /// How many of those come after the run that is being read.
    after_run: usize,
}

impl<'a> From<&Run<'a>> for Payloads<'a> {
    fn from(run: &Run<'a>) -> Self {
        Self::new(run.onward(), run.size())
    }
}

impl<'a> Payloads<'a> {
    /// The first `in_run` bytes are records, and the others are whole runs.
    pub fn new(bytes: &'a [u8], in_run: usize) -> Self {
        Self { bytes, after_run: bytes.len() - in_run }
    }

    /// The bytes that are left. Each payload is a part of them.
    #[inline]
    pub fn onward(&self) -> &'a [u8] {
        self.bytes
    }

    /// Whether a run has just ended.
    #[inline(always)]
    pub fn is_between_runs(&self) -> bool {
        self.bytes.len() == self.after_run
    }

    /// How many bytes are left of the run. If there are none, it goes on to the next run.
    #[inline(always)]
    pub fn left_in_run(&mut self) -> usize {
        if self.is_between_runs() {
            let mut rest = self.bytes;
            if Run::take_first(&mut rest).is_some() {
                self.bytes = &self.bytes[HEAD..];
                self.after_run = rest.len();
            }
        }
        self.bytes.len() - self.after_run
    }

    /// Takes the run's first records for as long as they are alike. `most` says how many are wanted
    /// of their size.
    #[inline]
    pub fn take_alike(&mut self, most: impl FnOnce(usize) -> usize) -> Option<Alike<'a>> {
        let left = self.left_in_run();
        let alike = Alike::at_start_of(&self.bytes[..left], most)?;
        self.bytes = &self.bytes[alike.bytes.len()..];
        Some(alike)
    }
}

impl<'a> Iterator for Payloads<'a> {
    type Item = (u16, &'a [u8]);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.left_in_run();
        take_record(&mut self.bytes).map(|(_, site, payload)| (site, payload))
    }
}
