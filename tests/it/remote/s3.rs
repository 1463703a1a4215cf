//! S3, against a real server, and against a stand-in for what only Amazon's does.

use std::{
    process::Command,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{
    Bench, ROWS, Shelf, document,
    stand_in::{Reply, StandIn, encode},
    suite::on_store,
    table,
};
use crate::folder::Folder;

/// The address of a bucket, which is reached with curl.
struct Bucket(String);

impl Bucket {
    fn curl(&self, target: &str, args: &[&str]) -> Vec<u8> {
        let mut curl = Command::new("curl");
        curl.args(["-sS", "--fail-with-body", "--noproxy", "*", "--aws-sigv4", "aws:amz:us-east-1:s3"]);
        curl.args(["--user", "tester:s3-secret", "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD"]);
        let output = curl.args(args).arg(format!("{}/{target}", self.0)).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        output.stdout
    }

    fn keys(&self, query: &str) -> Vec<String> {
        let listing = String::from_utf8(self.curl(query, &[])).unwrap();
        listing.split("<Key>").filter_map(|rest| Some(rest.split_once("</Key>")?.0.into())).collect()
    }

    fn upload(&self, target: &str, content: &[u8]) {
        self.curl(target, &["--upload-file", Folder::new().write("a", content).path("a").to_str().unwrap()]);
    }
}

fn key(name: &str) -> String {
    encode(name).replace("%2F", "/").replace("%2E", ".").replace("%5F", "_").replace("%2D", "-")
}

impl Shelf for Bucket {
    fn put(&self, name: &str, content: &[u8]) {
        self.upload(&key(name), content);
    }

    fn get(&self, name: &str) -> Vec<u8> {
        self.curl(&key(name), &[])
    }

    fn names(&self, folder: &str) -> Vec<String> {
        // Without a prefix, MinIO also lists the unfinished uploads of other buckets, and so of other tests.
        let is_own =
            |name: &String| !self.keys(&format!("?prefix={}&uploads=", key(name).replace('/', "%2F"))).is_empty();
        let keys = self.keys("?list-type=2").into_iter().chain(self.keys("?uploads=").into_iter().filter(is_own));
        keys.filter_map(|name| Some(name.strip_prefix(folder)?.trim_start_matches('/').into())).collect()
    }
}

/// A new bucket, and no credentials.
fn signed_out() -> (Bench, Bucket) {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    let endpoint = std::env::var("XMLSTEP_TEST_S3").expect("`.ci/remote` starts the server");
    let name = format!("test-{}-{}", std::process::id(), COUNT.fetch_add(1, Relaxed));
    let bucket = || Bucket(format!("{endpoint}/{name}"));
    bucket().curl("", &["-X", "PUT"]);
    let bench = Bench { shelf: Box::new(bucket()), ..Bench::without_service(&format!("s3://{name}")) };
    (bench.set("AWS_ENDPOINT_URL", &endpoint), bucket())
}

fn with_keys(bench: Bench) -> Bench {
    bench.set("AWS_ACCESS_KEY_ID", "tester").set("AWS_SECRET_ACCESS_KEY", "s3-secret")
}

on_store!(with_keys(signed_out().0), ignore = "needs a server");

#[test]
#[ignore = "needs a server"]
fn a_listing_goes_past_its_first_page() {
    let (bench, bucket) = signed_out();
    bucket.upload("in/[1-1010].xml", b"");
    bucket.curl("in/", &["-X", "PUT", "-H", "content-length: 0"]);
    let bench = with_keys(bench);
    bench.step(&format!(r#"files: [(path: "URL/in", wildcard: ".*")], {ROWS}"#));
    assert_eq!(bench.succeeds("files step.ron").lines().count(), 1010);
}

#[test]
#[ignore = "needs a server"]
fn credentials_come_from_profiles_and_are_named_when_missing() {
    let bench = signed_out().0;
    bench.put("a.xml", document(0..2)).step(ROWS).fails("run step.ron -i URL/a.xml", "no AWS credentials were found");

    let printed = r#"{"Version": 1, "AccessKeyId": "tester", "SecretAccessKey": "s3-secret"}"#;
    bench
        .local
        .write("keys.json", printed)
        .write(".aws/config", "[profile program]\ncredential_process = cat keys.json\n");
    let keys = |profile, secret| format!("[{profile}]\naws_access_key_id = tester\naws_secret_access_key = {secret}\n");
    bench.local.write(".aws/credentials", keys("default", "old-secret") + &keys("work", "s3-secret"));
    bench.fails("run step.ron -i URL/a.xml", "signature");
    let bench = bench.set("AWS_PROFILE", "work");
    assert_eq!(bench.succeeds("run step.ron -i URL/a.xml"), table(0..2));
    assert_eq!(bench.set("AWS_PROFILE", "program").succeeds("run step.ron -i URL/a.xml"), table(0..2));
}

#[test]
#[ignore = "needs a server"]
fn a_public_bucket_needs_no_credentials() {
    let (bench, bucket) = signed_out();
    let objects = bench.url.replace("s3://", "arn:aws:s3:::") + "/*";
    let allowed =
        serde_json::json!({"Effect": "Allow", "Principal": "*", "Action": "s3:GetObject", "Resource": objects});
    let policy = serde_json::json!({"Version": "2012-10-17", "Statement": [allowed]}).to_string();
    bucket.curl("?policy=", &["-X", "PUT", "--data", &policy]);
    assert_eq!(bench.put("a.xml", document(0..2)).step(ROWS).succeeds("run step.ron -i URL/a.xml"), table(0..2));
}

#[test]
fn a_buckets_region_is_learnt_and_a_redirect_gets_no_signature() {
    let other = StandIn::start(|_| Reply::new(200).text(document(0..2)));
    let address = other.address.clone();
    let bench = with_keys(Bench::new("s3://bucket", |_| {
        StandIn::unreliable(move |call| match call.method.as_str() {
            _ if !call.header("authorization").contains("/eu-west-3/s3/") => {
                Reply::new(301).header("x-amz-bucket-region", "eu-west-3")
            }
            "HEAD" => Reply::new(200).text(document(0..2)),
            _ => Reply::new(307).header("location", &address),
        })
    }));
    let bench = bench.set("AWS_SESSION_TOKEN", "session-secret");
    assert_eq!(bench.step(ROWS).succeeds("run step.ron -i URL/a.xml"), table(0..2));
    assert!(!format!("{:?}", other.calls()).contains("AWS4") && !format!("{:?}", other.calls()).contains("-secret"));
}

#[test]
fn an_error_that_comes_with_status_200_fails_the_run_and_aborts_the_upload() {
    let bench = with_keys(Bench::new("s3://bucket", |_| {
        StandIn::start(|call| match call.method.as_str() {
            // These credentials may write and not look.
            "HEAD" | "GET" => Reply::new(403),
            "POST" if call.query.contains_key("uploads") => {
                Reply::new(200).text("<Result><UploadId>a+b</UploadId></Result>")
            }
            "POST" => Reply::new(200).text("  <Error><Code>InternalError</Code><Message>Try again</Message></Error>"),
            _ => Reply::new(200).header("etag", "\"1\""),
        })
    }));
    bench.step(ROWS).local.write("a.xml", document(0..2));
    bench.fails("run step.ron -o URL/a.csv -o local.csv", "Try again");
    let last = bench.server.calls().pop().unwrap();
    assert_eq!([&last.method, &last.query["uploadId"]], ["DELETE", "a+b"]);
    assert!(!bench.local.path("local.csv").exists());
}

#[cfg(unix)]
#[test]
fn an_interrupted_upload_is_aborted() {
    let (sender, throttled) = std::sync::mpsc::channel();
    let bench = with_keys(Bench::new("s3://bucket", |_| {
        StandIn::start(move |call| match call.method.as_str() {
            "POST" => Reply::new(200).text("<Result><UploadId>1</UploadId></Result>"),
            "PUT" => sender.send(()).map_or(Reply::dropped(), |()| Reply::new(503).header("retry-after", 300)),
            _ => Reply::new(403),
        })
    }));
    bench.step(ROWS).local.write("a.xml", document(0..2));
    let mut run = bench.command("run step.ron -o URL/a.csv").spawn().unwrap();
    throttled.recv().unwrap();
    Command::new("kill").arg(run.id().to_string()).status().unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(130));
    assert_eq!(bench.server.calls().pop().unwrap().method, "DELETE");
}
