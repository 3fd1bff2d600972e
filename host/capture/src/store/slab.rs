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
pub(super) struct Piece {
    slab: Arc<MmapRaw>,
    range: Range<usize>,
}

impl Slabs {
    /// Makes a copy, unless that would need a slab which the system refuses.
    pub fn add(&mut self, bytes: &[u8]) -> Option<Piece> {
        if self.open.as_ref().is_none_or(|slab| slab.len() - self.used < bytes.len()) {
            let slab = MmapMut::map_anon(SIZE.max(bytes.len())).ok()?;
            // If the advice is refused, the pages are only small.
            #[cfg(target_os = "linux")]
            let _ = slab.advise(memmap2::Advice::HugePage);
            *self = Self { open: Some(Arc::new(slab.into())), used: 0 };
        }
        let slab = self.open.clone()?;
        let range = self.used..self.used + bytes.len();
        self.used = range.end;
        // SAFETY: the range lies within the slab, and no piece has any of it yet.
        unsafe { slab.as_mut_ptr().add(range.start).copy_from(bytes.as_ptr(), bytes.len()) };
        Some(Piece { slab, range })
    }
}

impl Piece {
    pub fn bytes(&self) -> &[u8] {
        let Self { slab, range } = self;
        // SAFETY: the range lies within the slab, and is not written again.
        unsafe { std::slice::from_raw_parts(slab.as_ptr().add(range.start), range.len()) }
    }
}
