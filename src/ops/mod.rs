//! The operations of a step, applied in order to the rows of the main table.
//!
//! Each operation has a file, in which a checked form of it implements [`Transform`]. [`Operations::add`] is
//! the one place that knows them all.

mod cells;
mod columns;
mod extract;
mod parse;
mod to_xml;
mod tracked_rows;
mod validate;
mod worker;

use arrow_schema::SchemaRef;

pub use self::worker::{Applied, MainRows, Worker};
use self::{extract::Extract, parse::Parse, to_xml::ToXml, tracked_rows::TrackedRows, validate::Validate};
use crate::{
    Error, Result, Step,
    error::{Setting, quote},
    port::{PortId, Ports, REJECTS, REST, Role, XmlPaths},
    step::{Context, ExtractPort, Operation, Unread, Xml},
};

/// The port for rows that fail a Validate.
pub const INVALID: &str = "invalid";

/// An operation that has been checked against the columns that it will get. All threads share it.
trait Transform: Send + Sync {
    /// Makes what applies it on one thread. No batch may depend on those before it.
    fn start(&self) -> Apply<'_>;

    /// Whether it writes out each of the [copies](crate::batch::copies) that it gets, and so must get few at a time.
    fn expands_copies(&self) -> bool {
        false
    }

    /// What has matched nothing in all the rows so far.
    fn warnings(&self) -> Vec<Error> {
        Vec::new()
    }
}

/// An operation on one thread. It may keep an XML reader, which gets faster as it learns the markup.
type Apply<'a> = Box<dyn FnMut(&TrackedRows) -> Result<Transformed> + Send + 'a>;

/// What one operation makes of some rows.
struct Transformed {
    /// The rows for the next operation.
    onward: TrackedRows,
    /// One for each of the operation's own ports.
    aside: Vec<TrackedRows>,
    /// The rows that it could not handle, by their index among those that it got.
    /// Whatever it has made of these is removed afterwards.
    failures: Vec<(usize, Error)>,
}

/// An operation that is switched off.
struct PassThrough;

impl Transform for PassThrough {
    fn start(&self) -> Apply<'_> {
        Box::new(|rows| Ok(Transformed { onward: rows.clone(), aside: Vec::new(), failures: Vec::new() }))
    }
}

/// The operations of a step, checked.
pub struct Operations {
    list: Vec<CheckedOperation>,
    /// The ports of the Validates.
    invalid_ports: Vec<PortId>,
}

struct CheckedOperation {
    transform: Box<dyn Transform>,
    /// In the order of [`Transformed::aside`].
    own_ports: Vec<PortId>,
}

impl Operations {
    /// Checks operations that are to get the main one of the tables in `ports`, and compiles their schemas.
    ///
    /// Also gives the ports as they are before the operations and after each. The first wrong operation ends
    /// the check, since the columns after it are not known.
    pub fn new(operations: &[Operation], mut ports: Ports, context: &Context) -> Result<(Operations, Vec<Ports>)> {
        let mut checked = Operations { list: Vec::new(), invalid_ports: Vec::new() };
        let mut ports_by_stage = Vec::new();
        for (index, operation) in operations.iter().enumerate() {
            ports_by_stage.push(ports.clone());
            checked.add(operation, &mut ports, context).map_err(|error| error.about(Setting::Operation(index)))?;
        }
        ports_by_stage.push(ports);
        Ok((checked, ports_by_stage))
    }

    /// An operation that is off keeps its ports, so that their outputs stay right.
    fn add(&mut self, operation: &Operation, ports: &mut Ports, context: &Context) -> Result<()> {
        let main = ports.main();
        let columns = ports[main].schema.clone();
        let mut own_ports = Vec::new();
        let transform: Box<dyn Transform> = match operation {
            Operation::Validate { checks, off } => {
                let checks = if *off { Vec::new() } else { validate::load(checks, &columns, context)? };
                let validate = Validate::new(checks, &columns)?;
                own_ports.push(self.invalid_port(&validate.invalid_columns, ports)?);
                Box::new(validate)
            }
            Operation::Extract { ports: targets, off: true, .. } => {
                own_ports = add_extract_ports(targets, ports)?;
                Box::new(PassThrough)
            }
            Operation::Extract { column, ports: targets, .. } => {
                let extract = Extract::new(column, targets, &columns, context)?;
                own_ports = add_extract_ports(targets, ports)?;
                Box::new(extract)
            }
            _ if operation.is_off() => Box::new(PassThrough),
            Operation::Parse { column, location, outermost, fields, complete, left_out, .. } => {
                let xml = Xml { location: location.clone(), outermost: *outermost, ..Xml::default() };
                let unread = if *complete { Unread::Keep } else { Unread::Ignore };
                let step = Step { fields: fields.clone(), unread, left_out: left_out.clone(), ..Step::default() };
                let parse = Parse::new(column, xml, step, &columns, context)?;
                ports.set_columns(main, parse.columns.clone(), parse.xml_paths(ports.xml_paths(main)));
                Box::new(parse)
            }
            Operation::ToXml { column, record, .. } => {
                let to_xml = ToXml::new(column, record, &columns)?;
                ports.set_columns(main, to_xml.columns.clone(), XmlPaths::default());
                Box::new(to_xml)
            }
        };
        self.list.push(CheckedOperation { transform, own_ports });
        Ok(())
    }

    /// Validates share a port where their columns are the same. Otherwise the next is `invalid2`, and so on.
    fn invalid_port(&mut self, columns: &SchemaRef, ports: &mut Ports) -> Result<PortId> {
        if let Some(&port) = self.invalid_ports.iter().find(|&&port| ports[port].schema == *columns) {
            return Ok(port);
        }
        let name = match self.invalid_ports.len() {
            0 => INVALID.into(),
            earlier => format!("{INVALID}{}", earlier + 1),
        };
        let port = add_port(&name, columns.clone(), ports)?;
        self.invalid_ports.push(port);
        Ok(port)
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// What the first `count` operations have found nothing for, in all the rows so far.
    pub fn warnings(&self, count: usize) -> Vec<Error> {
        let mut warnings = Vec::new();
        for (index, operation) in self.list[..count].iter().enumerate() {
            let own = operation.transform.warnings().into_iter();
            warnings.extend(own.map(|warning| warning.about(Setting::Operation(index))));
        }
        warnings
    }
}

fn add_extract_ports(targets: &[ExtractPort], ports: &mut Ports) -> Result<Vec<PortId>> {
    if let Some(target) = targets.iter().find(|target| [REST, INVALID, REJECTS].contains(&target.name.as_str())) {
        return Err(name_taken(&target.name));
    }
    let columns = ports[ports.main()].schema.clone();
    targets.iter().map(|target| add_port(&target.name, columns.clone(), ports)).collect()
}

/// A clash with the name of a table other than the main one is left to the plan, which blames the table.
fn add_port(name: &str, columns: SchemaRef, ports: &mut Ports) -> Result<PortId> {
    if name.trim().is_empty() {
        return Err(Error::new("a port has no name").remedy("Set its `name`."));
    }
    let mut rivals = ports.ids().filter(|&port| matches!(ports.role(port), Role::Main | Role::Operation));
    if rivals.any(|port| ports[port].name.eq_ignore_ascii_case(name)) {
        return Err(name_taken(name));
    }
    let xml_paths = XmlPaths { location: None, positions: ports.xml_paths(ports.main()).positions.clone() };
    Ok(ports.add(name, columns, Role::Operation, xml_paths))
}

fn name_taken(name: &str) -> Error {
    Error::new(format!("the port name {} is taken", quote(name))).remedy("Choose another.")
}
