//! The *model* of a document: its outline, rewritten to show what each element is for.
//!
//! Each file here recognises one shape, and rewrites it as the plain records and values that it means. The name of
//! a node is then whatever XPath leads to it from its parent, so that tables are laid out as for any outline.
//!
//! | file | the document has | the model has |
//! |---|---|---|
//! | `descriptions` | a schema, a signature, `m:type="Edm.Int32"` | nothing |
//! | `cells` | `<row><c>Oak</c><c>7</c></row>`, and names elsewhere | a record with `c[1]` and `c[2]`, so labelled |
//! | `dictionaries` | `<key>Year</key><integer>7</integer>` | a value labelled `Year` |
//! | `named_groups` | `<table name="staff">` beside `<table name="pay">` | two groups, each with its own columns |
//! | `turns` | `<sku/><qty/><sku/><qty/>` | records `sku`, each with a `qty` |
//! | `headings` | `<section/><dish/><dish/><section/><dish/>` | dishes, each with its section |
//! | `families` | `<u1001/><u1002/>` | records `*`, each with its name |
//! | `lists` | `<taxes><tax/></taxes>`, or one of several unlike records | a list |
//! | `values` | `<skipped/>`, XHTML, a doubled value | a flag, one text, one value |
//! | `labels` | `<city><value/></city>` | a value labelled `city` |
//!
//! Name/value children stay as they are, since `pairs` makes columns of them in any outline.
//! `likeness` tells whether two elements are records of one kind.

mod cells;
mod descriptions;
mod dictionaries;
mod families;
mod headings;
mod labels;
mod likeness;
mod lists;
mod named_groups;
mod turns;
mod values;

use std::sync::Arc;

pub(super) use cells::SPREADSHEET;

use super::{
    NodeId, Outline,
    facts::Facts,
    outline::OutlineNode,
    resurvey::{Splits, Variant},
};

/// What a node of a model is, where that takes more than its name and facts.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Role {
    #[default]
    Plain,
    /// A value that XPath works out for its parent, such as `name()`. It counts as an attribute.
    Computed,
    /// An empty element, which is there or not.
    Flag,
    /// Markup that is one text, whatever it looks like.
    Markup,
    /// Markup that is kept with all its tags.
    Xml,
    /// A value that stands twice in a row.
    Doubled,
    /// A sibling that counts as a child of the one before it. This path leads back to that one.
    Follower { back: String },
    /// One of the nested elements with this `name`, at any depth below its parent. `back` leads to that parent.
    TreeNode { name: String, back: String },
    /// A row of cells, which are its values.
    CellRow(Option<FirstRow>),
}

/// Whether the first row of a sheet names its columns, and how to have it otherwise.
#[derive(Clone, Debug, PartialEq)]
pub struct FirstRow {
    pub is_names: bool,
    /// The location of the rows with the other choice.
    pub other_location: String,
}

impl OutlineNode {
    /// The path from the node to its parent.
    pub(super) fn way_back(&self) -> &str {
        match &self.role {
            Role::Follower { back } | Role::TreeNode { back, .. } => back,
            _ => "..",
        }
    }
}

impl Outline {
    /// The paths that a second survey must split for the model. Most documents have none.
    pub(super) fn splits(&self) -> Splits {
        let mut splits = Splits::default();
        // The model makes one root of several, under which one path must not be split in two ways.
        if self.roots().len() > 1 {
            return splits;
        }
        self.split_dictionaries(&mut splits);
        self.split_cells(&mut splits);
        self.split_named_groups(&mut splits);
        splits
    }

    pub(super) fn model(&self) -> &Outline {
        self.model.get_or_init(|| Arc::new(self.new_model(None)))
    }

    /// `first_row` makes the choice for the sheet whose rows are at this location, and is otherwise guessed.
    pub(super) fn new_model(&self, first_row: Option<&str>) -> Outline {
        let mut model = self.resurveyed.as_deref().unwrap_or(self).rebuilt();
        model.repaired.clone_from(&self.repaired);
        model.is_model = true;
        model.drop_descriptions();
        if self.resurveyed.is_some() {
            model.name_cells(self, first_row);
            model.name_attributes_of_row_set();
        }
        model.merge_roots();
        model = model.rebuilt();
        model.sort_columns();
        model.mark_markup();
        model = model.with_families();
        model.join_turns();
        model = model.rebuilt();
        model.copy_headings();
        model.mark_lists();
        model.mark_values();
        model.label_wrappers();
        model.rebuilt()
    }

    /// Files with different roots are taken as documents of one kind.
    fn merge_roots(&mut self) {
        if self.roots().len() > 1 {
            for root in self.roots().to_vec() {
                self[root].name = "*".into();
                self[root].label = Some("document".into());
            }
        }
    }

    /// Gives an element a text that each has, and that `position` works out.
    pub(super) fn add_computed(
        &mut self,
        element: NodeId,
        label: &str,
        position: &str,
        samples: Vec<String>,
    ) -> NodeId {
        let count = self[element].count;
        let mut facts = Facts { count, parents: count, with_text: count, max_per_parent: 1, ..Facts::default() };
        facts.first_samples = samples;
        let id = self.push(OutlineNode {
            name: position.into(),
            parent: Some(element),
            local: label.into(),
            label: Some(label.into()),
            role: Role::Computed,
            facts,
            ..OutlineNode::default()
        });
        self[element].children.rotate_right(1);
        id
    }

    /// Makes a node stand for other elements with its name. It merges with siblings that then stand for the same.
    fn set_variant(&mut self, id: NodeId, variant: Variant) {
        let node = &mut self[id];
        node.name = format!("{}{}", node.plain_name(), variant.choice());
        node.label = variant.label().map(String::from);
        node.variant = variant;
    }

    /// The sheet or table with a name of its own that a node is, or stands in.
    pub(super) fn named_group(&self, node: NodeId) -> Option<NodeId> {
        self.lineage(node).find(|&above| matches!(self[above].variant, Variant::Named { .. }))
    }

    /// The nodes that are still in the tree, each after its parent.
    fn attached(&self) -> Vec<NodeId> {
        self.walk(self.roots(), |_| true)
    }

    /// The same, without those inside running text, where no shape is sought.
    fn outside_prose(&self) -> Vec<NodeId> {
        self.outside(|node| self.is_prose(node))
    }

    /// The same, without the nodes that are to be passed over and all that is in them.
    fn outside(&self, is_passed_over: impl Fn(NodeId) -> bool) -> Vec<NodeId> {
        let mut nodes = self.walk(self.roots(), |node| !is_passed_over(node));
        nodes.retain(|&node| !is_passed_over(node));
        nodes
    }
}
