//! Compiles a schema from its files, once for each thread that uses it.

use std::{
    cell::RefCell,
    path::{Component, Path, PathBuf},
    rc::Rc,
    sync::{Arc, Mutex, Weak},
};

use percent_encoding::percent_decode_str;
use xsd_schema::{
    EmbeddedLoader, LocationRequest, SchemaError, SchemaLoader, SchemaResolver, SchemaResult, SchemaSet,
    SchemaSetBuilder,
    validation::{SchemaValidator, ValidationFlags},
};

use super::remote::Mount;
use crate::{
    Error, Result,
    error::{Place, quote},
    files::{
        Source, path_of_file_url,
        remote::{is_url, without_secrets},
    },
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
        let compiled = Rc::new(compile(path).map_err(|error| error.in_file(without_secrets(&path.to_string_lossy())))?);
        cache.push((key, compiled.clone()));
        Ok(compiled)
    })
}

fn compile(path: &Path) -> Result<Compiled> {
    let Some(url) = path.to_str().filter(|path| is_url(path)) else {
        let main = Some(std::path::absolute(path)?).filter(|main| main.is_file()).ok_or_else(no_such_schema)?;
        return compile_from(&main, None);
    };
    let mount = Arc::new(Mount::new(url)?.ok_or_else(no_such_schema)?);
    let compiled = compile_from(mount.main(), Some(mount.clone()));
    mount.failure().map_or(compiled, Err)
}

fn no_such_schema() -> Error {
    Error::new("there is no such schema file").remedy("Give the path of an `.xsd` file.")
}

fn compile_from(main: &Path, mount: Option<Arc<Mount>>) -> Result<Compiled> {
    let folder = main.parent().map(PathBuf::from).unwrap_or_default();
    let loader = Loader { folder: folder.clone(), mount: mount.clone(), unread: Arc::default() };
    let unread = loader.unread.clone();
    let mut builder = SchemaSetBuilder::with_loader(Box::new(loader));
    builder.set_location_rewriter(move |request: &LocationRequest, _: &SchemaResolver| locate(&folder, request));
    let shown = |location: &str| {
        mount.as_ref().and_then(|mount| mount.url(location)).map_or(location.into(), |url| url.to_string())
    };
    let missing = |location: &str| missing(&shown(location));
    let set = builder.add("", &main.to_string_lossy()).and_then(SchemaSetBuilder::compile).map_err(|error| {
        // A file that could not be read is the cause of the names that then do not resolve.
        let unread = unread.lock().ok().and_then(|mut unread| unread.take());
        unread
            .filter(|_| error.to_string().contains("src-resolve"))
            .map_or_else(|| broken(error, shown), |it| missing(&it))
    })?;
    // To the validator a missing file is no error, although what it declares would go unchecked.
    let lacking = set.directive_failures().iter().filter(|failure| !failure.namespace_supplied());
    if let Some(location) = lacking.filter_map(|failure| failure.schema_location()).next() {
        return Err(missing(location));
    }
    // It also puts off a type that is not declared until a document uses it, and then blames the document.
    let arenas = &set.schema_set().arenas;
    let elements = arenas.elements.values().map(|element| &element.deferred_type_error);
    let lists = arenas.simple_types.values().map(|list| &list.deferred_item_type_error);
    if let Some(unknown) = elements.chain(lists).flatten().next() {
        return Err(broken(
            SchemaError::xml(&unknown.message, set.schema_set().locate(unknown.source.as_ref())),
            shown,
        ));
    }
    let flags = ValidationFlags::default() - ValidationFlags::BUILD_PSVI_TYPED_VALUES;
    let compiled = Compiled::new(set.into_schema_set(), |set| SchemaValidator::new(set, flags));
    if let Some((_, reason)) = compiled.borrow_dependent().content_model_failures().first() {
        return Err(Error::new(format!("the schema cannot be compiled: {reason}")));
    }
    Ok(compiled)
}

/// The file that an include or import means, unless it is a plain path. It need not exist.
///
/// A web address means the file of that name in the schema's folder.
fn locate(folder: &Path, request: &LocationRequest) -> Option<String> {
    // Editors escape the spaces in a location, and on Windows write it with backslashes.
    let written = request.location.replace('\\', "/");
    let local = path_of_file_url(&written).filter(|path| !path.starts_with("//"));
    let location = local.unwrap_or_else(|| percent_decode_str(&written).decode_utf8_lossy().into());
    let path = match location.split_once("://") {
        _ if request.kind.is_none() => return None,
        Some(("embedded", _)) => return None,
        Some((_, rest)) => folder.join(rest.rsplit('/').next()?),
        None if location == request.location => return None,
        None => Path::new(request.base_uri).parent()?.join(location),
    };
    // One file must have one spelling, or it is loaded twice.
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    Some(plain.to_string_lossy().into())
}

fn missing(location: &str) -> Error {
    Error::new(format!("the schema needs {}, which cannot be read", quote(location)))
        .remedy("Put that file beside the schema: nothing is fetched from the network.")
}

fn broken(error: SchemaError, shown: impl Fn(&str) -> String) -> Error {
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
        Some(it) => error.in_file(shown(&it.base_uri)).at(Place { line: it.line as u64, column: it.column as u64 }),
        None => error,
    }
}

/// Reads local files, or those of a remote schema's own store, and the schemas built into the validator, and nothing else.
#[derive(Debug)]
struct Loader {
    folder: PathBuf,
    mount: Option<Arc<Mount>>,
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
        let source = match &self.mount {
            Some(mount) => mount.read(location),
            None if remote || !path.is_file() => None,
            None => Some(Source::from_bytes(location, std::fs::read(path)?)),
        };
        let Some(source) = source else {
            if let Ok(mut unread) = self.unread.lock() {
                unread.get_or_insert_with(|| location.into());
            }
            return Err(SchemaError::resolution(format!("there is no file {}", quote(location))));
        };
        text_of(&source).map_err(|error| SchemaError::xml(format!("{location}: {}", error.problem), None))
    }

    fn can_load(&self, _: &str) -> bool {
        true
    }
}
