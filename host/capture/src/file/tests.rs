//! Reading a file's records back, whatever their order and the sizes of their numbers.

use fastrand::Rng;

use super::chunk::{ChunkWriter, OPENING, header};
use super::records::RecordWriter;
use super::{CaptureReader, SITES, SUMMARY, Summary, site_bodies};
use crate::capture::{NewSieve, Sieve};
use crate::store::{Origin, StoredRecord};
use crate::{Field, Keep, Kind, Record, Recording, Scalar, Shape, Site};

/// Keeps every record, but looks at them as a selection does.
struct Looker;

impl Sieve for Looker {
    fn sift(&mut self, _: &mut Vec<Record>) {}
    fn end_job(&mut self) {}
}

/// A site's number says how many words it takes. The last kind takes a slice, and so any number.
fn words_of(site: u16) -> Option<usize> {
    [Some(0), Some(1), Some(4), Some(9), Some(40), None][usize::from(site) % 6]
}

fn site(number: u16) -> Site {
    let word = Shape::Scalar(Scalar::U32);
    let shapes = match words_of(number) {
        Some(words) => vec![word; words],
        None => vec![Shape::Slice(Box::new(word))],
    };
    let arguments = shapes.into_iter().map(|shape| Field { name: "x".into(), shape }).collect();
    Site::unplaced(Kind::Print, format!("{number}\n"), arguments)
}

/// Streaks and mixtures of sites, from threads that step, leap and go back. Some records are strays:
/// they have a size that their site cannot have.
fn records(sites: u16, random: &mut Rng) -> Vec<(Origin, u16, Vec<u8>)> {
    let mut origin = Origin { block_size: [1024, 1], ..Origin::default() };
    let mut records = Vec::new();
    while records.len() < 30_000 {
        origin.block[0] = random.u32(..3);
        let chosen = [random.u16(..sites), random.u16(..sites), random.u16(..sites)];
        let chosen = &chosen[..random.usize(1..=3)];
        let most_step = random.choice([0, 1, 3, 140]).unwrap();
        for _ in 0..random.choice([1, 3, 50, 700]).unwrap() {
            let step = if random.u8(..100) == 0 { 1023 } else { random.u16(..=most_step) };
            origin.thread = (origin.thread + step) % 1024;
            let site = *random.choice(chosen).unwrap();
            let words = words_of(site).unwrap_or_else(|| random.usize(2..5));
            let mut payload = vec![0; 4 * (words + usize::from(random.u8(..200) == 0))];
            random.fill(&mut payload);
            records.push((origin, site, payload));
        }
    }
    records
}

#[test]
fn records_in_any_order_come_back_sorted_and_without_strays() {
    for (seed, sites) in (0..6).zip([6, 140].into_iter().cycle()) {
        let mut records = records(sites, &mut Rng::with_seed(seed));
        let recording = Recording::new(0, Keep::All);
        for number in 0..sites {
            recording.add_site(site(number)).unwrap();
        }
        let mut file = header(OPENING as u64).to_vec();
        let mut chunks = ChunkWriter::new(None);
        for body in site_bodies(0, &recording.sites(), 0) {
            chunks.chunk(SITES, &body, &mut file);
        }
        let mut writer = RecordWriter::new(0, 0);
        for &(origin, site, ref payload) in &records {
            writer.push(StoredRecord { origin, site, payload }, &mut chunks, &mut file);
        }
        writer.flush(&mut chunks, &mut file);
        let summary = Summary { is_final: true, ..Summary::default() };
        let stated = records.len();
        chunks.chunk(SUMMARY, &summary.body(0, 0, stated as u64), &mut file);

        records.retain(|(_, site, bytes)| words_of(*site).is_none_or(|n| 4 * n == bytes.len()));
        records.sort_by_key(|(origin, ..)| origin.key());
        let sieves: [&NewSieve; 2] = [&|| Box::new(()), &|| Box::new(Looker)];
        for new_sieve in sieves {
            let mut reader = CaptureReader::new();
            reader.add_stream("the file", &file[..]).unwrap();
            let capture = reader.finish_through(new_sieve).unwrap();
            let read = capture
                .records()
                .map(|record| (record.origin, record.number, record.payload().to_vec()));
            assert!(read.eq(records.iter().cloned()), "seed {seed}");
            assert_eq!(capture.len(), records.len() as u64);
            let missing = format!("{} records are missing", stated - records.len());
            assert!(capture.notices()[0].to_string().contains(&missing), "seed {seed}");
        }
    }
}
