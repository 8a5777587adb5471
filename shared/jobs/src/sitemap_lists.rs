//! A site's sitemap files, and the blobs that hold what each one lists.

use std::collections::BTreeMap;

use anyhow::Result;
use indexwatch_core::sitemap::file::{File, Source, file_id};
use indexwatch_core::sitemap::listing::{Listing, Packed};
use indexwatch_core::sitemap::tree::{self, Tree};
use indexwatch_core::url::{UrlId, digest};
use indexwatch_store::Range;
use indexwatch_store::items::Site;

use crate::Context;

pub struct Files {
    pub by_id: BTreeMap<String, File>,
    /// By the address of each index.
    children: BTreeMap<String, Vec<String>>,
}

impl Files {
    pub async fn load(context: &Context, site: &Site) -> Result<Files> {
        let by_id: BTreeMap<_, _> = context
            .store
            .list(&site.keys().files(), Range::all())
            .await?
            .items
            .into_iter()
            .collect();
        let mut children = BTreeMap::new();
        for file in by_id.values().filter(|file| file.lists.children.is_some()) {
            children.insert(
                file.url.clone(),
                Lists::of(context, site, file).children(file).await?,
            );
        }
        Ok(Files { by_id, children })
    }

    pub fn get(&self, url: &str) -> Option<&File> {
        self.by_id.get(&file_id(url))
    }

    pub fn walk(&self, sources: &[Source]) -> Tree {
        self.walk_where(sources, |_| true)
    }

    pub fn walk_where(&self, sources: &[Source], follow: impl Fn(&File) -> bool) -> Tree {
        tree::walk(sources, |url| {
            let index = self.get(url).filter(|index| follow(index))?;
            Some((index.children_are_news, self.children.get(url)?.as_slice()))
        })
    }

    pub fn reached<'a>(&'a self, tree: &'a Tree) -> impl Iterator<Item = &'a File> {
        tree.files
            .iter()
            .filter_map(|reached| self.get(&reached.url))
    }
}

/// One file's blobs. Each is named by its content, so a list that has not changed is never written again.
pub struct Lists<'a> {
    context: &'a Context,
    site: &'a Site,
    file_id: String,
    prefix: String,
}

impl<'a> Lists<'a> {
    pub fn of(context: &'a Context, site: &'a Site, file: &File) -> Self {
        let file_id = file_id(&file.url);
        Self {
            context,
            site,
            prefix: format!("file-{file_id}-"),
            file_id,
        }
    }

    fn name_of(bytes: &[u8]) -> Option<String> {
        if bytes.is_empty() {
            return None;
        }
        Some(digest(bytes)[..16].to_owned())
    }

    /// A missing blob is an error, never an empty list: that could remove URLs.
    async fn load(&self, name: &Option<String>) -> Result<Vec<u8>> {
        let Some(name) = name else {
            return Ok(Vec::new());
        };
        if let Some(bytes) = self.blob(name).await? {
            return Ok(bytes);
        }
        self.forget_lost().await?;
        anyhow::bail!(
            "the stored list {}{name} is missing, or was replaced while it was being read",
            self.prefix
        )
    }

    async fn blob(&self, name: &str) -> Result<Option<Vec<u8>>> {
        Ok(self
            .context
            .store
            .blob(&self.site.keys(), &format!("{}{name}", self.prefix))
            .await?)
    }

    /// A missing blob that the file still names is lost, and not just replaced. The next reading makes it again.
    async fn forget_lost(&self) -> Result<()> {
        let key = self.site.keys().files().key(&self.file_id);
        let Some(before) = self.context.store.get(&key).await? else {
            return Ok(());
        };
        let mut after = before.clone();
        for name in before.lists.names().collect::<Vec<_>>() {
            if self.blob(name).await?.is_none() {
                after.lists.forget(name);
                after.forget_validators();
            }
        }
        self.replace(Some(&before), Some(&after)).await.map(drop)
    }

    pub async fn ids(&self, name: &Option<String>) -> Result<Vec<UrlId>> {
        Ok(UrlId::unpack(&self.load(name).await?))
    }

    /// Like [`Lists::ids`], for a reader: a list that is lost reads as empty, and is left for a refresh to mend.
    pub async fn ids_unless_lost(&self, name: &Option<String>) -> Result<Vec<UrlId>> {
        let Some(name) = name else {
            return Ok(Vec::new());
        };
        if let Some(bytes) = self.blob(name).await? {
            return Ok(UrlId::unpack(&bytes));
        }
        let file = self
            .context
            .store
            .get(&self.site.keys().files().key(&self.file_id))
            .await?;
        let is_still_named = file.is_some_and(|file| file.lists.names().any(|known| known == name));
        anyhow::ensure!(
            is_still_named,
            "the stored list {}{name} was replaced while it was being read",
            self.prefix
        );
        Ok(Vec::new())
    }

    pub async fn listing(&self, file: &File) -> Result<Listing> {
        Ok(Listing::unpack(&Packed {
            ids: self.load(&file.lists.ids).await?,
            dates: self.load(&file.lists.dates).await?,
            spellings: self.load(&file.lists.spellings).await?,
        }))
    }

    pub fn is_stored(file: &File, listing: &Packed) -> bool {
        Self::name_of(&listing.ids) == file.lists.ids
            && Self::name_of(&listing.dates) == file.lists.dates
            && Self::name_of(&listing.spellings) == file.lists.spellings
    }

    pub async fn save_listing(&self, file: &mut File, listing: &Packed) -> Result<()> {
        file.lists.ids = self.save(file, &listing.ids).await?;
        file.lists.dates = self.save(file, &listing.dates).await?;
        file.lists.spellings = self.save(file, &listing.spellings).await?;
        Ok(())
    }

    /// Takes the file to list nothing, which makes all that it did list removal candidates.
    pub async fn mark_all_for_removal(&self, file: &mut File) -> Result<()> {
        if file.lists.ids.is_some() {
            file.lists.removal_candidates = self
                .save_removal_candidates(file, &self.ids(&file.lists.ids).await?)
                .await?;
            self.save_listing(file, &Packed::default()).await?;
            file.lists.newcomers = None;
            file.lists.swapped_in = None;
        }
        Ok(())
    }

    pub async fn children(&self, file: &File) -> Result<Vec<String>> {
        Ok(
            String::from_utf8_lossy(&self.load(&file.lists.children).await?)
                .lines()
                .map(str::to_owned)
                .collect(),
        )
    }

    /// Stores the bytes unless `file` already has them, and returns their name.
    pub async fn save(&self, file: &File, bytes: &[u8]) -> Result<Option<String>> {
        let name = Self::name_of(bytes);
        if let Some(name) = name
            .as_ref()
            .filter(|name| !file.lists.names().any(|known| known == *name))
        {
            self.context
                .store
                .put_blob(
                    &self.site.keys(),
                    &format!("{}{name}", self.prefix),
                    bytes,
                    None,
                )
                .await?;
        }
        Ok(name)
    }

    pub async fn save_removal_candidates(
        &self,
        file: &File,
        more: &[UrlId],
    ) -> Result<Option<String>> {
        let mut removal_candidates = self.ids(&file.lists.removal_candidates).await?;
        removal_candidates.extend_from_slice(more);
        removal_candidates.sort();
        removal_candidates.dedup();
        self.save(file, &UrlId::pack(&removal_candidates)).await
    }

    /// Replaces the file's item unless someone else has, then deletes the blobs that only the old one named.
    pub async fn replace(&self, before: Option<&File>, after: Option<&File>) -> Result<bool> {
        let Some(file) = after.or(before) else {
            return Ok(true);
        };
        let store = &self.context.store;
        let keys = self.site.keys();
        let swap = |stored: &mut Option<File>| {
            if stored.as_ref() != before {
                return false;
            }
            *stored = after.cloned();
            true
        };
        if !store
            .update(&keys.files().key(file_id(&file.url)), swap)
            .await?
        {
            return Ok(false);
        }
        let kept: Vec<&String> = after
            .into_iter()
            .flat_map(|file| file.lists.names())
            .collect();
        for name in before
            .into_iter()
            .flat_map(|file| file.lists.names())
            .filter(|name| !kept.contains(name))
            .collect::<Vec<_>>()
        {
            store
                .delete_blobs(&keys, &format!("{}{name}#", self.prefix))
                .await?;
        }
        Ok(true)
    }
}
