//! Remote stores. Those that need a real server are ignored unless `.ci/remote` runs them.

mod databricks;
#[cfg(feature = "gui")]
mod designer;
mod graph;
mod s3;
#[cfg(unix)]
mod sftp;
mod stand_in;
mod suite;
mod web;

use std::{collections::BTreeMap, fs, path::PathBuf, process::Command};

use stand_in::{Reply, StandIn};

use crate::folder::{Folder, Outcome};

/// Every secret in these tests holds this, and nothing that the binary prints may.
const SECRET: &str = "-secret";

/// A folder in a store, and the binary set up to reach it and nothing else.
pub struct Bench {
    /// Without a last `/`.
    url: String,
    shelf: Box<dyn Shelf>,
    local: Folder,
    environment: BTreeMap<&'static str, String>,
    /// The stand-in of the service, or else one that no request should reach.
    server: StandIn,
}

/// A way to the store's files that does not go through xmlstep.
trait Shelf {
    fn put(&self, name: &str, content: &[u8]);

    fn get(&self, name: &str) -> Vec<u8>;

    /// All that a folder holds, in order, with what is hidden or unfinished.
    fn names(&self, folder: &str) -> Vec<String>;
}

impl Shelf for PathBuf {
    fn put(&self, name: &str, content: &[u8]) {
        fs::create_dir_all(self.join(name).parent().unwrap()).unwrap();
        fs::write(self.join(name), content).unwrap();
    }

    fn get(&self, name: &str) -> Vec<u8> {
        fs::read(self.join(name)).unwrap()
    }

    fn names(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.join(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }
}

impl Bench {
    /// `serve` is given the folder that holds the store's files.
    fn new(url: &str, serve: impl FnOnce(PathBuf) -> StandIn) -> Bench {
        let local = Folder::new();
        let store = local.path("store");
        ["store", "tmp"].iter().for_each(|folder| fs::create_dir(local.path(folder)).unwrap());
        let server = serve(store.clone());
        let path = |name| local.path(name).to_string_lossy().into_owned();
        local.write("trusted.pem", stand_in::CERTIFICATE);
        let mut environment = BTreeMap::from([
            ("PATH", std::env::var("PATH").unwrap()),
            ("SSL_CERT_FILE", path("trusted.pem")),
            ("AWS_EC2_METADATA_DISABLED", "true".into()),
        ]);
        environment.extend(["HOME", "USERPROFILE"].map(|name| (name, path(""))));
        environment.extend(["TMPDIR", "TMP"].map(|name| (name, path("tmp"))));
        // Windows opens no socket without it.
        environment.extend(std::env::var("SystemRoot").ok().map(|root| ("SystemRoot", root)));
        for name in ["AWS_ENDPOINT_URL", "AZURE_AUTHORITY_HOST", "XMLSTEP_GRAPH_HOST", "DATABRICKS_HOST"] {
            environment.insert(name, server.address.clone());
        }
        Bench { url: url.into(), shelf: Box::new(store), local, environment, server }
    }

    fn without_service(url: &str) -> Bench {
        Bench::new(url, |_| StandIn::start(|_| Reply::new(404)))
    }

    fn set(mut self, name: &'static str, value: &str) -> Bench {
        self.environment.insert(name, value.into());
        self
    }

    fn unset(mut self, name: &str) -> Bench {
        self.environment.remove(name);
        self
    }

    fn put(&self, name: &str, content: impl AsRef<[u8]>) -> &Bench {
        self.shelf.put(name, content.as_ref());
        self
    }

    /// Writes `step.ron`. In its keys, `URL` stands for the folder's.
    fn step(&self, keys: &str) -> &Bench {
        self.local.step(&keys.replace("URL", &self.url));
        self
    }

    /// The arguments are split at spaces, and `URL` stands for the folder's.
    fn command(&self, line: &str) -> Command {
        let mut command = self.local.command(&[]);
        command.args(line.split(' ').map(|arg| arg.replace("URL", &self.url))).env_clear().envs(&self.environment);
        command
    }

    /// In what it prints, the folder's URL is `URL` again.
    #[track_caller]
    fn call(&self, line: &str) -> Outcome {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap().replace(&self.url, "URL");
        let outcome =
            Outcome { status: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) };
        assert!(!outcome.stdout.contains(SECRET) && !outcome.stderr.contains(SECRET), "{outcome:?}");
        assert_eq!(self.local.path("tmp").names(""), [""; 0], "temporary files are left");
        outcome
    }

    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let outcome = self.call(line);
        assert_eq!(outcome.status, 0, "{}", outcome.stderr);
        outcome.stdout
    }

    #[track_caller]
    fn fails(&self, line: &str, words: &str) {
        let Outcome { status, stderr, .. } = self.call(line);
        assert!(status == 1 && stderr.contains(words), "no {words:?} in {status}: {stderr}");
    }
}

/// A document whose rows hold these numbers.
fn document(numbers: std::ops::Range<usize>) -> String {
    format!("<r>{}</r>", numbers.map(|number| format!("<x>{number}</x>")).collect::<String>())
}

/// The table that [`ROWS`] makes of such a document.
fn table(numbers: std::ops::Range<usize>) -> String {
    format!("v\n{}", numbers.map(|number| format!("{number}\n")).collect::<String>())
}

const ROWS: &str = r#"content: Xml(location: "r/x"), fields: [(name: "v", position: ".", type: Integer)]"#;
