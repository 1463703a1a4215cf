//! `sftp://`: files on an SSH server. A path starts at its root, or with `~/` in the user's own folder.

use std::{
    collections::VecDeque,
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{self, Cursor, Read},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use super::ssh::{Answer, Packet, PendingAnswer, SftpSession, not_sftp};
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

// The codes in a status.
const OK: u32 = 0;
const END_OF_FILE: u32 = 1;
const NO_SUCH_FILE: u32 = 2;
const PERMISSION_DENIED: u32 = 3;

// Ways to open a file. The second is to write, create and truncate.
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
const BLOCK_SIZE: u64 = 32 << 10;
const MAX_UNDER_WAY: usize = 64;

pub struct Server {
    authority: String,
    session: Mutex<Option<Arc<SftpSession>>>,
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
        let mut attributes = Attributes::default();
        if has & HAS_SIZE != 0 {
            attributes.size = Some(answer.u64()?);
        }
        if has & HAS_OWNERS != 0 {
            let _user_and_group = answer.take(8)?;
        }
        if has & HAS_MODE != 0 {
            attributes.mode = Some(answer.u32()?);
        }
        if has & HAS_TIMES != 0 {
            let _accessed = answer.u32()?;
            attributes.modified = Some(answer.u32()?);
        }
        if has & HAS_EXTENSIONS != 0 {
            for _ in 0..answer.u32()? {
                let _name = answer.string()?;
                let _value = answer.string()?;
            }
        }
        Ok(attributes)
    }

    /// The kind of file, from the top bits of its mode. Servers that are not Unix may leave it out.
    fn kind(&self) -> u32 {
        self.mode.map(|mode| mode >> 12 & 0o17).filter(|&kind| kind != 0).unwrap_or(REGULAR)
    }

    fn entry(&self, real: String) -> Entry {
        Entry { real: Some(real), ..if self.kind() == FOLDER { Entry::folder() } else { Entry::file(self.size) } }
    }
}

/// An answer of this kind. There is none if the server says `nothing`: "end of file" or "no such file".
fn optional(pending: PendingAnswer, kind: u8, nothing: u32) -> Result<Option<Answer>> {
    let mut answer = pending.wait()?;
    if answer.kind != STATUS {
        return if answer.kind == kind { Ok(Some(answer)) } else { Err(not_sftp()) };
    }
    let code = answer.u32()?;
    let error = failure(format!("the server answered {}", quote(&answer.text().unwrap_or(format!("status {code}")))));
    match code {
        OK if kind == STATUS => Ok(Some(answer)),
        _ if code == nothing => Ok(None),
        PERMISSION_DENIED => Err(error.of_kind(Kind::Denied).remedy("Ask for permission to use it.")),
        _ => Err(error),
    }
}

fn expect(pending: PendingAnswer, kind: u8) -> Result<Answer> {
    let missing = || failure("there is no such file or folder").remedy("Correct the path, or create the folder.");
    optional(pending, kind, NO_SUCH_FILE)?.ok_or_else(missing)
}

/// A URL's path as the server spells it: `/in` for `in`, and `./in` for `~/in`.
fn server_path(path: &str) -> String {
    match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
        Some(rest) => format!(".{rest}"),
        None => format!("/{path}"),
    }
}

impl SftpSession {
    fn stat(&self, path: &str) -> Result<Option<Attributes>> {
        let answer = optional(self.send(Packet::new(STAT).string(path)), ATTRS, NO_SUCH_FILE)?;
        answer.map(|mut answer| Attributes::read(&mut answer)).transpose()
    }

    fn real(&self, path: &str) -> Result<String> {
        let mut names = expect(self.send(Packet::new(REALPATH).string(path)), NAME)?;
        let _count = names.u32()?;
        Ok(names.text()?.trim_end_matches('/').into())
    }

    fn entry(&self, path: &str) -> Result<Option<Entry>> {
        self.stat(path)?.map(|found| Ok(found.entry(self.real(path)?))).transpose()
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        let packet = if self.has_posix_rename {
            Packet::new(EXTENDED).string("posix-rename@openssh.com")
        } else {
            Packet::new(RENAME)
        };
        expect(self.send(packet.string(from).string(to)), STATUS).map(drop)
    }

    fn remove(&self, path: &str) {
        _ = self.send(Packet::new(REMOVE).string(path)).wait();
    }
}

/// An open file or folder.
struct Handle {
    session: Arc<SftpSession>,
    id: Option<Vec<u8>>,
}

impl Handle {
    fn open(session: Arc<SftpSession>, packet: Packet) -> Result<Handle> {
        let id = expect(session.send(packet), HANDLE)?.string()?.into();
        Ok(Handle { session, id: Some(id) })
    }

    fn send(&self, kind: u8, rest: impl FnOnce(Packet) -> Packet) -> PendingAnswer {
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

    fn session(&self) -> Result<Arc<SftpSession>> {
        let mut kept = lock(&self.session);
        match kept.as_ref().filter(|session| session.is_open()) {
            Some(session) => Ok(session.clone()),
            None => Ok(kept.insert(Arc::new(SftpSession::open(&self.authority)?)).clone()),
        }
    }

    /// Does something that may be done twice, and again on a new connection if the old one is lost.
    fn with_reconnect<T>(&self, work: impl Fn(&Arc<SftpSession>) -> Result<T>) -> Result<T> {
        let session = self.session()?;
        match work(&session) {
            Err(_) if !session.is_open() => work(&self.session()?),
            outcome => outcome,
        }
    }
}

impl Store for Server {
    fn find(&self, url: &Url) -> Result<Option<Entry>> {
        self.with_reconnect(|session| session.entry(&server_path(&url.path)))
    }

    fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        let folder = server_path(folder);
        self.with_reconnect(|session| {
            let real = session.real(&folder)?;
            let mut entries = Vec::new();
            let handle = Handle::open(session.clone(), Packet::new(OPENDIR).string(&folder))?;
            while let Some(mut names) = optional(handle.send(READDIR, |packet| packet), NAME, END_OF_FILE)? {
                // OpenSSH's client too takes an empty answer for the end.
                let count @ 1.. = names.u32()? else { break };
                for _ in 0..count {
                    let name = names.text()?;
                    let _long_name = names.string()?;
                    let found = Attributes::read(&mut names)?;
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
        self.with_reconnect(|session| {
            let handle =
                Handle::open(session.clone(), Packet::new(OPEN).string(server_path(&url.path)).u32(TO_READ).u32(0))?;
            let opened = handle.stat().ok();
            let found = match opened {
                Some(found) => found,
                // Some servers tell of a file only by its path.
                None => session.stat(&server_path(&url.path))?.unwrap_or_default(),
            };
            let size = found.size;
            let version = found.modified.map(|time| time.to_string());
            let bytes = SftpReader {
                handle,
                opened,
                next: from,
                end: size.unwrap_or(u64::MAX),
                window: 2,
                asked: VecDeque::new(),
                block: Cursor::default(),
            };
            Ok(Body { bytes: Box::new(bytes), start: from, size, version })
        })
    }

    fn write(self: Arc<Self>, path: &str, local: &Path, _: u64) -> Result<Arc<dyn Upload>> {
        let place = server_path(path);
        // As on this machine, a link is written through and a file keeps its permissions.
        let (place, mode) = self.with_reconnect(|session| match session.stat(&place)? {
            Some(earlier) => Ok((session.real(&place)?, earlier.mode)),
            None => Ok((place.clone(), None)),
        })?;
        let hidden =
            format!("{}.xmlstep-{:x}.tmp", place.trim_end_matches(|c| c != '/'), RandomState::new().hash_one(()));
        Ok(Arc::new(HiddenUpload { server: self, local: local.into(), hidden, place, mode }))
    }
}

/// Reads ahead, further as the reading goes on.
struct SftpReader {
    handle: Handle,
    /// What the handle told of the file at first.
    opened: Option<Attributes>,
    /// The first byte not asked for yet.
    next: u64,
    /// The file's size.
    end: u64,
    /// How many requests may be under way. It starts small, since a preview needs only the first bytes.
    window: usize,
    asked: VecDeque<PendingRead>,
    block: Cursor<Vec<u8>>,
}

/// A request for bytes that is under way.
struct PendingRead {
    offset: u64,
    length: u64,
    pending: PendingAnswer,
}

impl SftpReader {
    fn ask(&self, offset: u64, length: u64) -> PendingRead {
        let pending = self.handle.send(READ, |packet| packet.u64(offset).u32(length as u32));
        PendingRead { offset, length, pending }
    }

    fn check_unchanged(&self) -> Result<()> {
        let Some(opened) = self.opened else { return Ok(()) };
        let now = self.handle.stat()?;
        let is_same = (now.size, now.modified) == (opened.size, opened.modified);
        if is_same { Ok(()) } else { Err(failure("the file changed while it was being read")) }
    }

    /// The next bytes, of which there are none at the end.
    fn next_block(&mut self) -> Result<Vec<u8>> {
        while self.asked.len() < self.window && self.next < self.end {
            let length = BLOCK_SIZE.min(self.end - self.next);
            self.asked.push_back(self.ask(self.next, length));
            self.next += length;
        }
        self.window = MAX_UNDER_WAY.min(self.window + 1);
        let Some(PendingRead { offset, length, pending }) = self.asked.pop_front() else { return Ok(Vec::new()) };
        let Some(mut data) = optional(pending, DATA, END_OF_FILE)? else { return Ok(Vec::new()) };
        let block = data.string()?;
        let received = block.len() as u64;
        if received == 0 || received > length {
            return Err(not_sftp());
        }
        if received < length {
            // A server may send less than it was asked for.
            self.asked.push_front(self.ask(offset + received, length - received));
        } else if offset > 0 && offset + length == self.end {
            // A file that was written over meanwhile has given some of each version.
            self.check_unchanged()?;
        }
        Ok(block.into())
    }
}

impl Read for SftpReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64 {
            self.block = Cursor::new(self.next_block().map_err(|error| io::Error::other(error.problem.clone()))?);
        }
        self.block.read(buffer)
    }
}

/// A file under a hidden name beside its place.
struct HiddenUpload {
    server: Arc<Server>,
    local: PathBuf,
    hidden: String,
    place: String,
    mode: Option<u32>,
}

impl Upload for HiddenUpload {
    fn send(&self, progress: &Progress) -> Result<()> {
        self.server.with_reconnect(|session| {
            let open = Packet::new(OPEN).string(&self.hidden).u32(TO_CREATE);
            let open = if let Some(mode) = self.mode { open.u32(HAS_MODE).u32(mode & 0o777) } else { open.u32(0) };
            let handle = Handle::open(session.clone(), open)?;
            let mut local = File::open(&self.local)?;
            let mut block = vec![0; BLOCK_SIZE as usize];
            let mut offset = 0;
            let mut under_way = VecDeque::new();
            while let count @ 1.. = local.read(&mut block)? {
                progress.check()?;
                under_way.push_back(handle.send(WRITE, |packet| packet.u64(offset).string(&block[..count])));
                offset += count as u64;
                if under_way.len() > MAX_UNDER_WAY
                    && let Some(oldest) = under_way.pop_front()
                {
                    expect(oldest, STATUS)?;
                }
            }
            for pending in under_way {
                expect(pending, STATUS)?;
            }
            handle.close()
        })
    }

    fn commit(&self) -> Result<()> {
        let session = self.server.session()?;
        if session.has_posix_rename || session.stat(&self.place)?.is_none() {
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
                .with_reconnect(|session| session.rename(&aside, &self.place))
                .map_err(|error: Error| error.remedy(format!("The earlier file is now {aside}.")))?,
        }
        renamed
    }

    fn abort(&self) {
        if let Ok(session) = self.server.session() {
            session.remove(&self.hidden);
        }
    }
}
