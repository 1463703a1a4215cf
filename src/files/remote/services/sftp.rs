//! `sftp://`: files on an SSH server. A path starts at its root, or with `~/` in the user's own folder.

use std::{
    collections::VecDeque,
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use super::ssh::{Answer, Awaited, Packet, Session, not_sftp};
use crate::{
    Error, Progress, Result,
    error::{Kind, quote},
    files::remote::{Body, Entry, Store, Upload, Url, failure, lock},
};

// Requests.
const OPEN: u8 = 3;
const CLOSE: u8 = 4;
const READ: u8 = 5;
const WRITE: u8 = 6;
const FSTAT: u8 = 8;
const OPENDIR: u8 = 11;
const READDIR: u8 = 12;
const REMOVE: u8 = 13;
const REALPATH: u8 = 16;
const STAT: u8 = 17;
const RENAME: u8 = 18;
const EXTENDED: u8 = 200;

// Answers.
const STATUS: u8 = 101;
const HANDLE: u8 = 102;
const DATA: u8 = 103;
const NAME: u8 = 104;
const ATTRS: u8 = 105;

// Ways to open a file.
const TO_READ: u32 = 0x01;
const TO_CREATE: u32 = 0x02 | 0x08 | 0x10;

// Which attributes follow.
const HAS_SIZE: u32 = 0x01;
const HAS_OWNERS: u32 = 0x02;
const HAS_MODE: u32 = 0x04;
const HAS_TIMES: u32 = 0x08;
const HAS_EXTENSIONS: u32 = 0x8000_0000;

// The kinds of file in a mode.
const FOLDER: u32 = 0o04;
const REGULAR: u32 = 0o10;
const LINK: u32 = 0o12;

/// The most data in a packet that every server takes, and how many such packets may be under way.
const CHUNK: u64 = 32 << 10;
const UNDER_WAY: usize = 64;

pub struct Server {
    authority: String,
    session: Mutex<Option<Arc<Session>>>,
}

#[derive(Clone, Copy, Default)]
struct Attributes {
    size: Option<u64>,
    mode: Option<u32>,
    modified: Option<u32>,
}

impl Attributes {
    fn read(answer: &mut Answer) -> Result<Attributes> {
        let has = answer.u32()?;
        let size = (has & HAS_SIZE != 0).then(|| answer.u64()).transpose()?;
        answer.take(if has & HAS_OWNERS != 0 { 8 } else { 0 })?;
        let mode = (has & HAS_MODE != 0).then(|| answer.u32()).transpose()?;
        let modified = (has & HAS_TIMES != 0).then(|| answer.u32().and(answer.u32())).transpose()?;
        for _ in 0..if has & HAS_EXTENSIONS != 0 { answer.u32()? } else { 0 } {
            answer.text().and(answer.text())?;
        }
        Ok(Attributes { size, mode, modified })
    }

    /// Servers that are not Unix may leave it out.
    fn kind(&self) -> u32 {
        self.mode.map(|mode| mode >> 12 & 0o17).filter(|&kind| kind != 0).unwrap_or(REGULAR)
    }

    fn entry(&self, real: String) -> Entry {
        Entry { real: Some(real), ..if self.kind() == FOLDER { Entry::folder() } else { Entry::file(self.size) } }
    }
}

/// An answer of this kind. There is none if the server says `nothing`: "end of file" or "no such file".
fn optional(awaited: Awaited, kind: u8, nothing: u32) -> Result<Option<Answer>> {
    let mut answer = awaited.wait()?;
    if answer.kind != STATUS {
        return if answer.kind == kind { Ok(Some(answer)) } else { Err(not_sftp()) };
    }
    let code = answer.u32()?;
    let error = failure(format!("the server answered {}", quote(&answer.text().unwrap_or(format!("status {code}")))));
    match code {
        0 if kind == STATUS => Ok(Some(answer)),
        _ if code == nothing => Ok(None),
        3 => Err(error.of_kind(Kind::Denied).remedy("Ask for permission to use it.")),
        _ => Err(error),
    }
}

const END: u32 = 1;
const NO_SUCH_FILE: u32 = 2;

fn expect(awaited: Awaited, kind: u8) -> Result<Answer> {
    let missing = || failure("there is no such file or folder").remedy("Correct the path, or create the folder.");
    optional(awaited, kind, NO_SUCH_FILE)?.ok_or_else(missing)
}

/// A URL's path as the server spells it.
fn spelt(path: &str) -> String {
    match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => format!(".{rest}"),
        None => format!("/{path}"),
    }
}

impl Session {
    fn stat(&self, path: &str) -> Result<Option<Attributes>> {
        let answer = optional(self.send(Packet::new(STAT).string(path)), ATTRS, NO_SUCH_FILE)?;
        answer.map(|mut answer| Attributes::read(&mut answer)).transpose()
    }

    fn real(&self, path: &str) -> Result<String> {
        let mut names = expect(self.send(Packet::new(REALPATH).string(path)), NAME)?;
        Ok(names.u32().and(names.text())?.trim_end_matches('/').into())
    }

    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        self.stat(path)?.map(|found| Ok(found.entry(self.real(path)?))).transpose()
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        let packet =
            if self.replaces { Packet::new(EXTENDED).string("posix-rename@openssh.com") } else { Packet::new(RENAME) };
        expect(self.send(packet.string(from).string(to)), STATUS).map(drop)
    }

    fn remove(&self, path: &str) {
        _ = self.send(Packet::new(REMOVE).string(path)).wait();
    }
}

/// An open file or folder.
struct Handle {
    session: Arc<Session>,
    id: Option<Vec<u8>>,
}

impl Handle {
    fn open(session: Arc<Session>, packet: Packet) -> Result<Handle> {
        let id = expect(session.send(packet), HANDLE)?.string()?.into();
        Ok(Handle { session, id: Some(id) })
    }

    fn send(&self, kind: u8, rest: impl FnOnce(Packet) -> Packet) -> Awaited {
        self.session.send(rest(Packet::new(kind).string(self.id.as_deref().unwrap_or_default())))
    }

    fn stat(&self) -> Result<Attributes> {
        Attributes::read(&mut expect(self.send(FSTAT, |packet| packet), ATTRS)?)
    }

    /// A server may report a failed write only now.
    fn close(mut self) -> Result<()> {
        let closed = self.send(CLOSE, |packet| packet);
        self.id = None;
        expect(closed, STATUS).map(drop)
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        if self.id.is_some() {
            self.send(CLOSE, |packet| packet);
        }
    }
}

impl Server {
    pub fn new(authority: &str) -> Server {
        Server { authority: authority.into(), session: Mutex::default() }
    }

    fn session(&self) -> Result<Arc<Session>> {
        let mut kept = lock(&self.session);
        match kept.as_ref().filter(|session| session.is_open()) {
            Some(session) => Ok(session.clone()),
            None => Ok(kept.insert(Arc::new(Session::open(&self.authority)?)).clone()),
        }
    }

    /// Does something that may be done twice, and again on a new connection if the old one is lost.
    fn surely<T>(&self, work: impl Fn(&Arc<Session>) -> Result<T>) -> Result<T> {
        let session = self.session()?;
        work(&session).or_else(|error| if session.is_open() { Err(error) } else { work(&self.session()?) })
    }
}

impl Store for Server {
    fn find(&self, url: &Url) -> Result<Option<Entry>> {
        self.surely(|session| session.entry(&spelt(&url.path)))
    }

    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let folder = spelt(folder);
        self.surely(|session| {
            let (real, mut entries) = (session.real(&folder)?, Vec::new());
            let handle = Handle::open(session.clone(), Packet::new(OPENDIR).string(&folder))?;
            while let Some(mut names) = optional(handle.send(READDIR, |packet| packet), NAME, END)? {
                // OpenSSH's client too takes an empty answer for the end.
                let count @ 1.. = names.u32()? else { break };
                for _ in 0..count {
                    let (name, _long, found) = (names.text()?, names.text()?, Attributes::read(&mut names)?);
                    let own = found.entry(format!("{real}/{name}"));
                    entries.push(match found.kind() {
                        _ if name == "." || name == ".." => continue,
                        // A broken link stays a file, which fails if it is read.
                        LINK => session.entry(&format!("{folder}{name}"))?.unwrap_or(own).named(&name),
                        FOLDER | REGULAR => own.named(&name),
                        _ => continue,
                    });
                }
            }
            Ok(entries)
        })
    }

    fn read(&self, url: &Url, from: u64, _: &Progress) -> Result<Body> {
        self.surely(|session| {
            let handle = Handle::open(session.clone(), Packet::new(OPEN).string(spelt(&url.path)).u32(TO_READ).u32(0))?;
            let opened = handle.stat().ok();
            let found = match opened {
                Some(found) => found,
                // Some servers tell of a file only by its path.
                None => session.stat(&spelt(&url.path))?.unwrap_or_default(),
            };
            let (size, version) = (found.size, found.modified.map(|time| time.to_string()));
            let (asked, chunk) = Default::default();
            let bytes = Reader { handle, opened, next: from, end: size.unwrap_or(u64::MAX), window: 2, asked, chunk };
            Ok(Body { bytes: Box::new(bytes), start: from, size, version })
        })
    }

    fn write(self: Arc<Self>, path: &str, local: &Path, _: u64) -> Result<Arc<dyn Upload>> {
        let place = spelt(path);
        // As on this machine, a link is written through and a file keeps its permissions.
        let (place, mode) = self.surely(|session| match session.stat(&place)? {
            Some(earlier) => Ok((session.real(&place)?, earlier.mode)),
            None => Ok((place.clone(), None)),
        })?;
        let hidden =
            format!("{}.xmlstep-{:x}.tmp", place.trim_end_matches(|c| c != '/'), RandomState::new().hash_one(()));
        Ok(Arc::new(Hidden { server: self, local: local.into(), hidden, place, mode }))
    }
}

/// Reads ahead, further as the reading goes on.
struct Reader {
    handle: Handle,
    /// What the handle told of the file at first.
    opened: Option<Attributes>,
    /// The first byte not asked for yet, and the file's size.
    next: u64,
    end: u64,
    window: usize,
    /// The offset and length of each request under way.
    asked: VecDeque<(u64, u64, Awaited)>,
    chunk: Cursor<Vec<u8>>,
}

impl Reader {
    fn ask(&self, offset: u64, length: u64) -> (u64, u64, Awaited) {
        (offset, length, self.handle.send(READ, |packet| packet.u64(offset).u32(length as u32)))
    }

    fn check_unchanged(&self) -> Result<()> {
        let Some(opened) = self.opened else { return Ok(()) };
        let now = self.handle.stat()?;
        let is_same = (now.size, now.modified) == (opened.size, opened.modified);
        if is_same { Ok(()) } else { Err(failure("the file changed while it was being read")) }
    }

    /// The next bytes, of which there are none at the end.
    fn next_chunk(&mut self) -> Result<Vec<u8>> {
        while self.asked.len() < self.window && self.next < self.end {
            let length = CHUNK.min(self.end - self.next);
            self.asked.push_back(self.ask(self.next, length));
            self.next += length;
        }
        self.window = UNDER_WAY.min(self.window + 1);
        let Some((offset, length, awaited)) = self.asked.pop_front() else { return Ok(Vec::new()) };
        let Some(mut data) = optional(awaited, DATA, END)? else { return Ok(Vec::new()) };
        let chunk = data.string()?;
        match length.checked_sub(chunk.len() as u64).filter(|_| !chunk.is_empty()).ok_or_else(not_sftp)? {
            // A file that was written over meanwhile has given some of each version.
            0 if offset > 0 && offset + length == self.end => self.check_unchanged()?,
            0 => {}
            // A server may send less than it was asked for.
            rest => self.asked.push_front(self.ask(offset + length - rest, rest)),
        }
        Ok(chunk.into())
    }
}

impl Read for Reader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.position() == self.chunk.get_ref().len() as u64 {
            self.chunk = Cursor::new(self.next_chunk().map_err(|error| io::Error::other(error.problem.clone()))?);
        }
        self.chunk.read(buffer)
    }
}

/// A file under a hidden name beside its place.
struct Hidden {
    server: Arc<Server>,
    local: PathBuf,
    hidden: String,
    place: String,
    mode: Option<u32>,
}

impl Upload for Hidden {
    fn send(&self, progress: &Progress) -> Result<()> {
        self.server.surely(|session| {
            let open = Packet::new(OPEN).string(&self.hidden).u32(TO_CREATE);
            let open = if let Some(mode) = self.mode { open.u32(HAS_MODE).u32(mode & 0o777) } else { open.u32(0) };
            let (handle, mut local) = (Handle::open(session.clone(), open)?, File::open(&self.local)?);
            let (mut chunk, mut offset, mut written) = (vec![0; CHUNK as usize], 0, VecDeque::new());
            while let count @ 1.. = local.read(&mut chunk)? {
                progress.check()?;
                written.push_back(handle.send(WRITE, |packet| packet.u64(offset).string(&chunk[..count])));
                offset += count as u64;
                written
                    .drain(..written.len().saturating_sub(UNDER_WAY))
                    .try_for_each(|it| expect(it, STATUS).map(drop))?;
            }
            written.into_iter().try_for_each(|it| expect(it, STATUS).map(drop))?;
            handle.close()
        })
    }

    fn commit(&self) -> Result<()> {
        let session = self.server.session()?;
        if session.replaces || session.stat(&self.place)?.is_none() {
            return session.rename(&self.hidden, &self.place);
        }
        // The earlier file steps aside, and comes back if the new one cannot take its place.
        let aside = format!("{}.old", self.hidden);
        session.rename(&self.place, &aside)?;
        let renamed = session.rename(&self.hidden, &self.place);
        match &renamed {
            Ok(()) => session.remove(&aside),
            Err(_) => self
                .server
                .surely(|session| session.rename(&aside, &self.place))
                .map_err(|error: Error| error.remedy(format!("The earlier file is now {aside}.")))?,
        }
        renamed
    }

    fn abort(&self) {
        _ = self.server.session().map(|session| session.remove(&self.hidden));
    }
}
