//! Labelled lines, snapshots and the report's plots.

use fastrand::Rng;

use super::sample::{Print, capture_of, prints, record, site};
use crate::store::Origin;
use crate::{Capture, Kind, Rules, Scalar, Shape};

/// Each thread's text, line by line after its name.
pub fn labelled_thread_by_thread(capture: &Capture) -> String {
    let records: Vec<_> = capture.records().collect();
    let mut expected = String::new();
    for of_one_thread in records.chunk_by(|a, b| a.origin == b.origin) {
        let name = of_one_thread[0].thread().unwrap();
        let text: String = of_one_thread.iter().map(|record| record.text()).collect();
        expected.extend(text.lines().map(|line| format!("{name}: {line}\n")));
    }
    expected
}

#[test]
fn a_line_stays_whole_across_parts_and_however_wide_it_is() {
    let mut random = Rng::with_seed(9);
    let formats = ["{0} ", "{0}\n", "a\n{0}", "{0:9000}\n"];
    let sites = formats
        .map(|format| site(Kind::Print, format.into(), vec![("n", Shape::Scalar(Scalar::U32))]));
    // A few threads go on for several batches, and many others have one block each.
    let print = |number: u32| {
        let block = if number < 40_000 { number % 2 } else { number / 20 };
        let origin = Origin { launch: 0, block: [block, 0, 0], block_size: [1, 1], thread: 0 };
        let site = if (50_000..51_000).contains(&number) { 3 } else { random.u16(..3) };
        Print { site, origin, payload: number.to_le_bytes().into() }
    };
    let capture = record(sites.into(), &(0..70_000).map(print).collect::<Vec<_>>());
    assert!(capture.labelled().to_string() == labelled_thread_by_thread(&capture));
}

#[test]
fn a_tolerant_snapshot_fails_for_one_float_wherever_it_is() {
    let mut random = Rng::with_seed(10);
    let rules = Rules::new().ulp(1);
    let capture = capture_of(&prints(6000, &mut random));
    let stored = capture.snapshot_under(&rules).unwrap();
    let has_half = |record: &crate::Record| {
        let values = record.values().unwrap_or_default();
        values.iter().filter(|value| **value == crate::Value::F32(0.5)).count()
    };
    let halves: Vec<_> = stored.match_indices("~0.5f32").map(|(start, _)| start).collect();
    assert_eq!(halves.len(), capture.records().map(|record| has_half(&record)).sum::<usize>());
    assert!(rules.snapshots_match(&stored, &stored.replace("~0.5f32", "~0.50000006f32")));
    for _ in 0..10 {
        let start = halves[random.usize(..halves.len())];
        let [before, after] = [&stored[..start], &stored[start + "~0.5f32".len()..]];
        for new in [[before, "~0.5000001f32", after], [before, "0.5", after], [before, "", ""]] {
            assert!(!rules.snapshots_match(&stored, &new.concat()));
            assert!(!rules.snapshots_match(&new.concat(), &stored));
        }
    }
}

#[cfg(feature = "report")]
#[test]
fn a_heat_map_has_each_record_in_its_cell_wherever_its_parts_end() {
    let mut random = Rng::with_seed(11);
    let arguments = vec![("x", Shape::Scalar(Scalar::F32)), ("pad", Shape::Scalar(Scalar::U128))];
    let sites = vec![site(Kind::Print, "{0} {1}\n".into(), arguments)];
    // There are 100 rows of three blocks, and each cell's records are all alike.
    let kinds: Vec<_> = (0..100 * 8).map(|_| random.usize(..4)).collect();
    let print = |number: u32| {
        let block = number / 200;
        let thread = (number % 8) as u16;
        let origin = Origin { launch: 0, block: [block, 0, 0], block_size: [8, 1], thread };
        let kind = kinds[block as usize / 3 * 8 + usize::from(thread)];
        let x = [1.0, 4.0, f32::NAN, f32::INFINITY][kind];
        Print { site: 0, origin, payload: [&x.to_le_bytes()[..], &[0; 16]].concat() }
    };
    let capture = record(sites, &(0..60_000).map(print).collect::<Vec<_>>());
    let page = crate::report::page(&capture, true, "", &[], &mut ()).unwrap();

    let shades: String = kinds.iter().map(|&kind| ['0', 'z', '!', '*'][kind]).collect();
    assert!(page.contains(&format!("\"cells\":\"{shades}\"")));
    let rows = (0..100).map(|row| [3 * row, 3 * row + 2].map(|block| format!("block {block}")));
    assert!(page.contains(&serde_json::json!(rows.collect::<Vec<_>>()).to_string()));
    let [ones, fours] = [0, 1].map(|of| 75 * kinds.iter().filter(|&&kind| kind == of).count());
    assert!(page.contains(&format!("\"bins\":[{ones},{}{fours}]", "0,".repeat(62))));
    assert!(page.contains(&format!("\"counts\":[{ones},0,{fours}]")));
}

#[cfg(feature = "report")]
#[test]
fn cells_that_hold_the_same_numbers_have_one_shade() {
    let arguments = vec![("x", Shape::Scalar(Scalar::I32)), ("pad", Shape::Scalar(Scalar::U128))];
    let sites = vec![site(Kind::Print, "{0} {1}\n".into(), arguments)];
    // The last row has one block, and the others have three.
    let print = |number: u32| {
        let thread = (number / 50 % 4) as u16;
        let origin = Origin { launch: 0, block: [number / 200, 0, 0], block_size: [4, 1], thread };
        Print { site: 0, origin, payload: [&(number % 10).to_le_bytes()[..], &[0; 16]].concat() }
    };
    let capture = record(sites, &(0..298 * 200).map(print).collect::<Vec<_>>());
    let page = crate::report::page(&capture, true, "", &[], &mut ()).unwrap();
    assert_eq!(page.matches(&format!("\"cells\":\"{}\"", "V".repeat(400))).count(), 2);
}

#[cfg(feature = "report")]
#[test]
fn a_legend_has_the_true_mean_of_a_cell_beside_any_outlier() {
    for outlier in [1e16, 1e300, -f64::from(f32::MAX), f64::MAX] {
        let sites =
            vec![site(Kind::Print, "{0}\n".into(), vec![("x", Shape::Scalar(Scalar::F64))])];
        // Thread 0 has only the outlier, and each other thread's mean is its number.
        let print = |number: u16| {
            let thread = number / 4;
            let origin = Origin { thread, block_size: [4, 1], ..Origin::default() };
            let x = if thread == 0 { outlier } else { f64::from(thread + number % 2 * 8) - 4.0 };
            Print { site: 0, origin, payload: x.to_le_bytes().into() }
        };
        let capture = record(sites, &(0..16).map(print).collect::<Vec<_>>());
        let page = crate::report::page(&capture, true, "", &[], &mut ()).unwrap();
        let legend = if outlier < 0.0 { [outlier, 3.0] } else { [1.0, outlier] };
        let legend = format!("\"range\":{},\"rows\"", serde_json::json!(legend));
        assert!(page.contains(&legend), "{legend}");
    }
}
