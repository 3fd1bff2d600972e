//! The bytes that a batch's text is made of, and the pieces that say which of them each row has.

use std::ops::Range;

use super::slots::Slots;
use super::{Column, ROWS};
use crate::render::text::Text;

/// For each row of a group, a span of the sheet's bytes.
#[repr(align(64))]
pub(super) struct Piece {
    pub starts: Column<u32>,
    pub lens: Column<u32>,
    /// Whether all rows have the same span. This also keeps the size from being a power of two. Joining
    /// reads the same row of every piece, and those would then all fall in a few sets of the cache.
    pub is_literal: bool,
}

/// A truth value with all its bits alike. Vectors choose by those, and are slow to pack a `bool`.
#[derive(Clone, Copy)]
pub(super) struct Flag(u32);

impl Flag {
    #[inline(always)]
    pub fn new(is_set: bool) -> Self {
        Self(u32::from(is_set).wrapping_neg())
    }

    /// It is set if a word's highest bit is.
    #[inline(always)]
    pub fn of_sign(word: u64) -> Self {
        Self(((word >> 32) as i32 >> 31) as u32)
    }

    /// The second number if it is set, and otherwise the first.
    #[inline(always)]
    pub fn choose(self, [first, second]: [u32; 2]) -> u32 {
        first ^ (first ^ second) & self.0
    }
}

/// Arrays that a step may use as it likes. They are kept so that it need not clear its own.
#[repr(align(64))]
pub(super) struct Scratch {
    pub words: Column<u64>,
    pub more_words: Column<u64>,
    pub floats: Column<f64>,
    pub counts: Column<u32>,
    /// Which of its two [leads](super::padding::Leads) each row has.
    pub has_second_lead: Column<Flag>,
}

pub(super) struct Sheet {
    /// The payloads, and then the literals and the values' text, in no order.
    pub bytes: Text,
    /// A row's text is its spans of these, one after another. They are boxed so that one can be
    /// inserted cheaply.
    pub pieces: Vec<Box<Piece>>,
    pub unused: Vec<Box<Piece>>,
    pub slots: Slots,
    /// Text that every row has after its last piece. The next piece may take it along.
    pub literal: Vec<u8>,
    /// The bytes that every prepared row starts with. The row before ends with them too.
    pub opening: Range<usize>,
    /// How many bytes the prepared pieces have in all, and how many their longest span has.
    pub total: usize,
    pub longest: u32,
    scratch: Option<Box<Scratch>>,
    pub is_stable: bool,
}

impl Sheet {
    pub fn new(is_stable: bool) -> Self {
        Self {
            bytes: Text::new(),
            pieces: Vec::new(),
            unused: Vec::new(),
            slots: Slots::default(),
            literal: Vec::new(),
            opening: 0..0,
            total: 0,
            longest: 0,
            scratch: None,
            is_stable,
        }
    }

    /// Removes all pieces, and all but the first `len` bytes.
    pub fn truncate(&mut self, len: usize) {
        self.bytes.truncate(len);
        self.drop_pieces(0);
    }

    /// Removes the pieces from this index on.
    pub fn drop_pieces(&mut self, first: usize) {
        self.unused.extend(self.pieces.drain(first..));
    }

    /// A piece to fill in. Until then its spans mean nothing.
    pub fn blank(&mut self) -> Box<Piece> {
        let new = || Box::new(Piece { starts: [0; ROWS], lens: [0; ROWS], is_literal: false });
        let mut piece = self.unused.pop().unwrap_or_else(new);
        piece.is_literal = false;
        piece
    }

    /// Lends the scratch arrays to `work`.
    pub fn with_scratch<R>(&mut self, work: impl FnOnce(&mut Self, &mut Scratch) -> R) -> R {
        let mut scratch = self.scratch.take().unwrap_or_else(|| {
            Box::new(Scratch {
                words: [0; ROWS],
                more_words: [0; ROWS],
                floats: [0.0; ROWS],
                counts: [0; ROWS],
                has_second_lead: [Flag::new(false); ROWS],
            })
        });
        let result = work(self, &mut scratch);
        self.scratch = Some(scratch);
        result
    }

    /// Where the next bytes will go.
    #[inline(always)]
    pub fn position(&self) -> u32 {
        self.bytes.len() as u32
    }

    /// Makes the literal text a piece of its own, at this index.
    #[inline(always)]
    pub fn insert_literal(&mut self, index: usize, lanes: usize) {
        if self.literal.is_empty() {
            return;
        }
        let mut piece = self.blank();
        piece.starts[..lanes].fill(self.position());
        piece.lens[..lanes].fill(self.literal.len() as u32);
        piece.is_literal = true;
        self.pieces.insert(index, piece);
        self.bytes.push(&self.literal);
        self.literal.clear();
    }
}
