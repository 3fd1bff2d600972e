//! Conditions and statistics.

use fastrand::Rng;

use super::sample::{capture_of, file_of, prints, same_records};
use crate::query::Query;
use crate::selection::Selection;
use crate::stats::{FileSums, SiteSummary, summarise};
use crate::values::number;
use crate::{Capture, CaptureReader, Value};

fn reader(capture: &Capture) -> CaptureReader<'static> {
    let mut reader = CaptureReader::new();
    reader.add_stream("a file", &file_of(capture)[..]).unwrap();
    reader
}

fn one_of(words: &'static str, random: &mut Rng) -> &'static str {
    random.choice(words.split(' ').collect::<Vec<_>>()).unwrap()
}

fn term(depth: u32, random: &mut Rng) -> String {
    match random.u8(..if depth == 0 { 3 } else { 5 }) {
        0 | 1 => one_of("n i i x x x d u l h flag p wide c thread block.y launch", random).into(),
        2 => one_of("0 1 -2 3 0.1 -0.5 1e-50 inf 16777217 0x7fffffffffffffff 'x'", random).into(),
        3 => format!("{}({})", one_of("abs -", random), term(depth - 1, random)),
        _ => {
            let left = term(depth - 1, random);
            format!("({left} {} {})", one_of("+ - * / %", random), term(depth - 1, random))
        }
    }
}

fn condition(depth: u32, random: &mut Rng) -> String {
    match random.u8(..if depth == 0 { 5 } else { 9 }) {
        0..4 => {
            let left = term(depth, random);
            format!("{left} {} {}", one_of("== != < <= > >=", random), term(depth, random))
        }
        4 => format!("{}({})", one_of("is_nan is_finite ! abs", random), term(depth, random)),
        5 => format!("!({})", condition(depth - 1, random)),
        _ => {
            let left = condition(depth - 1, random);
            let operator = one_of("&& && || || == +", random);
            format!("({left}) {operator} ({})", condition(depth - 1, random))
        }
    }
}

#[test]
fn a_condition_chooses_the_same_records_by_columns_as_one_by_one() {
    let mut random = Rng::with_seed(4);
    let small = capture_of(&prints(600, &mut random));
    let large = capture_of(&prints(30_000, &mut random));
    let mut telling = 0;
    for case in 0..1000 {
        let text = condition(case % 3, &mut random);
        let query: Query = text.parse().unwrap();
        let capture = if case < 6 { &large } else { &small };
        let plain = capture.filtered(query.matcher(capture)).unwrap();
        let selection = Selection { condition: Some(query), ..Selection::default() };
        assert!(same_records(&selection.filter(capture, &mut ()).unwrap(), &plain), "{text}");
        telling += u32::from((50..550).contains(&plain.len()));
        if case < 12 {
            let (read, tally) = selection.read(reader(capture)).unwrap();
            assert!(same_records(&read, &plain), "{text}");
            assert_eq!([tally.offered, tally.chosen], [capture.len(), plain.len()]);
        }
    }
    assert!(telling > 400, "{telling}");
}

/// Checks each column against a loop over the records in their order.
pub fn check_sums(capture: &Capture, summaries: &[SiteSummary]) {
    assert_eq!(summaries.len(), 4);
    for summary in summaries {
        let records = capture.records().filter(|record| record.site() == summary.site);
        let rows: Vec<_> =
            records.clone().filter_map(|record| Some((record, record.values().ok()?))).collect();
        assert_eq!(summary.records, records.count() as u64);
        assert_eq!(summary.records - summary.undecodable, rows.len() as u64);
        for (column, numbers) in summary.columns.iter().enumerate() {
            let cells = rows.iter().filter_map(|(record, values)| {
                Some((record, &values[column], number(&values[column])?))
            });
            let mut nans = cells.clone().filter(|(.., number)| number.is_nan());
            let finite = cells.clone().filter(|(.., number)| number.is_finite());
            assert_eq!(numbers.count(), cells.count() as u64);
            assert_eq!(numbers.finite, finite.clone().count() as u64);
            assert_eq!(numbers.nans, nans.clone().count() as u64);
            let first_nan =
                nans.next().map(|(record, ..)| crate::names::whereabouts(capture, record));
            assert_eq!(numbers.first_nan(capture), first_nan.flatten());

            let ends = [-1.0, 1.0].map(|sign| {
                let end = finite.clone().reduce(|a, b| if sign * b.2 > sign * a.2 { b } else { a });
                end.map(|(_, value, _)| value.to_string())
            });
            let text = |value: &Value| value.to_string();
            let found = [0, 1].map(|end| numbers.range.as_ref().map(|ends| text(&ends[end].value)));
            assert_eq!(found, ends);
            let count = numbers.finite as f64;
            let mean: f64 = finite.clone().map(|(.., number)| number / count).sum();
            let scale: f64 = finite.map(|(.., number)| number.abs() / count).sum();
            assert!((numbers.mean().unwrap_or(0.0) - mean).abs() <= 1e-11 * scale);
        }
    }
}

#[test]
fn sums_are_those_of_a_plain_loop_in_any_order_and_on_any_cores() {
    let means = |sites: &[SiteSummary]| -> Vec<_> {
        sites.iter().flat_map(|site| &site.columns).map(|numbers| numbers.mean()).collect()
    };
    for (seed, count) in [(5, 60), (6, 2000), (7, 30_000)] {
        let capture = capture_of(&prints(count, &mut Rng::with_seed(seed)));
        let summaries = summarise(&capture, true, &mut ());
        check_sums(&capture, &summaries);
        let of_file = FileSums::read(reader(&capture), &Selection::default()).unwrap();
        check_sums(&capture, &of_file.sites());
        assert_eq!(means(&of_file.sites()), means(&summaries));
        let one_core = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert_eq!(
            one_core.install(|| means(&summarise(&capture, true, &mut ()))),
            means(&summaries)
        );
    }
}
