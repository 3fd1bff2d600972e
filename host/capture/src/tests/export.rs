//! Tables that are written in parts.

use fastrand::Rng;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::RowAccessor;

use super::sample::{capture_of, prints};
use crate::Capture;
use crate::export::{self, Format};

#[test]
fn every_part_of_a_table_has_its_rows_in_order() {
    let capture = capture_of(&prints(80_000, &mut Rng::with_seed(8)));
    assert!(check_tables(&capture) > 1);
}

/// Checks the rows of its CSV and its Parquet. Returns the number of row groups in the latter.
pub fn check_tables(capture: &Capture) -> usize {
    let rows: Vec<_> = capture.records().filter(|record| record.values().is_ok()).collect();
    let number = |record: &crate::Record| record.value("n").unwrap().as_int::<u32>().unwrap();
    let written = |format| {
        let mut bytes = Vec::new();
        let flaws = export::write(capture, format, false, &mut bytes, &mut ()).unwrap();
        assert_eq!(flaws.undecodable, capture.len() - rows.len() as u64);
        bytes
    };

    let csv = String::from_utf8(written(Format::Csv)).unwrap();
    assert_eq!(csv.lines().count(), 1 + rows.len());
    for (line, record) in csv.lines().skip(1).zip(&rows) {
        let thread = record.thread().unwrap();
        let [x, y, z] = thread.block;
        let start = format!("0,{},{x},{y},{z},{},", record.launch(), thread.flat);
        assert!(line.starts_with(&start), "{line}");
        assert_eq!(line.split(',').nth(7).unwrap().parse(), Ok(number(record)));
    }

    let file = SerializedFileReader::new(bytes::Bytes::from(written(Format::Parquet))).unwrap();
    let schema = file.metadata().file_metadata().schema_descr();
    let sparse = schema.columns().iter().position(|column| column.name() == "l").unwrap();
    let mut read = file.get_row_iter(None).unwrap().map(Result::unwrap);
    for (record, row) in rows.iter().zip(&mut read) {
        assert_eq!(row.get_uint(5).unwrap(), record.thread().unwrap().flat);
        assert_eq!(row.get_uint(7).unwrap(), number(record));
        assert_eq!(row.get_long(sparse).ok(), record.value("l").and_then(|long| long.as_int()));
    }
    assert_eq!(file.metadata().file_metadata().num_rows(), rows.len() as i64);
    file.num_row_groups()
}
