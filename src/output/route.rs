//! Decides which port goes to which output.
//!
//! A table that no output names goes with another ([`Ports::goes_with`]). If the main table has a child
//! table `lines`, and there is a second root table `customers`, then an output for `rows` gives:
//!
//! | Output | `lines` | `customers` |
//! |---|---|---|
//! | `out.csv` | `out.lines.csv` | `out.customers.csv` |
//! | `out.csv` with `nest` | a column | `out.customers.csv` |
//! | `out.xlsx`, `out.db` | a sheet, a table | a sheet, a table |
//! | standard output | a column | has nowhere to go |
//! | an empty path | is discarded | is discarded |
//!
//! The table `unread` goes where `customers` does.

use std::sync::Arc;

use super::{
    destination::{self, Capacity, Lookup, Target},
    nest::Nest,
    spec::{KeyError, OutputTable},
};
use crate::{
    Error, Result,
    error::{Setting, quote},
    files::STANDARD,
    port::{PerPort, PortId, Ports, REST, ROWS},
    step::{Context, Output},
};

/// Where all ports of a run go.
pub struct Routes {
    pub routes: Vec<Route>,
    /// For each port, whether it is written or discarded on purpose.
    pub taken: PerPort<bool>,
    pub errors: Vec<Error>,
}

/// One target, with the tables that go there.
pub struct Route {
    pub target: Arc<dyn Target>,
    pub settings: Output,
    /// The index of `settings` among the step's outputs. Standard output has none unless the step asks for it.
    index: Option<usize>,
    /// Only workbooks and databases have more than one.
    pub tables: Vec<RoutedTable>,
    /// Whether its path was made of another's, as `out.lines.csv` is.
    pub is_beside: bool,
    /// Whether it is a file for `unread` alone, which is written only if that has rows.
    pub is_optional: bool,
}

pub struct RoutedTable {
    pub table: OutputTable,
    /// What makes columns of its child tables, where they are nested.
    pub nest: Option<Nest>,
}

/// Whether an output is for the main table, under either of its names.
pub fn is_rows(output: &Output) -> bool {
    output.port == ROWS || output.port == REST
}

/// Whether an output throws its port's rows away on purpose.
pub fn is_discarded(output: &Output) -> bool {
    output.path.is_empty()
}

impl Routes {
    pub fn new(outputs: &[Output], ports: &Ports, context: &Context, lookup: Lookup) -> Routes {
        let mut builder = RoutesBuilder {
            ports,
            context,
            lookup,
            own_outputs: own_outputs(outputs, ports),
            result: Routes { routes: Vec::new(), taken: ports.map(|_| false), errors: Vec::new() },
        };
        if builder.own_outputs[ports.main()] == OwnOutput::None {
            builder.add(None, &Output { path: STANDARD.into(), ..Output::default() });
        }
        for (index, output) in outputs.iter().enumerate().filter(|(_, output)| !ports.is_off(&output.port)) {
            builder.add(Some(index), output);
        }
        for route in &mut builder.result.routes {
            let has_only_unread = route.tables.iter().all(|routed| Some(routed.table.port) == ports.unread());
            route.is_optional = has_only_unread && route.target.file().is_some();
            // A later run knows the file by its header.
            route.settings.header |= route.is_optional;
        }
        builder.result
    }
}

impl Route {
    /// One of this output's keys, for an error to point at.
    pub fn setting(&self, key: &'static str) -> Setting {
        setting(self.index, key)
    }
}

fn setting(output_index: Option<usize>, key: &'static str) -> Setting {
    match output_index {
        Some(index) => Setting::Output(index, key),
        None => Setting::Step("outputs"),
    }
}

/// What the outputs that name a port do with it.
#[derive(Clone, Copy, PartialEq)]
enum OwnOutput {
    /// No output names it.
    None,
    /// All that name it have an empty path.
    Discarded,
    Written,
}

fn own_outputs(outputs: &[Output], ports: &Ports) -> PerPort<OwnOutput> {
    let mut own = ports.map(|_| OwnOutput::None);
    for output in outputs {
        let Ok(port) = ports.find(&output.port) else { continue };
        if !is_discarded(output) {
            own[port] = OwnOutput::Written;
        } else if own[port] == OwnOutput::None {
            own[port] = OwnOutput::Discarded;
        }
    }
    own
}

/// Builds [`Routes`], one output at a time.
struct RoutesBuilder<'a> {
    ports: &'a Ports,
    context: &'a Context,
    lookup: Lookup,
    own_outputs: PerPort<OwnOutput>,
    result: Routes,
}

impl RoutesBuilder<'_> {
    fn add(&mut self, index: Option<usize>, settings: &Output) {
        let port = match self.ports.find(&settings.port) {
            Ok(port) => port,
            Err(error) => return self.result.errors.push(error.about(setting(index, "port"))),
        };
        if is_discarded(settings) {
            self.mark_taken(&self.group(port));
        } else if let Err(KeyError { key, error }) = self.route_group(port, index, settings) {
            self.result.errors.push(error.about(setting(index, key)));
            // One mistake should give one error, and not a second that these ports have no output.
            self.mark_taken(&self.group(port));
        }
    }

    /// Routes a port and the tables that go with it.
    fn route_group(&mut self, port: PortId, index: Option<usize>, settings: &Output) -> Result<(), KeyError> {
        let target = destination::recognize(settings, self.context, self.lookup)?;
        let is_nested = settings.nest || target.capacity() == Capacity::OneTable;
        for member in self.group(port) {
            let is_column_of_parent = is_nested && member != port && self.ports.parent(member).is_some();
            if is_column_of_parent {
                continue;
            }
            let is_beside = member != port && target.capacity() != Capacity::SeveralTables;
            let member_target = if is_beside { target.beside(&self.ports[member].name) } else { Some(target.clone()) };
            // A stream has no room for a second root table. That port is not taken, so a row on it is an error.
            let Some(member_target) = member_target else { continue };
            let table = if is_nested { self.nested_table(member, settings)? } else { self.plain_table(member) };
            match &table.nest {
                Some(nest) => self.mark_taken(&nest.ports()),
                None => self.mark_taken(&[member]),
            }
            self.add_table(member_target, is_beside, table, index, settings)?;
        }
        Ok(())
    }

    /// A port, and then the tables that go where it goes because they have no output of their own.
    fn group(&self, port: PortId) -> Vec<PortId> {
        let mut group = vec![port];
        group.extend(self.ports.ids().filter(|&other| self.follows(other, port)));
        group
    }

    /// Whether `port` goes where `leader` goes, directly or by way of other tables.
    fn follows(&self, port: PortId, leader: PortId) -> bool {
        self.own_outputs[port] == OwnOutput::None
            && self.ports.goes_with(port).is_some_and(|next| next == leader || self.follows(next, leader))
    }

    fn mark_taken(&mut self, ports: &[PortId]) {
        for &port in ports {
            self.result.taken[port] = true;
        }
    }

    fn plain_table(&self, port: PortId) -> RoutedTable {
        RoutedTable { table: OutputTable { port, schema: self.ports[port].schema.clone() }, nest: None }
    }

    fn nested_table(&self, port: PortId, settings: &Output) -> Result<RoutedTable, KeyError> {
        // `nest` asks for all child tables. Without it, they are nested only because a stream cannot hold
        // them otherwise, so a child with an output of its own stays out, and is joined by its parent's key.
        let is_nested = |child: PortId| settings.nest || self.own_outputs[child] == OwnOutput::None;
        let needs_key = |child: PortId| !settings.nest && self.own_outputs[child] == OwnOutput::Written;
        let nest = Nest::new(port, self.ports, &is_nested, &needs_key).map_err(|error| KeyError::new("nest", error))?;
        Ok(RoutedTable { table: OutputTable { port, schema: nest.schema() }, nest: Some(nest) })
    }

    /// Adds a table to the route that leads to `target`, which is made if there is none yet.
    fn add_table(
        &mut self,
        target: Arc<dyn Target>,
        is_beside: bool,
        routed: RoutedTable,
        index: Option<usize>,
        settings: &Output,
    ) -> Result<(), KeyError> {
        target
            .check_table(&routed.table, settings, self.ports)
            .map_err(|KeyError { key, error }| KeyError::new(key, error.in_file(target.name())))?;
        let identity = target.identity();
        let routes = &mut self.result.routes;
        match routes.iter_mut().find(|route| identity.is_some() && route.target.identity() == identity) {
            Some(route) => {
                check_sharing(route, target.as_ref(), routed.table.port, self.ports)
                    .map_err(|error| KeyError::new("path", error.in_file(target.name())))?;
                route.tables.push(routed);
            }
            None => {
                let settings = settings.clone();
                routes.push(Route { target, settings, index, tables: vec![routed], is_beside, is_optional: false });
            }
        }
        Ok(())
    }
}

/// Fails unless `port` can join the tables of `route`, which leads to the same place as its own `target`.
fn check_sharing(route: &Route, target: &dyn Target, port: PortId, ports: &Ports) -> Result<()> {
    let name = quote(&ports[port].name);
    let problem = if route.tables.iter().any(|routed| routed.table.port == port) {
        format!("port {name} would be written here twice")
    } else if target.capacity() != Capacity::SeveralTables || target.format() != route.target.format() {
        let first = quote(&ports[route.tables[0].table.port].name);
        format!("ports {first} and {name} would both be written here")
    } else {
        return Ok(());
    };
    Err(Error::new(problem).remedy("Give each its own path. Only a workbook or a database holds several ports."))
}
