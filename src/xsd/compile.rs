//! Compiles a schema from its files, once for each thread that uses it.

use std::{
    cell::RefCell,
    path::{Component, Path, PathBuf},
    rc::Rc,
    sync::{Arc, OnceLock, Weak},
};

use percent_encoding::percent_decode_str;
use xsd_schema::{
    EmbeddedLoader, LocationRequest, SchemaError, SchemaLoader, SchemaResolver, SchemaResult, SchemaSet,
    SchemaSetBuilder,
    validation::{SchemaValidator, ValidationFlags},
};

use super::remote::RemoteFolder;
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
    pub struct CompiledSchema {
        owner: SchemaSet,
        #[covariant]
        dependent: SchemaValidator,
    }
);

/// A compiled schema keeps every name that it has met, so it is replaced once it has this many.
const MAX_NAMES: usize = 1 << 20;
/// The rule of XSD that each name which a schema refers to must be declared.
const NAMES_MUST_RESOLVE: &str = "src-resolve";

/// A thread's copy of a schema.
struct CachedSchema {
    /// It is dead once the last `Schema` with this path is dropped.
    path: Weak<Path>,
    compiled: Rc<CompiledSchema>,
}

thread_local! {
    /// A compiled schema cannot be shared between threads.
    static COMPILED: RefCell<Vec<CachedSchema>> = RefCell::default();
}

/// This thread's copy of the schema at `path`, which is kept for as long as `path` is.
pub fn compiled(path: &Arc<Path>) -> Result<Rc<CompiledSchema>> {
    COMPILED.with_borrow_mut(|cache| {
        cache.retain(|cached| {
            cached.path.strong_count() > 0 && cached.compiled.borrow_owner().name_table.len() < MAX_NAMES
        });
        let key = Arc::downgrade(path);
        if let Some(cached) = cache.iter().find(|cached| cached.path.ptr_eq(&key)) {
            return Ok(Rc::clone(&cached.compiled));
        }
        let compiled = Rc::new(compile(path).map_err(|error| error.in_file(without_secrets(&path.to_string_lossy())))?);
        cache.push(CachedSchema { path: key, compiled: Rc::clone(&compiled) });
        Ok(compiled)
    })
}

fn compile(path: &Path) -> Result<CompiledSchema> {
    let Some(url) = path.to_str().filter(|path| is_url(path)) else {
        let main = std::path::absolute(path)?;
        if !main.is_file() {
            return Err(no_such_schema());
        }
        return compile_from(&main, None);
    };
    let remote = Arc::new(RemoteFolder::new(url)?.ok_or_else(no_such_schema)?);
    let compiled = compile_from(remote.main(), Some(remote.clone()));
    match remote.failure() {
        Some(failure) => Err(failure),
        None => compiled,
    }
}

fn no_such_schema() -> Error {
    Error::new("there is no such schema file").remedy("Give the path of an `.xsd` file.")
}

fn compile_from(main: &Path, remote: Option<Arc<RemoteFolder>>) -> Result<CompiledSchema> {
    let folder = main.parent().map(PathBuf::from).unwrap_or_default();
    let first_unread = Arc::new(OnceLock::new());
    let loader =
        SchemaFileLoader { folder: folder.clone(), remote: remote.clone(), first_unread: Arc::clone(&first_unread) };
    let mut builder = SchemaSetBuilder::with_loader(Box::new(loader));
    builder.set_location_rewriter(move |request: &LocationRequest, _: &SchemaResolver| locate(&folder, request));
    let remote = remote.as_deref();

    let set = builder.add("", &main.to_string_lossy()).and_then(SchemaSetBuilder::compile);
    let set = set.map_err(|error| match first_unread.get() {
        // A file that could not be read is the cause of the names that then do not resolve.
        Some(location) if is_unresolved_name(&error) => missing_file(location, remote),
        _ => invalid_schema(error, remote),
    })?;
    // To the library a missing file is no error, although what it declares would go unchecked.
    let lacking = set.directive_failures().iter().filter(|failure| !failure.namespace_supplied());
    if let Some(location) = lacking.filter_map(|failure| failure.schema_location()).next() {
        return Err(missing_file(location, remote));
    }
    if let Some(error) = undeclared_type(set.schema_set()) {
        return Err(invalid_schema(error, remote));
    }
    let flags = ValidationFlags::default() - ValidationFlags::BUILD_PSVI_TYPED_VALUES;
    let compiled = CompiledSchema::new(set.into_schema_set(), |set| SchemaValidator::new(set, flags));
    if let Some((_, reason)) = compiled.borrow_dependent().content_model_failures().first() {
        return Err(Error::new(format!("the schema cannot be compiled: {reason}")));
    }
    Ok(compiled)
}

fn is_unresolved_name(error: &SchemaError) -> bool {
    matches!(error, SchemaError::StructuralError { constraint: NAMES_MUST_RESOLVE, .. })
}

/// The error for the first type that is used but not declared.
///
/// The library puts it off until a document uses that type, and then blames the document.
fn undeclared_type(set: &SchemaSet) -> Option<SchemaError> {
    let of_elements = set.arenas.elements.values().map(|element| &element.deferred_type_error);
    let of_lists = set.arenas.simple_types.values().map(|list| &list.deferred_item_type_error);
    let deferred = of_elements.chain(of_lists).flatten().next()?;
    Some(SchemaError::xml(&deferred.message, set.locate(deferred.source.as_ref())))
}

/// The file that an include or import means, unless it is a plain path. It need not exist.
///
/// A web address means the file of that name in the schema's folder: `https://example.org/v1/types.xsd`
/// is the `types.xsd` beside the schema.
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
    Some(without_parent_steps(&path).to_string_lossy().into())
}

/// `a/b/../c` as `a/c`.
fn without_parent_steps(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for component in path.components() {
        if component == Component::ParentDir && plain.parent().is_some() {
            plain.pop();
        } else {
            plain.push(component);
        }
    }
    plain
}

/// A location as the user knows it, which for a remote schema is a URL.
fn shown_location(location: &str, remote: Option<&RemoteFolder>) -> String {
    match remote.and_then(|remote| remote.url(location)) {
        Some(url) => url.to_string(),
        None => location.into(),
    }
}

fn missing_file(location: &str, remote: Option<&RemoteFolder>) -> Error {
    Error::new(format!("the schema needs {}, which cannot be read", quote(&shown_location(location, remote))))
        .remedy("Put that file beside the schema: nothing is fetched from the network.")
}

fn invalid_schema(error: SchemaError, remote: Option<&RemoteFolder>) -> Error {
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
        Some(location) => {
            let place = Place { line: location.line as u64, column: location.column as u64 };
            error.in_file(shown_location(&location.base_uri, remote)).at(place)
        }
        None => error,
    }
}

/// Reads local files, or those of a remote schema's own store, and the library's built-in schemas, and nothing else.
#[derive(Debug)]
struct SchemaFileLoader {
    folder: PathBuf,
    remote: Option<Arc<RemoteFolder>>,
    /// The first location that could not be read.
    first_unread: Arc<OnceLock<String>>,
}

impl SchemaLoader for SchemaFileLoader {
    fn load(&self, location: &str) -> SchemaResult<String> {
        if EmbeddedLoader::new().can_load(location) {
            return EmbeddedLoader::new().load(location);
        }
        let path = PathBuf::from(location);
        // Windows takes two leading slashes for another machine.
        let is_on_network =
            matches!(location.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..]) && !path.starts_with(&self.folder);
        let source = match &self.remote {
            Some(remote) => remote.read(location),
            None if is_on_network || !path.is_file() => None,
            None => Some(Source::from_bytes(location, std::fs::read(path)?)),
        };
        let Some(source) = source else {
            self.first_unread.get_or_init(|| location.into());
            return Err(SchemaError::resolution(format!("there is no file {}", quote(location))));
        };
        text_of(&source).map_err(|error| SchemaError::xml(format!("{location}: {}", error.problem), None))
    }

    fn can_load(&self, _: &str) -> bool {
        true
    }
}
