//! Checks that records give the same text by columns as one by one, whatever their neighbours are.
//! The other tests compare both ways with glibc and std, a record at a time.

use fastrand::Rng;
use gpu_printf_spec::c::{Conversion, Takes};
use gpu_printf_spec::render::{Mask, Pending, Plan, Text};
use gpu_printf_spec::shape::{Field, Shape};
use gpu_printf_spec::site::Site;
use gpu_printf_spec::tags::{Kind, Scalar};

use crate::generate::{self, pick, repeat};
use crate::support::{Arguments, Encode, arguments, fields, render_by_columns};

impl<T: Encode> Encode for Option<T> {
    fn shape() -> Shape {
        Shape::Enum("Option".into(), vec![fields("None", []), fields("Some", [("", T::shape())])])
    }
    fn encode(&self, payload: &mut Vec<u8>) {
        u16::from(self.is_some()).encode(payload);
        if let Some(value) = self {
            value.encode(payload);
        }
    }
}

/// A format, and how to draw its arguments.
struct Print {
    kind: Kind,
    format: String,
    draw: fn(&mut Rng) -> Arguments,
}

fn word(random: &mut Rng) -> String {
    let most = pick(random, &[4, 20, 20, 40, 300, 600]);
    pick(random, &["a", "a", "é", "\""]).repeat(random.usize(..most))
}

fn list(random: &mut Rng) -> Vec<Option<f32>> {
    let most = pick(random, &[1, 5, 5, 5, 80]);
    (0..random.usize(..most))
        .map(|_| random.bool().then(|| generate::float(random) as f32))
        .collect()
}

fn any_print(random: &mut Rng) -> Print {
    use Conversion::{LowerExp, LowerFixed, LowerGeneral, LowerHexFloat, Str};
    let mut float =
        || generate::specifier(random, &[LowerFixed, LowerExp, LowerGeneral, LowerHexFloat]);
    let floats = format!("{} %d {}", float(), float());
    let string = format!("%u{}|%#06x", generate::specifier(random, &[Str]));
    let printf = |format: &str, draw| Print { kind: Kind::Printf, format: format.into(), draw };
    let print = |format: &str, draw| Print { kind: Kind::Print, format: format.into(), draw };
    let mut chosen = match random.u8(..8) {
        0 => printf("", |_| arguments!()),
        1 | 2 => printf(&floats, |random| {
            arguments!(generate::float(random), random.i32(..), generate::float(random) as f32)
        }),
        3 => printf(&string, |random| arguments!(random.u32(..), &*word(random), random.u32(..3))),
        4 => printf("%*.*f %d", |random| {
            arguments!(
                random.i32(-40..40),
                random.i32(-1..3),
                generate::float(random),
                random.i32(..)
            )
        }),
        5 => print(pick(random, &["{:?} {}", "{:#?} {}", "{:7.2?} {:03}"]), |random| {
            arguments!(list(random), random.i8(..))
        }),
        6 => print("{2:?} {0:1$} {2:^9} {0:b}", |random| {
            arguments!(random.u16(..), random.usize(..9), &*word(random))
        }),
        _ => print("{0:?} {1:?} {2} {1:x?}", |random| {
            arguments!(&*word(random), [[random.u8(..); 3]; 2], random.bool())
        }),
    };
    let mut literal = || {
        let most = pick(random, &[1, 18, 34, 70, 260]);
        (0..random.usize(..most)).map(|_| random.alphabetic()).collect::<String>()
    };
    chosen.format = format!("{}{}{}\n", literal(), chosen.format, literal());
    chosen
}

#[test]
fn mixed_and_damaged_records() {
    let mut all = 0;
    let mut left = 0;
    repeat(400, |random| {
        let prints: Vec<_> =
            (0..pick(random, &[1, 2, 3, 5, 40])).map(|_| any_print(random)).collect();
        let plans: Vec<Plan> = prints
            .iter()
            .map(|print| (print.draw)(random).plan(print.kind, &print.format))
            .collect();
        let mut sites = Vec::new();
        let mut payloads = Vec::new();
        let mut expected = Text::new();
        for _ in 0..random.usize(..30 + 8 * prints.len()) {
            let site = random.usize(..prints.len());
            for _ in 0..pick(random, &[1, 1, 1, 1, 2, 7, 70]) {
                let mut payload = (prints[site].draw)(random).payload;
                let is_cut = !payload.is_empty() && random.u8(..30) == 0;
                if is_cut {
                    payload.truncate(random.usize(..payload.len()));
                }
                assert_eq!(plans[site].render(&payload, &mut expected).is_err(), is_cut);
                sites.push(site as u16);
                payloads.push(payload);
            }
        }
        let records: Vec<_> = sites
            .into_iter()
            .zip(&payloads)
            .map(|(site, payload)| Pending { site, payload })
            .collect();
        let by_columns = render_by_columns(&Vec::from_iter(&plans), &records, false);
        let formats: Vec<_> = prints.iter().map(|print| &print.format).collect();
        assert!(by_columns.text == expected.as_bytes(), "{formats:?}");
        all += records.len();
        left += by_columns.left;
    });
    assert!((all / 50..all / 2).contains(&left), "{left} of {all} records were rendered alone");
}

/// A column's loops are chosen by its largest value, its signs and so on, so each column here has
/// values of its own kind: all small, all finite, or of any size.
#[test]
fn columns_of_any_field_and_length() {
    repeat(6000, |random| {
        let (kind, format, scalar) =
            if random.bool() { c_field(random) } else { rust_field(random) };
        let argument = Field { name: String::new(), shape: Shape::Scalar(scalar) };
        let Ok(plan) = Plan::new(&Site::unplaced(kind, format!("[{format}]"), vec![argument]))
        else {
            panic!("{format} does not take {scalar:?}");
        };
        let shift = pick(random, &[0, 0, 0, 20, 31, 32, 37, 38, 50, 60]);
        let is_tame = random.bool();
        let count = pick(random, &[5, 15, 16, 17, 100, 257, 512, 513, 600]);
        let mut draw = || {
            let float = std::iter::repeat_with(|| generate::float(random))
                .find(|float| !is_tame || float.abs() < 1e9)
                .unwrap();
            let bits = match scalar {
                Scalar::F64 => float.to_bits(),
                Scalar::F32 => (float as f32).to_bits().into(),
                Scalar::Char => random.u64(if is_tame { 0..0x80 } else { 0..0x90 }),
                _ if is_tame => generate::integer(random) >> shift,
                _ => (generate::integer(random) as i64 >> shift) as u64,
            };
            u128::from(bits).to_le_bytes()[..scalar.size()].to_vec()
        };
        let payloads: Vec<_> = (0..count).map(|_| draw()).collect();
        let records: Vec<_> = payloads.iter().map(|payload| Pending { site: 0, payload }).collect();
        let is_stable = random.u8(..4) == 0;
        let render_alone = if is_stable { Plan::render_stable } else { Plan::render };
        let mut expected = Text::new();
        for payload in &payloads {
            render_alone(&plan, payload, &mut expected).unwrap();
        }
        let by_columns = render_by_columns(&[&plan], &records, is_stable);
        let fields = |text: &[u8]| -> Vec<String> {
            String::from_utf8_lossy(text).split_inclusive(']').map(String::from).collect()
        };
        let pairs = fields(&by_columns.text).into_iter().zip(fields(expected.as_bytes()));
        for (ours, expected) in pairs {
            assert_eq!(ours, expected, "{format} of {scalar:?}");
        }
        assert_eq!(by_columns.text.len(), expected.len());
        assert!(by_columns.left < 5, "{format} of {scalar:?} was not rendered by columns");
    });
}

/// Small numbers are rounded by one product, which can go wrong only beside a tie or a whole number. One
/// doubtful row sends its whole column another way, so each column here has few such rows.
#[test]
fn fixed_notation_beside_ties_and_whole_numbers() {
    repeat(6000, |random| {
        let places = random.usize(1..=16);
        let is_single = random.bool();
        let scale = 10u64.pow(places as u32);
        let bits = random.u32(1..=48);
        let count = random.usize(1..=3);
        let mut values = Vec::from_iter((0..count).map(|_| {
            let units = random.u64(..1 << bits);
            let units = pick(random, &[units, units / scale * scale]) as f64;
            let value = (units + pick(random, &[0.0, 0.5, -0.5, -1.0])).abs() / scale as f64;
            let steps = pick(random, &[0, 0, 1, -1, 2, -2]);
            match is_single {
                true => {
                    f32::from_bits((value as f32).to_bits().saturating_add_signed(steps)).into()
                }
                false => f64::from_bits(value.to_bits().saturating_add_signed(steps.into())),
            }
        }));
        values.resize(20, 0.0);
        random.shuffle(&mut values);
        let encode = |&value: &f64| match is_single {
            true => arguments!(value as f32),
            false => arguments!(value),
        };
        let plan = encode(&0.0).plan(Kind::Printf, &format!("%.{places}f "));
        let payloads = Vec::from_iter(values.iter().map(|value| encode(value).payload));
        let records: Vec<_> = payloads.iter().map(|payload| Pending { site: 0, payload }).collect();
        let text = render_by_columns(&[&plan], &records, false).text;
        let expected: String = values.iter().map(|value| format!("{value:.places$} ")).collect();
        assert_eq!(String::from_utf8_lossy(&text), expected);
    });
}

#[test]
fn a_redacted_value_is_passed_unread_however_many_records_there_are() {
    let argument = Field { name: String::new(), shape: Shape::Scalar(Scalar::Char) };
    let site = Site::unplaced(Kind::Print, "{0};".into(), vec![argument]);
    let plan = Plan::masked(&site, |_| Some(Mask::Redacted)).unwrap().unwrap();
    let no_character = 0xd800u32.to_le_bytes();
    for count in [1, 4, 5, 300] {
        let records = vec![Pending { site: 0, payload: &no_character }; count];
        assert_eq!(render_by_columns(&[&plan], &records, true).text, b"[redacted];".repeat(count));
    }
}

fn c_field(random: &mut Rng) -> (Kind, String, Scalar) {
    let scalars =
        Conversion::ALL.iter().copied().filter(|&conversion| conversion != Conversion::Str);
    let specifier = generate::specifier(random, &Vec::from_iter(scalars));
    let floats = Vec::from_iter(Scalar::ALL.iter().copied().filter(|scalar| scalar.is_float()));
    let any_float = pick(random, &floats);
    let scalar = match specifier.takes() {
        Takes::Exactly(Scalar::I32) => pick(random, &[Scalar::I32, Scalar::I32, Scalar::Bool]),
        Takes::Exactly(scalar) => scalar,
        Takes::Float => pick(random, &[Scalar::F32, Scalar::F64, any_float]),
        Takes::Char => pick(random, &[Scalar::U8, Scalar::Char]),
        Takes::Pointer | Takes::Str => Scalar::Pointer,
    };
    (Kind::Printf, specifier.to_string(), scalar)
}

fn rust_field(random: &mut Rng) -> (Kind, String, Scalar) {
    let options = [
        &["", "", "", "<", "^", ">", "·^", "_<", "é>"][..],
        &["", "", "+"],
        &["", "", "#"],
        &["", "", "0"],
        &["", "", "1", "7", "12", "33", "70"],
        &["", "", "", ".0", ".1", ".3", ".7", ".8", ".12", ".15", ".16", ".19", ".25"],
        &["", "", "?", "x", "X", "o", "b", "e", "E", "p", "x?"],
    ];
    let options = options.map(|choices| pick(random, choices)).concat();
    (Kind::Print, format!("{{0:{options}}}"), pick(random, Scalar::ALL))
}
