//! Compares the rendering of brace formats with std's `format!`.

use std::fmt::{Binary, Debug, Display, LowerExp, LowerHex, Octal, Pointer, UpperExp, UpperHex};

use fastrand::Rng;
use gpu_printf_spec::fp8::{f8e4m3, f8e5m2};
use gpu_printf_spec::shape::Shape;
use gpu_printf_spec::tags::{Kind, MAX_GRID_SIDE, MAX_SLICE};
use half::{bf16, f16};

use crate::generate::{self, pick, repeat};
use crate::support::{Arguments, Encode, arguments, fields, render};

/// Defines a function that checks a value in one style, under many sets of options.
macro_rules! checker {
    ($($name:ident: $trait:ident = $style:literal,)*) => {$(
        fn $name<T: Encode + $trait>(random: &mut Rng, value: &T) {
            // A trait object keeps the number of `format!` calls, and so the build time, down.
            fn expected(value: &dyn $trait, width: usize, precision: usize) -> Vec<(&'static str, String)> {
                checker!(@each $style, value, width, precision,
                    "", "+", "#", ".2$", "#.2$", "1$", "01$", "+#01$", "<01$.2$", "é^1$", "*>+1$.2$", "<#1$", "_^1$", ".3", "7")
            }
            let most = pick(random, &[22, 22, 22, 110]);
            let width = random.usize(..most + 8);
            let precision = random.usize(..most);
            let mut arguments = Arguments::default();
            arguments.push(value);
            arguments.push(&width);
            arguments.push(&precision);
            for (format, expected) in expected(&Forward(value), width, precision) {
                assert_eq!(arguments.print(format), expected, "{format} with {width} and {precision}");
            }
        }
    )*};
    (@each $style:literal, $value:ident, $width:ident, $precision:ident, $($options:literal),*) => {
        vec![$((
            concat!("{0:", $options, $style, "}|{2}|{1}"),
            format!(concat!("{0:", $options, $style, "}|{2}|{1}"), Forward($value), $width, $precision),
        )),*]
    };
}

/// Formats as the value that it refers to. A plain reference would print its own address for
/// `{:p}`.
struct Forward<'a, T: ?Sized>(&'a T);

macro_rules! forward {
    ($($trait:ident)*) => {$(
        impl<T: $trait + ?Sized> $trait for Forward<'_, T> {
            fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
                $trait::fmt(self.0, out)
            }
        }
    )*};
}
forward!(Display Debug LowerHex UpperHex Octal Binary LowerExp UpperExp Pointer);

checker! {
    display: Display = "",
    debug: Debug = "?",
    debug_lower_hex: Debug = "x?",
    debug_upper_hex: Debug = "X?",
    lower_hex: LowerHex = "x",
    upper_hex: UpperHex = "X",
    octal: Octal = "o",
    binary: Binary = "b",
    lower_exp: LowerExp = "e",
    upper_exp: UpperExp = "E",
    pointer: Pointer = "p",
}

macro_rules! check {
    ($random:ident, $value:expr, $($style:ident)*) => {{
        let value = $value;
        $($style($random, &value);)*
    }};
}

#[test]
fn integers() {
    macro_rules! check_types {
        ($random:ident, $bits:ident, $($type:ty)*) => {$(
            check!($random, $bits as $type, display debug debug_lower_hex debug_upper_hex lower_hex upper_hex octal binary lower_exp upper_exp);
        )*};
    }
    repeat(100, |random| {
        let bits = i128::from(generate::integer(random) as i64) << pick(random, &[0, 0, 0, 40, 64]);
        check_types!(random, bits, i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);
    });
}

#[test]
fn floats() {
    repeat(500, |random| {
        let value = generate::float(random);
        check!(random, value, display debug debug_lower_hex lower_exp upper_exp);
        check!(random, value as f32, display debug lower_exp upper_exp);
        check!(random, f16::from_bits(random.u16(..)), display debug lower_exp lower_hex binary);
        check!(random, bf16::from_bits(random.u16(..)), display debug upper_exp upper_hex octal);
    });
}

#[test]
fn every_8_bit_float() {
    repeat(1, |random| {
        for bits in 0..=u8::MAX {
            check!(random, f8e4m3::from_bits(bits), display debug lower_exp lower_hex binary);
            check!(random, f8e5m2::from_bits(bits), display debug upper_exp upper_hex octal);
        }
    });
}

#[test]
fn integers_where_they_gain_a_digit() {
    let powers = (0..20).map(|exponent| 10u64.pow(exponent)).chain((0..64).map(|bit| 1 << bit));
    for number in powers.flat_map(|power| [power - 1, power, power + 1]).chain([u64::MAX]) {
        let text = arguments!(number).print("{0} {0:x} {0:o} {0:b} {0:017}");
        assert_eq!(text, format!("{number} {number:x} {number:o} {number:b} {number:017}"));
    }
}

#[test]
fn shortest_digits() {
    let plan = arguments!(0f64, 0f32).plan(Kind::Print, "{0} {0:?} {1} {1:?}");
    let check = |double: f64, single: f32| {
        let expected = format!("{double} {double:?} {single} {single:?}");
        assert_eq!(render(&plan, &arguments!(double, single).payload), expected);
    };
    for exponent in 0..2047 {
        check(f64::from_bits(exponent << 52), f32::from_bits((exponent as u32) << 23));
        check(f64::from_bits(exponent), f32::from_bits(exponent as u32));
    }
    for bits in 0..=u16::MAX {
        check(bf16::from_bits(bits).to_f64(), f16::from_bits(bits).to_f32());
    }
    repeat(200_000, |random| {
        let double = generate::float(random);
        let any = f32::from_bits(random.u32(..));
        check(double, pick(random, &[double as f32, any]));
    });
}

fn text(random: &mut Rng) -> String {
    let letters = [
        'a', 'Z', ' ', '0', '-', '"', '\'', '\\', '\n', '\0', '\u{7f}', 'é', '\u{301}', '語', '🦀',
    ];
    (0..random.usize(..12)).map(|_| pick(random, &letters)).collect()
}

#[test]
fn text_and_pointers() {
    repeat(500, |random| {
        let text = text(random);
        check!(random, &*text, display debug);
        check!(random, text.chars().next().unwrap_or(random.char(..)), display debug);
        check!(random, random.bool(), display debug);
        check!(random, generate::integer(random) as *const u8, pointer debug);
    });
}

#[derive(Debug)]
struct Particle<'a> {
    position: [f32; 2],
    name: &'a str,
    history: Vec<State>,
    single: (i16,),
}

#[derive(Debug)]
enum State {
    Idle,
    Moving(f64, ()),
    Stuck { since: u8, nothing: [bool; 0] },
}

impl Encode for Particle<'_> {
    fn shape() -> Shape {
        let single = Shape::Struct(fields("", [("", i16::shape())]));
        let position = <[f32; 2]>::shape();
        let history = <Vec<State>>::shape();
        Shape::Struct(fields(
            "Particle",
            [
                ("position", position),
                ("name", Shape::Str),
                ("history", history),
                ("single", single),
            ],
        ))
    }
    fn encode(&self, payload: &mut Vec<u8>) {
        self.position.encode(payload);
        self.name.encode(payload);
        self.history.encode(payload);
        self.single.0.encode(payload);
    }
}

impl Encode for State {
    fn shape() -> Shape {
        let moving = fields("Moving", [("", f64::shape()), ("", Shape::Struct(fields("", [])))]);
        let stuck = fields("Stuck", [("since", u8::shape()), ("nothing", <[bool; 0]>::shape())]);
        Shape::Enum("State".into(), vec![fields("Idle", []), moving, stuck])
    }
    fn encode(&self, payload: &mut Vec<u8>) {
        payload.extend(match self {
            Self::Idle => arguments!(0u16).payload,
            Self::Moving(speed, ()) => arguments!(1u16, *speed).payload,
            Self::Stuck { since, nothing } => arguments!(2u16, *since, *nothing).payload,
        });
    }
}

#[test]
fn derived_types() {
    repeat(300, |random| {
        let name = text(random);
        let history = (0..random.usize(..4)).map(|_| match random.u8(..3) {
            0 => State::Idle,
            1 => State::Moving(generate::float(random), ()),
            _ => State::Stuck { since: random.u8(..), nothing: [] },
        });
        let history = history.collect();
        let position = [random.f32(), generate::float(random) as f32];
        let particle = Particle { position, name: &name, history, single: (random.i16(..),) };
        check!(random, particle, debug debug_lower_hex debug_upper_hex);
    });
}

#[test]
fn styles_that_std_lacks_apply_to_elements() {
    assert_eq!(arguments!([1.0f32, 2.5], [10u8, 255]).print("{} {:#04x}"), "[1, 2.5] [0x0a, 0xff]");
    assert_eq!(
        arguments!(State::Moving(1500.0, ())).print("{0:e} {0:b}"),
        "Moving(1.5e3, ()) Moving(1500.0, ())"
    );
}

#[test]
fn a_cut_slice_says_so() {
    let kept = vec![7u8; MAX_SLICE];
    let long = arguments!(vec![7u8; MAX_SLICE + 5]);
    assert_eq!(long.print("{:?}"), format!("{kept:?}").replace(']', ", … 5 more]"));
    assert_eq!(long.print("{:#?}"), format!("{kept:#?}").replace(']', "    … 5 more\n]"));
}

#[test]
fn text_from_the_kernel_is_never_quoted() {
    let mut arguments = arguments!("a\"\nb");
    arguments.shapes = vec![Shape::Struct(fields("Note", [("", Shape::Text)]))];
    assert_eq!(arguments.print("{0:.1?} {0:#?}"), "Note(a\"\nb) Note(\n    a\"\n    b,\n)");
}

fn grid(rows: u32, columns: u32, cells: &[f32]) -> Arguments {
    let mut arguments = arguments!(rows, columns);
    for cell in cells.iter() {
        cell.encode(&mut arguments.payload);
    }
    Arguments { shapes: vec![Shape::Grid(f32::shape().into())], ..arguments }
}

#[test]
fn grids_line_up_and_say_what_was_cut() {
    let small = grid(2, 3, &[1.0, -20.5, 3.0, 400.0, 5.0, f32::NAN]);
    assert_eq!(small.print("{:.1}"), "  1.0 -20.5 3.0\n400.0   5.0 NaN");
    let tall = grid(200, 1, &[0.0; MAX_GRID_SIDE]).print("{}");
    assert_eq!(tall, "0\n".repeat(MAX_GRID_SIDE) + "… the first 128 by 1 of 200 by 1");
    assert_eq!(grid(0, 4, &[]).print("{}"), "(0 by 4, empty)");
}
