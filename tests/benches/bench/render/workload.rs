//! The records that the renderer, the scanner and their C peers all work on.

use std::ffi::{CStr, c_char};
use std::ops::Range;

use anyhow::Result;
use fastrand::Rng;
use gpu_printf_spec::render::{Pending, Plan};
use gpu_printf_spec::shape::{Field, Shape};
use gpu_printf_spec::site::Site;
use gpu_printf_spec::tags::{Kind, Scalar};

use crate::harness::Case;

/// `peer.cpp` has the same formats, in the same order.
pub const FORMATS: [&str; 5] = [
    "%d %u %lld %x\n",
    "%d %d %d\n",
    "%f %.3f %e\n",
    "%.17g %.9g\n",
    "block %d thread %d: %s = %8.5f\n",
];
pub const INTEGERS: usize = 0;
pub const COUNTERS: usize = 1;
pub const FLOATS: usize = 2;
pub const ROUND_TRIP: usize = 3;
const MIXED: usize = 4;

fn shapes(format: usize) -> Vec<Shape> {
    let [i32, u32, i64, f32, f64] =
        [Scalar::I32, Scalar::U32, Scalar::I64, Scalar::F32, Scalar::F64].map(Shape::Scalar);
    match format {
        INTEGERS => vec![i32, u32.clone(), i64, u32],
        COUNTERS => vec![i32; 3],
        FLOATS => vec![f64; 3],
        ROUND_TRIP => vec![f64, f32],
        _ => vec![i32.clone(), i32, Shape::Str, f32],
    }
}

pub fn plan(kind: Kind, format: &str, shapes: Vec<Shape>) -> Result<Plan> {
    let arguments = shapes.into_iter().map(|shape| Field { name: String::new(), shape }).collect();
    Ok(Plan::new(&Site::unplaced(kind, format.to_owned(), arguments))?)
}

/// A record as the peers take it. Its format uses the first few values of each kind.
#[repr(C)]
pub struct Row {
    pub format: usize,
    pub integers: [i64; 4],
    pub floats: [f64; 3],
    /// A static string that ends in NUL.
    pub name: *const c_char,
    pub name_length: usize,
}

/// One way to generate a record.
#[derive(Clone, Copy)]
pub struct Source {
    /// An index into [`FORMATS`].
    pub format: usize,
    /// Whether its floats are random bit patterns, as opposed to values of ordinary size.
    any_bits: bool,
}

pub struct Workload {
    pub name: &'static str,
    /// Each record comes from one of these, at random.
    pub sources: &'static [Source],
}

const SOURCES: [Source; 7] = [
    Source { format: INTEGERS, any_bits: false },
    Source { format: COUNTERS, any_bits: false },
    Source { format: FLOATS, any_bits: false },
    Source { format: ROUND_TRIP, any_bits: false },
    Source { format: FLOATS, any_bits: true },
    Source { format: ROUND_TRIP, any_bits: true },
    Source { format: MIXED, any_bits: false },
];

pub const WORKLOADS: &[Workload] = &[
    Workload { name: "random-integers", sources: &[SOURCES[0]] },
    Workload { name: "counting-integers", sources: &[SOURCES[1]] },
    Workload { name: "floats", sources: &[SOURCES[2]] },
    Workload { name: "round-trip", sources: &[SOURCES[3]] },
    Workload { name: "floats-any-bits", sources: &[SOURCES[4]] },
    Workload { name: "round-trip-any-bits", sources: &[SOURCES[5]] },
    Workload { name: "mixed-line", sources: &[SOURCES[6]] },
    Workload { name: "shuffled", sources: &SOURCES },
];

/// The same records in two forms: as rows for the peers, and as payloads for our renderer.
pub struct Input {
    pub rows: Vec<Row>,
    pub plans: Vec<Plan>,
    pub payloads: Vec<u8>,
    spans: Vec<Range<usize>>,
}

impl Input {
    /// The records, each with the index of its plan as its site.
    pub fn records(&self) -> Vec<Pending<'_>> {
        self.rows
            .iter()
            .zip(&self.spans)
            .map(|(row, span)| Pending {
                site: row.format as u16,
                payload: &self.payloads[span.clone()],
            })
            .collect()
    }
}

/// A value of the sizes that kernels compute, with either sign.
pub fn ordinary(random: &mut Rng) -> f64 {
    (2.0 * random.f64() - 1.0) * 10f64.powi(random.i32(-2..=5))
}

fn float(random: &mut Rng, any_bits: bool, single: bool) -> f64 {
    let mut candidates = std::iter::repeat_with(|| match (any_bits, single) {
        (true, true) => f32::from_bits(random.u32(..)).into(),
        (true, false) => f64::from_bits(random.u64(..)),
        (false, true) => (ordinary(random) as f32).into(),
        (false, false) => ordinary(random),
    });
    candidates.find(|value| value.is_finite()).expect("the candidates never end")
}

impl Workload {
    pub fn generate(&self, case: &mut Case) -> Result<Input> {
        const NAMES: [&CStr; 4] = [c"x", c"sum", c"row_max", c"attention_weight"];
        let plans = FORMATS
            .iter()
            .enumerate()
            .map(|(index, format)| plan(Kind::Printf, format, shapes(index)));
        let mut input = Input {
            rows: Vec::new(),
            plans: plans.collect::<Result<_>>()?,
            payloads: Vec::new(),
            spans: Vec::new(),
        };
        for index in 0..case.size(50_000, 2_000) as i64 {
            let random = &mut case.random;
            let Source { format, any_bits } = self.sources[random.usize(..self.sources.len())];
            let name = NAMES[random.usize(..NAMES.len())];
            let integers = match format {
                INTEGERS => [(); 4].map(|()| random.i64(..)),
                _ => [index / 256, index % 256, index, 0],
            };
            let start = input.payloads.len();
            let mut floats = [0.0; 3];
            let mut next_integer = integers.iter();
            let mut next_float = floats.iter_mut();
            for shape in shapes(format) {
                let Shape::Scalar(scalar) = shape else {
                    input.payloads.extend((name.count_bytes() as u32).to_le_bytes());
                    input.payloads.extend(name.to_bytes());
                    continue;
                };
                let bits = if matches!(scalar, Scalar::F32 | Scalar::F64) {
                    let value = float(random, any_bits, scalar == Scalar::F32);
                    *next_float.next().expect("a row has room for its floats") = value;
                    if scalar == Scalar::F32 {
                        (value as f32).to_bits().into()
                    } else {
                        value.to_bits()
                    }
                } else {
                    *next_integer.next().expect("a row has room for its integers") as u64
                };
                input.payloads.extend(&bits.to_le_bytes()[..scalar.size()]);
            }
            input.spans.push(start..input.payloads.len());
            input.rows.push(Row {
                format,
                integers,
                floats,
                name: name.as_ptr(),
                name_length: name.count_bytes(),
            });
        }
        Ok(input)
    }
}
