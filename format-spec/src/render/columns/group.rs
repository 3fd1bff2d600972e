//! Records that are at the same step of one program, and where each has got to in its payload.

use std::iter::zip;

use super::batch::Batch;
use super::sheet::Sheet;
use super::{Column, ROWS};

/// Loops over a group's rows run to a multiple of this, so that they end on a whole vector.
const VECTOR: usize = 16;

/// Each record is a *row*. Its offsets are into the sheet's bytes.
pub(super) struct Group {
    pub len: usize,
    /// Where each payload starts and ends.
    pub starts: Column<u32>,
    pub ends: Column<u32>,
    /// Where each row's next value is, less `skipped`.
    cursors: Column<u32>,
    /// The bytes of the values of fixed size that all rows have passed since `cursors` were set.
    skipped: u32,
    /// The rows that must be rendered alone, because they are damaged or unusual. Steps still run on
    /// them, and their text is thrown away.
    pub is_given_up: Column<bool>,
}

impl Group {
    pub const EMPTY: Self = Self {
        len: 0,
        starts: [0; ROWS],
        ends: [0; ROWS],
        cursors: [0; ROWS],
        skipped: 0,
        is_given_up: [false; ROWS],
    };

    /// How many rows a vector loop covers. What it computes for those past `len` is not used.
    #[inline(always)]
    pub fn lanes(&self) -> usize {
        self.len.next_multiple_of(VECTOR).min(ROWS)
    }

    /// Becomes some records of a batch, each at the start of its payload.
    #[inline]
    pub fn load(&mut self, batch: &Batch, rows: impl ExactSizeIterator<Item = usize>) {
        self.len = rows.len();
        let (starts, ends) = (&batch.starts[..batch.len], &batch.ends[..batch.len]);
        for (row, (start, end)) in zip(rows, zip(&mut self.starts, &mut self.ends)) {
            (*start, *end) = (starts[row], ends[row]);
        }
        self.cursors[..self.len].copy_from_slice(&self.starts[..self.len]);
        self.skipped = 0;
        self.is_given_up.fill(false);
    }

    pub fn give_up(&mut self) {
        self.is_given_up.fill(true);
    }

    /// The first row from `row` on that is given up, or else `len`.
    #[inline]
    pub fn next_given_up(&self, row: usize) -> usize {
        let rest = &self.is_given_up[row..self.len];
        // Nearly always there is none, and a loop with no early exit finds that out sooner.
        if rest.first() != Some(&true) && !rest.iter().fold(false, |any, &flag| any | flag) {
            return self.len;
        }
        row + rest.iter().take_while(|&&is_given_up| !is_given_up).count()
    }

    pub fn payload<'s>(&self, row: usize, sheet: &'s Sheet) -> &'s [u8] {
        &sheet.bytes.as_bytes()[self.starts[row] as usize..self.ends[row] as usize]
    }

    /// Passes a value that has this size in every row.
    pub fn skip(&mut self, size: usize) {
        self.skipped += size as u32;
    }

    /// Where each row's next value is. A row that has read past its payload's end is given up here,
    /// so the steps before need not check.
    #[inline(always)]
    pub fn cursors(&mut self) -> &mut Column<u32> {
        let skipped = std::mem::take(&mut self.skipped);
        for row in 0..self.lanes() {
            let cursor = self.cursors[row].saturating_add(skipped);
            self.is_given_up[row] |= cursor > self.ends[row];
            self.cursors[row] = cursor.min(self.ends[row]);
        }
        &mut self.cursors
    }

    /// Moves every row to this offset of its payload.
    pub fn seek(&mut self, offset: usize) {
        self.cursors();
        self.cursors[..self.len].copy_from_slice(&self.starts[..self.len]);
        self.skipped = offset.min(1 << 30) as u32;
    }

    /// Reads the next eight bytes of each row, of which the caller masks off what it does not need.
    #[inline(always)]
    pub fn peek(&self, bytes: &[u8], words: &mut Column<u64>) {
        let bytes = bytes.get(self.skipped as usize..).unwrap_or_default();
        gather(bytes, &self.cursors[..self.lanes()], words);
        // The other lanes must not make a column look more varied than it is.
        let first = words[0];
        words[self.len..self.lanes()].fill(first);
    }

    /// Becomes a copy of some rows of `parent`, whose [`cursors`](Self::cursors) are up to date.
    pub fn select(&mut self, parent: &Self, rows: &[u16]) {
        self.len = rows.len();
        self.skipped = 0;
        for (own, &row) in (0..ROWS).zip(rows) {
            let row = usize::from(row) % ROWS;
            self.starts[own] = parent.starts[row];
            self.ends[own] = parent.ends[row];
            self.cursors[own] = parent.cursors[row];
        }
        self.is_given_up.fill(false);
    }

    /// Takes over where a [selection](Self::select) of its rows has got to.
    #[inline(always)]
    pub fn rejoin(&mut self, child: &Self, own: usize, row: usize) {
        self.cursors[row] = child.cursors[own];
        self.is_given_up[row] |= child.is_given_up[own];
    }
}

/// Reads the word at each offset, or zero past the end. It is not inlined, so that it stays a plain
/// loop: on many processors a vector's gather is slower.
#[inline(never)]
fn gather(bytes: &[u8], offsets: &[u32], words: &mut [u64]) {
    let Some(last) = bytes.len().checked_sub(8) else { return words.fill(0) };
    for (words, offsets) in zip(words.as_chunks_mut::<4>().0, offsets.as_chunks::<4>().0) {
        for (word, &offset) in zip(words, offsets) {
            *word = match offset as usize {
                offset if offset <= last => {
                    u64::from_le_bytes(bytes[offset..][..8].try_into().unwrap())
                }
                _ => 0,
            };
        }
    }
}

/// A group's rows, sorted by a key such as their variant.
pub(super) struct Partition {
    rows: Column<u16>,
    /// Where each key's rows end.
    ends: Column<u16>,
    keys: usize,
}

impl Partition {
    /// Each row's key is below `count`.
    pub fn new(keys: &[u16], count: usize) -> Self {
        let mut ends = [0; ROWS];
        let mut ranks = [0; ROWS];
        for (rank, &key) in ranks.iter_mut().zip(keys) {
            *rank = ends[usize::from(key)];
            ends[usize::from(key)] += 1;
        }
        let mut starts = [0; ROWS];
        let mut total = 0;
        for (start, end) in starts.iter_mut().zip(&mut ends[..count]) {
            *start = total;
            total += *end;
            *end = total;
        }
        let mut rows = [0; ROWS];
        for (row, (&key, rank)) in keys.iter().zip(ranks).enumerate() {
            rows[usize::from(starts[usize::from(key)] + rank) % ROWS] = row as u16;
        }
        Self { rows, ends, keys: count }
    }

    /// Each key's rows.
    pub fn parts(&self) -> impl Iterator<Item = &[u16]> {
        let mut start = 0;
        let ends = self.ends[..self.keys].iter().map(|&end| usize::from(end));
        ends.map(move |end| &self.rows[std::mem::replace(&mut start, end)..end])
    }
}
