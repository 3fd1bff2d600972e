//! A k-way merge of packed batches. Where keys are equal the earlier batch comes first, which keeps
//! each thread's records in the order in which it printed them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::packed::{HEAD, Key};
use super::prefetch::prefetch;
use super::{Payloads, Run, SpillList};

/// How many bytes are read between calls that let the system drop the temporary file's pages.
const RELEASE_EVERY: usize = 4 << 20;

/// Yields every record in order, in the longest runs that it can.
#[derive(Clone)]
pub(crate) struct Merge<'a> {
    batches: &'a SpillList,
    /// How far each batch has been read.
    cursors: Vec<BatchCursor<'a>>,
    /// The batch whose next record is the earliest. It usually stays the earliest for many runs, so
    /// it is kept out of the heap.
    earliest: Option<usize>,
    /// The other batches that have records left, by the key of their next record and their index.
    waiting: BinaryHeap<Reverse<(Key, usize)>>,
    /// The bytes that have been read since pages were last released.
    unreleased: usize,
    wrap: Option<Wrap>,
}

#[derive(Clone)]
struct BatchCursor<'a> {
    whole: &'a [u8],
    /// What is left of the run that is being read.
    run: Run<'a>,
    /// The runs after it.
    rest: &'a [u8],
}

/// If the launches' tags have wrapped past 2³², the later launches have the lower tags. The batches
/// are then merged twice: first for the tags from `first_tag` on, and then for those below it.
#[derive(Clone, Copy)]
struct Wrap {
    first_tag: u32,
    is_second_pass: bool,
}

impl<'a> Merge<'a> {
    pub fn new(batches: &'a SpillList) -> Self {
        let cursors = batches
            .iter()
            .map(|batch| BatchCursor { whole: batch, run: Run::default(), rest: batch })
            .collect();
        let mut merge = Self {
            batches,
            cursors,
            earliest: None,
            waiting: BinaryHeap::new(),
            unreleased: 0,
            wrap: None,
        };
        for batch in 0..merge.cursors.len() {
            let key = merge.next_key(batch);
            merge.waiting.extend(key.map(|key| Reverse((key, batch))));
            // Reading a batch's first key touches one page, and Linux maps in 64 KiB around it.
            merge.note_read(64 << 10);
        }
        merge
    }

    /// Starts at the launch that has `first_tag`, and ends with those that have lower tags.
    pub fn wrapping(batches: &'a SpillList, first_tag: u32) -> Self {
        Self { wrap: Some(Wrap { first_tag, is_second_pass: false }), ..Self::new(batches) }
    }

    #[cold]
    fn next_across_wrap(&mut self, wrap: Wrap) -> Option<Run<'a>> {
        while let Some((run, _)) = self.next_by_key(0) {
            if (run.launch() < wrap.first_tag) == wrap.is_second_pass {
                return Some(run);
            }
        }
        if wrap.is_second_pass {
            return None;
        }
        *self =
            Self { wrap: Some(Wrap { is_second_pass: true, ..wrap }), ..Self::new(self.batches) };
        self.next()
    }

    #[inline(always)]
    fn next_key(&mut self, batch: usize) -> Option<Key> {
        let BatchCursor { run, rest, .. } = &mut self.cursors[batch];
        if run.size() == 0 {
            *run = Run::take_first(rest).unwrap_or_default();
            // Otherwise a merge of short runs mostly waits for memory.
            prefetch(&rest[..rest.len().min(2 * HEAD)]);
        }
        run.first_key()
    }

    fn note_read(&mut self, bytes: usize) {
        self.unreleased += bytes;
        if self.unreleased >= RELEASE_EVERY {
            self.unreleased = 0;
            self.batches.release();
        }
    }

    /// The next run. The payloads are its own, and those of as many runs after it as come next too and
    /// start within `reach` bytes. Those runs are then passed.
    #[inline(always)]
    fn next_by_key(&mut self, reach: usize) -> Option<(Run<'a>, Payloads<'a>)> {
        let batch = self.earliest.take().or_else(|| Some(self.waiting.pop()?.0.1))?;
        let rival = self.waiting.peek().map(|rival| rival.0);
        let is_early = |key| rival.is_none_or(|rival| (key, batch) < rival);
        let BatchCursor { whole, run: left, rest } = &mut self.cursors[batch];
        let bytes = &whole[whole.len() - rest.len() - left.size()..];
        let run = left.take_while_key(is_early);
        let mut ahead = *rest;
        while left.size() == 0
            && bytes.len() - ahead.len() < reach
            && Run::take_first(&mut ahead).is_some_and(|run| is_early(run.last_key()))
        {
            *rest = ahead;
        }
        let bytes = &bytes[..bytes.len() - rest.len() - left.size()];
        self.earliest = match self.next_key(batch) {
            Some(key) if is_early(key) => Some(batch),
            Some(key) => (self.waiting.peek_mut())
                .map(|mut rival| std::mem::replace(&mut rival.0, (key, batch)).1),
            None => None,
        };
        self.note_read(bytes.len());
        let payloads = Payloads::new(bytes, run.size());
        Some((run, payloads))
    }

    /// The next records, without their threads. They are one run, or about `size` bytes at the most.
    #[inline(never)]
    pub fn next_payloads(&mut self, size: usize) -> Option<Payloads<'a>> {
        match self.wrap {
            None => self.next_by_key(size).map(|(_, payloads)| payloads),
            Some(wrap) => self.next_across_wrap(wrap).as_ref().map(Payloads::from),
        }
    }
}

impl<'a> Iterator for Merge<'a> {
    type Item = Run<'a>;

    fn next(&mut self) -> Option<Run<'a>> {
        match self.wrap {
            None => self.next_by_key(0).map(|(run, _)| run),
            Some(wrap) => self.next_across_wrap(wrap),
        }
    }
}
