//! Seeded captures with several sites, launches and types, whose threads print in no order.

use fastrand::Rng;

use crate::recording::{Batch, Ledger};
use crate::store::Origin;
use crate::{Capture, Field, Filter, Keep, Kind, Recording, Scalar, Shape, Site};

#[derive(Clone)]
pub struct Print {
    pub site: u16,
    pub origin: Origin,
    pub payload: Vec<u8>,
}

/// Each site's arguments. The first, `n`, tells every record from the others.
const SITES: [&[(&str, Scalar)]; 4] = {
    use Scalar::*;
    [
        &[("n", U32), ("i", I32), ("x", F32), ("d", F64), ("u", U64), ("relu", F32)],
        &[("n", U32), ("i", I8), ("x", F16), ("flag", Bool), ("p", Pointer), ("l", I64)],
        &[("n", U32), ("x", F32), ("wide", I128), ("u", Usize), ("h", Bf16)],
        &[("n", U32), ("c", Char), ("i", I32), ("x", F32)],
    ]
};

pub fn site(kind: Kind, format: String, arguments: Vec<(&str, Shape)>) -> Site {
    let fields = arguments.into_iter().map(|(name, shape)| Field { name: name.into(), shape });
    Site::unplaced(kind, format, fields.collect())
}

/// The bytes of a value. Most are small, so that conditions hold for some and fail for others.
fn value(name: &str, scalar: Scalar, random: &mut Rng) -> Vec<u8> {
    let small = random.i64(-3..10);
    let specials = [0.1, -0.0, 0.0, f64::NAN, f64::INFINITY, 16_777_216.0];
    let float = match random.usize(..300) {
        _ if name == "relu" => [0.0, -0.0, 0.5][random.usize(..3)],
        index if index < specials.len() => specials[index],
        _ => small as f64 / 4.0,
    };
    let bits = match scalar {
        // Now and then it is no character, and its record cannot be decoded.
        Scalar::Char => [0xd800, 0x78, 0x79, 0x7a][random.usize(..4)],
        _ if name != "relu" && random.u16(..2000) == 0 => random.u128(..),
        Scalar::F16 => half::f16::from_f64(float).to_bits().into(),
        Scalar::Bf16 => half::bf16::from_f64(float).to_bits().into(),
        Scalar::F32 => (float as f32).to_bits().into(),
        Scalar::F64 => float.to_bits().into(),
        Scalar::U64 | Scalar::Usize | Scalar::Pointer => small.unsigned_abs().into(),
        _ => small as u128,
    };
    bits.to_le_bytes()[..scalar.size()].into()
}

pub fn prints(count: u32, random: &mut Rng) -> Vec<Print> {
    let print = |number: u32| {
        let site = random.usize(..SITES.len() + 2) % SITES.len();
        let mut payload = number.to_le_bytes().to_vec();
        for &(name, scalar) in &SITES[site][1..] {
            payload.extend(value(name, scalar, random));
        }
        payload.resize(payload.len().next_multiple_of(4), 0);
        let origin = Origin {
            launch: 3 * number / count,
            block: [random.u32(..3), random.u32(..2), 0],
            block_size: [50, 4],
            thread: random.u16(..200),
        };
        Print { site: site as u16, origin, payload }
    };
    (0..count).map(print).collect()
}

/// Like [`prints`], but in streaks of one site, and with gaps of any size between the threads. The
/// store has other forms and loops for those.
pub fn streaks(count: u32, random: &mut Rng) -> Vec<Print> {
    let mut prints = prints(count, random);
    prints.sort_by_key(|print| print.site);
    let mut place = 0;
    let mut rest = &mut prints[..];
    while !rest.is_empty() {
        let length = random.choice([1, 3, 40, 600]).unwrap().min(rest.len());
        let gaps = random.choice([0..2, 1..2, 120..136, 0..1000]).unwrap();
        for print in rest.split_off_mut(..length).unwrap() {
            place += random.u32(gaps.clone());
            let thread = (place % 1024) as u16;
            let block = [place / 1024, 0, 0];
            print.origin = Origin { launch: 0, block, block_size: [1024, 1], thread };
        }
    }
    prints
}

pub fn record(sites: Vec<Site>, prints: &[Print]) -> Capture {
    let recording = Recording::new(usize::MAX, Keep::All);
    for site in sites {
        recording.add_site(site).unwrap();
    }
    let mut batch = Batch::default();
    for Print { site, origin, payload } in prints {
        batch.push(*site, origin, payload);
        if batch.is_full() {
            recording.add(&mut batch);
        }
    }
    recording.add(&mut batch);
    recording.restart().unwrap().into_capture(&Ledger::default(), &Filter::default())
}

/// The capture of some of [`prints`].
pub fn capture_of(prints: &[Print]) -> Capture {
    let sites = SITES.iter().enumerate().map(|(number, arguments)| {
        let fields: String = (0..arguments.len()).map(|index| format!(" {{{index}:?}}")).collect();
        let arguments = arguments.iter().map(|&(name, scalar)| (name, Shape::Scalar(scalar)));
        site(Kind::Print, format!("site{number}{fields}\n"), arguments.collect())
    });
    record(sites.collect(), prints)
}

pub fn file_of(capture: &Capture) -> Vec<u8> {
    let mut bytes = Vec::new();
    capture.write(&mut bytes).unwrap();
    bytes
}

pub fn same_records(first: &Capture, second: &Capture) -> bool {
    first.len() == second.len()
        && first.records().count() == second.records().count()
        && first.records().zip(second).all(|(a, b)| {
            a.source() == b.source()
                && a.thread() == b.thread()
                && a.site().format == b.site().format
                && a.payload() == b.payload()
        })
}
