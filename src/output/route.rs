//! Which port goes into which file.

use std::path::{Path, PathBuf};

use arrow_schema::SchemaRef;

use super::{Format, csv, nest::Nest, remote, staged::is_a_folder, target::Target, xml::Xml};
use crate::{
    Error, Result,
    error::{Fix, Setting, quote},
    files::{STANDARD, is_compressed, remote::is_url},
    port::{PerPort, PortId, Ports, REST, ROWS},
    step::{Context, Output},
    xml::write::Vocabulary,
};

/// One file to write.
pub struct Route {
    /// As messages show it.
    pub name: String,
    pub target: Target,
    pub format: Format,
    pub settings: Output,
    /// The index of `settings` among the step's outputs; standard output may have none.
    index: Option<usize>,
    /// Only workbooks and databases have more than one.
    pub tables: Vec<Table>,
}

/// The rows of one port in a file.
pub struct Table {
    pub port: PortId,
    pub schema: SchemaRef,
    /// What makes columns of its child tables, where they are nested.
    pub nest: Option<Nest>,
}

impl Route {
    /// Marks an error as being about one of this file's settings.
    pub fn about(&self, key: &'static str, error: Error) -> Error {
        about(self.index, key, error)
    }
}

fn about(index: Option<usize>, key: &'static str, error: Error) -> Error {
    error.about(index.map_or(Setting::Step("outputs"), |index| Setting::Output(index, key)))
}

/// Whether an output is for the main table, under either of its names.
pub fn is_rows(output: &Output) -> bool {
    output.port == ROWS || output.port == REST
}

/// The files of a run.
pub struct Routes<'a> {
    pub files: Vec<Route>,
    /// For each port, whether it is written or discarded on purpose.
    pub taken: PerPort<bool>,
    pub errors: Vec<Error>,
    ports: &'a Ports,
    /// For each port, whether an output names it and, if so, whether one of those has a path.
    own: PerPort<Option<bool>>,
    locate: fn(&Path) -> Target,
}

/// One output while its ports are being routed.
pub struct Request<'a> {
    index: Option<usize>,
    settings: &'a Output,
    pub path: PathBuf,
    pub target: Target,
    format: Format,
}

/// An error comes with the key that it is about.
type Keyed<T> = Result<T, (&'static str, Error)>;

impl<'a> Request<'a> {
    /// There is none for a port that is discarded.
    pub fn new(
        index: Option<usize>,
        settings: &'a Output,
        context: &Context,
        locate: fn(&Path) -> Target,
    ) -> Keyed<Option<Request<'a>>> {
        if settings.path.is_empty() {
            return Ok(None);
        }
        let spelt = context.expand(&settings.path).map_err(|error| ("path", error))?;
        if is_url(&spelt) {
            remote::check_url(&spelt).map_err(|error| ("path", error))?;
        }
        let path = context.locate(&spelt);
        let target = if spelt == STANDARD { Target::Stdout } else { locate(&path) };
        let refuse = |error: Error| Err(("path", error.in_file(&spelt)));
        let format = match (settings.format.as_str(), Format::of_path(&spelt)) {
            _ if target == Target::Folder => return refuse(is_a_folder()),
            _ if target.is_file() && is_compressed(&spelt) => {
                let error = Error::new("an output cannot be compressed this way");
                return refuse(error.remedy("Write Parquet, which is compressed, or compress the file afterwards."));
            }
            ("", Some(format)) => format,
            ("", None) if !target.is_file() => Format::Csv,
            ("", None) => {
                let fix = Fix::NameFormat { formats: Format::names() };
                return refuse(Error::new("the name does not say which format to write").with_fix(fix));
            }
            (name, _) => name.parse().map_err(|error| ("format", error))?,
        };
        if format == Format::Sqlite && !target.is_file() {
            return Err(("path", Error::new("a database can only be written to a file").remedy("Give it a path.")));
        }
        if matches!(format, Format::Csv | Format::Tsv) {
            csv::check_delimiter(&settings.delimiter).map_err(|error| ("delimiter", error))?;
        }
        Ok(Some(Request { index, settings, path, target, format }))
    }
}

impl<'a> Routes<'a> {
    pub fn new(outputs: &[Output], ports: &'a Ports, context: &Context, locate: fn(&Path) -> Target) -> Routes<'a> {
        let mut own = ports.map(|_| None);
        for output in outputs {
            if let Ok(port) = ports.find(&output.port) {
                *own[port].get_or_insert(false) |= !output.path.is_empty();
            }
        }
        let stdout = Output { path: STANDARD.into(), ..Output::default() };
        let unasked = own[ports.main()].is_none().then_some((None, &stdout));
        let taken = ports.map(|_| false);
        let mut routes = Routes { files: Vec::new(), taken, errors: Vec::new(), ports, own, locate };
        for (index, output) in unasked.into_iter().chain(outputs.iter().enumerate().map(|(at, one)| (Some(at), one))) {
            if let Err((key, error)) = routes.add(index, output, context) {
                routes.errors.push(about(index, key, error));
            }
        }
        routes
    }

    fn add(&mut self, index: Option<usize>, settings: &Output, context: &Context) -> Keyed<()> {
        let port = self.ports.find(&settings.port).map_err(|error| ("port", error))?;
        let family = self.family(port);
        family.iter().for_each(|&member| self.taken[member] = true);
        let Some(request) = Request::new(index, settings, context, self.locate)? else { return Ok(()) };
        let (target, format) = (request.target.clone(), request.format);
        if settings.nest || !(target.is_file() || format.holds_several()) {
            // A stream is nested only for want of more files, so a child that has a file stays out.
            let nested = |child: PortId| settings.nest || self.own[child].is_none();
            let keyed = |child: PortId| !settings.nest && self.own[child] == Some(true);
            let nest = Nest::new(port, self.ports, &nested, &keyed).map_err(|error| ("nest", error))?;
            nest.ports().into_iter().for_each(|member| self.taken[member] = true);
            let table = Table { port, schema: nest.schema(), nest: Some(nest) };
            return self.place(&request, &request.path, target, table);
        }
        for member in family {
            let table = Table { port: member, schema: self.ports[member].schema.clone(), nest: None };
            if member == port || format.holds_several() {
                self.place(&request, &request.path, target.clone(), table)?;
            } else {
                let path = beside(&request.path, &self.ports[member].name);
                self.place(&request, &path, (self.locate)(&path), table)?;
            }
        }
        Ok(())
    }

    /// A port, and the tables under it that go where it goes because they have no output of their own.
    fn family(&self, port: PortId) -> Vec<PortId> {
        let mut family = vec![port];
        for index in self.ports.ids() {
            if self.own[index].is_none() && self.ports.goes_with(index).is_some_and(|parent| family.contains(&parent)) {
                family.push(index);
            }
        }
        family
    }

    fn place(&mut self, request: &Request, path: &Path, target: Target, table: Table) -> Keyed<()> {
        let name = if target == Target::Stdout { "standard output".into() } else { path.display().to_string() };
        let (identity, &Request { index, settings, format, .. }) = (target.identity(), request);
        if format == Format::Xml {
            Xml::new(&table.schema, settings, &Vocabulary::default())
                .map_err(|(key, error)| (key, error.in_file(&name)))?;
        }
        match self.files.iter_mut().find(|file| identity.is_some() && file.target.identity() == identity) {
            None => {
                self.files.push(Route { name, target, format, settings: settings.clone(), index, tables: vec![table] })
            }
            Some(file) => {
                let twice = file.tables.iter().any(|other| other.port == table.port);
                if twice || !format.holds_several() || file.format != format {
                    let [first, second] = [&file.tables[0], &table].map(|table| quote(&self.ports[table.port].name));
                    let problem = match twice {
                        true => format!("port {second} would be written here twice"),
                        false => format!("ports {first} and {second} would both be written here"),
                    };
                    let remedy = "Give each its own path. Only a workbook or a database holds several ports.";
                    return Err(("path", Error::new(problem).remedy(remedy).in_file(name)));
                }
                file.tables.push(table);
            }
        }
        Ok(())
    }
}

/// `out.lines.csv` for table `lines` of `out.csv`. A table's name cannot lead to another folder.
fn beside(path: &Path, table: &str) -> PathBuf {
    let table = table.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    for part in [Some(table.as_ref()), path.extension()].into_iter().flatten() {
        name.push(".");
        name.push(part);
    }
    match path.to_str().filter(|path| is_url(path)) {
        // Windows would join the two with a backslash.
        Some(url) => [url.trim_end_matches(|c| c != '/'), &name.to_string_lossy()].concat().into(),
        None => path.with_file_name(name),
    }
}
