//! The device crate's writer against this drain: under simulated warps, with faults, and in loom.

mod backlog;
mod counts;
mod faults;
mod model;
mod noise;
mod racing;
mod warp;
mod writer;

use std::time::Duration;

use gpu_printf::__private::{Primitives, emit_to};
use gpu_printf::Format;
use gpu_printf_spec::shape::{Field, Shape};
use gpu_printf_spec::wire::{Settings, gate};

use super::Output;
use crate::ring::{HeapLink, Traits};
use crate::{Capture, Error, Kind, Options, Scalar, Site};

/// A device whose memory is ours, and whose writers share one ring.
fn link() -> HeapLink {
    HeapLink(Traits {
        ring_size: 4096,
        pause: Duration::from_micros(50),
        workers: None,
        has_replays: false,
    })
}

const ASSERTION: u32 = 3;

/// Site 0 takes a `u32`. Sites 1 and 2, and the assertion, take a slice of `u64`.
fn sites() -> Vec<Site> {
    let slice = Shape::Slice(Box::new(Shape::Scalar(Scalar::U64)));
    let site = |format: &str, shape| {
        Site::unplaced(Kind::Print, format.into(), vec![Field { name: "x".into(), shape }])
    };
    vec![
        site("{0}\n", Shape::Scalar(Scalar::U32)),
        site("a{0:?}\n", slice.clone()),
        site("b{0:?}\n", slice.clone()),
        Site { kind: Kind::Assert, ..site("failed with {0:?}\n", slice) },
    ]
}

/// An output whose drain thread is parked, so that the test decides when the ring is read.
fn output(options: Options) -> Output {
    Output::new(Box::new(link()), Some(sites()), options).unwrap()
}

/// The capture, whether or not the launch failed.
fn printed(ended: Result<Capture, Error>) -> Capture {
    ended.unwrap_or_else(|error| error.capture().unwrap().clone())
}

/// The word at `offset` in the settings.
fn setting(settings: &Settings, offset: usize) -> u64 {
    assert!(offset < size_of_val(settings));
    // SAFETY: the settings are all 64-bit words.
    unsafe { *std::ptr::from_ref(settings).byte_add(offset).cast() }
}

/// All that the writer needs to know of a site.
struct OfKind<const IS_ASSERTION: bool>;

impl<const IS_ASSERTION: bool> gpu_printf::__private::Site for OfKind<IS_ASSERTION> {
    const KIND: Kind = if IS_ASSERTION { Kind::Assert } else { Kind::Print };
    const HEAD: &str = "";
}

/// Reaches a site whose gate is open.
///
/// # Safety
/// `site` has a tally, or is a print of which nothing is dropped.
unsafe fn write(ring: &impl Primitives, site: u32, argument: &impl Format) {
    // SAFETY: the caller upholds this function's contract.
    unsafe { write_through(ring, site, gate::OPEN, argument) }
}

/// # Safety
/// As for [`write`].
unsafe fn write_through(ring: &impl Primitives, site: u32, gate: u8, argument: &impl Format) {
    // SAFETY: the caller upholds this function's contract.
    unsafe {
        match site {
            ASSERTION => emit_to::<OfKind<true>>(ring, site, gate, argument),
            _ => emit_to::<OfKind<false>>(ring, site, gate, argument),
        }
    }
}
