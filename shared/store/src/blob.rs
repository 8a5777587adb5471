//! Long lists, packed and cut into items. A whole list costs far fewer write units than an item for each entry.

use std::io::{Read, Write as _};

use aws_sdk_dynamodb::primitives::Blob;
use aws_sdk_dynamodb::types::AttributeValue;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use indexwatch_core::time::Time;

use crate::item::{Action, Guard, Item, check_format, text};
use crate::keys::SiteKeys;
use crate::{Error, Range, Result, Store, Write};

const PART_BYTES: usize = 350_000;

pub(crate) fn compress(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    let packed = encoder.write_all(bytes).and_then(|()| encoder.finish());
    packed.map_err(|error| Error::Service(error.to_string()))
}

/// `None` if it is cut short or its checksum is wrong. Whatever follows its end is passed over.
pub(crate) fn decompress(packed: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    GzDecoder::new(packed).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

pub(crate) fn binary(item: &Item) -> &[u8] {
    let blob = item.get("b").and_then(|value| value.as_b().ok());
    blob.map_or(&[], AsRef::as_ref)
}

impl Store {
    /// A blob over one part is not written atomically, so give such a one a name of its own.
    pub async fn put_blob(
        &self,
        site: &SiteKeys,
        name: &str,
        bytes: &[u8],
        expires: Option<Time>,
    ) -> Result<()> {
        for (index, part) in compress(bytes)?.chunks(PART_BYTES).enumerate() {
            let key = site.blobs().key(format!("{name}#{index:04}"));
            let mut item = match expires {
                Some(time) => key.expiring(time).versioned_item(),
                None => key.versioned_item(),
            };
            item.insert("b".into(), AttributeValue::B(Blob::new(part)));
            self.commit(&[Write(Action::Put(item, Guard::None))])
                .await?;
        }
        Ok(())
    }

    /// `None` if the blob is missing, in whole or in part.
    pub async fn blob(&self, site: &SiteKeys, name: &str) -> Result<Option<Vec<u8>>> {
        let (parts, _) = self
            .query_items(
                None,
                &site.blobs().pk,
                &Range::all().under(format!("{name}#")),
            )
            .await?;
        let mut packed = Vec::new();
        for part in &parts {
            check_format(part)?;
            packed.extend_from_slice(binary(part));
        }
        Ok(decompress(&packed))
    }

    /// Deletes every blob whose name starts with `prefix`.
    pub async fn delete_blobs(&self, site: &SiteKeys, prefix: &str) -> Result<()> {
        let (parts, _) = self
            .query_items(None, &site.blobs().pk, &Range::all().under(prefix))
            .await?;
        self.write_all(
            parts
                .iter()
                .map(|part| site.blobs().key(text(part, "sk")).delete())
                .collect(),
        )
        .await
    }
}
