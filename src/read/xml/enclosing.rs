//! Tells which tables *enclose* others: those whose rows hold the rows of another root table.
//!
//! The header table `/books` encloses `books/entries/entry`. If its fields gathered in slots until `</books>`, one
//! thread would have to read the whole file. So they are logged as `../` fields are, from zero levels up. What
//! stands in such a row and is not read counts as outside all rows.

use super::XmlSource;
use crate::{
    step::{Field, Table},
    xpath::{Hop, KnownAncestors, Location, Position, RowChoice},
};

impl XmlSource {
    /// The paths to the rows of a root table, or to the elements that hold them. A wrong location has none.
    pub(super) fn ways_to_rows(&self, root: &Table) -> Vec<Location> {
        match self.location_of(root, true).map(|location| RowChoice::of(&location, true)) {
            Ok(RowChoice::Streamed { paths, .. }) => paths,
            Ok(RowChoice::OnTree { anchor, .. }) => vec![Location { hops: anchor }],
            Err(_) => Vec::new(),
        }
    }

    /// Whether a root table encloses another, and is simple enough to be logged.
    pub(super) fn encloses_others(&self, table: &Table, choice: &RowChoice) -> bool {
        let RowChoice::Streamed { paths, filter: None } = choice else { return false };
        let [Location { hops }] = &paths[..] else { return false };
        let is_plain = |field: &Field| {
            self.position_of(field)
                .is_ok_and(|position| Position::all_of(&position, &KnownAncestors::default()).is_some())
        };
        // Such rows never nest, and none is dropped with the unread values in it.
        hops.iter().all(|hop| !hop.any_depth && hop.predicates.is_empty())
            && table.tables.is_empty()
            && table.fields.iter().all(is_plain)
            && self.root_locations.iter().any(|other| may_lead_inside(&other.hops, hops))
    }
}

/// Whether a path may lead to something inside the element at the end of `outer`, which has no `//`.
fn may_lead_inside(path: &[Hop], outer: &[Hop]) -> bool {
    match (path.split_first(), outer.split_first()) {
        (None, _) => false,
        (Some(_), None) => true,
        (Some((hop, rest)), Some((outer_hop, outer_rest))) => {
            hop.any_depth || (hop.name.may_overlap(&outer_hop.name) && may_lead_inside(rest, outer_rest))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Step,
        read::{
            root_tables,
            xml::collector::{CollectorOptions, RowCollector},
        },
        rows::Tables,
        step::Context,
        xml::{ChunkListener, DOCUMENT, Listener, Tag},
        xpath::Name,
    };

    /// Whether a file may be cut before the last element of a path, under a step with this further table.
    fn may_cut_before(path: &str, location: &str, position: &str) -> bool {
        let step = Step::from_ron(&format!(
            r#"Step(version: 2, name: "t", content: Xml(location: "r/stmt/entry"), unread: Keep,
                fields: [(name: "no", position: "../../@no"), (name: "id", position: "../id")],
                tables: [(name: "a", location: {location:?}, fields: [(name: "v", position: {position:?})]),
                    (name: "b", location: "/r/*/party", fields: [(name: "v", position: ".")])])"#
        ))
        .unwrap();
        let roots = root_tables(&step);
        let mut source = XmlSource::new(step.content.as_xml().unwrap(), &step, &roots, &Context::default());
        let tables = Tables::new(&step, &roots, &mut source).unwrap();
        let options = CollectorOptions { wants_places: true, ..CollectorOptions::default() };
        let mut collector = RowCollector::new(&source, &tables, options);
        let kind = path.split('/').fold(DOCUMENT, |parent, name| {
            let name = Name { qualified: name, local: name, uri: "" };
            let tag = Tag { name, attributes: &[], declarations: &[], id_attribute: None };
            collector.plan_start(parent, &tag, &mut Vec::new()).unwrap()
        });
        collector.may_cut_before(kind)
    }

    #[test]
    fn a_file_is_cut_inside_the_rows_of_a_header_or_a_group() {
        for location in ["/r", "/r/stmt"] {
            for position in ["@no", "head/day", "p[@k='x']/@v", "a | b", "../@no"] {
                assert!(may_cut_before("r/stmt/entry", location, position), "{location} {position}");
                assert!(may_cut_before("r/parties/party", location, position), "{location} {position}");
            }
            assert!(!may_cut_before("r/stmt/entry", location, "count(a)"));
        }
    }

    #[test]
    fn a_group_whose_values_wait_for_a_main_row_is_not_cut_before_other_rows() {
        assert!(!may_cut_before("r/stmt/party", "/r", "@no"));
    }
}
