//! Builds sites and payloads from Rust values, as the macros do.

use gpu_printf_spec::render::{Columns, Pending, Plan, Text};
use gpu_printf_spec::shape::{Field, Fields, Shape};
use gpu_printf_spec::site::Site;
use gpu_printf_spec::tags::{Kind, Level, MAX_SLICE, MAX_STRING, Scalar};
use half::{bf16, f16};

/// A type that can be an argument.
pub trait Encode {
    fn shape() -> Shape;
    fn encode(&self, payload: &mut Vec<u8>);
}

macro_rules! scalars {
    ($($type:ty = $scalar:ident $(as $wire:ty)?),*) => {$(
        impl Encode for $type {
            fn shape() -> Shape {
                Shape::Scalar(Scalar::$scalar)
            }
            fn encode(&self, payload: &mut Vec<u8>) {
                payload.extend((*self $(as $wire)?).to_le_bytes());
            }
        }
    )*};
}

scalars! {
    i8 = I8, i16 = I16, i32 = I32, i64 = I64, i128 = I128, isize = Isize as i64,
    u8 = U8, u16 = U16, u32 = U32, u64 = U64, u128 = U128, usize = Usize as u64,
    f16 = F16, bf16 = Bf16, f32 = F32, f64 = F64,
    bool = Bool as u8, char = Char as u32, *const u8 = Pointer as u64
}

macro_rules! eight_bit_floats {
    ($($type:ident = $scalar:ident),*) => {$(
        impl Encode for gpu_printf_spec::fp8::$type {
            fn shape() -> Shape {
                Shape::Scalar(Scalar::$scalar)
            }
            fn encode(&self, payload: &mut Vec<u8>) {
                payload.push(self.to_bits());
            }
        }
    )*};
}
eight_bit_floats!(f8e4m3 = F8E4M3, f8e5m2 = F8E5M2);

impl Encode for &str {
    fn shape() -> Shape {
        Shape::Str
    }
    fn encode(&self, payload: &mut Vec<u8>) {
        (self.len() as u32).encode(payload);
        payload.extend(self.bytes().take(MAX_STRING));
    }
}

impl<T: Encode, const N: usize> Encode for [T; N] {
    fn shape() -> Shape {
        Shape::Array(T::shape().into(), N as u32)
    }
    fn encode(&self, payload: &mut Vec<u8>) {
        for element in self.iter() {
            element.encode(payload);
        }
    }
}

impl<T: Encode> Encode for Vec<T> {
    fn shape() -> Shape {
        Shape::Slice(T::shape().into())
    }
    fn encode(&self, payload: &mut Vec<u8>) {
        self.len().encode(payload);
        for element in self.iter().take(MAX_SLICE) {
            element.encode(payload);
        }
    }
}

pub fn fields<const N: usize>(name: &str, fields: [(&str, Shape); N]) -> Fields {
    let fields = fields.map(|(name, shape)| Field { name: name.into(), shape }).into();
    Fields { name: name.into(), fields }
}

/// The shapes and the payload of a record.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub shapes: Vec<Shape>,
    pub payload: Vec<u8>,
}

impl Arguments {
    pub fn push<T: Encode>(&mut self, value: &T) {
        self.shapes.push(T::shape());
        value.encode(&mut self.payload);
    }

    pub fn site(&self, kind: Kind, format: &str) -> Site {
        let field = |(index, shape): (usize, &Shape)| Field {
            name: format!("a{index}"),
            shape: shape.clone(),
        };
        Site {
            kind,
            level: Level::Info,
            file: "kernel.rs".into(),
            line: 1,
            column: 1,
            module: "kernel".into(),
            format: format.into(),
            arguments: self.shapes.iter().enumerate().map(field).collect(),
            is_scanned: false,
            other_calls: Vec::new(),
        }
    }

    pub fn plan(&self, kind: Kind, format: &str) -> Plan {
        Plan::new(&self.site(kind, format)).unwrap_or_else(|error| panic!("{format:?}: {error}"))
    }

    pub fn printf(&self, format: &str) -> String {
        render(&self.plan(Kind::Printf, format), &self.payload)
    }

    pub fn print(&self, format: &str) -> String {
        render(&self.plan(Kind::Print, format), &self.payload)
    }
}

/// A record's text. It must be the same whether it is rendered alone or by columns.
pub fn render(plan: &Plan, payload: &[u8]) -> String {
    let mut text = Text::new();
    plan.render(payload, &mut text).unwrap();
    let text = String::from_utf8(text.into_bytes()).unwrap();
    // Fewer records than this would be left to be rendered alone.
    const COPIES: usize = 5;
    let by_columns = render_by_columns(&[plan], &[Pending { site: 0, payload }; COPIES], false);
    assert_eq!(String::from_utf8_lossy(&by_columns.text), text.repeat(COPIES), "by columns");
    text
}

pub struct ByColumns {
    pub text: Vec<u8>,
    /// How many records were left to be rendered alone.
    pub left: usize,
}

/// Renders records as a capture does. One that cannot be rendered gives no text.
pub fn render_by_columns(plans: &[&Plan], records: &[Pending], is_stable: bool) -> ByColumns {
    let mut columns = Columns::new(plans.len(), is_stable);
    let mut records = records.iter().copied();
    let mut text = Text::new();
    let mut left = 0;
    let render_alone = if is_stable { Plan::render_stable } else { Plan::render };
    while records.any(|record| columns.fill(record.payload, [record].into_iter()))
        || !columns.is_empty()
    {
        columns.render(&|site| Some(plans[usize::from(site)]));
        while let Some(Pending { site, payload }) = columns.write(&mut text, drop) {
            _ = render_alone(plans[usize::from(site)], payload, &mut text);
            left += 1;
        }
    }
    ByColumns { text: text.into_bytes(), left }
}

macro_rules! arguments {
    ($($value:expr),*) => {{
        #[allow(unused_mut)]
        let mut arguments = $crate::support::Arguments::default();
        $(arguments.push(&$value);)*
        arguments
    }};
}
pub(crate) use arguments;
