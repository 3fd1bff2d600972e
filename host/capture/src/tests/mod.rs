//! The paths that use every core, or read by columns, against plain loops over seeded captures.
//! The captures are large enough to make several jobs.

#[cfg(feature = "parquet")]
mod export;
mod query;
pub(crate) mod sample;
mod views;

use fastrand::Rng;
use gpu_printf_spec::lead::AFTER_CELL_LABEL;

use self::sample::{Print, capture_of, file_of, prints, record, same_records, site, streaks};
use crate::store::Origin;
use crate::{Capture, Follower, Kind, Rules, Scalar, Shape};

#[test]
fn a_damaged_file_gives_what_reading_it_from_the_front_does() {
    let mut random = Rng::with_seed(1);
    let whole = capture_of(&prints(40_000, &mut random));
    let intact = file_of(&whole);
    let file = tempfile::NamedTempFile::new().unwrap();
    for round in 0..12 {
        let mut bytes = intact.clone();
        for _ in 0..round % 4 {
            // Jobs meet at multiples of 512 KiB.
            let near_seam = (random.usize(1..3) << 19) + random.usize(..8000) - 4000;
            let at = if random.bool() { near_seam } else { random.usize(100..bytes.len() - 9000) };
            match random.u8(..3) {
                0 => bytes[at] ^= 1 << random.u8(..8),
                1 => drop(bytes.drain(at..at + random.usize(1..9000))),
                _ => drop(bytes.splice(at..at, intact[at / 2..][..9000].iter().copied())),
            }
        }
        if round >= 8 {
            bytes.truncate(random.usize(600_000..bytes.len()));
        }
        std::fs::write(&file, &bytes).unwrap();
        let opened = Capture::open(&file).unwrap();
        let plain = Follower::open(&file).unwrap().finish().unwrap();
        assert!(same_records(&opened, &plain), "round {round}");
        assert_eq!(opened.notices(), plain.notices());
        assert_eq!(opened.is_complete(), bytes == intact, "round {round}");
        assert!(bytes != intact || same_records(&opened, &whole));
        assert!(round >= 8 || opened.len() > whole.len() - 2000);
    }
}

#[test]
fn a_comparison_finds_each_edit_wherever_its_parts_end() {
    let mut random = Rng::with_seed(2);
    let first = prints(40_000, &mut random);
    let mut second = Vec::new();
    let mut removed = Vec::new();
    for print in &first {
        match random.u16(..500) {
            0 => removed.push(print.origin),
            _ => second.push(print.clone()),
        }
    }
    // One capture is as it was recorded, and the other is packed anew by a file.
    let captures = [capture_of(&first), Capture::read(&file_of(&capture_of(&second))[..]).unwrap()];
    for side in 0..2 {
        let difference = captures[side].compare(&captures[1 - side], &Rules::new());
        let sum = |count: &dyn Fn(&crate::SiteDifference) -> u64| {
            difference.sites.iter().map(count).sum::<u64>()
        };
        assert_eq!(sum(&|site| site.paired), second.len() as u64);
        assert_eq!(sum(&|site| site.unpaired[side]), removed.len() as u64);
        assert_eq!(sum(&|site| site.differing + site.unpaired[1 - side]), 0);
        let earliest = removed.iter().map(Origin::key).min().unwrap();
        let named = difference.first.unwrap().records[side].unwrap();
        assert_eq!(named.origin.key(), earliest);
    }
}

#[test]
fn the_same_bytes_match_only_where_their_sites_print_alike() {
    let mut random = Rng::with_seed(5);
    let mut prints = Vec::new();
    for thread in 0..1000 {
        let origin = Origin { thread, block_size: [1000, 1], ..Origin::default() };
        for _ in 0..random.u8(1..9) {
            let payload = random.u32(1 << 31..).to_le_bytes().to_vec();
            prints.push(Print { origin, site: u16::from(random.u8(..4) == 0), payload });
        }
    }
    let capture = |format: &str, scalar| {
        let site = |format: &str, scalar| {
            site(Kind::Print, format.into(), vec![("x", Shape::Scalar(scalar))])
        };
        record(vec![site("a {0}\n", Scalar::U32), site(format, scalar)], &prints)
    };
    let all = prints.len() as u64;
    let rare = prints.iter().filter(|print| print.site == 1).count() as u64;
    let first = capture("b {0}\n", Scalar::U32);
    for (second, expected) in [
        (capture("b {0}\n", Scalar::U32), [all, 0, 0]),
        (capture("b {0}\n", Scalar::I32), [all, rare, 0]),
        (capture("c {0}\n", Scalar::U32), [all - rare, 0, rare]),
    ] {
        let sites = first.compare(&second, &Rules::new()).sites;
        let counts = sites.iter().map(|site| [site.paired, site.differing, site.unpaired[0]]);
        let sums = counts.fold([0; 3], |sums, counts| [0, 1, 2].map(|i| sums[i] + counts[i]));
        assert_eq!(sums, expected);
    }
}

#[test]
fn every_reader_finds_all_of_a_capture_whose_threads_have_gaps() {
    for seed in 0..20 {
        let prints = streaks(6000, &mut Rng::with_seed(seed));
        let capture = capture_of(&prints);
        let stored = capture.records().map(|record| (record.origin, record.payload()));
        assert!(stored.eq(prints.iter().map(|print| (print.origin, &print.payload[..]))));
        let text: String = capture.records().map(|record| record.text()).collect();
        assert!(capture.text() == text, "seed {seed}");

        let reopened = Capture::read(&file_of(&capture)[..]).unwrap();
        assert!(same_records(&reopened, &capture), "seed {seed}");
        assert!(capture.compare(&reopened, &Rules::new()).is_empty(), "seed {seed}");
        let threads = Some("0-1023".parse().unwrap());
        let selection = crate::selection::Selection { threads, ..Default::default() };
        assert!(same_records(&selection.filter(&capture, &mut ()).unwrap(), &capture));
        query::check_sums(&capture, &crate::stats::summarise(&capture, true, &mut ()));
        assert!(capture.labelled().to_string() == views::labelled_thread_by_thread(&capture));
        #[cfg(feature = "parquet")]
        export::check_tables(&capture);
        #[cfg(feature = "report")]
        {
            let page = crate::report::page(&capture, true, "", &[], &mut ()).unwrap();
            assert!(page.contains("\"records\":6000"), "seed {seed}");
        }
    }
}

#[test]
fn grids_show_what_whole_tiles_do() {
    let mut random = Rng::with_seed(3);
    let pair = || Shape::Array(Box::new(Shape::Scalar(Scalar::Usize)), 2);
    let arguments = [("x", Shape::Scalar(Scalar::I32)), ("cell", pair()), ("size", pair())];
    let sites = ["a", "b"]
        .map(|label| site(Kind::Cell, format!("{label}{AFTER_CELL_LABEL}"), arguments.to_vec()));
    let cells = (0..5000).map(|_| {
        let size: [u64; 2] = [[3, 5], [200, 3], [2, 300], [u64::MAX, 2], [0, 4]][random.usize(..5)];
        let [row, column] = size.map(|side| match random.u8(..50) {
            0 => random.u64(..),
            _ => random.u64(..side.min(400) + 2),
        });
        let numbers = [row, column, size[0], size[1]].map(u64::to_le_bytes).concat();
        let launch = random.u32(..2);
        let origin =
            Origin { launch, block: [0; 3], block_size: [64, 1], thread: random.u16(..64) };
        let payload = [&random.i32(-999..999).to_le_bytes()[..], &numbers].concat();
        Print { site: random.u16(..2), origin, payload }
    });
    let capture = record(sites.into(), &cells.collect::<Vec<_>>());
    let tiles = capture.tiles().map(|tile| format!("{}{tile}", capture.launch_label(tile.launch)));
    let expected: String = tiles.collect();
    assert_eq!(expected.matches("outside it").count(), 20);
    assert_eq!(capture.grids().to_string(), expected);
    assert_eq!(capture.text(), expected);
}
