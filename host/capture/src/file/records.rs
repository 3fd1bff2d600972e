//! The body of a chunk of records: its module, capture and launch, and then blocks and records.

use gpu_printf_spec::wire::MAX_RECORD_WORDS;

use super::chunk::{ChunkWriter, RECORDS};
use crate::cursor::{Cursor, Put};
use crate::store::{InBlock, Origin, StoredRecord};

/// The size at which a chunk is ended. One damaged byte loses its whole chunk, so they are small.
const FULL: usize = 4 << 10;
/// Starts a block. A record starts with its site's number plus one.
const BLOCK: u8 = 0;
/// How many sites have numbers that take one byte.
pub(super) const SHORT_SITES: usize = 127;

/// Packs one capture's records into chunks.
#[derive(Default)]
pub(super) struct RecordWriter {
    module: u32,
    capture: u32,
    body: Vec<u8>,
    /// The block of the body's last record.
    block: Origin,
}

impl RecordWriter {
    pub fn new(module: u32, capture: u32) -> Self {
        Self { module, capture, ..Self::default() }
    }

    #[inline]
    pub fn push(
        &mut self,
        StoredRecord { origin, site, payload }: StoredRecord,
        chunks: &mut ChunkWriter,
        out: &mut Vec<u8>,
    ) {
        let block = Origin { thread: 0, ..origin };
        if block != self.block || !(1..FULL).contains(&self.body.len()) {
            self.start_block(block, chunks, out);
        }
        self.body.number(u32::from(site) + 1);
        self.body.number(origin.thread);
        self.body.bytes(payload);
    }

    fn start_block(&mut self, block: Origin, chunks: &mut ChunkWriter, out: &mut Vec<u8>) {
        if self.body.len() >= FULL || block.launch != self.block.launch {
            self.flush(chunks, out);
        }
        if self.body.is_empty() {
            for number in [self.module, self.capture, block.launch] {
                self.body.number(number);
            }
        }
        self.body.push(BLOCK);
        put_block(&block, &mut self.body);
        self.block = block;
    }

    pub fn flush(&mut self, chunks: &mut ChunkWriter, out: &mut Vec<u8>) {
        if !self.body.is_empty() {
            chunks.chunk(RECORDS, &self.body, out);
            self.body.clear();
        }
    }
}

pub(super) fn put_block(origin: &Origin, out: &mut Vec<u8>) {
    for index in origin.block {
        out.number(index);
    }
    for size in origin.block_size {
        out.number(size);
    }
}

pub(super) fn take_block(cursor: &mut Cursor, launch: u32) -> Option<Origin> {
    Some(Origin { launch, block: cursor.numbers()?, block_size: cursor.numbers()?, thread: 0 })
}

#[inline]
pub(super) fn take_payload<'a>(cursor: &mut Cursor<'a>) -> Option<&'a [u8]> {
    let is_sound = |len: usize| len.is_multiple_of(4) && len / 4 <= MAX_RECORD_WORDS as usize;
    cursor.bytes().filter(|payload| is_sound(payload.len()))
}

/// Yields the records of a chunk's body, up to the first that is malformed.
pub(super) struct RecordReader<'a> {
    pub module: u32,
    pub capture: u32,
    pub launch: u32,
    block: Origin,
    rest: &'a [u8],
}

impl<'a> RecordReader<'a> {
    pub fn new(body: &'a [u8]) -> Option<Self> {
        let mut cursor = Cursor(body);
        let [module, capture, launch] = cursor.numbers()?;
        let block = Origin { launch, ..Origin::default() };
        Some(Self { module, capture, launch, block, rest: cursor.0 })
    }

    /// The next record, if it is of the same block as the latest, and `known` gives a number for its site
    /// and its payload's size. It is quicker than `next`.
    #[inline(always)]
    pub fn next_known(
        &mut self,
        known: impl FnOnce(u16, usize) -> Option<u16>,
    ) -> Option<InBlock<'a>> {
        let (site, thread, size, rest) = short_prefix(self.rest)?;
        let site = known(site, size)?;
        let payload;
        (payload, self.rest) = rest.split_at_checked(size)?;
        Some(InBlock { thread, site, payload })
    }

    /// The threads and the payloads of the next records, for as long as they have this site and this
    /// size, and take the same number of bytes. They are quicker still, since where each one starts is
    /// known before any is read.
    #[inline(always)]
    pub fn take_alike(
        &mut self,
        site: u16,
        size: usize,
    ) -> Option<impl Iterator<Item = (u16, &'a [u8])> + use<'a>> {
        let (.., after) =
            short_prefix(self.rest).filter(|next| (next.0, next.2) == (site, size))?;
        let prefix = self.rest.len() - after.len();
        // Of a prefix, only the low seven bits of the thread's bytes may differ.
        let (fixed, high_thread) = if prefix == 3 { (0x00ff_80ff, 0) } else { (0xff80_80ff, 0x7f) };
        let first_word = |record: &[u8]| record.first_chunk().copied().map(u32::from_le_bytes);
        let first = first_word(self.rest)?;
        let is_alike =
            |record: &&[u8]| first_word(record).is_some_and(|word| (word ^ first) & fixed == 0);
        let count = self.rest.chunks_exact(prefix + size).take_while(is_alike).count();
        let records = self.rest.split_off(..count * (prefix + size)).filter(|_| count > 0)?;
        Some(records.chunks_exact(prefix + size).map(move |record| {
            let thread = u16::from(record[1] & 0x7f) | u16::from(record[2] & high_thread) << 7;
            (thread, &record[prefix..])
        }))
    }

    /// After the last record, whether that was the end of the body.
    pub fn is_done(&self) -> bool {
        self.rest.is_empty()
    }
}

/// Nearly every record has a site and a size of one byte each, and a thread of one or two. Returns its
/// site, its thread, its size and the bytes after those.
#[inline(always)]
fn short_prefix(bytes: &[u8]) -> Option<(u16, u16, usize, &[u8])> {
    let (tag, thread, size, rest) = match *bytes {
        [tag @ 1..0x80, thread @ ..0x80, size @ ..0x80, ref rest @ ..] => {
            (tag, thread.into(), size, rest)
        }
        [tag @ 1..0x80, low @ 0x80..=0xff, high @ ..0x80, size @ ..0x80, ref rest @ ..] => {
            (tag, u16::from(low & 0x7f) | u16::from(high) << 7, size, rest)
        }
        _ => return None,
    };
    Some((u16::from(tag) - 1, thread, size.into(), rest))
}

impl<'a> Iterator for RecordReader<'a> {
    type Item = StoredRecord<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Some((site, thread, size, rest)) = short_prefix(self.rest) else {
            return self.next_of_any_form();
        };
        let payload;
        (payload, self.rest) = rest.split_at_checked(size).filter(|_| size % 4 == 0)?;
        Some(StoredRecord { origin: Origin { thread, ..self.block }, site, payload })
    }
}

impl<'a> RecordReader<'a> {
    #[inline(always)]
    fn next_of_any_form(&mut self) -> Option<StoredRecord<'a>> {
        let mut cursor = Cursor(self.rest);
        let mut tag = cursor.number::<u32>()?;
        if tag == u32::from(BLOCK) {
            self.block = take_block(&mut cursor, self.launch)?;
            tag = cursor.number()?;
        }
        let site = tag.checked_sub(1)?.try_into().ok()?;
        let origin = Origin { thread: cursor.number()?, ..self.block };
        let payload = take_payload(&mut cursor)?;
        self.rest = cursor.0;
        Some(StoredRecord { origin, site, payload })
    }
}
