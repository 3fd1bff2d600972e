//! Work that needs no order. Records go through a sieve as they lie in a file or in a batch, a few
//! hundred at a time and on every core, and only those that it keeps are stored.

use std::io;

use super::Record;
use crate::store::{Batcher, Packer, StoredRecord};

/// The most records that a sieve gets at once. They fit in the CPU's fastest caches.
pub(crate) const MOST_SIFTED: usize = 512;

/// Looks at records, and chooses among them. Each job that is under way has a sieve of its own.
pub(crate) trait Sieve: Send {
    /// Removes the records that are not to be stored.
    fn sift(&mut self, records: &mut Vec<Record>);

    /// Hands over what it has learned in one job. Jobs end one at a time, in an order that keeps
    /// each thread's records in theirs.
    fn end_job(&mut self);

    /// Whether it need not see the records at all.
    fn keeps_all(&self) -> bool {
        false
    }
}

/// The sieve that keeps everything.
impl Sieve for () {
    fn sift(&mut self, _: &mut Vec<Record>) {}
    fn end_job(&mut self) {}
    fn keeps_all(&self) -> bool {
        true
    }
}

/// Makes the sieves for one pass over some records.
pub(crate) type NewSieve<'s> = dyn Fn() -> Box<dyn Sieve + 's> + 's;

/// A job's sieve, and the records that it has kept.
pub(crate) struct Sifter<'s> {
    sieve: Box<dyn Sieve + 's>,
    kept: Batcher,
}

impl<'s> Sifter<'s> {
    pub fn new(sieve: Box<dyn Sieve + 's>) -> Self {
        Self { sieve, kept: Batcher::default() }
    }

    /// Where records can go directly, if the sieve keeps them all.
    pub fn bypass(&mut self) -> Option<&mut Batcher> {
        self.sieve.keeps_all().then_some(&mut self.kept)
    }

    /// Packs those of `records` that pass the sieve, and empties the list.
    pub fn sift(&mut self, records: &mut Vec<Record>) {
        self.sieve.sift(records);
        for record in &*records {
            let Record { origin, number: site, .. } = *record;
            self.kept.push(StoredRecord { origin, site, payload: record.payload() });
        }
        records.clear();
    }

    /// Like [`sift`](Self::sift), for a job's last records.
    pub fn sift_last(&mut self, records: &mut Vec<Record>) {
        self.sift(records);
        self.kept.close();
    }

    pub fn end_job(&mut self, packer: &mut Packer) -> io::Result<()> {
        self.sieve.end_job();
        packer.take_batches(&mut self.kept)
    }
}

#[cfg(feature = "query")]
impl super::Capture {
    /// A capture of the records that pass a sieve. `advance` is told of each number of records done.
    pub(crate) fn sifted(
        &self,
        new_sieve: &NewSieve,
        advance: &mut dyn FnMut(u64),
    ) -> io::Result<Self> {
        use crate::store::{BATCH_SIZE, Run};

        struct Job<'a, 's> {
            batches: Vec<&'a [u8]>,
            sifter: Sifter<'s>,
            records: u64,
        }

        let mut batches = self.batches.iter();
        let mut packer = Packer::new();
        crate::parallel::in_order(
            || Job { batches: Vec::new(), sifter: Sifter::new(new_sieve()), records: 0 },
            |job| {
                let mut size = 0;
                while size < BATCH_SIZE / 2
                    && let Some(batch) = batches.next()
                {
                    size += batch.len();
                    job.batches.push(batch);
                }
                !job.batches.is_empty()
            },
            |job| {
                let mut records = Vec::with_capacity(MOST_SIFTED);
                let mut runs = job.batches.drain(..).flat_map(Run::all_in);
                let mut reader = super::run_reader::RunReader::new(self);
                loop {
                    reader.fill(&mut records, &mut || runs.next());
                    job.records += records.len() as u64;
                    if records.len() < MOST_SIFTED {
                        return job.sifter.sift_last(&mut records);
                    }
                    job.sifter.sift(&mut records);
                }
            },
            |job| {
                self.batches.release();
                advance(std::mem::take(&mut job.records));
                job.sifter.end_job(&mut packer)
            },
        )?;
        let (batches, len) = packer.finish()?;
        Ok(Self { batches, len, ..self.clone() })
    }
}
