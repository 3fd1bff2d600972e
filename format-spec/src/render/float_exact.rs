//! Prints the floats that the quick methods do not cover: infinity and NaN, and long runs of digits.

use super::decimal::{Binary, LONG, SHORT};
use super::float::{Float, Notation};
use super::float_hex::HEX_PLACES;
use super::text::Text;
use super::{digits, expansion};
use crate::tags::Scalar;

impl Float {
    /// Appends any magnitude.
    pub fn write_exact(&self, value: f64, out: &mut Text) {
        let start = out.len();
        let precision = usize::from(self.precision);
        match self.notation {
            _ if value.is_nan() => out.push(if self.is_c_style { b"nan" } else { b"NaN" }),
            _ if value.is_infinite() => out.push(b"inf"),
            Notation::Fixed => self.exact_fixed(value, precision, out),
            Notation::Scientific => {
                let exponent = self.exact_significand(value, precision, out);
                self.push_exponent(exponent, out);
            }
            Notation::General => self.exact_general(value, precision, out),
            Notation::Hex | Notation::ShortestHex => self.long_hex(value, precision, out),
            Notation::ShortestFixed | Notation::ShortestScientific | Notation::ShortestGeneral => {
                self.shortest_far_from_one(value, out);
            }
        }
        if self.upper && self.is_c_style {
            out.since(start).make_ascii_uppercase();
        }
    }

    fn push_exponent(&self, exponent: i32, out: &mut Text) {
        let end = self.exponent(out.scratch(), 0, exponent);
        out.advance(end);
    }

    fn exact_fixed(&self, value: f64, places: usize, out: &mut Text) {
        expansion::fixed(value, places, out);
        if places == 0 && self.alternate {
            out.push(b".");
        }
    }

    /// Appends scientific notation up to its `e`, and returns the exponent.
    fn exact_significand(&self, value: f64, places: usize, out: &mut Text) -> i32 {
        // The digits start one byte late, and the first is then moved back to make room for the point.
        let start = out.len();
        out.push(b" ");
        let exponent = expansion::significant(value, places + 1, out);
        let text = out.since(start);
        text[0] = std::mem::replace(&mut text[1], b'.');
        if places == 0 && !self.alternate {
            out.truncate(start + 1);
        }
        exponent
    }

    fn exact_general(&self, value: f64, count: usize, out: &mut Text) {
        let start = out.len();
        // Rounding can raise the exponent by one. That can be ignored if it would only add a
        // trailing zero, which is removed anyway.
        let mut exponent = expansion::exponent_of(value);
        if self.alternate || !(-4..count as i32 - 1).contains(&exponent) {
            exponent = self.exact_significand(value, count - 1, out);
        }
        let positional = (-4..count as i32).contains(&exponent);
        if positional {
            out.truncate(start);
            self.exact_fixed(value, (count as i32 - 1 - exponent) as usize, out);
        }
        let text = out.since(start);
        // Without `#`, trailing zeros are removed, and so is a point that nothing follows.
        if !self.alternate
            && let Some(point) = text.iter().position(|&byte| byte == b'.')
        {
            let last = text.iter().rposition(|&byte| byte != b'0').unwrap_or(point);
            out.truncate(start + last + usize::from(last != point));
        }
        if !positional {
            self.push_exponent(exponent, out);
        }
    }

    /// Appends `%a` with more places than an `f64` has.
    fn long_hex(&self, value: f64, places: usize, out: &mut Text) {
        let number = self.round_hex(value);
        let end = self.hex_significand(out.scratch(), number);
        out.advance(end);
        out.repeat(places - HEX_PLACES, b'0');
        let end = self.hex_exponent(out.scratch(), 0, number);
        out.advance(end);
    }

    /// Appends `{}` of a number that needs a run of zeros before or after its digits.
    fn shortest_far_from_one(&self, value: f64, out: &mut Text) {
        let (decimal, count) = match self.scalar {
            Scalar::F64 => (Binary::from_f64(value).shortest::<LONG>(), LONG),
            _ => (Binary::from_f32(value as f32).shortest::<SHORT>(), SHORT),
        };
        let magnitude = decimal.exponent.unsigned_abs() as usize;
        if decimal.exponent < 0 {
            out.push(b"0.");
            out.repeat(magnitude - 1, b'0');
        }
        let scratch = out.scratch();
        digits::decimal(scratch, 0, decimal.digits);
        let significant =
            scratch[..count].iter().rposition(|&digit| digit != b'0').map_or(0, |last| last + 1);
        out.advance(significant);
        if decimal.exponent > 0 {
            out.repeat(magnitude + 1 - significant, b'0');
        }
    }
}
