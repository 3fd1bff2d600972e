//! Memory for batches, in huge pages where the system has them. With small pages, the faults of a
//! growing capture take longer than sorting it.

use std::ops::Range;
use std::sync::Arc;

use memmap2::{MmapMut, MmapRaw};

/// The bytes of one slab. Only the pages that have been written take memory.
const SIZE: usize = 16 << 20;

/// Fills one slab after another. A slab is freed with the last of its pieces.
#[derive(Default)]
pub(super) struct Slabs {
    open: Option<Arc<MmapRaw>>,
    used: usize,
}

/// Bytes in a slab, which never change.
#[derive(Clone)]
pub(crate) struct Piece {
    slab: Arc<MmapRaw>,
    range: Range<usize>,
}

/// Bytes in a slab that are yet to be written.
pub(crate) struct Room(Piece);

impl Slabs {
    /// Sets so many bytes aside, unless that would need a slab which the system refuses.
    pub fn reserve(&mut self, size: usize) -> Option<Room> {
        if self.open.as_ref().is_none_or(|slab| slab.len() - self.used < size) {
            let slab = MmapMut::map_anon(SIZE.max(size)).ok()?;
            // If the advice is refused, the pages are only small.
            #[cfg(target_os = "linux")]
            let _ = slab.advise(memmap2::Advice::HugePage);
            *self = Self { open: Some(Arc::new(slab.into())), used: 0 };
        }
        let slab = self.open.clone()?;
        let range = self.used..self.used + size;
        self.used = range.end;
        Some(Room(Piece { slab, range }))
    }
}

impl Room {
    /// Copies the bytes that it was reserved for.
    pub fn fill(self, bytes: &[u8]) -> Piece {
        let Self(Piece { slab, range }) = &self;
        assert_eq!(bytes.len(), range.len());
        // SAFETY: the range lies within the slab, and no other room or piece has any of it.
        unsafe { slab.as_mut_ptr().add(range.start).copy_from(bytes.as_ptr(), bytes.len()) };
        self.0
    }
}

impl Piece {
    pub fn bytes(&self) -> &[u8] {
        let Self { slab, range } = self;
        // SAFETY: the range lies within the slab, and is not written again.
        unsafe { std::slice::from_raw_parts(slab.as_ptr().add(range.start), range.len()) }
    }
}
