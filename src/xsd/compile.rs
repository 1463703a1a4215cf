//! Compiles a schema from files on this machine, once for each thread that uses it.

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    rc::Rc,
    sync::{Arc, Mutex, Weak},
};

use xsd_schema::{
    EmbeddedLoader, LocationRequest, SchemaError, SchemaLoader, SchemaResolver, SchemaResult, SchemaSet,
    SchemaSetBuilder,
    validation::{SchemaValidator, ValidationFlags},
};

use crate::{
    Error, Result,
    error::{Place, quote},
    files::Source,
    xml::text_of,
};

self_cell::self_cell!(
    pub struct Compiled {
        owner: SchemaSet,
        #[covariant]
        dependent: SchemaValidator,
    }
);

/// A compiled schema keeps every name that it has met, so it is replaced once it has this many.
const MOST_NAMES: usize = 1 << 20;

thread_local! {
    /// A compiled schema cannot be shared between threads.
    static COMPILED: RefCell<Vec<(Weak<Path>, Rc<Compiled>)>> = RefCell::default();
}

/// This thread's copy of the schema at `path`, which is kept for as long as `path` is.
pub fn compiled(path: &Arc<Path>) -> Result<Rc<Compiled>> {
    COMPILED.with_borrow_mut(|cache| {
        cache.retain(|(key, it)| key.strong_count() > 0 && it.borrow_owner().name_table.len() < MOST_NAMES);
        let key = Arc::downgrade(path);
        if let Some((_, compiled)) = cache.iter().find(|(other, _)| other.ptr_eq(&key)) {
            return Ok(compiled.clone());
        }
        let compiled = Rc::new(compile(path).map_err(|error| error.in_file(path.display()))?);
        cache.push((key, compiled.clone()));
        Ok(compiled)
    })
}

fn compile(path: &Path) -> Result<Compiled> {
    let main = std::path::absolute(path)?;
    if !main.is_file() {
        return Err(Error::new("there is no such schema file").remedy("Give the path of an `.xsd` file."));
    }
    let folder = main.parent().map(PathBuf::from).unwrap_or_default();
    let loader = Loader { folder: folder.clone(), unread: Arc::default() };
    let unread = loader.unread.clone();
    let mut builder = SchemaSetBuilder::with_loader(Box::new(loader));
    builder.set_location_rewriter(move |request: &LocationRequest, _: &SchemaResolver| beside(&folder, request));
    let set = builder.add("", &main.to_string_lossy()).and_then(SchemaSetBuilder::compile).map_err(|error| {
        // A file that could not be read is the cause of the names that then do not resolve.
        let unread = unread.lock().ok().and_then(|mut unread| unread.take());
        unread.filter(|_| error.to_string().contains("src-resolve")).map_or_else(|| broken(error), |it| missing(&it))
    })?;
    // To the validator a missing file is no error, although what it declares would go unchecked.
    let lacking = set.directive_failures().iter().filter(|failure| !failure.namespace_supplied());
    if let Some(location) = lacking.filter_map(|failure| failure.schema_location()).next() {
        return Err(missing(location));
    }
    let flags = ValidationFlags::default() - ValidationFlags::BUILD_PSVI_TYPED_VALUES;
    let compiled = Compiled::new(set.into_schema_set(), |set| SchemaValidator::new(set, flags));
    if let Some((_, reason)) = compiled.borrow_dependent().content_model_failures().first() {
        return Err(Error::new(format!("the schema cannot be compiled: {reason}")));
    }
    Ok(compiled)
}

/// Turns a URL into the file of that name in the schema's folder, which need not exist.
fn beside(folder: &Path, request: &LocationRequest) -> Option<String> {
    let (scheme, rest) = request.location.split_once("://")?;
    let name = rest.rsplit(['/', '\\']).next().filter(|_| scheme != "embedded")?;
    Some(folder.join(name).to_string_lossy().into())
}

fn missing(location: &str) -> Error {
    Error::new(format!("the schema needs {}, which cannot be read", quote(location)))
        .remedy("Put that file beside the schema: nothing is fetched from the network.")
}

fn broken(error: SchemaError) -> Error {
    let location = error.location().cloned();
    let why = match error {
        SchemaError::XmlError { message, .. }
        | SchemaError::StructuralError { message, .. }
        | SchemaError::NamespaceError { message, .. }
        | SchemaError::FeatureError { message, .. }
        | SchemaError::ResolutionError { message } => message,
        other => other.to_string(),
    };
    let error = Error::new(format!("this is no valid XSD 1.0 schema: {why}"));
    match location {
        Some(it) => error.in_file(it.base_uri).at(Place { line: it.line as u64, column: it.column as u64 }),
        None => error,
    }
}

/// Reads local files and the schemas built into the validator, and nothing else.
#[derive(Debug)]
struct Loader {
    folder: PathBuf,
    /// The first location that could not be read.
    unread: Arc<Mutex<Option<String>>>,
}

impl SchemaLoader for Loader {
    fn load(&self, location: &str) -> SchemaResult<String> {
        if EmbeddedLoader::new().can_load(location) {
            return EmbeddedLoader::new().load(location);
        }
        let path = PathBuf::from(location);
        // Windows takes two leading slashes for another machine.
        let remote = matches!(location.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..]) && !path.starts_with(&self.folder);
        if remote || !path.is_file() {
            if let Ok(mut unread) = self.unread.lock() {
                unread.get_or_insert_with(|| location.into());
            }
            return Err(SchemaError::resolution(format!("there is no file {}", quote(location))));
        }
        text_of(&Source::from_bytes(location, std::fs::read(path)?))
            .map_err(|error| SchemaError::xml(format!("{location}: {}", error.problem), None))
    }

    fn can_load(&self, _: &str) -> bool {
        true
    }
}
