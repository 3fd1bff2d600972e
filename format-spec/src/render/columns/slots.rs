//! Lays a column of numbers out in *slots*, which have the same size for every row. A number ends at
//! a fixed place of its slot, so its sign and padding can go before it, and the next literal after
//! it, by vector instructions. All that is then one piece, and it is the pieces that joining pays for.

use std::iter::zip;

use super::padding::Leads;
use super::sheet::{Flag, Piece, Sheet};
use super::simd::vectorized;
use super::{Column, ROWS};
use crate::braces::Align;
use crate::render::padding::Padding;
use crate::render::text::CHUNK;

/// Eight characters.
pub(super) type Word = [u8; 8];

pub(super) const ZEROS: Word = [b'0'; 8];

/// No slot is longer than this, with its lead and its padding.
const LONGEST_NUMBER: usize = 128;
/// For each of two leads: its fill, the lead, and then nothing where the digits are.
type Strips = [u8; 4 * LONGEST_NUMBER + size_of::<Word>()];
const LEAD_STARTS: [u32; 2] = [LONGEST_NUMBER as u32, 3 * LONGEST_NUMBER as u32];

#[repr(align(64))]
struct Words(Column<Word>);

/// The text of the sheet's last piece, while that is *open*. The piece has lengths, but no starts.
#[derive(Default)]
pub(super) struct Slots {
    /// Each row's last word, then the one before that, and so on. Zeros stand before its text.
    columns: Vec<Words>,
    /// How many of the columns are in use. With none, no piece is open.
    count: usize,
    lanes: usize,
}

impl Slots {
    /// Adds a word before the others, for the caller to fill in.
    pub fn prepend(&mut self, lanes: usize) -> &mut [Word] {
        if self.count == self.columns.len() {
            self.columns.push(Words([ZEROS; ROWS]));
        }
        self.count += 1;
        self.lanes = lanes;
        &mut self.columns[self.count - 1].0[..lanes]
    }

    /// Whether a piece is open, and [`Sheet::pad_slots`] can give it this padding.
    pub fn can_have(&self, padding: Padding) -> bool {
        let is_before = padding.align == Align::Right && padding.fill.is_ascii();
        let fits = usize::from(padding.width) <= CHUNK && (is_before || padding.has_zeros());
        self.count > 0 && (padding.width == 0 || fits)
    }
}

impl Sheet {
    /// Puts each row's lead and padding before its number in the open piece.
    pub fn pad_slots(&mut self, leads: Leads, has_second: &[Flag], padding: Padding) {
        let has_leads = leads.iter().any(|lead| !lead.is_empty());
        if !has_leads && padding.width == 0 {
            return;
        }
        let Self { slots, pieces, .. } = self;
        let piece = pieces.last_mut().expect("one is open");
        let has_second = &has_second[..slots.lanes];
        let is_filled = padding.width > 0 && !padding.has_zeros();
        let longest = vectorized(
            #[inline(always)]
            || {
                let lens = leads.map(|lead| lead.len() as u32);
                let longest = lengthen(piece, has_second, lens, padding.width.into(), is_filled);
                while 8 * slots.count < longest as usize {
                    slots.prepend(has_second.len()).fill(ZEROS);
                }
                longest
            },
        );
        if !has_leads && !is_filled {
            return;
        }
        // Zeros are there already, so a lead and a fill are their difference from those.
        let mut strips = [0; _];
        for (lead, start) in zip(leads, LEAD_STARTS) {
            let (before, after) = strips.split_at_mut(start as usize);
            if is_filled {
                before[start as usize - LONGEST_NUMBER..].fill(padding.fill as u8 ^ b'0');
            }
            zip(after, lead).for_each(|(flip, byte)| *flip = byte ^ b'0');
        }
        let used = (longest as usize).div_ceil(8);
        for (distance, Words(words)) in zip((8..).step_by(8), &mut slots.columns[..used]) {
            flip(&mut words[..slots.lanes], distance, &piece.starts, &strips);
        }
    }

    /// Closes the open piece, which takes the literal text along if their slots stay small.
    pub fn end_value(&mut self) {
        let fits = 8 * self.slots.count + self.literal.len() <= CHUNK;
        self.close_slots(if fits { self.literal.len() } else { 0 });
    }

    /// Closes the open piece, if there is one, and moves so many bytes of the literal to its end.
    pub fn close_slots(&mut self, suffix: usize) {
        let count = std::mem::take(&mut self.slots.count);
        if count == 0 {
            return;
        }
        // Slots that start on a line of the cache are quicker to write and to read.
        self.bytes.extend(self.bytes.as_bytes().as_ptr_range().end.addr().wrapping_neg() % 64);
        let start = self.position() + 8 * count as u32;
        let Self { slots: Slots { columns, lanes, .. }, pieces, literal, bytes, .. } = self;
        let piece = pieces.last_mut().expect("one is open");
        let size = count + suffix.div_ceil(8);
        let out = bytes.extend(8 * size * *lanes).as_chunks_mut().0;
        if columns.len() < size {
            columns.resize_with(size, || Words([ZEROS; ROWS]));
        }
        let mut after = [0; CHUNK];
        after[..suffix].copy_from_slice(literal.drain(..suffix).as_slice());
        vectorized(
            #[inline(always)]
            || {
                for (Words(words), &word) in zip(&mut columns[count..size], after.as_chunks().0) {
                    words[..*lanes].fill(word);
                }
                let column = |index: usize| {
                    &columns[if index < count { count - 1 - index } else { index }].0
                };
                match size {
                    1 => interleave::<1>(std::array::from_fn(column), out),
                    2 => interleave::<2>(std::array::from_fn(column), out),
                    3 => interleave::<3>(std::array::from_fn(column), out),
                    4 => interleave::<4>(std::array::from_fn(column), out),
                    _ => (0..size).for_each(|index| {
                        let places = out[index..].iter_mut().step_by(size);
                        zip(places, column(index)).for_each(|(place, &word)| *place = word);
                    }),
                }
                locate(piece, *lanes, start, 8 * size as u32, suffix as u32);
            },
        );
    }
}

/// Adds each row's lead and padding to its length, and returns the longest. It notes in `starts` where
/// the number's end is in the [`Strips`].
#[inline(always)]
fn lengthen(
    Piece { starts, lens, .. }: &mut Piece,
    has_second: &[Flag],
    lead_lens: [u32; 2],
    width: u32,
    is_filled: bool,
) -> u32 {
    let least = if is_filled { 0 } else { width };
    let mut longest = 0;
    for ((end, len), &is_second) in zip(zip(starts, lens), has_second) {
        let with_lead = least.max(*len + is_second.choose(lead_lens));
        *end = is_second.choose(LEAD_STARTS) + with_lead;
        *len = width.max(with_lead);
        longest = longest.max(*len);
    }
    longest
}

/// Flips zeros into leads and fills, in the words that start `distance` bytes from the numbers' ends.
/// It is not inlined, so that it stays a plain loop: on many processors a vector's gather is slower.
#[inline(never)]
fn flip(words: &mut [Word], distance: u32, ends: &[u32], strips: &Strips) {
    for (words, ends) in zip(words.as_chunks_mut::<4>().0, ends.as_chunks::<4>().0) {
        for (word, &end) in zip(words, ends) {
            let flips = &strips[end.wrapping_sub(distance) as usize % (4 * LONGEST_NUMBER)..][..8];
            let flips = u64::from_le_bytes(flips.try_into().unwrap());
            *word = (u64::from_le_bytes(*word) ^ flips).to_le_bytes();
        }
    }
}

#[inline(always)]
fn interleave<const N: usize>(columns: [&Column<Word>; N], out: &mut [Word]) {
    let slots = out.as_chunks_mut::<N>().0;
    for row in 0..slots.len().min(ROWS) {
        for (place, column) in zip(&mut slots[row], columns) {
            *place = column[row];
        }
    }
}

/// Gives a piece its starts. The first row's number ends at `end`, and slots have `size` bytes.
#[inline(always)]
fn locate(
    Piece { starts, lens, .. }: &mut Piece,
    lanes: usize,
    mut end: u32,
    size: u32,
    suffix: u32,
) {
    for (start, len) in zip(&mut starts[..lanes], lens) {
        *start = end - *len;
        *len += suffix;
        end += size;
    }
}
