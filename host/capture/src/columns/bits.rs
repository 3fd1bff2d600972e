//! The view that shows each argument by name, with its exact value and its raw bits.

use std::fmt::{self, Write};

use gpu_printf_spec::render::{Plan, Text};

use super::{Layout, ScalarAt};
use crate::capture::{LabelStyle, Style};
use crate::names::site_name;
use crate::store::Entry;
use crate::util::escape_braces;
use crate::{Capture, Field, Kind, Record, Scalar, Shape, Site, Value};

const HEX_DIGITS: &[u8; 16] = b"0123456789abcdef";

impl Capture {
    /// Shows each record as its thread, its site and its arguments, with the bits of each number:
    /// `block 0 thread 2: kernel.rs:11: x = 0.9 (0x3f666666)`. It has no findings or notices.
    pub fn bits(&self) -> Bits<'_> {
        Bits(self)
    }
}

/// What [`Capture::bits`] gives.
pub struct Bits<'a>(&'a Capture);

impl fmt::Display for Bits<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self(capture) = self;
        let lines = Lines(capture.sites().map(Line::new).collect());
        capture.write_labelled(LabelStyle::Line, &lines, out)
    }
}

/// By site number.
struct Lines<'a>(Vec<Line<'a>>);

impl Style for Lines<'_> {
    fn plan<'a>(&'a self, number: usize, _: &'a Entry) -> Option<&'a Plan> {
        self.0[number].plan.as_ref()
    }

    fn render(&self, record: &Record, out: &mut Text) {
        let line = &self.0[record.site_number()];
        if line.plan.as_ref().is_none_or(|plan| plan.render(record.payload(), out).is_err()) {
            line.write_values(record, out);
        }
    }
}

/// How to show the records of one site.
struct Line<'a> {
    site_name: String,
    layout: Layout<'a>,
    /// If every column is a scalar, the line is an ordinary print, and this renders it. It reads
    /// each number twice: as itself, and then as an unsigned integer.
    plan: Option<Plan>,
}

impl<'a> Line<'a> {
    fn new(site: &'a Site) -> Self {
        let site_name = site_name(site);
        let layout = Layout::new(site);
        Self { plan: plan(&site_name, &layout), site_name, layout }
    }

    /// Appends the line of any record.
    fn write_values(&self, record: &Record, out: &mut Text) {
        write!(out, "{}:", self.site_name);
        let mut values = Vec::new();
        if let Err(error) = self.layout.read(record, &mut values, 0) {
            return writeln!(out, " {error}");
        }
        for (index, (column, value)) in self.layout.columns.iter().zip(&values).enumerate() {
            write!(out, "{}{} = ", separator(index), column.name);
            match value {
                Value::Str { .. } => write!(out, "{:?}", value.to_string()),
                _ => write!(out, "{value}"),
            }
            let mut has_bits = false;
            each_bits(value, column.shape, &mut |bits, size| {
                out.push(if has_bits { b" 0x" } else { b" (0x" });
                for byte in &bits.to_be_bytes()[size_of::<u128>() - size..] {
                    out.push(&[byte / 16, byte % 16].map(|digit| HEX_DIGITS[usize::from(digit)]));
                }
                has_bits = true;
            });
            if has_bits {
                out.push(b")");
            }
        }
        out.push(b"\n");
    }
}

/// What stands before the column that has this index.
fn separator(index: usize) -> &'static str {
    if index > 0 { ", " } else { " " }
}

fn is_number(scalar: Scalar) -> bool {
    !matches!(scalar, Scalar::Bool | Scalar::Char | Scalar::Pointer)
}

/// The unsigned integer that holds a number's bits.
fn bits_of(scalar: Scalar) -> Scalar {
    match scalar.size() {
        1 => Scalar::U8,
        2 => Scalar::U16,
        4 => Scalar::U32,
        8 => Scalar::U64,
        _ => Scalar::U128,
    }
}

fn plan(site_name: &str, layout: &Layout) -> Option<Plan> {
    let argument = |scalar| Field { name: String::new(), shape: Shape::Scalar(scalar) };
    let mut format = escape_braces(site_name) + ":";
    let mut arguments = Vec::new();
    let mut offsets = Vec::new();
    let columns = layout.columns.iter().zip(layout.scalars.as_ref()?);
    for (index, (column, &ScalarAt { scalar, offset })) in columns.enumerate() {
        write!(format, "{}{} = {{:?}}", separator(index), escape_braces(&column.name)).ok()?;
        arguments.push(argument(scalar));
        if is_number(scalar) {
            write!(format, " (0x{{:0{}x}})", 2 * scalar.size()).ok()?;
            arguments.push(argument(bits_of(scalar)));
        }
        offsets.resize(arguments.len(), offset);
    }
    Plan::at_offsets(&Site::unplaced(Kind::Print, format + "\n", arguments), &offsets).ok()
}

/// Calls `visit` with the bits of each number in a value, and with its size in bytes.
fn each_bits(value: &Value, shape: &Shape, visit: &mut impl FnMut(u128, usize)) {
    match (value, shape) {
        (Value::List { items, .. }, Shape::Array(element, _) | Shape::Slice(element)) => {
            items.iter().for_each(|item| each_bits(item, element, visit))
        }
        (Value::Grid { rows, .. }, Shape::Grid(element)) => {
            rows.iter().flatten().for_each(|cell| each_bits(cell, element, visit))
        }
        (Value::Struct { shape, fields }, _) => (fields.iter().zip(&shape.fields))
            .for_each(|(value, field)| each_bits(value, &field.shape, visit)),
        (_, Shape::Scalar(scalar)) => {
            let bits = match *value {
                _ if let Some(bits) = value.float_bits() => bits.into(),
                Value::Int(number) => number as u128 & (u128::MAX >> (128 - 8 * scalar.size())),
                Value::Uint(number) => number,
                _ => return,
            };
            visit(bits, scalar.size())
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;
    use crate::store::Origin;
    use crate::tests::sample::{Print, record, site};

    #[test]
    fn a_plan_gives_the_line_that_the_decoded_values_do() {
        let mut random = Rng::with_seed(1);
        let sites = Scalar::ALL.iter().map(|&scalar| {
            let pair = Shape::Array(Shape::Scalar(scalar).into(), 2);
            site(Kind::Print, "{{{0:?}}}\n".into(), vec![("f({x})", pair)])
        });
        let print = |number: usize| {
            let site = number % Scalar::ALL.len();
            let size = Scalar::ALL[site].size();
            let mut value = || random.u128(..) >> (128 - 8 * size + random.usize(..8 * size));
            let pair = [value(), if number.is_multiple_of(3) { value() } else { !value() }];
            let mut payload = pair.map(|bits| bits.to_le_bytes()[..size].to_vec()).concat();
            payload.resize(payload.len().next_multiple_of(4), 0);
            let origin = Origin { launch: 0, block: [0; 3], block_size: [1, 1], thread: 0 };
            Print { site: site as u16, origin, payload }
        };
        let capture = record(sites.collect(), &(0..20_000).map(print).collect::<Vec<_>>());
        let lines: Vec<_> = capture.sites().map(Line::new).collect();
        let shown = capture.bits().to_string();
        assert_eq!(shown.lines().count(), 20_000);
        for (record, shown) in capture.records().zip(shown.split_inclusive('\n')) {
            let line = &lines[record.site_number()];
            let by_plan = line.plan.as_ref().unwrap().render(record.payload(), &mut Text::new());
            assert_eq!(by_plan.is_ok(), record.values().is_ok());
            let mut expected = Text::new();
            expected.push(b"block 0 thread 0: ");
            line.write_values(&record, &mut expected);
            assert_eq!(shown, String::from_utf8_lossy(expected.as_bytes()));
        }
    }
}
