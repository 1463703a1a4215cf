//! What remote folders hold.

use foldhash::HashSet;

use super::{Entry, MAX_LISTING_THREADS, RemoteItem};
use crate::{
    Result,
    files::names::is_junk,
    parallel::{self, Flow},
};

impl RemoteItem {
    /// The files and folders in this one, in name order. The URL of a folder ends in `/`.
    pub fn children(&self) -> Result<Vec<RemoteItem>> {
        let path = &self.url.path;
        let folder = if path.is_empty() || path.ends_with('/') { path.clone() } else { format!("{path}/") };
        let mut entries = self.store.list(&folder).map_err(|error| error.in_file(&self.url))?;
        entries.retain(|entry| !is_junk(&entry.name));
        entries.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let child = |entry: Entry| {
            let ending = if entry.is_folder { "/" } else { "" };
            let url = self.url.with_path(format!("{folder}{}{ending}", entry.name));
            RemoteItem { url, entry, store: self.store.clone() }
        };
        Ok(entries.into_iter().map(child).collect())
    }

    /// The files in this folder, and in those below it that one `enters`, in the order that local ones have.
    pub(in crate::files) fn files(
        &self,
        mut enters: impl FnMut(&RemoteItem) -> bool + Send,
    ) -> Result<Vec<RemoteItem>> {
        let mut files = Vec::new();
        // The folders of one depth, which are listed side by side.
        let mut level = vec![self.clone()];
        // This ends loops of links.
        let mut entered = HashSet::from_iter([self.identity()]);
        while !level.is_empty() {
            let folders = std::mem::take(&mut level);
            let collect_children = |children: Result<Vec<RemoteItem>>| {
                for child in children? {
                    if !child.entry.is_folder {
                        files.push(child);
                    } else if enters(&child) && entered.insert(child.identity()) {
                        level.push(child);
                    }
                }
                Ok(Flow::Continue(()))
            };
            let workers = &mut [(); MAX_LISTING_THREADS][..folders.len().min(MAX_LISTING_THREADS)];
            _ = parallel::in_order(
                workers,
                folders.iter(),
                |(), folder, give| _ = give(folder.children()),
                collect_children,
            )?;
        }
        files.sort_by(|a, b| a.url.path.split('/').cmp(b.url.path.split('/')));
        Ok(files)
    }
}
