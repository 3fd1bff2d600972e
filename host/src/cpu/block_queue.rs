//! Hands a launch's blocks to the workers.

use std::sync::atomic::{AtomicU64, Ordering};

/// Blocks go out one at a time and in order, as blocks that wait for each other rely on. It has
/// cache lines of its own, so that taking a block does not evict what the other workers read.
#[repr(align(128))]
pub(super) struct BlockQueue {
    next: AtomicU64,
    count: u64,
}

impl BlockQueue {
    pub fn new(count: u64) -> Self {
        Self { next: AtomicU64::new(0), count }
    }

    /// The flat index of a block that no worker has had.
    pub fn take(&self) -> Option<u64> {
        // Relaxed is enough, since the counter only hands out block numbers.
        Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&block| block < self.count)
    }
}
