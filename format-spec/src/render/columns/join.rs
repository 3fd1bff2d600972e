//! Joins pieces into text, row by row. It copies whole chunks, which is quicker than exact lengths:
//! what a chunk has too many is overwritten by the next.

use std::ops::Range;

use super::ROWS;
use super::group::Group;
use super::sheet::{Piece, Sheet};
use super::simd::vectorized;
use crate::render::text::{CHUNK, Text};

/// A group that has more text than this is given up, so that wide formats take little memory.
pub(super) const MOST_TEXT: usize = 2 << 20;
/// A piece whose spans vary in length is split into chunks, unless it has more than this many.
const MOST_SPLIT: u32 = 4;

impl Sheet {
    /// Ends a group's text, which is the pieces from `first` on, and readies those to be joined.
    pub fn prepare(&mut self, group: &mut Group, first: usize) {
        self.move_opening(first);
        self.end_value();
        vectorized(
            #[inline(always)]
            || {
                group.cursors();
                self.insert_literal(self.pieces.len(), group.lanes());
                self.total = self.opening.len();
                self.longest = 0;
                let mut index = first;
                while index < self.pieces.len() {
                    index += self.measure(index, group.len);
                }
            },
        );
        if self.total > MOST_TEXT {
            group.give_up();
            self.drop_pieces(first);
            self.opening = 0..0;
            self.total = 0;
        }
    }

    /// If the text starts with a short literal, each row writes that for the next row, as a part of its
    /// own last literal. That saves a piece.
    fn move_opening(&mut self, first: usize) {
        self.opening = 0..0;
        if let Some(piece) = self.pieces.get(first).filter(|piece| piece.is_literal)
            && let (start, len) = (piece.starts[0] as usize, piece.lens[0] as usize)
            && self.literal.len() + len <= CHUNK
        {
            self.opening = start..start + len;
            self.literal.extend_from_slice(&self.bytes.as_bytes()[self.opening.clone()]);
            self.unused.push(self.pieces.remove(first));
        }
    }

    /// Adds a piece's bytes to the total. If some of its spans have more chunks than others, it is
    /// split, since a processor could not predict which. Returns how many pieces it has become.
    #[inline(always)]
    fn measure(&mut self, index: usize, rows: usize) -> usize {
        const SIZE: u32 = CHUNK as u32;
        let lens = &self.pieces[index].lens[..rows];
        let mut sum = 0u32;
        let mut longest = 0;
        for &len in lens {
            sum = sum.wrapping_add(len);
            longest = longest.max(len);
        }
        // The sum can have wrapped only if one span is too long by itself.
        self.total += sum.max(longest) as usize;
        let chunks = longest.div_ceil(SIZE);
        if !(2..=MOST_SPLIT).contains(&chunks)
            || lens.iter().all(|len| len.div_ceil(SIZE) == chunks)
        {
            self.longest = self.longest.max(longest);
            return 1;
        }
        self.longest = self.longest.max(SIZE);
        for index in index..index + chunks as usize - 1 {
            let mut rest = self.blank();
            let piece = &mut self.pieces[index];
            for row in 0..rows {
                let kept = piece.lens[row].min(SIZE);
                rest.starts[row] = piece.starts[row] + kept;
                rest.lens[row] = piece.lens[row] - kept;
                piece.lens[row] = kept;
            }
            self.pieces.insert(index + 1, rest);
        }
        chunks as usize
    }

    /// Appends the text of some rows to `out`, and tells `on_end` where each one's ends.
    #[inline]
    pub fn write(&mut self, rows: Range<usize>, out: &mut Text, mut on_end: impl FnMut(usize)) {
        if rows.is_empty() {
            return;
        }
        let start = out.len();
        let room = out.room(self.total + CHUNK);
        let bytes = self.bytes.with_slack(CHUNK);
        let joint = Joint { bytes, opening: self.opening.clone(), rows, room };
        let size = joint.join(&self.pieces, self.longest, |_, end| on_end(start + end));
        out.advance(size);
    }

    /// Joins the pieces from `first` on within the sheet itself, and removes them. It tells `on_span`
    /// each row's index, and its text's start and length.
    #[inline]
    pub fn collapse(
        &mut self,
        rows: usize,
        first: usize,
        mut on_span: impl FnMut(usize, u32, u32),
    ) {
        // The last chunk that is read must end before the first that is written.
        self.bytes.push(&[0; CHUNK]);
        let base = self.position();
        let (bytes, room) = self.bytes.split_at_end(self.total + CHUNK);
        let mut start = 0;
        let joint = Joint { bytes, opening: self.opening.clone(), rows: 0..rows, room };
        let size = joint.join(&self.pieces[first..], self.longest, |row, end| {
            on_span(row, base + start, end as u32 - start);
            start = end as u32;
        });
        self.bytes.advance(size);
        self.drop_pieces(first);
    }
}

/// Some rows that are to be joined. Both `bytes` and `room` have a chunk to spare.
struct Joint<'a> {
    bytes: &'a [u8],
    opening: Range<usize>,
    rows: Range<usize>,
    room: &'a mut [u8],
}

impl Joint<'_> {
    /// Returns the length of the text.
    #[inline]
    fn join(self, pieces: &[Box<Piece>], longest: u32, on_end: impl FnMut(usize, usize)) -> usize {
        vectorized(
            #[inline(always)]
            || match longest as usize {
                // A short chunk is less likely to lie across two lines of the cache.
                ..=16 => self.join_short::<16>(pieces, on_end),
                17..=CHUNK => self.join_short::<CHUNK>(pieces, on_end),
                _ => self.join_by::<CHUNK, true>(pieces.iter().map(Box::as_ref), on_end),
            },
        )
    }

    /// A few pieces, as most formats have, stay in registers and need no loop.
    #[inline(always)]
    fn join_short<const SIZE: usize>(
        self,
        pieces: &[Box<Piece>],
        on_end: impl FnMut(usize, usize),
    ) -> usize {
        match pieces {
            [a] => self.join_by::<SIZE, false>([&**a], on_end),
            [a, b] => self.join_by::<SIZE, false>([&**a, b], on_end),
            [a, b, c] => self.join_by::<SIZE, false>([&**a, b, c], on_end),
            [a, b, c, d] => self.join_by::<SIZE, false>([&**a, b, c, d], on_end),
            _ => self.join_by::<SIZE, false>(pieces.iter().map(Box::as_ref), on_end),
        }
    }

    /// Joins by chunks of this `SIZE`. Only if it `HAS_LONG` spans can one need several.
    #[inline(always)]
    fn join_by<'p, const SIZE: usize, const HAS_LONG: bool>(
        self,
        pieces: impl IntoIterator<Item = &'p Piece> + Clone,
        mut on_end: impl FnMut(usize, usize),
    ) -> usize {
        let Self { bytes, opening, rows, room } = self;
        let chunk = |start: u32| start as usize..start as usize + SIZE;
        let ahead = opening.len();
        room[..ahead].copy_from_slice(&bytes[opening]);
        let mut end = ahead as u32;
        for row in rows.start..rows.end.min(ROWS) {
            for piece in pieces.clone() {
                let start = piece.starts[row];
                let len = piece.lens[row];
                room[chunk(end)].copy_from_slice(&bytes[chunk(start)]);
                let mut copied = SIZE as u32;
                while HAS_LONG && copied < len {
                    room[chunk(end + copied)].copy_from_slice(&bytes[chunk(start + copied)]);
                    copied += SIZE as u32;
                }
                end += len;
            }
            on_end(row, end as usize - ahead);
        }
        end as usize - ahead
    }
}
