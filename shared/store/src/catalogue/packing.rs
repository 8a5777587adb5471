//! Rows as bytes.

use indexwatch_core::catalogue::Row;

use crate::items::CATALOGUE_LAYOUT;
use crate::{Error, Result};

/// The entries of the log belong to no one build.
pub(super) const ANY_GENERATION: u64 = 0;

pub(super) fn pack(generation: u64, rows: &[Row]) -> Result<Vec<u8>> {
    postcard::to_stdvec(&(CATALOGUE_LAYOUT, generation, rows))
        .map_err(|error| Error::Service(error.to_string()))
}

/// `None` unless the bytes are rows of this layout and generation.
pub(super) fn unpack(generation: u64, bytes: &[u8]) -> Option<Vec<Row>> {
    let (label, rows) = postcard::take_from_bytes::<(u32, u64)>(bytes).ok()?;
    if label != (CATALOGUE_LAYOUT, generation) {
        return None;
    }
    postcard::from_bytes(rows).ok()
}

#[cfg(test)]
mod tests {
    use indexwatch_core::cause::Cause;
    use indexwatch_core::record::{Monitoring, Origin, Tier, UrlRecord};
    use indexwatch_core::status::Status;
    use indexwatch_core::url::digest;
    use indexwatch_core::watchlist::{Membership, Miss, Outcome};
    use strum::VariantArray;

    use super::*;

    fn row() -> Row {
        let now = "2026-06-02T17:00:00Z".parse().unwrap();
        let mut record = UrlRecord::new("https://a.test/b", Origin::Check, now);
        record.lists.push(Membership::of_leaver(now));
        record.arrival = Some(Default::default());
        Row::of(&record, 3)
    }

    #[test]
    fn a_change_to_the_rows_shape_needs_a_new_layout_number() {
        let shape = format!(
            "{:?}",
            (
                row(),
                Status::VARIANTS,
                Cause::VARIANTS,
                Tier::VARIANTS,
                Monitoring::VARIANTS,
                Outcome::VARIANTS,
                Miss::VARIANTS
            )
        );
        let bytes = [pack(7, &[row()]).unwrap(), shape.into_bytes()].concat();
        assert_eq!(
            (CATALOGUE_LAYOUT, digest(&bytes).as_str()),
            (3, "5736fe9ca1d7c8ad7d54e108a175b67a")
        );
    }

    #[test]
    fn only_whole_rows_of_the_right_generation_are_read() {
        let bytes = pack(7, &[row()]).unwrap();
        assert_eq!(unpack(7, &bytes), Some(vec![row()]));
        assert_eq!(unpack(8, &bytes), None);
        for length in 0..bytes.len() {
            assert_eq!(unpack(7, &bytes[..length]), None);
        }
    }
}
