//! Chooses the elements outside the rows by which a file without rows is judged.

use std::sync::Arc;

use super::{Planner, goal::PendingPath};
use crate::{
    read::xml::hints::Landmark,
    rows::MAIN,
    xml::{DOCUMENT, ElementKind},
    xpath::{Hop, Name, NameTest, local_part},
};

impl Planner<'_> {
    /// What an element outside the rows says about a file that has none. `advanced` are the paths that accept it.
    pub(super) fn new_landmark(
        &self,
        parent: ElementKind,
        name: &Name,
        advanced: &[(&Hop, PendingPath)],
    ) -> Option<Landmark> {
        let above = self.plan(parent);
        let mut ways_to_rows = advanced.iter().filter(|(_, path)| path.goal.end.row_of() == Some(MAIN));
        let is_row = ways_to_rows.clone().any(|(_, path)| path.has_arrived());
        if is_row || above.table().is_some() {
            return None;
        }
        let is_root = parent == DOCUMENT;
        let hops_left = above.ways_to_main_rows.iter().map(|hops| hops.len()).min().filter(|_| !is_root);
        let is_known = advanced.iter().any(|(hop, _)| hop.name != NameTest::Any);
        let is_namesake = self.options.finds_moved_rows && self.has_name_of_rows(name) && !is_known && !is_root;
        let is_compared = self.options.compares_files && (hops_left.is_some() || is_root);
        if !is_namesake && !is_compared {
            return None;
        }
        Some(Landmark {
            path: Vec::from_iter(above.data_path.child(name).text.split('/').map(local_part)).join("/"),
            depth: above.depth + 1,
            hops_left,
            is_on_the_way: ways_to_rows.any(|(hop, _)| hop.name != NameTest::Any),
            is_namesake,
        })
    }

    /// Whether an element is called as the main rows are, in any namespace.
    pub(super) fn has_name_of_rows(&self, name: &Name) -> bool {
        let mut last_hops = self.source.paths[MAIN].locations.iter().filter_map(|location| location.hops.last());
        last_hops.any(|hop| local_part(hop.name.name()) == name.local)
    }

    /// For a kind that has [`Action::NoteLandmark`].
    pub fn landmark(&self, element: ElementKind) -> Arc<Landmark> {
        self.plan(element).landmark.clone().expect("only a landmark is noted")
    }
}
