//! The layout of a packed batch: records in order, in little more room than their payloads.
//!
//! A packed batch is a sequence of runs, each of one block. A run is a head of 28 bytes and then its
//! records. The head is little-endian: the launch, the block's x, y and z, and the size of the records
//! as `u32`; then the block's size in x and y, the first thread and the last thread as `u16`.
//!
//! A record is a prefix of three LEB128 numbers, and then its payload. The numbers are how far its
//! thread is past the previous record's, its site, and the number of 32-bit words in its payload.

use super::prefetch::prefetch;
use crate::cursor::{Cursor, Put};

/// The size of a run's head.
pub(super) const HEAD: usize = 28;
/// The size of a prefix whose three numbers are all below 128, as they nearly always are.
pub(crate) const SHORT_PREFIX: usize = 3;

/// The thread and launch that a record comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The tag that tells its launch from the others of its capture.
    pub launch: u32,
    /// The index of the block, in x, y and z.
    pub block: [u32; 3],
    /// The block's size in x and y. It is zero if the thread is not known, as in scanned text.
    pub block_size: [u16; 2],
    /// The thread's number in its block, with x counting fastest.
    pub thread: u16,
}

/// A record as the store holds it, without what a [`Record`](crate::Record) knows of its site.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StoredRecord<'a> {
    pub origin: Origin,
    /// The number of its site.
    pub site: u16,
    pub payload: &'a [u8],
}

/// A record whose launch and block are known from the one before.
#[derive(Clone, Copy)]
pub(crate) struct InBlock<'a> {
    pub thread: u16,
    pub site: u16,
    pub payload: &'a [u8],
}

/// What records are sorted by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Key {
    /// From the highest bits down: the launch's tag, and the block's z, y and x.
    pub block: u128,
    pub thread: u16,
}

impl Origin {
    #[inline]
    pub(crate) fn key(&self) -> Key {
        let [x, y, z] = self.block.map(u128::from);
        Key { block: u128::from(self.launch) << 96 | z << 64 | y << 32 | x, thread: self.thread }
    }
}

/// Writes one packed batch after another, from records that are already in order.
#[derive(Default)]
pub(crate) struct BatchWriter {
    /// The batch so far, up to `end`, and spare room after it.
    bytes: Vec<u8>,
    end: usize,
    /// The offset of the open run's head, whose size and last thread are filled in when it is closed.
    open_run: Option<usize>,
    /// The thread of the latest record.
    thread: u16,
    /// Where a prefix of more than three bytes is put together.
    prefix: Vec<u8>,
}

/// The prefix that has these numbers, if it is a short one.
#[inline(always)]
pub(super) fn short_prefix(numbers @ [step, site, words]: [u16; 3]) -> Option<[u8; SHORT_PREFIX]> {
    (step | site | words < 0x80).then(|| numbers.map(|number| number as u8))
}

/// Copies a payload. Most are so short that a call of `memcpy` would cost more than the copy.
#[inline(always)]
pub(super) fn copy_words(from: &[u8], to: &mut [u8]) {
    #[inline(always)]
    fn copy_ends<const N: usize>(from: &[u8], to: &mut [u8]) {
        let rest = from.len() - N..from.len();
        to[..N].copy_from_slice(&from[..N]);
        to[rest.clone()].copy_from_slice(&from[rest]);
    }
    match from.len() {
        8..=16 => copy_ends::<8>(from, to),
        17..=32 => copy_ends::<16>(from, to),
        4 => copy_ends::<4>(from, to),
        _ => to.copy_from_slice(from),
    }
}

impl BatchWriter {
    /// Starts another run, whose first record comes from `origin`.
    #[inline(always)]
    pub fn start_block(&mut self, origin: Origin) {
        self.close_run();
        self.open_run = Some(self.end);
        self.thread = origin.thread;
        let Origin { launch, block: [x, y, z], block_size: [width, height], thread } = origin;
        let (wide, narrow) = self.append(HEAD).split_at_mut(20);
        wide.copy_from_slice([launch, x, y, z, 0].map(u32::to_le_bytes).as_flattened());
        narrow.copy_from_slice([width, height, thread, 0].map(u16::to_le_bytes).as_flattened());
    }

    /// The size of the batch so far.
    #[inline]
    pub fn size(&self) -> usize {
        self.end
    }

    #[inline(always)]
    fn append(&mut self, size: usize) -> &mut [u8] {
        let start = self.end;
        self.end += size;
        if self.end > self.bytes.len() {
            self.grow();
        }
        &mut self.bytes[start..][..size]
    }

    #[cold]
    fn grow(&mut self) {
        self.bytes.resize(2 * self.end, 0);
    }

    /// Adds a record to the open run, and returns the room that its payload must be copied to.
    #[inline(always)]
    pub fn record(&mut self, thread: u16, site: u16, payload_size: usize) -> &mut [u8] {
        let numbers = [thread.wrapping_sub(self.thread), site, (payload_size / 4) as u16];
        self.thread = thread;
        let Some(prefix) = short_prefix(numbers) else {
            self.long_prefix(numbers);
            return self.append(payload_size);
        };
        let (start, payload) = self.append(SHORT_PREFIX + payload_size).split_at_mut(SHORT_PREFIX);
        start.copy_from_slice(&prefix);
        payload
    }

    /// Adds records to the open run for as long as their prefixes are short, their threads do not go
    /// back, and the batch has room without growing or passing `limit` bytes. Returns how many it added,
    /// and the first that it could not. It is quicker than [`record`](Self::record), as it keeps its
    /// place in registers.
    #[inline(always)]
    pub fn extend<'a>(
        &mut self,
        limit: usize,
        records: &mut impl Iterator<Item = InBlock<'a>>,
    ) -> (u64, Option<InBlock<'a>>) {
        let limit = limit.clamp(self.end, self.bytes.len());
        let mut room = &mut self.bytes[self.end..limit];
        let mut latest = self.thread;
        let mut added = 0;
        let refused = loop {
            let Some(record @ InBlock { thread, site, payload }) = records.next() else {
                break None;
            };
            let numbers = [thread.wrapping_sub(latest), site, (payload.len() / 4) as u16];
            let size = SHORT_PREFIX + payload.len();
            let Some(prefix) =
                short_prefix(numbers).filter(|_| thread >= latest && size <= room.len())
            else {
                break Some(record);
            };
            let row;
            (row, room) = room.split_at_mut(size);
            row[..SHORT_PREFIX].copy_from_slice(&prefix);
            copy_words(payload, &mut row[SHORT_PREFIX..]);
            latest = thread;
            added += 1;
        };
        self.end = limit - room.len();
        self.thread = latest;
        (added, refused)
    }

    /// The thread that the next record's prefix counts from.
    #[inline]
    pub fn thread(&self) -> u16 {
        self.thread
    }

    /// Adds whole records to the open run, and returns the room that they must be written to.
    #[inline(always)]
    pub fn records(&mut self, last_thread: u16, size: usize) -> &mut [u8] {
        self.thread = last_thread;
        self.append(size)
    }

    #[cold]
    fn long_prefix(&mut self, prefix: [u16; 3]) {
        let mut bytes = std::mem::take(&mut self.prefix);
        bytes.clear();
        for number in prefix {
            bytes.number(number);
        }
        self.append(bytes.len()).copy_from_slice(&bytes);
        self.prefix = bytes;
    }

    #[inline(always)]
    fn close_run(&mut self) {
        let Some(start) = self.open_run.take() else { return };
        let size = (self.end - start - HEAD) as u32;
        let head = &mut self.bytes[start..][..HEAD];
        head[16..20].copy_from_slice(&size.to_le_bytes());
        head[26..].copy_from_slice(&self.thread.to_le_bytes());
    }

    /// Returns the packed batch. The writer is then ready for the next one.
    pub fn finish(&mut self) -> &[u8] {
        self.close_run();
        &self.bytes[..std::mem::take(&mut self.end)]
    }

    /// The batch of this size that was finished last, until the next is begun.
    pub fn finished(&self, size: usize) -> &[u8] {
        &self.bytes[..size]
    }
}

/// Records of one block that lie together in a packed batch. Iterating over it uses it up.
#[derive(Clone, Default)]
pub(crate) struct Run<'a> {
    /// The launch and the block. Its `thread` is not kept up to date, because copying a struct just
    /// after a store to one of its fields defeats the CPU's store forwarding, and stalls it.
    origin: Origin,
    /// The thread of the record that was read last, which the next record's prefix counts from.
    thread: u16,
    last_thread: u16,
    bytes: &'a [u8],
}

/// Records of one site that all have `size` bytes, of which [`SHORT_PREFIX`] come before the payload.
/// They are quick to read, since where one starts does not wait on reading the one before.
pub(crate) struct Alike<'a> {
    pub site: u16,
    pub size: usize,
    pub bytes: &'a [u8],
}

impl<'a> Alike<'a> {
    /// Those that a run's bytes start with. `most` says how many are wanted of their size.
    #[inline(always)]
    pub(super) fn at_start_of(bytes: &'a [u8], most: impl FnOnce(usize) -> usize) -> Option<Self> {
        let &[..0x80, site @ ..0x80, words @ ..0x80] = bytes.first_chunk()? else { return None };
        let size = SHORT_PREFIX + 4 * usize::from(words);
        let wanted = &bytes[..bytes.len().min(size * most(size))];
        prefetch(wanted);
        let mut rest = wanted;
        // This is zero for a record that is alike.
        let kind = u16::from_le_bytes([site, words]);
        let difference = |record: &[u8]| {
            u16::from(record[0] & 0x80) | u16::from_le_bytes([record[1], record[2]]) ^ kind
        };
        while let Some((first, after)) = rest.split_at_checked(size)
            && let Some((second, after)) = after.split_at_checked(size)
            && difference(first) | difference(second) == 0
        {
            rest = after;
        }
        if rest.len() >= size && difference(rest) == 0 {
            rest = &rest[size..];
        }
        Some(Self { site: site.into(), size, bytes: &wanted[..wanted.len() - rest.len()] })
    }
}

impl<'a> Run<'a> {
    /// Takes the first run off the front of a packed batch.
    #[inline(always)]
    pub fn take_first(packed: &mut &'a [u8]) -> Option<Self> {
        let (wide, narrow) = packed.split_off(..HEAD)?.split_at(20);
        let [launch, x, y, z, size] =
            std::array::from_fn(|i| u32::from_le_bytes(wide.as_chunks().0[i]));
        let [width, height, thread, last_thread] =
            std::array::from_fn(|i| u16::from_le_bytes(narrow.as_chunks().0[i]));
        let origin = Origin { launch, block: [x, y, z], block_size: [width, height], thread };
        Some(Self { origin, thread, last_thread, bytes: packed.split_off(..size as usize)? })
    }

    /// The runs of a packed batch.
    pub fn all_in(mut packed: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || Self::take_first(&mut packed))
    }

    /// The tag of its launch.
    #[inline]
    pub fn launch(&self) -> u32 {
        self.origin.launch
    }

    /// The size in bytes of the records that are left.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes of the records that are left.
    pub fn onward(&self) -> &'a [u8] {
        self.bytes
    }

    /// The key of its first record.
    #[inline]
    pub fn first_key(&self) -> Option<Key> {
        self.clone().next().map(|record| record.origin.key())
    }

    /// Takes its first records for as long as they are [alike](Alike), and `most` of them at the most.
    #[inline(always)]
    pub fn take_alike(
        &mut self,
        most: usize,
    ) -> Option<(u16, impl ExactSizeIterator<Item = (Origin, &'a [u8])> + use<'a>)> {
        let Alike { site, size, bytes } = Alike::at_start_of(self.bytes, |_| most)?;
        self.bytes = &self.bytes[bytes.len()..];
        let Self { origin, mut thread, .. } = *self;
        let records = bytes.chunks_exact(size);
        self.thread =
            records.clone().fold(thread, |thread, record| thread.wrapping_add(record[0].into()));
        let record = move |record: &'a [u8]| {
            thread = thread.wrapping_add(record[0].into());
            (Origin { thread, ..origin }, &record[SHORT_PREFIX..])
        };
        Some((site, records.map(record)))
    }

    /// Whether the records that are left of two runs have the same threads, sites and payloads.
    #[inline]
    pub fn is_copy_of(&self, other: &Self) -> bool {
        self.thread == other.thread && self.bytes == other.bytes
    }

    /// Goes on to where a run has got, of which it was a [copy](Self::is_copy_of).
    #[inline]
    pub fn skip_as(&mut self, other: &Self) {
        self.bytes = &self.bytes[self.bytes.len() - other.bytes.len()..];
        self.thread = other.thread;
    }

    /// The key of its last record.
    #[inline]
    pub fn last_key(&self) -> Key {
        Key { thread: self.last_thread, ..self.origin.key() }
    }

    /// Splits off the first records, for as long as their keys satisfy `is_early`.
    #[inline(always)]
    pub fn take_while_key(&mut self, is_early: impl Fn(Key) -> bool) -> Self {
        let whole = self.clone();
        let block = self.origin.key().block;
        if is_early(Key { block, thread: self.last_thread }) {
            self.bytes = &[];
            return whole;
        }
        let mut ahead = self.clone();
        while ahead
            .next()
            .is_some_and(|record| is_early(Key { block, thread: record.origin.thread }))
        {
            *self = ahead.clone();
        }
        let bytes = &whole.bytes[..whole.bytes.len() - self.bytes.len()];
        Self { bytes, last_thread: self.thread, ..whole }
    }
}

/// Reads a prefix of more than three bytes. Returns its numbers, and the bytes after it.
#[cold]
fn long_prefix(bytes: &[u8]) -> Option<([u16; 3], &[u8])> {
    let mut cursor = Cursor(bytes);
    Some((cursor.numbers()?, cursor.0))
}

/// Takes a record off the front of a run's bytes. Returns how far its thread is past the one before,
/// its site and its payload.
#[inline(always)]
pub(super) fn take_record<'a>(bytes: &mut &'a [u8]) -> Option<(u16, u16, &'a [u8])> {
    let ([step, site, words], rest) = match **bytes {
        [] => return None,
        [step, site, words, ref rest @ ..] if step | site | words < 0x80 => {
            ([step, site, words].map(u16::from), rest)
        }
        _ => long_prefix(bytes)?,
    };
    let payload;
    (payload, *bytes) = rest.split_at_checked(4 * usize::from(words))?;
    Some((step, site, payload))
}

impl<'a> Iterator for Run<'a> {
    type Item = StoredRecord<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (step, site, payload) = take_record(&mut self.bytes)?;
        self.thread = self.thread.wrapping_add(step);
        Some(StoredRecord { origin: Origin { thread: self.thread, ..self.origin }, site, payload })
    }
}
