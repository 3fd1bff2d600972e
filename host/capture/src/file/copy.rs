//! One job of the second pass: reads some ranges of chunks back, checks them and sifts their records.

use std::collections::HashMap;
use std::io;

use super::chunk::{HEAD, Head};
use super::contents::{ChunkRange, LocalSite};
use super::input::{Input, read_at};
use super::records::{RecordReader, SHORT_SITES};
use super::{FileError, refused};
use crate::Record;
use crate::capture::{Launch, MOST_SIFTED, Sifter};
use crate::store::{Batcher, InBlock, Origin, Sites, StoredRecord};

/// What all jobs read.
pub(super) struct Tables<'a> {
    pub inputs: &'a [Input],
    pub sites: &'a Sites,
    pub local_sites: &'a HashMap<LocalSite, u16>,
}

/// A range whose records are wanted now.
pub(super) struct DueRange<'a> {
    pub range: ChunkRange,
    /// Its launch in the new capture.
    pub launch: &'a Launch,
    pub module: u32,
    /// Whether its launch will add no more cells to its tiles and tensors.
    pub has_ended: bool,
}

/// What one range turned out to hold.
#[derive(Default)]
pub(super) struct Tally {
    /// How many records went to the sieve.
    pub records: u64,
    /// Whether a record was left out, because its site is not known or its size does not fit that.
    pub has_strays: bool,
    pub malformed_chunks: u64,
    /// Whether cells were held back, and whether any of those is of a tensor.
    pub holds_cells: bool,
    pub holds_tensor: bool,
}

pub(super) struct CopyJob<'a, 's> {
    pub ranges: &'a [DueRange<'a>],
    pub sifter: Sifter<'s>,
    /// One for each range.
    pub tallies: Vec<Tally>,
    pub error: Option<FileError>,
    buffer: Vec<u8>,
}

/// What is needed of a site to copy its records.
#[derive(Clone, Copy)]
struct CachedSite {
    /// Its number in the file's records.
    local: u16,
    /// Its number in the new capture.
    number: u16,
    /// Whether its records are the cells of a tile or of a tensor.
    is_cell: bool,
    words: Option<usize>,
}

impl<'s> CopyJob<'_, 's> {
    pub fn new(sifter: Sifter<'s>) -> Self {
        Self { ranges: &[], sifter, tallies: Vec::new(), error: None, buffer: Vec::new() }
    }

    pub fn run(&mut self, tables: &Tables) {
        self.error = self.fetch(tables.inputs).err();
        if self.error.is_some() {
            return;
        }
        let mut records = Vec::with_capacity(MOST_SIFTED);
        let mut rest = &self.buffer[..];
        for due in self.ranges {
            let chunks;
            (chunks, rest) = rest.split_at(due.range.len as usize);
            self.tallies.push(match self.sifter.bypass() {
                Some(kept) => read(tables, due, chunks, kept),
                None => {
                    let Self { sifter, .. } = self;
                    let mut sink = ToSieve {
                        sites: tables.sites,
                        launch: due.launch,
                        records: &mut records,
                        sifter,
                    };
                    read(tables, due, chunks, &mut sink)
                }
            });
        }
        self.sifter.sift_last(&mut records);
    }

    /// Reads the ranges into the buffer, end to end.
    fn fetch(&mut self, inputs: &[Input]) -> Result<(), FileError> {
        self.buffer.resize(self.ranges.iter().map(|due| due.range.len as usize).sum(), 0);
        let mut rest = &mut self.buffer[..];
        for of_one_file in self.ranges.chunk_by(|a, b| a.range.input == b.range.input) {
            let input = &inputs[of_one_file[0].range.input as usize];
            let file = input.open()?;
            let refused = refused("read", &input.name);
            for DueRange { range, .. } in of_one_file {
                let chunks;
                (chunks, rest) = rest.split_at_mut(range.len as usize);
                if read_at(&file, range.offset, chunks).map_err(&refused)? < chunks.len() {
                    return Err(refused(io::ErrorKind::UnexpectedEof.into()));
                }
            }
        }
        Ok(())
    }
}

/// Where records go.
trait Sink<'r> {
    fn take(&mut self, record: StoredRecord<'r>);
    /// Takes more records of the latest one's block, and returns how many.
    fn take_more(&mut self, block: Origin, records: impl Iterator<Item = InBlock<'r>>) -> u64;
}

impl<'r> Sink<'r> for Batcher {
    #[inline(always)]
    fn take(&mut self, record: StoredRecord<'r>) {
        self.push(record);
    }

    #[inline(always)]
    fn take_more(&mut self, _: Origin, records: impl Iterator<Item = InBlock<'r>>) -> u64 {
        self.extend(records)
    }
}

/// Gathers records, which go through the sieve whenever there are enough.
struct ToSieve<'a, 'r, 's> {
    sites: &'r Sites,
    launch: &'r Launch,
    records: &'a mut Vec<Record<'r>>,
    sifter: &'a mut Sifter<'s>,
}

impl<'r> Sink<'r> for ToSieve<'_, 'r, '_> {
    #[inline(always)]
    fn take(&mut self, StoredRecord { origin, site, payload }: StoredRecord<'r>) {
        self.records.push(Record::new(self.sites, site, origin, payload).in_launch(self.launch));
        if self.records.len() == MOST_SIFTED {
            self.sifter.sift(self.records);
        }
    }

    #[inline(always)]
    fn take_more(&mut self, block: Origin, records: impl Iterator<Item = InBlock<'r>>) -> u64 {
        let mut count = 0;
        for InBlock { thread, site, payload } in records {
            self.take(StoredRecord { origin: Origin { thread, ..block }, site, payload });
            count += 1;
        }
        count
    }
}

/// Gives `sink` the records of `chunks`, with their sites and launch as the new capture has them.
#[inline(never)]
fn read<'r>(
    &Tables { sites, local_sites, .. }: &Tables,
    due: &DueRange,
    mut chunks: &'r [u8],
    sink: &mut impl Sink<'r>,
) -> Tally {
    let DueRange { range, launch, module, has_ended } = *due;
    let process = range.launch.capture.process;
    let mut tally = Tally::default();
    // A direct-mapped cache, which saves a hash lookup for each record.
    let mut recent = [None::<CachedSite>; 32];
    // By the file's numbers: the size of a site's latest record that was taken, and its new number. Any
    // other of that size needs no checks.
    let mut taken = [(usize::MAX, 0); SHORT_SITES];
    while let Some(head) = Head::read(chunks)
        && let Some(mut reader) = head.body(chunks).and_then(RecordReader::new)
    {
        chunks = &chunks[HEAD + head.len..];
        while let Some(StoredRecord { origin, site: local, payload }) = reader.next() {
            let slot = &mut recent[usize::from(local) % 32];
            if slot.is_none_or(|cached| cached.local != local) {
                let key = LocalSite { process, module, number: local };
                *slot = local_sites.get(&key).map(|&number| {
                    let entry = &sites[usize::from(number)];
                    let is_cell = entry.is_cell_or_element();
                    CachedSite { local, number, is_cell, words: entry.words }
                });
            }
            let fits =
                |site: &CachedSite| site.words.is_none_or(|words| 4 * words == payload.len());
            let Some(CachedSite { number: site, is_cell, .. }) = slot.filter(fits) else {
                tally.has_strays = true;
                continue;
            };
            // Part of a tile would show cells as never written, so a follower gets it whole.
            if is_cell && !has_ended {
                tally.holds_cells = true;
                tally.holds_tensor |= sites[usize::from(site)].tensor.is_some();
            } else if is_cell || !range.is_held {
                let origin = Origin { launch: launch.tag, ..origin };
                if let Some(entry) = taken.get_mut(usize::from(local)) {
                    *entry = (payload.len(), site);
                }
                let known = |local, size| {
                    let &(known_size, site) = taken.get(usize::from(local))?;
                    (size == known_size).then_some(site)
                };
                sink.take(StoredRecord { origin, site, payload });
                tally.records += 1;
                while let Some(alike) = reader.take_alike(local, payload.len()) {
                    let alike =
                        alike.map(move |(thread, payload)| InBlock { thread, site, payload });
                    tally.records += sink.take_more(origin, alike);
                }
                let mixed = std::iter::from_fn(|| reader.next_known(known));
                tally.records += sink.take_more(origin, mixed);
            }
        }
        tally.malformed_chunks += u64::from(!reader.is_done());
    }
    // Bytes are left over only if the file has changed since the first pass.
    tally.malformed_chunks += u64::from(!chunks.is_empty());
    tally
}
