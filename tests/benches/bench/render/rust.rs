//! Brace formats and derived types, beside `write!` into a `String`.

use std::fmt::Write;

use anyhow::Result;
use fastrand::Rng;
use gpu_printf_spec::render::{Pending, Text};
use gpu_printf_spec::shape::{Field, Fields, Shape};
use gpu_printf_spec::tags::{Kind, Scalar};

use super::workload::{ordinary, plan};
use crate::harness::{Bench, Case, Outcome, timed};

/// The values of one record. Each row prints some of them.
struct Values {
    index: u32,
    offset: i64,
    single: f32,
    double: f64,
    name: &'static str,
    particle: Particle,
}

#[derive(Debug)]
struct Particle {
    id: u32,
    position: [f32; 3],
    hit: Option<u32>,
}

pub fn cases(bench: &mut Bench) {
    macro_rules! row {
        ($name:literal, $format:literal, $($field:ident),*) => {
            bench.case(concat!("render/rust/", $name), |case| {
                let encode = |values: &Values, payload: &mut Vec<u8>| vec![$(values.$field.encode(payload)),*];
                compare(case, $format, encode, |values, out| write!(out, $format, $(values.$field),*))
            });
        };
    }
    row!("integers", "{0} {1} {0:#010x}\n", index, offset);
    row!("shortest-floats", "{} {:?}\n", single, double);
    row!("rounded-floats", "{:.3} {:12.4e}\n", single, double);
    row!("mixed-line", "thread {:>5}: {} = {:.5}\n", index, name, single);
    row!("derived", "{:?}\n", particle);
    row!("derived-pretty", "{:#.2?}\n", particle);
}

fn compare(
    case: &mut Case,
    format: &str,
    encode: impl Fn(&Values, &mut Vec<u8>) -> Vec<Shape>,
    peer: impl Fn(&Values, &mut String) -> std::fmt::Result,
) -> Result<Outcome> {
    let count = case.size(50_000, 2_000);
    let values: Vec<_> =
        (0..count as u32).map(|index| Values::new(index, &mut case.random)).collect();
    let mut payloads = Vec::new();
    let mut ends = vec![0];
    let mut shapes = Vec::new();
    for values in &values {
        shapes = encode(values, &mut payloads);
        ends.push(payloads.len());
    }
    let records: Vec<_> = ends
        .windows(2)
        .map(|span| Pending { site: 0, payload: &payloads[span[0]..span[1]] })
        .collect();
    let plans = [plan(Kind::Print, format, shapes)?];
    let mut text = Text::new();
    let mut string = String::new();
    let peer = || {
        string.clear();
        let sample = timed(|| values.iter().try_for_each(|values| peer(values, &mut string)));
        Ok(sample.transpose()?.with_output(string.clone().into_bytes()))
    };
    case.compare(
        count,
        "record",
        "write!",
        || super::ours(&plans, &payloads, &records, &mut text),
        peer,
    )
}

impl Values {
    fn new(index: u32, random: &mut Rng) -> Self {
        let position = [(); 3].map(|()| ordinary(random) as f32);
        Self {
            index,
            offset: random.i64(..) >> random.u32(..64),
            single: ordinary(random) as f32,
            double: ordinary(random),
            name: ["x", "sum", "row_max", "attention_weight"][random.usize(..4)],
            particle: Particle {
                id: index,
                position,
                hit: random.bool().then(|| random.u32(..1000)),
            },
        }
    }
}

trait Encode {
    /// Appends the value to a payload, and returns its shape.
    fn encode(&self, payload: &mut Vec<u8>) -> Shape;
}

macro_rules! scalars {
    ($($type:ty = $scalar:ident),*) => {$(
        impl Encode for $type {
            fn encode(&self, payload: &mut Vec<u8>) -> Shape {
                payload.extend(self.to_le_bytes());
                Shape::Scalar(Scalar::$scalar)
            }
        }
    )*};
}
scalars!(u16 = U16, u32 = U32, i64 = I64, f32 = F32, f64 = F64);

impl Encode for str {
    fn encode(&self, payload: &mut Vec<u8>) -> Shape {
        (self.len() as u32).encode(payload);
        payload.extend(self.bytes());
        Shape::Str
    }
}

impl Encode for Particle {
    fn encode(&self, payload: &mut Vec<u8>) -> Shape {
        let field = |name: &str, shape| Field { name: name.into(), shape };
        let body = |name: &str, fields| Fields { name: name.into(), fields };
        let id = self.id.encode(payload);
        let [lane, ..] = self.position.map(|lane| lane.encode(payload));
        u16::from(self.hit.is_some()).encode(payload);
        payload.extend(self.hit.iter().flat_map(|hit| hit.to_le_bytes()));
        let variants = vec![body("None", vec![]), body("Some", vec![field("", id.clone())])];
        let position = Shape::Array(lane.into(), 3);
        let hit = Shape::Enum("Option".into(), variants);
        Shape::Struct(body(
            "Particle",
            vec![field("id", id), field("position", position), field("hit", hit)],
        ))
    }
}
