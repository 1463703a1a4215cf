//! The ports of a run: the named streams of rows that can be given an output.

use std::ops::Index;

use arrow_schema::SchemaRef;
use foldhash::HashMap;
use typed_index_collections::TiVec;

use crate::{
    Error, Result,
    error::{nearest, quote},
    xpath::{Location, Position},
};

/// The port of the main table.
pub const ROWS: &str = "rows";
/// Another name for port `rows`, after an Extract.
pub const REST: &str = "rest";
/// The port for rows that do not convert and for damaged files.
pub const REJECTS: &str = "rejects";
/// The port for the values that no field reads.
pub const UNREAD: &str = "unread";

/// A named stream of rows that can be given an output.
#[derive(Clone, Debug, PartialEq)]
pub struct Port {
    /// `rows`, `rejects`, `unread`, a child table's or one of an operation's.
    pub name: String,
    /// Its columns.
    pub schema: SchemaRef,
    /// For a child table, the index of its parent's port, which comes before it.
    pub parent: Option<usize>,
}

/// Which of some [`Ports`] is meant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortId(usize);

impl From<usize> for PortId {
    fn from(index: usize) -> PortId {
        PortId(index)
    }
}

impl From<PortId> for usize {
    fn from(id: PortId) -> usize {
        id.0
    }
}

/// One value for each port.
pub type PerPort<T> = TiVec<PortId, T>;

/// Where the rows of a port come from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// The main table. It is a root table, and the one that `skip`, `limit` and the operations apply to.
    Main,
    /// Any other table that has no parent.
    Root,
    /// A table whose rows stand inside those of this parent.
    Child(PortId),
    /// The rows that an operation sets aside.
    Operation,
    /// The values that no field reads. Its table is written only if it has rows, and needs no output.
    Unread,
    Rejects,
}

impl Role {
    /// Whether it is one of the step's own tables, which their keys join.
    pub fn is_table(self) -> bool {
        matches!(self, Role::Main | Role::Root | Role::Child(_))
    }
}

/// Where the rows and values of a port were read, so that an XML output can put them there again.
#[derive(Clone, Debug, Default)]
pub struct XmlPaths {
    /// Of a table.
    pub location: Option<Location>,
    /// By the column's name. A key, or a column that an operation made up, has none.
    pub positions: HashMap<String, Position>,
}

/// All ports of a run: the tables, each after its parent, those of the operations, any `unread`, and `rejects`.
#[derive(Clone, Debug, Default)]
pub struct Ports {
    ports: PerPort<Port>,
    roles: PerPort<Role>,
    xml_paths: PerPort<XmlPaths>,
    /// The names of the tables that are off. They have no port, but an output may still name them.
    tables_that_are_off: Vec<String>,
}

impl Ports {
    pub fn new(tables_that_are_off: Vec<String>) -> Ports {
        Ports { tables_that_are_off, ..Ports::default() }
    }

    pub fn add(&mut self, name: &str, schema: SchemaRef, role: Role, xml_paths: XmlPaths) -> PortId {
        let parent = if let Role::Child(parent) = role { Some(parent.into()) } else { None };
        self.roles.push(role);
        self.xml_paths.push(xml_paths);
        self.ports.push_and_get_key(Port { name: name.into(), schema, parent })
    }

    /// Gives a port the columns that an operation makes of its earlier ones.
    pub fn set_columns(&mut self, port: PortId, schema: SchemaRef, xml_paths: XmlPaths) {
        self.ports[port].schema = schema;
        self.xml_paths[port] = xml_paths;
    }

    pub fn as_slice(&self) -> &[Port] {
        &self.ports.raw
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = PortId> + Clone + use<> {
        (0..self.ports.len()).map(PortId)
    }

    /// A value for each port.
    pub fn map<T>(&self, value: impl FnMut(PortId) -> T) -> PerPort<T> {
        self.ids().map(value).collect()
    }

    pub fn role(&self, port: PortId) -> Role {
        self.roles[port]
    }

    pub fn xml_paths(&self, port: PortId) -> &XmlPaths {
        &self.xml_paths[port]
    }

    pub fn main(&self) -> PortId {
        self.roles.position(|role| *role == Role::Main).expect("every step has a main table")
    }

    pub fn rejects(&self) -> PortId {
        self.roles.position(|role| *role == Role::Rejects).expect("every plan has port `rejects`")
    }

    /// Port `unread`, if the step can give it rows.
    pub fn unread(&self) -> Option<PortId> {
        self.roles.position(|role| *role == Role::Unread)
    }

    pub fn parent(&self, port: PortId) -> Option<PortId> {
        self.ports[port].parent.map(PortId)
    }

    /// Whether it is a table that has no parent and is not the main one, or a descendant of such a table.
    pub fn stands_apart(&self, port: PortId) -> bool {
        self.role(port) == Role::Root || self.parent(port).is_some_and(|parent| self.stands_apart(parent))
    }

    pub fn children(&self, port: PortId) -> impl Iterator<Item = PortId> {
        self.ids().filter(move |&other| self.parent(other) == Some(port))
    }

    /// The port whose output this one shares if it has none of its own.
    ///
    /// A child table goes where its parent goes, and any other root table and `unread` where the main one goes.
    pub fn goes_with(&self, port: PortId) -> Option<PortId> {
        match self.role(port) {
            Role::Child(parent) => Some(parent),
            Role::Root | Role::Unread => Some(self.main()),
            Role::Main | Role::Operation | Role::Rejects => None,
        }
    }

    /// Whether this is the name of a table that is off, and of no port.
    pub fn is_off(&self, name: &str) -> bool {
        self.tables_that_are_off.iter().any(|off| off == name) && self.ports.iter().all(|port| port.name != name)
    }

    /// The port that an output or a program names.
    pub fn find(&self, name: &str) -> Result<PortId> {
        let named = |name| self.ports.position(|port| port.name == name);
        let usual_name = if name == REST { ROWS } else { name };
        if let Some(port) = named(name).or_else(|| named(usual_name)) {
            return Ok(port);
        }
        if self.is_off(name) {
            return Err(Error::new(format!("the table {} is off", quote(name))).remedy("Switch it on in the step."));
        }
        let names: Vec<_> = self.ports.iter().map(|port| port.name.as_str()).collect();
        let likely = nearest(name, names.iter().copied()).unwrap_or(ROWS);
        let remedy = format!("Did you mean `{likely}`? The ports are {}.", names.join(", "));
        Err(Error::new(format!("this step has no port {}", quote(name))).remedy(remedy))
    }
}

impl Index<PortId> for Ports {
    type Output = Port;

    fn index(&self, port: PortId) -> &Port {
        &self.ports[port]
    }
}
