//! Replaces the fields of some arguments, as a snapshot does that redacts them or compares them loosely.
//!
//! Snapshots are stored, so this text must never change.

use super::PlanError;
use super::builder::Builder;
use super::float::{Float, Notation};
use super::padding::Padding;
use super::program::Op;
use super::text::Text;
use crate::shape::Shape;
use crate::tags::Scalar;
use crate::value::Value;

/// What takes the place of a specifier or a placeholder, and of its padding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mask {
    /// `[redacted]`.
    Redacted,
    /// The value with each float in it exact, as `~0.1f32`.
    Exact,
}

/// What comes before an exact float that is finite. Its type's name comes after it.
pub(super) const MARK: &[u8] = b"~";

impl Mask {
    /// Adds the steps for one field.
    pub(super) fn compile(self, builder: &mut Builder, shape: &Shape) -> Result<(), PlanError> {
        match (self, shape) {
            (Self::Redacted, _) => {
                builder.text("[redacted]")?;
                builder.op(Op::Skip(shape.clone().into()), Padding::NONE)
            }
            // A vector gets steps for each lane, so that those can be printed by columns.
            (Self::Exact, Shape::Array(lane, count @ 1..=16)) => {
                for index in 0..*count {
                    builder.text(if index == 0 { "[" } else { ", " })?;
                    self.compile(builder, lane)?;
                }
                builder.text("]")
            }
            (Self::Exact, _) => builder.op(Op::Exact(shape.clone().into()), Padding::NONE),
        }
    }
}

/// How to print an exact `f32` or `f64`, which is as `{:?}` does.
pub(super) fn exact_float(scalar: Scalar) -> Float {
    Float {
        scalar,
        notation: Notation::ShortestGeneral,
        precision: 0,
        positive_sign: None,
        alternate: false,
        upper: false,
        is_c_style: false,
    }
}

/// Appends a value as [`Mask::Exact`] has it.
pub(super) fn write_exact(value: &Value, out: &mut Text) {
    fn list(items: &[Value], out: &mut Text) {
        for (index, item) in items.iter().enumerate() {
            out.push(if index > 0 { b", " } else { b"" });
            write_exact(item, out);
        }
    }
    fn float(scalar: Scalar, value: f64, out: &mut Text) {
        out.push(MARK);
        exact_float(scalar).write(value, true, out);
        out.push(scalar.name().as_bytes());
    }
    match value {
        _ if value.as_float().is_some_and(|float| !float.is_finite()) => write!(out, "{value}"),
        Value::F8E4M3(_) => write!(out, "~{value}f8e4m3"),
        Value::F8E5M2(_) => write!(out, "~{value}f8e5m2"),
        Value::F16(_) => write!(out, "~{value}f16"),
        Value::Bf16(_) => write!(out, "~{value}bf16"),
        &Value::F32(value) => float(Scalar::F32, value.into(), out),
        &Value::F64(value) => float(Scalar::F64, value, out),
        Value::Pointer(_) => out.push(b"<address>"),
        Value::List { items, left_out } => {
            out.push(b"[");
            list(items, out);
            if *left_out > 0 { write!(out, ", … {left_out} more]") } else { out.push(b"]") }
        }
        Value::Grid { rows, whole: (height, width) } => {
            write!(out, "{height} x {width}");
            for row in rows {
                out.push(b"\n");
                list(row, out);
            }
        }
        Value::Struct { shape, fields } => {
            out.push(shape.own_name().as_bytes());
            if !fields.is_empty() {
                out.push(b"(");
                list(fields, out);
                out.push(b")");
            }
        }
        _ => write!(out, "{value}"),
    }
}

#[cfg(test)]
mod tests {
    use super::{Mask, Scalar, Shape, Text};
    use crate::render::Plan;
    use crate::shape::Field;
    use crate::site::Site;
    use crate::tags::Kind;

    #[test]
    fn a_mask_replaces_each_field_of_its_argument_with_its_padding() {
        let scalars = [("a", Scalar::I32), ("b", Scalar::F32), ("c", Scalar::I32)];
        let arguments =
            scalars.map(|(name, scalar)| Field { name: name.into(), shape: Shape::Scalar(scalar) });
        let payload = [9i32.to_le_bytes(), 0.1f32.to_le_bytes(), 333i32.to_le_bytes()].concat();
        for (kind, format, mask, expected) in [
            (Kind::Print, "{2}{1:>9}, {0} {1}!", Mask::Exact, "333~0.1f32, 9 ~0.1f32!"),
            (Kind::Print, "{0} {1:9} {2}", Mask::Redacted, "9 [redacted] 333"),
            (Kind::Printf, "a%*f|%d", Mask::Exact, "a~0.1f32|333"),
            (Kind::Printf, "a%*f|%d", Mask::Redacted, "a[redacted]|333"),
        ] {
            let site = Site::unplaced(kind, format.into(), arguments.to_vec());
            let plan = Plan::masked(&site, |argument| (argument.name == "b").then_some(mask));
            let mut out = Text::new();
            plan.unwrap().unwrap().render_stable(&payload, &mut out).unwrap();
            assert_eq!(out.as_bytes(), expected.as_bytes());
            assert!(Plan::masked(&site, |_| None).unwrap().is_none());
        }
    }
}
