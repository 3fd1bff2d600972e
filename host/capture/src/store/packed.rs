//! The layout of a packed batch: records in order, in little more room than their payloads.
//!
//! A packed batch is a sequence of runs, one for each block. A run is a head of 28 bytes and then its
//! records. The head is little-endian: the launch, the block's x, y and z, and the size of the records
//! as `u32`; then the block's size in x and y, the first thread and the last thread as `u16`.
//!
//! A record is a prefix of three LEB128 numbers, and then its payload. The numbers are how far its
//! thread is past the previous record's, its site, and the number of 32-bit words in its payload.

use crate::cursor::{Cursor, Put};

/// The size of a run's head.
pub(super) const HEAD: usize = 28;
/// The size of a prefix whose three numbers are all below 128, as they nearly always are.
pub(crate) const SHORT_PREFIX: usize = 3;
/// The size of a prefix whose three numbers all take 16 bits.
const LONGEST_PREFIX: usize = 9;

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
    open_run: Option<OpenRun>,
    /// The thread of the latest record.
    thread: u16,
    /// Where a prefix of more than three bytes is put together.
    prefix: Vec<u8>,
}

/// The run that records are being added to. Its head is filled in when it is closed.
struct OpenRun {
    /// The offset of its head.
    start: usize,
    /// Where its first record comes from.
    first: Origin,
}

impl BatchWriter {
    /// Starts the run of another block, whose first record comes from `origin`.
    pub fn start_block(&mut self, origin: Origin) {
        self.close_run();
        self.open_run = Some(OpenRun { start: self.end, first: origin });
        self.thread = origin.thread;
        self.end += HEAD;
    }

    /// Adds a record to the open run, and returns the room that its payload must be copied to.
    #[inline(always)]
    pub fn record(&mut self, thread: u16, site: u16, payload_size: usize) -> &mut [u8] {
        let most = self.end + LONGEST_PREFIX + payload_size;
        if most > self.bytes.len() {
            self.bytes.resize(2 * most, 0);
        }
        let prefix = [thread.wrapping_sub(self.thread), site, (payload_size / 4) as u16];
        self.thread = thread;
        if prefix[0] | prefix[1] | prefix[2] < 0x80 {
            let word =
                u32::from(prefix[0]) | u32::from(prefix[1]) << 8 | u32::from(prefix[2]) << 16;
            self.bytes[self.end..][..4].copy_from_slice(&word.to_le_bytes());
            self.end += SHORT_PREFIX;
        } else {
            self.long_prefix(prefix);
        }
        self.end += payload_size;
        &mut self.bytes[self.end - payload_size..self.end]
    }

    #[cold]
    fn long_prefix(&mut self, prefix: [u16; 3]) {
        self.prefix.clear();
        for number in prefix {
            self.prefix.number(number);
        }
        self.bytes[self.end..][..self.prefix.len()].copy_from_slice(&self.prefix);
        self.end += self.prefix.len();
    }

    fn close_run(&mut self) {
        let Some(OpenRun { start, first }) = self.open_run.take() else { return };
        let [x, y, z] = first.block;
        let size = (self.end - start - HEAD) as u32;
        let wide = [first.launch, x, y, z, size].map(u32::to_le_bytes);
        let [width, height] = first.block_size;
        let narrow = [width, height, first.thread, self.thread].map(u16::to_le_bytes);
        let (wide_bytes, narrow_bytes) = self.bytes[start..start + HEAD].split_at_mut(20);
        wide_bytes.copy_from_slice(wide.as_flattened());
        narrow_bytes.copy_from_slice(narrow.as_flattened());
    }

    /// Returns the packed batch. The writer is then ready for the next one.
    pub fn finish(&mut self) -> &[u8] {
        self.close_run();
        &self.bytes[..std::mem::take(&mut self.end)]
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
pub(crate) struct Alike<'a> {
    pub site: u16,
    pub size: usize,
    pub bytes: &'a [u8],
}

impl<'a> Run<'a> {
    /// Takes the first run off the front of a packed batch.
    #[inline]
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

    /// Takes the first records for as long as they have the same site and size, and short prefixes.
    /// `most` says how many are wanted of that size. It is quicker than `next`, since where a record
    /// starts does not wait on reading the one before.
    #[inline]
    pub fn take_alike(&mut self, most: impl FnOnce(usize) -> usize) -> Option<Alike<'a>> {
        let &[_, site @ ..0x80, words @ ..0x80] = self.bytes.first_chunk()? else { return None };
        let size = SHORT_PREFIX + 4 * usize::from(words);
        let mut rest = &self.bytes[..self.bytes.len().min(size * most(size))];
        let whole = rest.len();
        let mut thread = self.thread;
        while let Some((record, after)) = rest.split_at_checked(size)
            && let Some(&[step @ ..0x80, ref kind @ ..]) = record.first_chunk::<SHORT_PREFIX>()
            && *kind == [site, words]
        {
            thread = thread.wrapping_add(step.into());
            rest = after;
        }
        self.thread = thread;
        let bytes = self.bytes.split_off(..whole - rest.len())?;
        Some(Alike { site: site.into(), size, bytes })
    }

    /// The key of its last record.
    pub fn last_key(&self) -> Key {
        Key { thread: self.last_thread, ..self.origin.key() }
    }

    /// Splits off the first records, for as long as their keys satisfy `is_early`.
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

impl<'a> Iterator for Run<'a> {
    type Item = StoredRecord<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let (step, site, words);
        (step, site, words, self.bytes) = match *self.bytes {
            [] => return None,
            [step, site, words, ref rest @ ..] if step | site | words < 0x80 => {
                (step.into(), site.into(), words.into(), rest)
            }
            _ => long_prefix(self.bytes)
                .map(|([step, site, words], rest)| (step, site, words, rest))?,
        };
        self.thread = self.thread.wrapping_add(step);
        let payload = self.bytes.split_off(..4 * usize::from(words))?;
        Some(StoredRecord { origin: Origin { thread: self.thread, ..self.origin }, site, payload })
    }
}
