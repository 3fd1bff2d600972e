//! The count, the range and the mean of one column. They are the same in whatever order the threads'
//! records are added.

use gpu_printf_spec::render::vectorized;

use super::sum::ExactSum;
use crate::columns::{Gathered, Group, GroupColumns};
use crate::store::Origin;
use crate::values::number;
use crate::{Capture, Record, Scalar, Thread, Value};

/// The numbers in one column. Each element of a list counts.
#[derive(Clone, Default)]
pub struct Numbers {
    /// How many are finite.
    pub finite: u64,
    /// How many are NaN.
    pub nans: u64,
    /// How many are infinite.
    pub infinities: u64,
    /// The least and the greatest finite number.
    pub range: Option<[Extreme; 2]>,
    first_nan: Option<FirstNan>,
    sum: ExactSum,
}

/// The least or the greatest number of a column.
#[derive(Clone)]
pub struct Extreme {
    /// The nearest `f64`.
    pub number: f64,
    /// The exact value, in the type that the kernel printed.
    pub value: Value<'static>,
    /// Of equal numbers, such as the two zeros, the first is kept.
    position: Position,
}

#[derive(Clone, Copy)]
struct FirstNan {
    position: Position,
    launch: u32,
    origin: Origin,
}

/// Where a thread's records come in the order of a capture.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    rank: u32,
    ordinal: u32,
    /// With z first.
    block: [u32; 3],
    thread: u16,
}

impl Position {
    #[inline]
    fn of(record: &Record) -> Self {
        let Origin { block: [x, y, z], thread, .. } = record.origin;
        let launch = record.launch;
        Self { rank: launch.source.rank, ordinal: launch.ordinal, block: [z, y, x], thread }
    }
}

/// Compares two integers exactly, for when they round to the same `f64`.
fn is_less(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => a < b,
        (Value::Uint(a), Value::Uint(b)) => a < b,
        _ => false,
    }
}

impl Extreme {
    fn is_below(&self, other: &Self) -> bool {
        self.number < other.number
            || self.number == other.number && is_less(&self.value, &other.value)
    }
}

/// A number, which borrows nothing from its record.
fn detached(value: &Value) -> Value<'static> {
    match *value {
        Value::Int(number) => Value::Int(number),
        Value::Uint(number) => Value::Uint(number),
        Value::F8E4M3(number) => Value::F8E4M3(number),
        Value::F8E5M2(number) => Value::F8E5M2(number),
        Value::F16(number) => Value::F16(number),
        Value::Bf16(number) => Value::Bf16(number),
        Value::F32(number) => Value::F32(number),
        Value::F64(number) => Value::F64(number),
        Value::Bool(flag) => Value::Bool(flag),
        _ => unreachable!("it is a number"),
    }
}

impl Numbers {
    /// How many numbers there are, finite or not.
    pub fn count(&self) -> u64 {
        self.finite + self.nans + self.infinities
    }

    /// The mean of the finite numbers.
    pub fn mean(&self) -> Option<f64> {
        let [least, most] = self.range.as_ref()?;
        Some(self.sum.divided_by(self.finite).clamp(least.number, most.number))
    }

    /// The launch and the thread of the first record that has a NaN here, if that has a thread.
    pub fn first_nan(&self, capture: &Capture) -> Option<String> {
        let FirstNan { launch, origin, .. } = self.first_nan?;
        Some(format!("{}{}", capture.launch_label(launch), Thread::of(origin)?))
    }

    #[inline]
    pub(super) fn add(&mut self, value: &Value, record: &Record) {
        let Some(number) = number(value) else { return };
        if !number.is_finite() {
            return self.add_not_finite(number, record);
        }
        self.finite += 1;
        match *value {
            Value::Int(integer) if i64::try_from(integer).is_ok() => self.sum.add_integer(integer),
            Value::Uint(integer) if integer >> 64 == 0 => self.sum.add_integer(integer as i128),
            _ => self.sum.add(number),
        }
        let is_within =
            |[least, most]: &[Extreme; 2]| least.number < number && number < most.number;
        if !self.range.as_ref().is_some_and(is_within) {
            self.widen_to(value, record);
        }
    }

    fn add_not_finite(&mut self, number: f64, record: &Record) {
        if number.is_infinite() {
            self.infinities += 1;
            return;
        }
        self.nans += 1;
        let position = Position::of(record);
        self.note_nan(FirstNan { position, launch: record.launch(), origin: record.origin });
    }

    fn note_nan(&mut self, nan: FirstNan) {
        if self.first_nan.is_none_or(|first| nan.position < first.position) {
            self.first_nan = Some(nan);
        }
    }

    fn widen_to(&mut self, value: &Value, record: &Record) {
        let Some(number) = number(value) else { return };
        self.widen(&Extreme { number, value: detached(value), position: Position::of(record) });
    }

    fn widen(&mut self, new: &Extreme) {
        let [least, most] = self.range.get_or_insert_with(|| [new.clone(), new.clone()]);
        if new.is_below(least) || !least.is_below(new) && new.position < least.position {
            *least = new.clone();
        }
        if most.is_below(new) || !new.is_below(most) && new.position < most.position {
            *most = new.clone();
        }
    }

    /// Adds one column of a group.
    pub(super) fn add_column(&mut self, group: Group, columns: &GroupColumns, column: usize) {
        if columns.scalar(column) == Scalar::Pointer {
            return;
        }
        let ends = match columns.gather(column) {
            Some(gathered) => vectorized(
                #[inline(always)]
                || match gathered {
                    Gathered::Integers(integers) => self.add_integers(&integers),
                    Gathered::Floats(floats) => self.add_floats(floats, group),
                },
            ),
            None => {
                for (index, record) in group.records().enumerate() {
                    self.add(&columns.value(column, index), record);
                }
                return;
            }
        };
        for index in ends.into_iter().flatten() {
            self.widen_to(&columns.value(column, index), group.record(index));
        }
    }

    /// Whether a least and a greatest number could be those of the whole column.
    fn may_widen(&self, [low, high]: [f64; 2]) -> [bool; 2] {
        let range = self.range.as_ref();
        range.map_or([true; 2], |[least, most]| [low <= least.number, high >= most.number])
    }

    /// Counts and sums them. Returns the indices of those that may widen the range.
    #[inline(always)]
    fn add_integers(&mut self, integers: &[i64]) -> [Option<usize>; 2] {
        let mut low = i64::MAX;
        let mut high = i64::MIN;
        // The halves are summed apart, since vector instructions have no wider integers.
        let mut high_halves = 0;
        let mut low_halves = 0;
        for &integer in integers {
            low = low.min(integer);
            high = high.max(integer);
            high_halves += integer >> 32;
            low_halves += integer & 0xffff_ffff;
        }
        self.finite += integers.len() as u64;
        self.sum.add_integer((i128::from(high_halves) << 32) + i128::from(low_halves));
        let may_widen = self.may_widen([low as f64, high as f64]);
        let find = |end: i64| integers.iter().position(|&integer| integer == end);
        [0, 1].map(|end| may_widen[end].then(|| find([low, high][end]))?)
    }

    /// Counts and sums them. Returns the indices of those that may widen the range.
    #[inline(always)]
    fn add_floats(&mut self, floats: Vec<f64>, group: Group) -> [Option<usize>; 2] {
        let mut only_finite = None;
        if !floats.iter().fold(true, |are_finite, float| are_finite & float.is_finite()) {
            let indexed = floats.iter().enumerate();
            for (index, &float) in indexed.filter(|(_, float)| !float.is_finite()) {
                self.add_not_finite(float, group.record(index));
            }
            only_finite = Some(floats.iter().copied().filter(|float| float.is_finite()).collect());
        }
        let finite: &Vec<_> = only_finite.as_ref().unwrap_or(&floats);
        if finite.is_empty() {
            return [None; 2];
        }
        self.finite += finite.len() as u64;
        let ends = ends_of(finite);
        let may_widen = self.may_widen(ends);
        let find = |end: f64| {
            let mut equal = (0..floats.len()).filter(|&index| floats[index] == end);
            let first = equal.next()?;
            // Only zeros can be equal and yet differ.
            let position = |index: &usize| Position::of(group.record(*index));
            if end == 0.0 {
                [first].into_iter().chain(equal).min_by_key(position)
            } else {
                Some(first)
            }
        };
        let indices = [0, 1].map(|end| may_widen[end].then(|| find(ends[end]))?);
        self.sum.add_all(only_finite.unwrap_or(floats), ends[0].abs().max(ends[1].abs()));
        indices
    }

    /// Adds the numbers of records that come later, or are of other threads.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.finite += other.finite;
        self.nans += other.nans;
        self.infinities += other.infinities;
        self.sum.absorb(&other.sum);
        for extreme in other.range.iter().flatten() {
            self.widen(extreme);
        }
        if let Some(nan) = other.first_nan {
            self.note_nan(nan);
        }
    }
}

/// The least and the greatest of some finite floats. Several lanes let the loop use vector instructions.
#[inline(always)]
fn ends_of(floats: &[f64]) -> [f64; 2] {
    const LANES: usize = 8;
    let mut lows = [f64::INFINITY; LANES];
    let mut highs = [f64::NEG_INFINITY; LANES];
    let (whole, rest) = floats.as_chunks::<LANES>();
    for floats in whole {
        for (lane, &float) in floats.iter().enumerate() {
            lows[lane] = if float < lows[lane] { float } else { lows[lane] };
            highs[lane] = if float > highs[lane] { float } else { highs[lane] };
        }
    }
    [
        lows.iter().chain(rest).copied().fold(f64::INFINITY, f64::min),
        highs.iter().chain(rest).copied().fold(f64::NEG_INFINITY, f64::max),
    ]
}
