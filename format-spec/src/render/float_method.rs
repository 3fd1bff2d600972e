//! Chooses a quick method to print a float's magnitude. Each has two stages: it rounds the value to decimal digits,
//! and then lays those out.

use super::decimal::{self, Binary, LONG, MAX_FRACTION, SHORT};
use super::float::{Float, Notation};
use super::float_hex::HEX_PLACES;
use super::text::Scratch;
use crate::tags::Scalar;

/// A notation, and whether its digits are few, as an `f32` has, or as many as an `f64` has.
#[derive(Clone, Copy, Debug)]
pub(super) enum Method {
    Fixed,
    ShortScientific,
    LongScientific,
    ShortGeneral,
    LongGeneral,
    ShortestSingle,
    ShortestDouble,
    Hex,
}

/// A way to run the two stages of any method. Either gives `None` for a value that it cannot do.
pub(super) trait FloatRunner {
    type Output;

    /// `round` takes a float's magnitude. `write` takes what that gave, and returns the length of
    /// its text.
    fn run<Rounded: Copy + Default>(
        self,
        round: impl Fn(f64) -> Option<Rounded>,
        write: impl Fn(&mut Scratch, Rounded) -> Option<usize>,
    ) -> Self::Output;
}

struct OneFloat<'s> {
    scratch: &'s mut Scratch,
    magnitude: f64,
}

impl FloatRunner for OneFloat<'_> {
    type Output = Option<usize>;

    #[inline(always)]
    fn run<Rounded>(
        self,
        round: impl Fn(f64) -> Option<Rounded>,
        write: impl Fn(&mut Scratch, Rounded) -> Option<usize>,
    ) -> Option<usize> {
        write(self.scratch, round(self.magnitude)?)
    }
}

impl Method {
    /// The method for a float's notation and precision, if there is one.
    #[inline]
    pub fn of(float: &Float) -> Option<Self> {
        Some(match (float.notation, usize::from(float.precision)) {
            (Notation::Fixed, ..=MAX_FRACTION) => Self::Fixed,
            (Notation::Scientific, ..SHORT) => Self::ShortScientific,
            (Notation::Scientific, ..LONG) => Self::LongScientific,
            (Notation::General, ..=SHORT) => Self::ShortGeneral,
            (Notation::General, ..=LONG) => Self::LongGeneral,
            (Notation::Hex, ..=HEX_PLACES) | (Notation::ShortestHex, _) => Self::Hex,
            (Notation::Fixed | Notation::Scientific | Notation::General | Notation::Hex, _) => {
                return None;
            }
            _ if float.scalar == Scalar::F64 => Self::ShortestDouble,
            // Like the `half` crate, this prints a narrower float as the `f32` of the same value.
            _ => Self::ShortestSingle,
        })
    }

    /// Writes one magnitude, and returns the length of its text.
    #[inline]
    pub fn once(self, float: &Float, scratch: &mut Scratch, magnitude: f64) -> Option<usize> {
        self.run(*float, OneFloat { scratch, magnitude })
    }

    /// Gives `runner` the two stages.
    #[inline(always)]
    pub fn run<R: FloatRunner>(self, float: Float, runner: R) -> R::Output {
        macro_rules! stages {
            (|$magnitude:ident| $round:expr, $write:expr) => {
                runner.run(
                    #[inline(always)]
                    move |$magnitude| $round,
                    #[inline(always)]
                    move |scratch, rounded| $write(&float, scratch, rounded),
                )
            };
        }
        let precision = usize::from(float.precision);
        match self {
            Self::Fixed => stages!(|value| decimal::split(value, precision), Float::fixed),
            Self::ShortScientific => {
                stages!(
                    |value| decimal::round::<SHORT>(value, precision + 1),
                    Float::scientific::<SHORT>
                )
            }
            Self::LongScientific => {
                stages!(
                    |value| decimal::round::<LONG>(value, precision + 1),
                    Float::scientific::<LONG>
                )
            }
            Self::ShortGeneral => {
                stages!(|value| decimal::round::<SHORT>(value, precision), Float::general::<SHORT>)
            }
            Self::LongGeneral => {
                stages!(|value| decimal::round::<LONG>(value, precision), Float::general::<LONG>)
            }
            Self::ShortestSingle => stages!(
                |value| if value.is_finite() {
                    Some(Binary::from_f32(value as f32).shortest::<SHORT>())
                } else {
                    None
                },
                Float::shortest::<SHORT>
            ),
            Self::ShortestDouble => stages!(
                |value| if value.is_finite() {
                    Some(Binary::from_f64(value).shortest::<LONG>())
                } else {
                    None
                },
                Float::shortest::<LONG>
            ),
            Self::Hex => {
                stages!(|value| value.is_finite().then_some(float.round_hex(value)), Float::hex)
            }
        }
    }
}
