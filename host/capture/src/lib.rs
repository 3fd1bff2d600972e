//! What GPU kernels printed: captures, their files, their views and their comparison.
//!
//! This crate knows no GPU and reads no environment variable. `gpu-printf-host` launches kernels,
//! and re-exports all of it. A [`Capture`] comes from there, from a file, or from a log:
//!
//! ```
//! use gpu_printf_capture::scan::{Formats, Log};
//! use gpu_printf_capture::Capture;
//!
//! let mut log = Log::new(&Formats::new(["loss %f\n"])?)?;
//! std::io::copy(&mut &b"loss 0.250000\nloss nan\n"[..], &mut log)?;
//! let mut file = Vec::new();
//! log.finish()?.write(&mut file)?;
//!
//! let capture = Capture::read(&file[..])?;
//! let losses: Vec<_> = capture.records().filter_map(|record| record.value("arg0")).collect();
//! assert_eq!(losses[0].as_float(), Some(0.25));
//! assert!(losses[1].as_float().is_some_and(f64::is_nan));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Data flows one way. This crate has the scanner, and everything from the batches on:
//!
//! ```text
//! format string ─ macro ─▶ site ─ builder ─▶ the module's table of sites ─────┐
//!                                                                             ▼
//! kernel ─ ring writer ─▶ frames in the ring ─ drain ─▶ batches ─────────▶ Recording
//!                                                          ▲                  │
//! kernel ─ a vendor's printf ─▶ text, or a log ─ scanner ──┘                  ▼
//!                                                    chunks in a file ◀──▶ Capture
//!                                                                             │
//!             text, tiles, snapshot, diff, statistics, table, report ◀────────┘
//! ```
//!
//! What the `gpu-printf` command does with a capture is here too:
//!
//! | Module | Job | Cargo feature |
//! |---|---|---|
//! | `selection`, `query` | Choosing records by site, thread, launch or condition | `query` |
//! | `columns`, `stats` | Arguments as columns, and their counts, ranges and means | `query` |
//! | `export` | One table, as JSON Lines, CSV, NumPy, Parquet or Arrow's batches | `export`, `parquet` |
//! | `report` | A web page of plots | `report` |
//! | `accuracy` | Errors in ULP | `accuracy` |

#[cfg(feature = "accuracy")]
pub mod accuracy;
mod capture;
#[cfg(feature = "query")]
pub mod columns;
mod compare;
mod cursor;
mod error;
#[cfg(feature = "export")]
pub mod export;
mod file;
mod filter;
mod float;
pub mod names;
mod parallel;
#[cfg(feature = "query")]
pub mod progress;
#[cfg(feature = "query")]
pub mod query;
mod recording;
#[cfg(feature = "report")]
pub mod report;
pub mod scan;
#[cfg(feature = "query")]
pub mod selection;
mod selector;
mod snapshot;
#[cfg(feature = "query")]
pub mod stats;
mod store;
mod tensor_format;
#[cfg(all(test, feature = "query"))]
mod tests;
mod util;
pub mod values;

pub use capture::{
    Access, Capture, Finding, Folded, Labelled, Notice, Race, Record, Records, SiteRef, Source,
    Thread, Tile, TileCell,
};
pub use compare::{ArgumentDifference, Difference, Gap, Parting, Rules, SiteDifference};
pub use error::Error;
pub use file::{CaptureReader, FileError, Follower};
pub use filter::{Filter, FilterError};
pub use float::{Float, Precision, ulp_distance};
pub use gpu_printf_spec::DecodeError;
pub use gpu_printf_spec::shape::{Field, Shape};
pub use gpu_printf_spec::site::Site;
pub use gpu_printf_spec::tags::{Kind, Level, Operation, Scalar};
pub use gpu_printf_spec::value::Value;
pub use recording::{Recording, Stream};
pub use store::Keep;

/// What a source of records needs beside a [`Recording`].
///
/// It is for gpu-printf's own crates, which pin this one's version, and can change in any release.
pub mod internal {
    pub use crate::capture::{
        Found, Index, Ranges, StoredRace, UnreadFindings, batch_text, record_outside_launch,
        stored_size,
    };
    pub use crate::cursor::{Cursor, Put};
    pub use crate::file::{
        LAUNCHES, Replacement, SITES, SUMMARY, Summary, SummaryChunk, Target, Writer, name_bodies,
        refused, site_bodies,
    };
    pub use crate::recording::{
        Batch, Ledger, Observer, Recorded, RingPosition, SlotSite, SortedBatch,
    };
    pub use crate::scan::decoder::{Account, Decoder, VendorBuffer};
    pub use crate::snapshot::{SnapshotText, Unstable, asserted_text};
    pub use crate::store::{Entry, LaunchName, Origin, Sites};
    pub use crate::util::{lock, warn};
}
