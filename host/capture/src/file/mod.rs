//! The capture file, which docs/file-format.md specifies.
//!
//! A file is a header and small checksummed chunks, so that damage costs few records and any number
//! of processes can append to it. Saved files must open in every later release: nothing here may
//! depend on how the store lays records out in memory.

mod assemble;
mod chunk;
mod contents;
mod copy;
mod input;
mod joined_places;
mod read;
mod records;
mod remarks;
mod replace;
mod scanner;
mod summary;
mod target;
#[cfg(all(test, feature = "query"))]
mod tests;
mod write;
mod writer;

use std::io;

pub use chunk::{LAUNCHES, SITES, SUMMARY, name_bodies, site_bodies};
pub use read::{CaptureReader, Follower};
pub use replace::Replacement;
pub use summary::{Summary, SummaryChunk};
pub use target::Target;
pub use writer::Writer;

/// Why a capture file cannot be read or written. Damage is no error: it is a
/// [`Notice`](crate::Notice) in the capture of all that is intact.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum FileError {
    /// The system refused.
    #[error("cannot {action} {name}: {reason}")]
    System {
        /// What was being done.
        action: &'static str,
        /// To which file.
        name: String,
        /// The answer.
        #[source]
        reason: io::Error,
    },
    /// It is a file of another kind.
    #[error("{name} is not a capture file: {kind}")]
    OtherKind {
        /// The file.
        name: String,
        /// What it is, as far as that can be told.
        kind: &'static str,
    },
    /// A later release wrote it.
    #[error(
        "{name} is a capture file of version {version}, and this release knows versions up to {}; \
         update gpu-printf",
        chunk::VERSION
    )]
    Newer {
        /// The file.
        name: String,
        /// Its version.
        version: u32,
    },
    /// It is beyond a limit.
    #[error("cannot read {name}: it has more than {limit}")]
    TooLarge {
        /// The file.
        name: String,
        /// The limit.
        limit: &'static str,
    },
}

/// Makes a refusal into a [`FileError`].
pub fn refused(action: &'static str, name: &str) -> impl Fn(io::Error) -> FileError {
    move |reason| FileError::System { action, name: name.to_owned(), reason }
}
