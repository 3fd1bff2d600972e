//! Frames on their way into a recording, before and after they are sorted.

use crate::store::{BATCH_SIZE, Frame, Origin, Piece, Sorter};

/// Frames that are not yet sorted. One thread's records must all go through one batch.
#[derive(Default)]
pub struct Batch {
    /// Whole frames, in the ring's layout and in the order of their arrival.
    pub frames: Vec<u8>,
    /// Where its last frame ended, if its frames came from a ring.
    pub end: RingPosition,
    pub(super) sorter: Sorter,
    /// While it is being added: the frames that describe foreign OpenCL kernels' sites, those of
    /// tallied sites, and the copy of its packed records that will be stored.
    pub(super) descriptions: Vec<u8>,
    pub(super) tallied: Vec<u8>,
    pub(super) copy: Option<Piece>,
}

/// A place in one of a module's rings.
#[derive(Clone, Copy, Default)]
pub struct RingPosition {
    /// The ring's index.
    pub ring: usize,
    /// How many bytes had been written to the ring before this place, wrapping at 2⁶⁴.
    pub position: u64,
}

/// A batch after sorting, as an [`Observer`](super::Observer) sees it.
#[derive(Clone, Copy)]
pub struct SortedBatch<'a> {
    /// Its records, sorted and packed.
    pub packed: &'a [u8],
    /// How many records are packed.
    pub records: u64,
    /// The frames of tallied sites, which are not packed with the others, and those that describe
    /// foreign OpenCL kernels' sites.
    pub findings: &'a [u8],
    /// Where its last frame ended.
    pub end: RingPosition,
}

impl Batch {
    /// The bytes at which a batch is full. It is sorted while it is still in the cache.
    pub const SIZE: usize = BATCH_SIZE;

    /// A batch that holds these frames.
    pub fn of(frames: Vec<u8>) -> Self {
        Self { frames, ..Self::default() }
    }

    /// Whether it is time to add it to its recording.
    pub fn is_full(&self) -> bool {
        self.frames.len() >= Self::SIZE
    }

    /// Adds one record. Its payload can have at most `MAX_RECORD_WORDS` 32-bit words.
    pub fn push(&mut self, site: u16, origin: &Origin, payload: &[u8]) {
        Frame::write(site, origin, payload, &mut self.frames);
    }
}
