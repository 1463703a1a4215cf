//! The operations that a step applies to its rows.

use serde::{Deserialize, Serialize};

use super::{Field, is_default};

/// One thing done to the rows of port `rows`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum Operation {
    /// Sends rows whose XML does not fit a schema to port `invalid`.
    Validate {
        /// A row must pass all of them.
        #[serde(default, skip_serializing_if = "is_default")]
        checks: Vec<Check>,
        /// Whether rows pass it untouched.
        #[serde(default, skip_serializing_if = "is_default")]
        off: bool,
    },
    /// Moves nodes out of an XML column to ports of their own.
    Extract {
        /// The column of XML.
        #[serde(default, skip_serializing_if = "is_default")]
        column: String,
        /// Which nodes go where.
        #[serde(default, skip_serializing_if = "is_default")]
        ports: Vec<ExtractPort>,
        /// Whether rows pass it untouched.
        #[serde(default, skip_serializing_if = "is_default")]
        off: bool,
    },
    /// Replaces an XML column with fields read from it.
    Parse {
        /// The column of XML.
        #[serde(default, skip_serializing_if = "is_default")]
        column: String,
        /// The path to the row element in each cell.
        #[serde(default, skip_serializing_if = "is_default")]
        location: String,
        /// Whether `//` leads only to the outermost of elements that nest.
        #[serde(default, skip_serializing_if = "is_default")]
        outermost: bool,
        /// The columns that take its place.
        #[serde(default, skip_serializing_if = "is_default")]
        fields: Vec<Field>,
        /// Whether a value that no field reads is an error in its row.
        #[serde(default, skip_serializing_if = "is_default")]
        complete: bool,
        /// The paths in a cell whose values are no such error.
        #[serde(default, skip_serializing_if = "is_default")]
        left_out: Vec<String>,
        /// Whether rows pass it untouched.
        #[serde(default, skip_serializing_if = "is_default")]
        off: bool,
    },
    /// Replaces all columns with one XML column.
    ToXml {
        /// The name of the new column.
        #[serde(default, skip_serializing_if = "is_default")]
        column: String,
        /// The element's name; `record` when not set.
        #[serde(default, skip_serializing_if = "is_default")]
        record: String,
        /// Whether rows pass it untouched.
        #[serde(default, skip_serializing_if = "is_default")]
        off: bool,
    },
}

impl Operation {
    /// Whether it is switched off. Its settings are then not checked, and its ports get no rows.
    pub fn is_off(&self) -> bool {
        let (Self::Validate { off, .. }
        | Self::Extract { off, .. }
        | Self::Parse { off, .. }
        | Self::ToXml { off, .. }) = self;
        *off
    }
}

/// A column of XML and the schema that it must fit.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    /// The column's name.
    pub column: String,
    /// The schema's path.
    pub xsd: String,
}

/// A port that receives extracted nodes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ExtractPort {
    /// The port's name.
    pub name: String,
    /// Paths from the root of the XML in a cell, such as `root/a`.
    pub nodes: Vec<String>,
    /// Whether a node is left out if it stands inside another one of this port.
    #[serde(skip_serializing_if = "is_default")]
    pub outermost: bool,
    /// Whether an extracted element leaves its empty tag behind.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_tags: bool,
    /// Whether a fragment declares the default namespace that it inherited.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_namespace: bool,
}
