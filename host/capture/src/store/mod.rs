//! Where records are kept, from the ring to the capture.
//!
//! Three words name a number of records here:
//!
//! - A *frame* is what one warp wrote to the ring for one print.
//! - A *batch* is about 512 KiB of frames. When it is full it is sorted and *packed*, and then kept
//!   in memory or, past the budget, in a temporary file. Reading a capture merges its packed batches.
//! - A *run* is records of one block that lie together, in order, in a packed batch.

mod frames;
mod lowest;
mod merge;
mod names;
mod order;
mod packed;
mod packer;
mod payloads;
mod prefetch;
mod sites;
mod slab;
mod sort;
mod spill;
mod totals;
mod trim;

pub(crate) use frames::{Frame, lanes};
pub(crate) use lowest::Lowest;
pub(crate) use merge::Merge;
pub use names::LaunchName;
pub(crate) use names::{LaunchNames, order_across_wrap};
pub use packed::Origin;
pub(crate) use packed::{Alike, BatchWriter, InBlock, Key, Run, SHORT_PREFIX, StoredRecord};
pub(crate) use packer::{Batcher, Packer, merge_overlapping};
pub(crate) use payloads::Payloads;
pub use sites::{Entry, Sites};
pub(crate) use slab::Piece;
pub(crate) use sort::{Sorted, Sorter};
pub(crate) use spill::{SpillList, SpillWriter};
pub(crate) use totals::{Totals, Unstored};
pub use trim::Keep;
pub(crate) use trim::trim;

/// The size in bytes of a full batch. It is small enough to stay in the CPU's cache while it is sorted.
pub(crate) const BATCH_SIZE: usize = 512 << 10;
