//! One SFTP session, carried by the system's OpenSSH client.
//!
//! OpenSSH checks the host's key and signs in as `sftp` would, with the user's own config, keys and
//! agent. Only the packets of SFTP version 3 (draft-ietf-secsh-filexfer-02) are made here. Requests
//! from any number of threads may be under way at once.

use std::{
    io::{self, BufReader, Read, Write},
    process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, Stdio},
    sync::{Arc, Mutex, mpsc},
    thread,
};

use foldhash::HashMap;

use super::{http::MAX_SILENCE, variable};
use crate::{
    Error, Result,
    files::remote::{failure, lock, url::Authority},
};

const INIT: u8 = 1;
const VERSION: u8 = 2;

const SFTP_VERSION: u32 = 3;

/// How much is kept of what `ssh` prints.
const MAX_STDERR_SIZE: u64 = 1 << 16;

/// No server's packet is longer, but the start of a login script's text reads as such a length.
const MAX_PACKET_SIZE: usize = 4 << 20;

const PASSWORD: &str = "XMLSTEP_SFTP_PASSWORD";
const PASSWORD_HOST: &str = "XMLSTEP_SFTP_HOST";

/// Who waits for the answer to each request. There is none once the connection has ended.
type Waiting = Arc<Mutex<Option<HashMap<u32, mpsc::Sender<Answer>>>>>;

pub struct SftpSession {
    child: Child,
    requests: Mutex<RequestQueue>,
    waiting: Waiting,
    /// Whether the server can rename a file over another.
    pub has_posix_rename: bool,
}

struct RequestQueue {
    last_id: u32,
    /// Leads to the thread that writes to `ssh`.
    packets: mpsc::Sender<Vec<u8>>,
}

/// A packet that is being made: four bytes of length, one of kind, four of id, and then its content.
pub struct Packet {
    bytes: Vec<u8>,
}

impl Packet {
    /// The length and the id are filled in when it is sent.
    pub fn new(kind: u8) -> Packet {
        Packet { bytes: vec![0, 0, 0, 0, kind, 0, 0, 0, 0] }
    }

    pub fn u32(mut self, value: u32) -> Packet {
        self.bytes.extend(value.to_be_bytes());
        self
    }

    pub fn u64(self, value: u64) -> Packet {
        self.u32((value >> 32) as u32).u32(value as u32)
    }

    pub fn string(self, bytes: impl AsRef<[u8]>) -> Packet {
        let mut packet = self.u32(bytes.as_ref().len() as u32);
        packet.bytes.extend_from_slice(bytes.as_ref());
        packet
    }

    fn framed(mut self, id: u32) -> Vec<u8> {
        let length = self.bytes.len() as u32 - 4;
        self.bytes[..4].copy_from_slice(&length.to_be_bytes());
        self.bytes[5..9].copy_from_slice(&id.to_be_bytes());
        self.bytes
    }
}

/// A packet that is being read.
pub struct Answer {
    pub kind: u8,
    bytes: Vec<u8>,
    at: usize,
}

impl Answer {
    /// The next packet, and its id.
    fn read(from: &mut impl Read) -> io::Result<(u32, Answer)> {
        let mut head = [0; 9];
        from.read_exact(&mut head)?;
        let [a, b, c, d, kind, id @ ..] = head;
        // The length counts the kind and the id too.
        let length =
            (u32::from_be_bytes([a, b, c, d]) as usize).checked_sub(5).filter(|&length| length <= MAX_PACKET_SIZE);
        let mut bytes = vec![0; length.ok_or(io::ErrorKind::InvalidData)?];
        from.read_exact(&mut bytes)?;
        Ok((u32::from_be_bytes(id), Answer { kind, bytes, at: 0 }))
    }

    pub fn take(&mut self, length: usize) -> Result<&[u8]> {
        let taken = self.bytes[self.at..].get(..length).ok_or_else(not_sftp)?;
        self.at += length;
        Ok(taken)
    }

    pub fn u32(&mut self) -> Result<u32> {
        Ok(self.take(4)?.iter().fold(0, |value, &byte| value << 8 | u32::from(byte)))
    }

    pub fn u64(&mut self) -> Result<u64> {
        Ok(u64::from(self.u32()?) << 32 | u64::from(self.u32()?))
    }

    pub fn string(&mut self) -> Result<&[u8]> {
        let length = self.u32()?;
        self.take(length as usize)
    }

    pub fn text(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.string()?).into())
    }
}

pub fn not_sftp() -> Error {
    failure("the server's answer is not SFTP").remedy("Check that it offers SFTP, and that no login script prints.")
}

/// An answer to come.
pub struct PendingAnswer {
    receiver: mpsc::Receiver<Answer>,
    waiting: Waiting,
}

impl PendingAnswer {
    pub fn wait(self) -> Result<Answer> {
        self.receiver.recv_timeout(MAX_SILENCE).map_err(|_| {
            // A silent session is given up, so that the next request makes a new one.
            *lock(&self.waiting) = None;
            failure("the connection was lost").remedy("Check the network, and run the step again.")
        })
    }
}

impl SftpSession {
    pub fn open(authority: &str) -> Result<SftpSession> {
        // It must be there for as long as signing in takes.
        let folder = tempfile::tempdir()?;
        let mut child = command(authority, folder.path())?.spawn().map_err(no_ssh)?;
        std::fs::write(folder.path().join("askpass.pid"), child.id().to_string())?;
        let waiting = Waiting::new(Mutex::new(Some(HashMap::default())));
        let packets = spawn_writer(child.stdin.take().expect("it is piped"));
        let stderr_text = spawn_stderr_reader(child.stderr.take().expect("it is piped"));
        let greeting = spawn_reader(child.stdout.take().expect("it is piped"), waiting.clone());

        // The first packet of each side has the version where others have an id.
        _ = packets.send(Packet::new(INIT).framed(SFTP_VERSION));
        let requests = Mutex::new(RequestQueue { last_id: 0, packets });
        let mut session = SftpSession { child, requests, waiting, has_posix_rename: false };
        match greeting.recv_timeout(MAX_SILENCE) {
            Ok(Ok((SFTP_VERSION, mut version))) if version.kind == VERSION => {
                while let Ok(extension) = version.string() {
                    session.has_posix_rename |= extension == b"posix-rename@openssh.com";
                }
                Ok(session)
            }
            Ok(Err(error)) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Err(explain(authority, &stderr_text.recv_timeout(MAX_SILENCE / 30).unwrap_or_default()))
            }
            Ok(_) => Err(not_sftp()),
            Err(_) => Err(failure("the server did not answer").remedy("Check the host, the port and the network.")),
        }
    }

    pub fn is_open(&self) -> bool {
        lock(&self.waiting).is_some()
    }

    pub fn send(&self, packet: Packet) -> PendingAnswer {
        let (sender, receiver) = mpsc::channel();
        let mut requests = lock(&self.requests);
        let id = requests.last_id.wrapping_add(1);
        requests.last_id = id;
        // On a closed session the sender is dropped, so waiting for the answer fails at once.
        if let Some(waiting) = lock(&self.waiting).as_mut() {
            waiting.insert(id, sender);
            _ = requests.packets.send(packet.framed(id));
        }
        PendingAnswer { receiver, waiting: self.waiting.clone() }
    }
}

/// Starts the thread that writes packets to `ssh`, so that no sender waits for a full pipe.
fn spawn_writer(mut stdin: ChildStdin) -> mpsc::Sender<Vec<u8>> {
    let (sender, packets) = mpsc::channel::<Vec<u8>>();
    thread::spawn(move || -> io::Result<()> {
        for packet in packets {
            stdin.write_all(&packet)?;
        }
        Ok(())
    });
    sender
}

/// Starts the thread that gives what `ssh` has printed, once that has ended.
fn spawn_stderr_reader(mut stderr: ChildStderr) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut text = Vec::new();
        _ = stderr.by_ref().take(MAX_STDERR_SIZE).read_to_end(&mut text);
        // The rest is read too, or `ssh` would stop at a full pipe.
        _ = io::copy(&mut stderr, &mut io::sink());
        _ = sender.send(String::from_utf8_lossy(&text).into_owned());
    });
    receiver
}

/// Starts the thread that hands each answer to whoever waits for it. The server's first packet goes to the caller.
fn spawn_reader(stdout: ChildStdout, waiting: Waiting) -> mpsc::Receiver<io::Result<(u32, Answer)>> {
    let (sender, greeting) = mpsc::channel();
    thread::spawn(move || {
        let mut stdout = BufReader::new(stdout);
        _ = sender.send(Answer::read(&mut stdout));
        while let Ok((id, answer)) = Answer::read(&mut stdout) {
            if let Some(waiting) = lock(&waiting).as_mut()
                && let Some(waiter) = waiting.remove(&id)
            {
                _ = waiter.send(answer);
            }
        }
        *lock(&waiting) = None;
    });
    greeting
}

impl Drop for SftpSession {
    fn drop(&mut self) {
        _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn command(authority: &str, folder: &std::path::Path) -> Result<Command> {
    let Authority { user, host, port } = Authority::parse(authority);
    let mut command = ssh();
    if let Some(config) = variable("XMLSTEP_SSH_CONFIG") {
        command.args(["-F", &config]);
    }
    if let Some(user) = user {
        command.args(["-l", user]);
    }
    if let Some(port) = port {
        command.args(["-p", port]);
    }
    // The first value of an option counts, so no config file can undo these.
    command.args(["-oStrictHostKeyChecking=yes", "-oForwardAgent=no", "-oForwardX11=no", "-oClearAllForwardings=yes"]);
    command.args(["-oPermitLocalCommand=no", "-oRemoteCommand=none", "-oRequestTTY=no", "-oControlMaster=no"]);
    command.args(["-oConnectTimeout=15", "-oServerAliveInterval=15", "-oLogLevel=ERROR"]);
    if has_password(authority) {
        if cfg!(windows) {
            refuse_jump_hosts(&command, host)?;
            // The server words such a prompt, and `cmd` would act on what is in it.
            command.arg("-oKbdInteractiveAuthentication=no");
        }
        command.args(["-oBatchMode=no", "-oNumberOfPasswordPrompts=1"]);
        command.env("SSH_ASKPASS", askpass(folder)?).env("SSH_ASKPASS_REQUIRE", "force");
    } else {
        command.arg("-oBatchMode=yes").env_remove(PASSWORD);
    }
    command.args(["-s", "--", host, "sftp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Ok(command)
}

/// `ssh`, with no window of its own and out of reach of Ctrl-C, since an unfinished file must be removed first.
///
/// It ends when its input does.
fn ssh() -> Command {
    let mut command = Command::new("ssh");
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    std::os::windows::process::CommandExt::creation_flags(
        &mut command,
        windows_sys::Win32::System::Threading::CREATE_NO_WINDOW,
    );
    command
}

/// For Windows, where [`askpass`] cannot tell a jump host's `ssh` from ours.
fn refuse_jump_hosts(command: &Command, host: &str) -> Result<()> {
    let settings = ssh().args(command.get_args()).args(["-G", "--", host]).output().map_err(no_ssh)?;
    let text = String::from_utf8_lossy(&settings.stdout);
    if !settings.status.success() {
        Err(explain(host, &String::from_utf8_lossy(&settings.stderr)))
    } else if text.lines().any(|line| line.starts_with("proxyjump ") || line.starts_with("proxycommand ")) {
        Err(failure("on Windows the password could reach the jump host too")
            .remedy(format!("Sign in with a key, and unset {PASSWORD}.")))
    } else {
        Ok(())
    }
}

fn no_ssh(error: io::Error) -> Error {
    failure(format!("the program `ssh` cannot be started: {error}")).remedy("Install the OpenSSH client.")
}

/// Whether there is a password that the environment says is for this host and port.
fn has_password(authority: &str) -> bool {
    const DEFAULT_PORT: &str = "22";
    let Some(password_host) = variable(PASSWORD_HOST) else { return false };
    let meant = Authority::parse(&password_host);
    let actual = Authority::parse(authority);
    variable(PASSWORD).is_some()
        && actual.host.eq_ignore_ascii_case(meant.host)
        && actual.port.unwrap_or(DEFAULT_PORT) == meant.port.unwrap_or(DEFAULT_PORT)
        && (meant.user.is_none() || meant.user == actual.user)
}

/// Makes a program that prints the password from its environment, so that it is never on a disk or a command line.
///
/// The `ssh` of a jump host asks it too, so on Unix it answers only the process that `askpass.pid` names.
fn askpass(folder: &std::path::Path) -> Result<std::path::PathBuf> {
    const ONLY_OUR_SSH: &str =
        r#"while [ -e "$0" ] && [ ! -s "$0.pid" ]; do sleep 1; done; [ "$PPID" = "$(cat "$0.pid")" ]"#;
    const IN_UTF_8: &str = "[Console]::OutputEncoding = New-Object Text.UTF8Encoding";
    let (name, script) = if cfg!(windows) {
        ("askpass.cmd", format!("@powershell -NoProfile -Command \"{IN_UTF_8}; $env:{PASSWORD}\"\r\n"))
    } else {
        ("askpass", format!("#!/bin/sh\n{ONLY_OUR_SSH} && printf '%s\\n' \"${PASSWORD}\"\n"))
    };
    let path = folder.join(name);
    std::fs::write(&path, script)?;
    #[cfg(unix)]
    std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    Ok(path)
}

/// The error for what `ssh` printed before it ended.
fn explain(authority: &str, said: &str) -> Error {
    let Authority { user, host, port } = Authority::parse(authority);
    if said.contains("IDENTIFICATION HAS CHANGED") || said.contains("REVOKED") {
        failure(format!("the host key of {host} is not the one in known_hosts"))
            .remedy("Someone may be posing as the server. Ask its owner before you remove the old key.")
    } else if said.contains("Host key verification failed") {
        let port = port.map(|port| format!("-P {port} ")).unwrap_or_default();
        let user = user.map(|user| format!("{user}@")).unwrap_or_default();
        failure(format!("the host key of {host} is not known")).remedy(format!(
            "Run `sftp {port}{user}{host}` once, and accept the key if its owner confirms the fingerprint."
        ))
    } else if said.contains("Permission denied (") && has_password(authority) {
        failure("the server refused the password").remedy(format!("Check the user and {PASSWORD}."))
    } else if said.contains("Permission denied (") {
        failure("the server accepted no key, and no password is set for it").remedy(format!(
            "Put your key in ~/.ssh or in the SSH agent, or set {PASSWORD} and {PASSWORD_HOST}={authority}."
        ))
    } else {
        let last = said.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("ssh ended without a word");
        failure(format!("the server cannot be reached: {}", crate::error::quote(last.trim())))
            .remedy("Check the host, the port and the network.")
    }
}
