//! SFTP, against OpenSSH's server with a key and AsyncSSH's with a password.

use std::{
    env, fs,
    io::{self, Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    os::unix::fs::{PermissionsExt, symlink},
    path::PathBuf,
    process::Stdio,
    thread,
};

use super::{Bench, ROWS, document, table};

const PASSWORD: &str = "sftp-secret $HOME 'é\" %s";

fn given(name: &str) -> String {
    env::var(name).expect("`.ci/remote` starts the servers")
}

/// Where the servers' keys and files are.
fn work() -> PathBuf {
    given("XMLSTEP_TEST_SSH").into()
}

/// A new folder on the server at `authority`, whose key is known, and that folder on this machine.
fn bench_at(authority: &str) -> (Bench, PathBuf) {
    let store = tempfile::tempdir_in(work().join("files")).unwrap().keep();
    let bench = Bench::without_service(&format!("sftp://{authority}{}", store.display()));
    let bench = Bench { shelf: Box::new(store.clone()), ..bench }.set("XMLSTEP_SSH_CONFIG", "config");
    configure(&bench, "user", "server/host");
    (bench, store)
}

fn configure(bench: &Bench, own_key: &str, host_key: &str) {
    let known = fs::read_to_string(work().join(format!("{host_key}.pub"))).map(|key| format!("server {key}"));
    let settings = "IdentitiesOnly yes\nHostKeyAlias server\nUserKnownHostsFile known\nStrictHostKeyChecking no";
    let config = format!("IdentityFile {}\n{settings}\n", work().join(own_key).display());
    bench.local.write("config", config).write("known", known.unwrap_or_default());
}

fn with_key() -> (Bench, PathBuf) {
    bench_at(&given("XMLSTEP_TEST_SSHD"))
}

fn with_password(user: &str) -> Bench {
    let authority = given("XMLSTEP_TEST_ASYNCSSH").replace("ann", user);
    bench_at(&authority).0.set("XMLSTEP_SFTP_PASSWORD", PASSWORD).set("XMLSTEP_SFTP_HOST", &authority)
}

mod openssh {
    use crate::remote::suite::on_store;
    on_store!(super::with_key().0, ignore = "needs a server");
}

mod asyncssh {
    use crate::remote::suite::on_store;
    on_store!(super::with_password("ann"), ignore = "needs a server");
}

#[test]
#[ignore = "needs a server"]
fn a_password_goes_only_to_its_own_host_with_a_known_key() {
    for other in ["other.example", "127.0.0.1", ""] {
        with_password("bob").set("XMLSTEP_SFTP_HOST", other).fails("convert URL", "no password is set for it");
    }
    for (host_key, words) in [("none", "is not known"), ("stranger", "is not the one in known_hosts")] {
        let bench = with_password("bob");
        configure(&bench, "user", host_key);
        bench.fails("convert URL", words);
    }
    assert!(!work().join("offered-by-bob").exists());
    with_password("cy").set("XMLSTEP_SFTP_PASSWORD", "old-secret").fails("convert URL", "refused the password");
    assert!(work().join("offered-by-cy").exists());
}

#[test]
#[ignore = "needs a server"]
fn links_permissions_and_the_users_own_folder_are_respected() {
    let (bench, store) = with_key();
    bench.put("in/a.xml", document(0..2)).put("private.csv", "earlier");
    [("in/b.xml", "a.xml"), ("in/loop", "."), ("link.csv", "private.csv")]
        .iter()
        .for_each(|(link, to)| symlink(to, store.join(link)).unwrap());
    fs::set_permissions(store.join("private.csv"), PermissionsExt::from_mode(0o604)).unwrap();
    let home = bench.url.replace(work().join("files").to_str().unwrap(), "/~");
    bench
        .step(&format!(r#"files: [(path: "{home}/in", subfolders: true)], {ROWS}"#))
        .succeeds("run step.ron -o URL/link.csv");
    assert_eq!(bench.shelf.get("private.csv"), table(0..2).as_bytes());
    assert_eq!(store.join("private.csv").metadata().unwrap().permissions().mode() & 0o777, 0o604);

    bench.fails("run step.ron -o URL/new.csv -o URL/none/a.csv", "no such file or folder");
    assert_eq!(bench.shelf.names(""), ["in", "link.csv", "private.csv"]);
}

#[test]
#[ignore = "needs a server"]
fn a_download_resumes_on_a_new_connection() {
    let (authority, relay) = (given("XMLSTEP_TEST_SSHD"), TcpListener::bind("127.0.0.1:0").unwrap());
    let (user, server) = authority.split_once('@').unwrap();
    let (bench, server) = (bench_at(&format!("{user}@{}", relay.local_addr().unwrap())).0, server.to_owned());
    thread::spawn(move || {
        for mut client in relay.incoming().flatten() {
            let server = TcpStream::connect(&server).unwrap();
            let (mut from, mut to) = (client.try_clone().unwrap(), server.try_clone().unwrap());
            thread::spawn(move || io::copy(&mut from, &mut to).and(to.shutdown(Shutdown::Both)));
            thread::spawn(move || {
                io::copy(&mut server.take(300_000), &mut client).and(client.shutdown(Shutdown::Both))
            });
        }
    });
    assert!(
        bench.put("a.xml", document(0..80_000)).step(ROWS).succeeds("run step.ron -i URL/a.xml") == table(0..80_000)
    );
}

#[test]
#[ignore = "needs a server"]
fn files_are_replaced_on_a_server_without_posix_rename() {
    let bench = with_key().0;
    configure(&bench, "plain", "server/host");
    super::suite::writes_all_or_nothing(&bench);
}

#[test]
#[ignore = "needs a server"]
fn a_jump_host_is_not_sent_the_password() {
    let (jump, bench) = (given("XMLSTEP_TEST_ASYNCSSH").replace("ann", "dan"), with_password("eve"));
    let config = format!("{}Match user eve\nProxyJump {jump}\n", bench.local.read("config"));
    bench.local.write("config", config);
    assert_eq!(bench.call("convert URL").status, 1);
    assert_eq!(fs::read_to_string(work().join("offered-by-dan")).unwrap(), "");
}

#[test]
#[ignore = "needs a server"]
fn a_file_that_is_written_over_while_it_is_read_fails_the_run() {
    let (bench, store) = with_key();
    let rows = |letter: &str, count| format!("<r>{}</r>", format!("<x>{}</x>", letter.repeat(4000)).repeat(count));
    bench.put("a.xml", rows("a", 10_000)).step(&ROWS.replace(", type: Integer", ""));
    let mut command = bench.command("run step.ron -i URL/a.xml --threads 1");
    let mut run = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The run waits for its rows to be taken.
    run.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    let mut file = fs::OpenOptions::new().write(true).open(store.join("a.xml")).unwrap();
    file.write_all((rows("b", 10_000) + "\n").as_bytes()).unwrap();
    let output = run.wait_with_output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(!output.status.success() && message.contains("the file changed"), "{message}");
}
