//! Work that needs the records in order. It is cut into parts, each for one job.

use std::collections::VecDeque;

use super::run_reader::RunReader;
use super::{Capture, Record};
use crate::store::{Merge, Run};

/// Records that follow one another in a capture. Iterating over it uses it up.
#[derive(Clone)]
pub(crate) struct Part<'a> {
    pub reader: RunReader<'a>,
    /// The runs after the one that is being read.
    pub runs: VecDeque<Run<'a>>,
}

impl<'a> Part<'a> {
    pub fn new(capture: &'a Capture) -> Self {
        Self { reader: RunReader::new(capture), runs: VecDeque::new() }
    }

    /// Takes about `size` bytes of records, and says whether there were any.
    pub fn refill(&mut self, runs: &mut Merge<'a>, size: usize) -> bool {
        let mut taken = 0;
        while taken < size
            && let Some(run) = runs.next()
        {
            taken += run.size() + size_of::<Run>();
            self.runs.push_back(run);
        }
        taken > 0
    }

    /// Replaces `records` with its next few hundred, and says whether there are any.
    #[cfg(feature = "report")]
    pub fn next_records(&mut self, records: &mut Vec<Record<'a>>) -> bool {
        records.clear();
        self.reader.fill(records, &mut || self.runs.pop_front());
        !records.is_empty()
    }

    #[cfg(feature = "export")]
    pub fn is_empty(&self) -> bool {
        self.reader.run.size() == 0 && self.runs.is_empty()
    }
}

impl<'a> Iterator for Part<'a> {
    type Item = Record<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Record<'a>> {
        self.reader.next(|| self.runs.pop_front())
    }
}
