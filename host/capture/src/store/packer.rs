//! Packs records into batches without sorting them, for sources that are mostly in order already:
//! a capture file, or another capture. A record that is out of order starts a new batch.

use std::io;
use std::sync::Arc;

use super::packed::{BatchWriter, HEAD, Key, copy_words};
use super::{BATCH_SIZE, InBlock, Merge, Origin, Run, SpillList, SpillWriter, StoredRecord};

/// How many bytes of batches stay in memory before the rest go to a temporary file.
const BUDGET: usize = 2 << 20;
/// So many bytes need no temporary file: they stay in memory if none can be written.
const BUDGET_WITHOUT_FILE: usize = 64 << 20;
/// How many bytes of batches are gathered to see whether their keys overlap.
const SAMPLE: usize = 4 << 20;
/// How many bytes of batches that overlap are gathered and merged, before they are stored.
const GROUP: usize = 16 << 20;

struct PackedBatch {
    bytes: Arc<[u8]>,
    /// The keys of its first and last records.
    start: Key,
    end: Key,
    records: u64,
}

impl PackedBatch {
    /// The memory that it takes.
    fn size(&self) -> usize {
        self.bytes.len() + size_of::<Self>()
    }
}

/// Cuts records into batches, in memory.
#[derive(Default)]
pub(crate) struct Batcher {
    closed: Vec<PackedBatch>,
    /// The open batch.
    writer: BatchWriter,
    /// The key of its first record.
    start: Key,
    /// Where its last run starts.
    run: Option<Origin>,
    records: u64,
}

impl Batcher {
    #[inline(always)]
    pub fn push(&mut self, StoredRecord { origin, site, payload }: StoredRecord) {
        if self.run.is_none_or(|run| origin != (Origin { thread: origin.thread, ..run })) {
            self.start_run(origin);
        }
        self.push_in_block(InBlock { thread: origin.thread, site, payload });
    }

    /// Adds records of the same block as the latest, and returns how many. It is not inlined, so that its
    /// loop has the registers to itself.
    #[inline(never)]
    pub fn extend<'a>(&mut self, mut records: impl Iterator<Item = InBlock<'a>>) -> u64 {
        let mut total = 0;
        loop {
            let (added, refused) = self.writer.extend(BATCH_SIZE, &mut records);
            self.records += added;
            total += added;
            let Some(record) = refused else { return total };
            self.push_in_block(record);
            total += 1;
        }
    }

    #[inline(always)]
    fn push_in_block(&mut self, InBlock { thread, site, payload }: InBlock) {
        if thread < self.writer.thread() || self.writer.size() >= BATCH_SIZE {
            self.start_run(Origin { thread, ..self.run.expect("a record came before") });
        }
        copy_words(payload, self.writer.record(thread, site, payload.len()));
        self.records += 1;
    }

    /// The key of the open batch's last record.
    fn end(&self) -> Option<Key> {
        self.run.map(|run| Origin { thread: self.writer.thread(), ..run }.key())
    }

    #[inline(never)]
    fn start_run(&mut self, origin: Origin) {
        // The run's head must leave room, or the batch would end in a run with no record.
        if self.writer.size() + HEAD >= BATCH_SIZE || Some(origin.key()) < self.end() {
            self.close();
        }
        if self.run.replace(origin).is_none() {
            self.start = origin.key();
        }
        self.writer.start_block(origin);
    }

    /// Ends the open batch.
    pub fn close(&mut self) {
        let Some(end) = self.end() else { return };
        self.run = None;
        self.closed.push(PackedBatch {
            bytes: self.writer.finish().into(),
            start: self.start,
            end,
            records: std::mem::take(&mut self.records),
        });
    }
}

/// Stores batches, in memory and then in a temporary file.
pub(crate) struct Packer {
    stored: SpillWriter,
    open: Batcher,
    /// The latest batches, which are not yet stored, and the memory that they take.
    group: Vec<PackedBatch>,
    group_size: usize,
    records: u64,
}

impl Packer {
    pub fn new() -> Self {
        Self::with_budget(BUDGET)
    }

    /// A packer that keeps so many bytes of batches in memory.
    pub fn with_budget(budget: usize) -> Self {
        let stored = SpillWriter::new(budget);
        Self { stored, open: Batcher::default(), group: Vec::new(), group_size: 0, records: 0 }
    }

    #[inline]
    pub fn push(&mut self, record: StoredRecord) -> io::Result<()> {
        self.open.push(record);
        self.open.closed.pop().map_or(Ok(()), |batch| self.add(batch))
    }

    /// Takes the batches that another thread has packed and closed.
    pub fn take_batches(&mut self, batcher: &mut Batcher) -> io::Result<()> {
        batcher.closed.drain(..).try_for_each(|batch| self.add(batch))
    }

    /// Long-running threads have records in every batch, and a reader that merged all those batches
    /// would need a page of each in memory at once. So a group whose batches overlap is merged now,
    /// into batches that follow one another.
    fn add(&mut self, batch: PackedBatch) -> io::Result<()> {
        let size_before = self.group_size;
        self.group_size += batch.size();
        self.records += batch.records;
        self.group.push(batch);
        let is_full = self.group_size >= GROUP;
        let has_sample = size_before < SAMPLE && self.group_size >= SAMPLE;
        if (is_full || has_sample) && !self.group_overlaps() {
            // Batches that are freed a few at a time leave their memory for the next to use.
            return self.store_first(self.surplus());
        }
        if is_full { self.merge_group() } else { Ok(()) }
    }

    /// Whether the group's first quarter reaches past the start of its last. Neighbours may overlap.
    fn group_overlaps(&self) -> bool {
        let quarter = self.group.len() / 4;
        let end = self.group.iter().take(quarter).map(|batch| batch.end).max();
        end > self.group.iter().rev().take(quarter).map(|batch| batch.start).min()
    }

    /// How many of the first batches must go, for the group to be well short of a sample.
    fn surplus(&self) -> usize {
        let mut size = 0;
        let last_to_go = self.group.iter().rposition(|batch| {
            size += batch.size();
            size > SAMPLE / 8 * 7
        });
        last_to_go.map_or(0, |last| last + 1)
    }

    fn store_first(&mut self, count: usize) -> io::Result<()> {
        let later = self.group.split_off(count);
        self.group_size = later.iter().map(PackedBatch::size).sum();
        std::mem::replace(&mut self.group, later)
            .into_iter()
            .try_for_each(|batch| self.store(batch))
    }

    fn merge_group(&mut self) -> io::Result<()> {
        self.group_size = 0;
        let mut group = SpillWriter::new(usize::MAX);
        for batch in self.group.drain(..) {
            group.keep(batch.bytes);
        }
        let mut merged = Batcher::default();
        for run in Merge::new(&group.read()?) {
            for record in run {
                merged.push(record);
            }
            merged.closed.drain(..).try_for_each(|batch| self.store(batch))?;
        }
        merged.close();
        merged.closed.into_iter().try_for_each(|batch| self.store(batch))
    }

    fn store(&mut self, PackedBatch { bytes, .. }: PackedBatch) -> io::Result<()> {
        if !self.stored.has_room(bytes.len()) {
            let spilled = self.stored.spill(&bytes);
            if spilled.is_ok() || self.stored.size() >= BUDGET_WITHOUT_FILE {
                return spilled;
            }
        }
        self.stored.keep(bytes);
        Ok(())
    }

    /// The batches, and how many records they hold.
    pub fn finish(mut self) -> io::Result<(SpillList, u64)> {
        self.open.close();
        if let Some(batch) = self.open.closed.pop() {
            self.add(batch)?;
        }
        self.store_first(self.group.len())?;
        Ok((self.stored.read()?, self.records))
    }
}

/// Repacks the batches if so many overlap that merging them would keep too many pages in memory.
/// It samples one batch in 1,024 to find out.
pub(crate) fn merge_overlapping(batches: SpillList) -> SpillList {
    const MOST_OVERLAPPING: usize = 1024;
    let keys = |batch| Run::all_in(batch).flatten().map(|record| record.origin.key());
    let samples: Vec<_> = batches.iter().step_by(MOST_OVERLAPPING).collect();
    if !samples.windows(2).any(|pair| keys(pair[0]).last() > keys(pair[1]).next()) {
        return batches;
    }
    let mut packer = Packer::new();
    let packed = batches.iter().try_for_each(|batch| {
        batches.release();
        Run::all_in(batch).flatten().try_for_each(|record| packer.push(record))
    });
    // If the disk is full, the old batches are still correct, and only need more memory to read.
    packed.and_then(|()| packer.finish()).map_or(batches, |(packed, _)| packed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_overlapping_batches_become_few_with_the_same_order() {
        let mut batches = SpillWriter::new(0);
        let mut writer = BatchWriter::default();
        for round in 0..2100u32 {
            writer.start_block(Origin { block_size: [8, 1], ..Origin::default() });
            for thread in 0..8 {
                writer.record(thread, 0, 1024).copy_from_slice(&round.to_le_bytes().repeat(256));
            }
            batches.push(writer.finish()).unwrap();
        }
        let overlapping = batches.read().unwrap();
        let merged = merge_overlapping(overlapping.clone());
        assert!(merged.iter().count() < 200);
        assert!(Merge::new(&merged).flatten().eq(Merge::new(&overlapping).flatten()));
    }

    #[test]
    fn threads_that_take_turns_keep_their_order_in_few_batches() {
        let mut packer = Packer::new();
        let rounds = 3 * GROUP as u32 / 4096 / 8;
        for (round, thread) in
            (0..rounds).flat_map(|round| (0..8).map(move |thread| (round, thread)))
        {
            let origin = Origin { thread, block_size: [8, 1], ..Origin::default() };
            packer
                .push(StoredRecord { origin, site: 0, payload: &round.to_le_bytes().repeat(1024) })
                .unwrap();
        }
        let (batches, count) = packer.finish().unwrap();
        let round = |payload: &[u8]| u32::from_le_bytes(*payload.last_chunk().unwrap());
        let read = Merge::new(&batches)
            .flatten()
            .map(|record| (record.origin.thread, round(record.payload)));
        assert!(read.eq((0..8).flat_map(|thread| (0..rounds).map(move |round| (thread, round)))));
        assert_eq!(count, 8 * u64::from(rounds));
        assert!(batches.iter().count() < rounds as usize / 2);
    }
}
