//! Launches gpu-printf kernels, and captures and decodes what they print.
//!
//! ```
//! use gpu_printf::{gpu_printf, kernel, thread};
//! use gpu_printf_host::{Backend, Device, Grid, Kernels};
//!
//! #[kernel]
//! fn hello(x: f32) {
//!     gpu_printf!("thread %zu has %.1f\n", thread::global_index(), x);
//! }
//!
//! // `include_kernels!` gives the same kernels for CUDA and OpenCL too.
//! let mut module = Device::open(Backend::Cpu)?.load(&Kernels::CPU_ONLY)?;
//! let capture = module.launch::<hello>(Grid::new(1, 2), (1.5,))?;
//! assert_eq!(capture.text(), "thread 0 has 1.5\nthread 1 has 1.5\n");
//! # Ok::<(), gpu_printf_host::Error>(())
//! ```
//!
//! To keep your own launch code, use [`cuda::load`] or [`opencl::load`]. To capture CUDA C or
//! OpenCL C kernels as they are, see [`vendor`].
//!
//! The back ends are the cargo features `cpu`, `cuda` and `opencl`. They are on by default, as are
//! `snapshot` and `accuracy`. [`Capture`] and all that reads one come from `gpu-printf-capture`,
//! which is all that a program needs to open capture files and logs.

// The drain and the launcher serve every back end, so each back end alone leaves a part unused.
#![cfg_attr(
    not(all(feature = "cpu", feature = "cuda", feature = "opencl")),
    allow(dead_code, unused_imports)
)]

#[cfg(feature = "accuracy")]
pub mod accuracy;
mod backend;
#[cfg(feature = "cpu")]
mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;
mod error;
mod failure;
mod fork;
#[doc(hidden)]
pub mod internal;
mod launch;
mod open;
#[cfg(feature = "opencl")]
pub mod opencl;
mod options;
mod output;
mod printf;
#[cfg(feature = "cpu")]
mod races;
mod ring;
mod saving;
#[cfg(feature = "snapshot")]
mod snapshot;
mod stall;
#[cfg(feature = "opencl")]
mod unsupported;

pub use backend::Backend;
pub use error::Error;
pub use failure::{Cause, Failure};
pub use gpu_printf_capture::{
    Access, ArgumentDifference, Capture, CaptureReader, DecodeError, Difference,
    Error as CaptureError, Field, FileError, Filter, FilterError, Finding, Folded, Follower, Gap,
    Keep, Kind, Labelled, Level, Notice, Operation, Parting, Race, Record, Recording, Records,
    Rules, Scalar, Shape, Site, SiteDifference, SiteRef, Source, Stream, Thread, Tile, TileCell,
    Value,
};
pub use gpu_printf_spec::kernel::{Refusal, RefusedKernel};
#[cfg(feature = "snapshot")]
#[doc(hidden)]
pub use insta as __insta;
pub use launch::{
    Argument, Arguments, Buffer, Device, DynamicShared, Extent, Grid, Kernels, Module, Signal,
    Texture,
};
pub use options::{Options, RaceCheck, WhenFull};
#[cfg(fuzzing)]
pub use output::replay;
pub use output::{Live, Output, STALL_VARIABLE};
pub use saving::{FOLLOWED_VARIABLE, KEPT_VARIABLE, Relay, SAVE_VARIABLE};
#[cfg(feature = "snapshot")]
#[doc(hidden)]
pub use snapshot::{
    Trimmed as __Trimmed, compare_by as __compare_by, snapshot_text as __snapshot_text,
};
pub use stall::{Mark, Progress, StallGroup, StallReport};

/// The text of a vendor's own printf, read back into a [`Capture`].
///
/// This serves CUDA C and OpenCL C kernels as they are, Rust kernels that were built for the printf
/// transport, and saved logs. Find the [`Formats`](vendor::Formats) first. Then put
/// [`cuda::capture_printf`] or [`opencl::capture_printf`] around a launch, or read a
/// [`Log`](vendor::Log).
///
/// A record's text is what the vendor printed, and its values are as precise as that text. A record
/// has a block or a thread only if its format prints them. Records are ordered by those, and
/// otherwise by arrival.
pub mod vendor {
    pub use gpu_printf_capture::scan::Formats;

    pub use crate::printf::{Log, Scope};
}
