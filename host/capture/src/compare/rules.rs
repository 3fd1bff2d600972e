//! When two values count as the same.

use gpu_printf_spec::fp8::{f8e4m3, f8e5m2};
use half::{bf16, f16};

use super::printed::Digits;
use crate::Value;
use crate::float::{Float, ulp_distance};

/// When two values count as the same, for [`Capture::compare`](crate::Capture::compare) and
/// snapshots.
///
/// Floats match if they are within any one tolerance, and with none they must be equal, the sign of
/// zero included. An infinity matches only itself. NaNs match each other, and so do addresses.
///
/// ```
/// use gpu_printf_capture::scan::{Formats, Log};
/// use gpu_printf_capture::{Capture, Rules};
///
/// fn capture(text: &str) -> Result<Capture, Box<dyn std::error::Error>> {
///     let mut log = Log::new(&Formats::new(["y %f at clock %d\n"])?)?;
///     std::io::copy(&mut text.as_bytes(), &mut log)?;
///     Ok(log.finish()?)
/// }
/// let first = capture("y 1.000000 at clock 17\n")?;
/// let second = capture("y 1.000001 at clock 90\n")?;
///
/// assert!(!first.compare(&second, &Rules::new()).is_empty());
/// assert!(first.compare(&second, &Rules::new().relative(1e-5).redact("arg1")).is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    ulp: Option<u64>,
    relative: Option<f64>,
    absolute: Option<f64>,
    redacted: Vec<String>,
    has_host_lines: bool,
}

/// How far apart floats are, at the most.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gap {
    /// In steps from one float to the next, of the narrower type. Floats that were read from text
    /// count as `f32` if that type can print both.
    pub ulp: u64,
    /// As a share of the larger magnitude.
    pub relative: f64,
    /// As a difference.
    pub absolute: f64,
    /// How many pairs have no distance, as only one is NaN or an infinity is not matched.
    pub not_finite: u64,
}

impl Gap {
    /// Whether the distances of two finite floats are within these.
    #[inline(always)]
    pub(super) fn covers(&self, other: &Self) -> bool {
        other.ulp <= self.ulp && other.relative <= self.relative && other.absolute <= self.absolute
    }

    #[inline]
    pub(super) fn widen(&mut self, other: Self) {
        // No distance is NaN, and this is quicker than `max`, which allows for that.
        let greater = |a: f64, b: f64| if a > b { a } else { b };
        self.ulp = self.ulp.max(other.ulp);
        self.relative = greater(self.relative, other.relative);
        self.absolute = greater(self.absolute, other.absolute);
        self.not_finite += other.not_finite;
    }
}

impl Rules {
    /// No tolerance, and nothing redacted.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets floats be so many steps apart.
    pub fn ulp(self, ulp: u64) -> Self {
        Self { ulp: Some(ulp), ..self }
    }

    /// Lets floats differ by this share of the larger magnitude.
    pub fn relative(self, relative: f64) -> Self {
        Self { relative: Some(relative), ..self }
    }

    /// Lets floats differ by so much.
    pub fn absolute(self, absolute: f64) -> Self {
        Self { absolute: Some(absolute), ..self }
    }

    /// Leaves out every argument that has this name or expression, such as a clock's reading.
    pub fn redact(mut self, argument: impl Into<String>) -> Self {
        self.redacted.push(argument.into());
        self
    }

    /// Compares the host's own lines of a log too: those that match no format, or a printf of host
    /// code. Otherwise they are compared only if there is nothing else.
    pub fn host_lines(self) -> Self {
        Self { has_host_lines: true, ..self }
    }

    pub(super) fn has_host_lines(&self) -> bool {
        self.has_host_lines
    }

    /// Whether floats may differ at all.
    pub fn is_tolerant(&self) -> bool {
        self.ulp.is_some() || self.relative.is_some() || self.absolute.is_some()
    }

    pub(super) fn are_exact(&self) -> bool {
        !self.is_tolerant() && self.redacted.is_empty()
    }

    pub(crate) fn redacts(&self, argument: &str) -> bool {
        self.redacted.iter().any(|name| name == argument)
    }

    /// Whether two values match. `gap` grows to cover their floats.
    pub(crate) fn judge(&self, a: &Value, b: &Value, gap: &mut Gap) -> bool {
        self.judge_printed(a, b, None, gap)
    }

    /// The same for values that may both have been read from text, with these `digits`.
    pub(super) fn judge_printed(
        &self,
        a: &Value,
        b: &Value,
        digits: Option<Digits>,
        gap: &mut Gap,
    ) -> bool {
        let mut all = |a: &[Value], b: &[Value]| {
            let pairs = a.iter().zip(b);
            pairs.fold(a.len() == b.len(), |all, (a, b)| {
                self.judge_printed(a, b, digits, gap) && all
            })
        };
        match (a, b) {
            (Value::List { items: a, left_out }, Value::List { items: b, left_out: other }) => {
                all(a, b) && left_out == other
            }
            (Value::Grid { rows: a, whole }, Value::Grid { rows: b, whole: other }) => {
                a.iter().zip(b).fold(whole == other, |same, (a, b)| all(a, b) && same)
            }
            (Value::Struct { shape, fields: a }, Value::Struct { shape: other, fields: b }) => {
                shape.name == other.name && all(a, b)
            }
            (Value::Pointer(_), Value::Pointer(_)) => true,
            (Value::Int(signed), Value::Uint(unsigned))
            | (Value::Uint(unsigned), Value::Int(signed)) => {
                u128::try_from(*signed) == Ok(*unsigned)
            }
            // `%d` reads a `bool` back as a number.
            (Value::Bool(flag), Value::Int(number)) | (Value::Int(number), Value::Bool(flag)) => {
                i128::from(*flag) == *number
            }
            _ => match a.as_float().zip(b.as_float()) {
                Some((x, y)) => self.judge_floats([x, y], steps(a, b, [x, y], digits), gap),
                None => a == b,
            },
        }
    }

    /// Like [`judge`](Self::judge), for two floats of one type.
    #[inline(always)]
    pub(super) fn judge_pair<T: Float>(&self, [x, y]: [T; 2], gap: &mut Gap) -> bool {
        self.judge_floats([x.into(), y.into()], ulp_distance(x, y), gap)
    }

    #[inline(always)]
    fn judge_floats(&self, [x, y]: [f64; 2], steps: Option<u64>, gap: &mut Gap) -> bool {
        if x.to_bits() == y.to_bits() || x.is_nan() && y.is_nan() {
            return true;
        }
        let Some(ulp) = steps.filter(|_| x.is_finite() && y.is_finite()) else {
            gap.not_finite += 1;
            return false;
        };
        let absolute = (x - y).abs();
        let larger = x.abs().max(y.abs());
        let relative = match absolute {
            0.0 => 0.0,
            f64::INFINITY => (x / larger - y / larger).abs(),
            _ => absolute / larger,
        };
        gap.widen(Gap { ulp, relative, absolute, not_finite: 0 });
        self.ulp.is_some_and(|most| ulp <= most)
            || self.relative.is_some_and(|most| relative <= most)
            || self.absolute.is_some_and(|most| absolute <= most)
    }
}

/// The distance of two floats in the narrower of their types.
fn steps(a: &Value, b: &Value, [x, y]: [f64; 2], digits: Option<Digits>) -> Option<u64> {
    match (a, b) {
        (Value::F8E5M2(_), _) | (_, Value::F8E5M2(_)) => {
            ulp_distance(f8e5m2::from_f64(x), f8e5m2::from_f64(y))
        }
        (Value::F8E4M3(_), _) | (_, Value::F8E4M3(_)) => {
            ulp_distance(f8e4m3::from_f64(x), f8e4m3::from_f64(y))
        }
        (Value::Bf16(_), _) | (_, Value::Bf16(_)) => {
            ulp_distance(bf16::from_f64(x), bf16::from_f64(y))
        }
        (Value::F16(_), _) | (_, Value::F16(_)) => ulp_distance(f16::from_f64(x), f16::from_f64(y)),
        (Value::F32(_), _) | (_, Value::F32(_)) => ulp_distance(x as f32, y as f32),
        _ if digits.is_some_and(|digits| digits.may_be_f32(x) && digits.may_be_f32(y)) => {
            // Texts that differ are at least one step apart, even if they round to the same float.
            ulp_distance(x as f32, y as f32).map(|steps| steps.max(u64::from(x != y)))
        }
        _ => ulp_distance(x, y),
    }
}
