//! A record's arguments as typed values.
//!
//! A payload is its site's arguments end to end, with no padding between them. Up to three bytes
//! of padding may follow the last.

use std::fmt;

use half::{bf16, f16};

use crate::fp8::{f8e4m3, f8e5m2};
use crate::reader::{DecodeError, Reader};
use crate::shape::{Field, Fields, Shape, Spelling};
use crate::tags::{MAX_GRID_SIDE, MAX_SLICE, Scalar};

/// The most values in one record. Without this limit, an array of zero-sized elements could decode
/// to any number of values from an empty payload.
const MAX_VALUES: usize = 1 << 20;
/// This many bytes of a type's names count as one value against [`MAX_VALUES`], since the text of
/// each value repeats them.
const NAME_BYTES: usize = 64;

/// One argument of a record, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    /// A signed integer of any width.
    Int(i128),
    /// An unsigned integer of any width.
    Uint(u128),
    /// An 8-bit float with 4 bits of exponent.
    F8E4M3(f8e4m3),
    /// An 8-bit float with 5 bits of exponent.
    F8E5M2(f8e5m2),
    /// An `f16`.
    F16(f16),
    /// A `bf16`.
    Bf16(bf16),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
    /// A `bool`.
    Bool(bool),
    /// A `char`.
    Char(char),
    /// An address on the device.
    Pointer(u64),
    /// A string, or text that the kernel formatted.
    Str {
        /// The bytes need not be UTF-8, since a C string may not be, and truncation may split a
        /// character.
        bytes: &'a [u8],
        /// How many more bytes it had.
        left_out: u64,
    },
    /// An array, a vector or a slice.
    List {
        /// The elements that the kernel sent.
        items: Vec<Value<'a>>,
        /// How many more it had.
        left_out: u64,
    },
    /// A matrix.
    Grid {
        /// The rows that the kernel sent, each with the columns that it sent.
        rows: Vec<Vec<Value<'a>>>,
        /// How many rows and columns it had in all.
        whole: (u32, u32),
    },
    /// A struct, a tuple or an enum's variant.
    Struct {
        /// Its name and the names of its fields.
        shape: &'a Fields,
        /// The fields' values.
        fields: Vec<Value<'a>>,
    },
}

impl<'a> Value<'a> {
    /// Decodes a payload into one value for each argument.
    pub fn decode_all(arguments: &'a [Field], payload: &'a [u8]) -> Result<Vec<Self>, DecodeError> {
        Decoder { reader: Reader(payload), budget: MAX_VALUES }.fields(arguments)
    }

    /// Decodes the scalar that `bytes` start with.
    #[inline]
    pub fn decode_scalar(scalar: Scalar, bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::read_scalar(scalar, &mut Reader(bytes))
    }

    /// The value of a float of any width, exactly.
    #[inline]
    pub fn as_float(&self) -> Option<f64> {
        match *self {
            Self::F8E4M3(value) => Some(value.into()),
            Self::F8E5M2(value) => Some(value.into()),
            Self::F16(value) => Some(value.to_f64()),
            Self::Bf16(value) => Some(value.to_f64()),
            Self::F32(value) => Some(value.into()),
            Self::F64(value) => Some(value),
            _ => None,
        }
    }

    /// The bits of a float of any width.
    #[inline]
    pub fn float_bits(&self) -> Option<u64> {
        match *self {
            Self::F8E4M3(value) => Some(value.to_bits().into()),
            Self::F8E5M2(value) => Some(value.to_bits().into()),
            Self::F16(value) => Some(value.to_bits().into()),
            Self::Bf16(value) => Some(value.to_bits().into()),
            Self::F32(value) => Some(value.to_bits().into()),
            Self::F64(value) => Some(value.to_bits()),
            _ => None,
        }
    }

    /// The value of an integer of any width or sign, if it fits in `T`.
    pub fn as_int<T: TryFrom<i128> + TryFrom<u128>>(&self) -> Option<T> {
        match *self {
            Self::Int(value) => value.try_into().ok(),
            Self::Uint(value) => value.try_into().ok(),
            _ => None,
        }
    }

    /// The text of a string, with U+FFFD for bytes that are not UTF-8.
    pub fn as_text(&self) -> Option<std::borrow::Cow<'a, str>> {
        match *self {
            Self::Str { bytes, .. } => Some(String::from_utf8_lossy(bytes)),
            _ => None,
        }
    }

    /// Takes one value from the front of a payload.
    pub(crate) fn read<'r: 'a>(
        shape: &'a Shape,
        reader: &mut Reader<'r>,
    ) -> Result<Self, DecodeError> {
        let mut decoder = Decoder { reader: *reader, budget: MAX_VALUES };
        let value = decoder.value(shape)?;
        reader.take(reader.0.len() - decoder.reader.0.len())?;
        Ok(value)
    }

    /// Takes one scalar from the front of a payload.
    #[inline]
    pub(crate) fn read_scalar(scalar: Scalar, reader: &mut Reader) -> Result<Self, DecodeError> {
        Ok(match scalar {
            Scalar::I8 => Self::Int(i8::from_le_bytes(reader.array()?).into()),
            Scalar::I16 => Self::Int(i16::from_le_bytes(reader.array()?).into()),
            Scalar::I32 => Self::Int(i32::from_le_bytes(reader.array()?).into()),
            Scalar::I64 | Scalar::Isize => Self::Int(i64::from_le_bytes(reader.array()?).into()),
            Scalar::I128 => Self::Int(i128::from_le_bytes(reader.array()?)),
            Scalar::U8 => Self::Uint(reader.byte()?.into()),
            Scalar::U16 => Self::Uint(u16::from_le_bytes(reader.array()?).into()),
            Scalar::U32 => Self::Uint(reader.u32()?.into()),
            Scalar::U64 | Scalar::Usize => Self::Uint(u64::from_le_bytes(reader.array()?).into()),
            Scalar::U128 => Self::Uint(u128::from_le_bytes(reader.array()?)),
            Scalar::F8E4M3 => Self::F8E4M3(f8e4m3::from_bits(reader.byte()?)),
            Scalar::F8E5M2 => Self::F8E5M2(f8e5m2::from_bits(reader.byte()?)),
            Scalar::F16 => Self::F16(f16::from_le_bytes(reader.array()?)),
            Scalar::Bf16 => Self::Bf16(bf16::from_le_bytes(reader.array()?)),
            Scalar::F32 => Self::F32(f32::from_le_bytes(reader.array()?)),
            Scalar::F64 => Self::F64(f64::from_le_bytes(reader.array()?)),
            Scalar::Bool => Self::Bool(reader.byte()? != 0),
            Scalar::Char => {
                Self::Char(char::from_u32(reader.u32()?).ok_or(DecodeError::Invalid("char"))?)
            }
            Scalar::Pointer => Self::Pointer(u64::from_le_bytes(reader.array()?)),
        })
    }
}

/// Where each argument starts in a payload.
pub(crate) fn starts(arguments: &[Field], payload: &[u8]) -> Result<Vec<usize>, DecodeError> {
    let mut decoder = Decoder { reader: Reader(payload), budget: MAX_VALUES };
    let mut starts = Vec::with_capacity(arguments.len());
    for argument in arguments {
        starts.push(payload.len() - decoder.reader.0.len());
        decoder.value(&argument.shape)?;
    }
    Ok(starts)
}

/// Shows a value as Rust's `{:?}` does, except that a string has no quotes.
impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let list =
            |items: &[Value]| items.iter().map(Value::to_string).collect::<Vec<_>>().join(", ");
        let cut = |left_out: u64| {
            if left_out > 0 { format!("… {left_out} more") } else { String::new() }
        };
        match self {
            Self::Int(value) => write!(out, "{value}"),
            Self::Uint(value) => write!(out, "{value}"),
            Self::F8E4M3(value) => write!(out, "{value:?}"),
            Self::F8E5M2(value) => write!(out, "{value:?}"),
            Self::F16(value) => write!(out, "{value:?}"),
            Self::Bf16(value) => write!(out, "{value:?}"),
            Self::F32(value) => write!(out, "{value:?}"),
            Self::F64(value) => write!(out, "{value:?}"),
            Self::Bool(value) => write!(out, "{value}"),
            Self::Char(value) => write!(out, "{value:?}"),
            Self::Pointer(address) => write!(out, "{address:#x}"),
            Self::Str { bytes, left_out } => {
                write!(out, "{}{}", String::from_utf8_lossy(bytes), cut(*left_out))
            }
            Self::List { items, left_out } => write!(out, "[{}{}]", list(items), cut(*left_out)),
            Self::Grid { rows, whole } => {
                let cells: usize = rows.iter().map(Vec::len).sum();
                let left_out = u64::from(whole.0) * u64::from(whole.1) - cells as u64;
                let rows: Vec<_> = rows.iter().map(|row| format!("[{}]", list(row))).collect();
                write!(out, "[{}{}]", rows.join(", "), cut(left_out))
            }
            Self::Struct { shape, fields } => match shape.spelling() {
                Spelling::Unit => out.write_str(shape.own_name()),
                Spelling::Tuple => write!(out, "{}({})", shape.own_name(), list(fields)),
                Spelling::Range(range) => {
                    let (start, rest) = fields.split_at(range.starts.min(fields.len()));
                    let (end, state) = rest.split_at(range.ends.min(rest.len()));
                    let is_exhausted = list(state) == "true";
                    let note = if is_exhausted { Spelling::EXHAUSTED } else { "" };
                    write!(out, "{}{}{}{note}", list(start), range.operator, list(end))
                }
                Spelling::Named => {
                    let named = shape.fields.iter().zip(fields);
                    let named: Vec<_> =
                        named.map(|(field, value)| format!("{}: {value}", field.name)).collect();
                    write!(out, "{} {{ {} }}", shape.own_name(), named.join(", "))
                }
            },
        }
    }
}

struct Decoder<'a> {
    reader: Reader<'a>,
    /// How many more values the record may have, out of [`MAX_VALUES`].
    budget: usize,
}

impl<'a> Decoder<'a> {
    fn fields(&mut self, fields: &'a [Field]) -> Result<Vec<Value<'a>>, DecodeError> {
        fields.iter().map(|field| self.value(&field.shape)).collect()
    }

    fn repeat(&mut self, element: &'a Shape, count: usize) -> Result<Vec<Value<'a>>, DecodeError> {
        (0..count).map(|_| self.value(element)).collect()
    }

    fn spend(&mut self, values: usize) -> Result<(), DecodeError> {
        self.budget =
            self.budget.checked_sub(values).ok_or(DecodeError::Invalid("number of values"))?;
        Ok(())
    }

    fn named(&mut self, shape: &'a Fields) -> Result<Value<'a>, DecodeError> {
        let names: usize = shape.fields.iter().map(|field| field.name.len()).sum();
        self.spend((shape.name.len() + names) / NAME_BYTES)?;
        Ok(Value::Struct { shape, fields: self.fields(&shape.fields)? })
    }

    fn value(&mut self, shape: &'a Shape) -> Result<Value<'a>, DecodeError> {
        self.spend(1)?;
        Ok(match shape {
            Shape::Scalar(scalar) => Value::read_scalar(*scalar, &mut self.reader)?,
            Shape::Str | Shape::Text => {
                let (bytes, left_out) = self.reader.string()?;
                Value::Str { bytes, left_out }
            }
            Shape::Array(element, count) => {
                Value::List { items: self.repeat(element, *count as usize)?, left_out: 0 }
            }
            Shape::Slice(element) => {
                let whole = u64::from_le_bytes(self.reader.array()?);
                let kept = whole.min(MAX_SLICE as u64);
                Value::List { items: self.repeat(element, kept as usize)?, left_out: whole - kept }
            }
            Shape::Grid(element) => {
                let whole = (self.reader.u32()?, self.reader.u32()?);
                let kept = |side: u32| (side as usize).min(MAX_GRID_SIDE);
                let rows = (0..kept(whole.0)).map(|_| self.repeat(element, kept(whole.1)));
                Value::Grid { rows: rows.collect::<Result<_, _>>()?, whole }
            }
            Shape::Struct(shape) => self.named(shape)?,
            Shape::Enum(_, variants) => {
                let index = usize::from(u16::from_le_bytes(self.reader.array()?));
                self.named(variants.get(index).ok_or(DecodeError::Invalid("enum variant"))?)?
            }
        })
    }
}
