//! `https://`, and with it what all HTTP stores share: redirects, throttling and broken downloads.

use std::{
    path::Path,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::{
    Bench, ROWS, document,
    stand_in::{Call, Reply, StandIn},
    suite::archive,
    table,
};

/// `answer` is given the file that is asked for, and the number of the request.
fn bench(answer: impl Fn(&Call, &Path, usize) -> Reply + Send + Sync + 'static) -> Bench {
    let count = AtomicUsize::new(0);
    let mut bench = Bench::new("", |store| {
        StandIn::start(move |call| answer(call, &store.join(&call.path[1..]), count.fetch_add(1, Relaxed)))
    });
    bench.url = bench.server.address.clone();
    bench.put("a.xml", document(0..1000)).put("a.csv", table(0..1000)).step(ROWS);
    bench
}

fn plain() -> Bench {
    bench(|call, file, _| Reply::file(call, file, "etag"))
}

#[test]
fn a_file_is_read_and_never_written() {
    let bench = plain();
    assert_eq!(bench.put("é b.xml", document(0..2)).succeeds("run step.ron -i URL/é%20b.xml#top"), table(0..2));
    bench.fails("run step.ron -i URL/none.xml", "no such file");
    bench.fails("run step.ron -i URL/a.xml -o URL/b.csv", "can only be read");
}

#[test]
fn an_untrusted_certificate_is_refused() {
    let bench = plain().unset("SSL_CERT_FILE");
    bench.fails("convert URL/a.xml", "could not be verified");
    assert!(bench.server.calls().is_empty());
}

#[test]
fn a_signed_urls_key_is_sent_and_never_shown() {
    let bench = bench(|call, file, _| match call.query.get("sig").is_some_and(|key| key == "url-secret") {
        true => Reply::file(call, file, "etag"),
        false => Reply::new(403).text(format!("{:?}", call.query)),
    });
    bench.put("feed", document(0..1)).put("a.zip", archive(&[("a.xml", document(1..2))])).put("bad.xml", "<r>");
    let step = bench.succeeds("discover URL/feed?page=2&sig=url-secret");
    assert!(step.contains(r#""URL/feed?page=2&sig=${SIG}""#) && step.contains(r#"name: "feed""#), "{step}");
    bench.local.write("found.ron", step.replace("URL", &bench.url));
    bench.succeeds("run found.ron --var SIG=url-secret");

    bench.step(&format!(r#"filename_field: "file", {ROWS}"#));
    let rows = bench.succeeds("run step.ron -i URL/feed?sig=url-secret -i URL/a.zip?sig=url-secret");
    assert_eq!(rows, "v,file\n0,URL/feed?sig=***\n1,URL/a.zip/a.xml\n");
    bench.fails("run step.ron -i URL/a.xml?sig=old-secret", "403");
    bench.fails("run step.ron -i URL/none.xml?sig=url-secret", "no such file");
    bench.fails("run step.ron -i URL/bad.xml?sig=url-secret", "URL/bad.xml?sig=***:1:");
    bench.fails("validate URL/feed?sig=url-secret --xsd URL/bad.xml?sig=url-secret", "URL/bad.xml?sig=***");
}

#[test]
fn a_password_in_a_url_is_refused_and_never_shown() {
    let bench = plain();
    let url = bench.url.replace("https://", "sftp://ann:own-secret@");
    for line in
        ["convert LOGIN/a.xml", "run step.ron -i URL/a.xml -o LOGIN/a.csv", "validate URL/a.xml --xsd LOGIN/a.xsd"]
    {
        bench.fails(&line.replace("LOGIN", &url), "holds a password");
    }
    bench.step(&format!(r#"files: [(path: "{url}/a.xml")], {ROWS}"#)).fails("run step.ron", "holds a password");
}

#[test]
fn redirects_are_followed_but_not_for_ever_or_out_of_tls() {
    let bench = bench(|call, file, _| match call.path.as_str() {
        "/old/a" => Reply::new(301).header("location", "b"),
        "/old/b" => Reply::new(307).header("location", "/a.xml"),
        "/loop" => Reply::new(302).header("location", "/loop"),
        "/plain" => Reply::new(302).header("location", format!("http://{}/a.xml?sig=url-secret", call.header("host"))),
        _ => Reply::file(call, file, "etag"),
    });
    assert_eq!(bench.succeeds("run step.ron -i URL/old/a"), table(0..1000));
    bench.fails("convert URL/loop", "redirects more than");
    bench.fails("convert URL/plain", "not https://");
}

#[test]
fn waits_have_an_end() {
    for wait in ["86400", "Fri, 31 Dec 2100 23:59:59 GMT"] {
        let bench = bench(move |_, _, _| Reply::new(429).header("retry-after", wait));
        bench.fails("convert URL/a.xml", "the server is busy");
        assert_eq!(bench.server.calls().len(), 1);
    }
    bench(|_, _, _| Reply::dropped()).fails("convert URL/a.xml", "cannot be reached");
}

#[test]
fn a_download_resumes_even_if_the_range_is_ignored() {
    let bench =
        bench(|_, _, number| Reply::new(200).header("etag", "1").text(document(0..1000)).cut_after(4000 * number));
    assert_eq!(bench.succeeds("run step.ron -i URL/a.xml"), table(0..1000));
}

#[test]
fn a_download_that_cannot_be_finished_fails_the_run_even_with_rejects() {
    let fails = |answer: fn(&Call, &Path, usize) -> Reply, words| {
        let bench = bench(answer);
        bench.local.write("good.xml", document(0..1));
        bench.fails("run step.ron -i good.xml -i URL/a.xml -o a.csv -o rejects=rejects.csv", words);
        bench.fails("convert URL/a.csv -o a.csv -o rejects=rejects.csv", words);
        assert!(!bench.local.path("a.csv").exists());
    };
    fails(|call, file, _| Reply::file(call, file, "no-validator").cut_after(1000), "no safe way to resume");
    fails(|call, file, number| Reply::file(call, file, "other").header("etag", number).cut_after(1000), "changed");
    fails(|call, file, _| Reply::file(call, file, "etag").cut_after(0), "keeps breaking off");
}

#[test]
fn a_body_of_unknown_length_is_whole_or_an_error() {
    let chunks = |end| {
        bench(move |_, _, _| {
            Reply::new(200)
                .header("transfer-encoding", "chunked")
                .text(format!("4\r\nv\n1\n\r\n{end}"))
                .cut_after(9 + 5 * usize::from(end == "0\r\n\r\n"))
        })
    };
    assert_eq!(chunks("0\r\n\r\n").succeeds("convert URL/a.csv"), "v\n1\n");
    chunks("2\r\n2\n\r\n").fails("convert URL/a.csv", "broke off");
    let unframed = bench(|call, file, _| Reply::file(call, file, "etag").header("connection", "close").cut_after(1000));
    unframed.fails("convert URL/a.csv", "does not say where the file ends");
    unframed.fails("convert URL/a.xml", "URL/a.xml:1:");
}

#[test]
fn a_preview_of_an_archive_skips_most_of_it() {
    let bench = bench(|call, file, _| Reply::file(call, file, "etag").cut_after(1 << 20));
    bench.put("a.zip", archive(&[("a.xml", document(0..200)), ("b.xml", " ".repeat(20 << 20))]));
    bench.succeeds("preview step.ron -i URL/a.zip");
    assert!(bench.server.calls().len() <= 5, "{:?}", bench.server.calls());
}

#[test]
fn a_body_in_chunks_resumes_only_with_a_part_that_tells_the_size() {
    let resumed = |range: &'static str| {
        bench(move |call, _, _| {
            match call.header("range") {
                "" => Reply::new(200).header("transfer-encoding", "chunked").text("4\r\nv\n1\n\r\n2").cut_after(9),
                _ => Reply::new(206).header("content-range", range).text("2\n"),
            }
            .header("etag", 1)
        })
    };
    assert_eq!(resumed("bytes 4-5/6").succeeds("convert URL/a.csv"), "v\n1\n2\n");
    resumed("bytes 4-5/*").fails("convert URL/a.csv", "not one that this service gives");
}
