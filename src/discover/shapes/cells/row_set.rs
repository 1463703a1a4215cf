//! An ADO row set, whose schema has the real names of attributes such as `c0`:
//! `<s:AttributeType name="c0" rs:name="Order ID"/>`.

use crate::discover::{
    NodeId, Outline,
    resurvey::{Split, Splits, Variant},
};

const ROW_SET: &str = "urn:schemas-microsoft-com:rowset";
const ROWS: &str = "#RowsetSchema";

impl Outline {
    pub(super) fn split_row_set(&self, splits: &mut Splits) {
        for id in self.ids().filter(|&id| self.real_name_in(id).is_some()) {
            let name = self.attributes(id).find(|&it| self[it].local == "name" && self[it].uri.is_empty());
            splits.extend(name.map(|name| (id, Split::ByAttribute(name))));
        }
    }

    pub(in crate::discover::shapes) fn name_attributes_of_row_set(&mut self) {
        let mut definitions = self.attached();
        definitions.retain(|&id| self[id].local == "AttributeType" && self[id].variant != Variant::All);
        let rows = self.attached().into_iter().filter(|&id| self[id].uri == ROWS);
        let attributes: Vec<NodeId> = rows.flat_map(|row| self.attributes(row)).collect();
        for definition in definitions {
            let real_name = self.real_name_in(definition).and_then(|name| self[name].samples.first()).cloned();
            for &attribute in &attributes {
                if self[definition].variant.label() == Some(&self[attribute].local) {
                    self[attribute].label.clone_from(&real_name);
                }
            }
            self.set_variant(definition, Variant::All);
        }
    }

    fn real_name_in(&self, definition: NodeId) -> Option<NodeId> {
        let is_real_name = |&it: &NodeId| self[it].local == "name" && self[it].uri == ROW_SET;
        self.attributes(definition).find(is_real_name).filter(|_| self[definition].local == "AttributeType")
    }
}
