//! Databricks, against a stand-in written from the reference of its Files API 2.0.

use std::{fs, path::PathBuf};

use serde_json::json;

use super::{
    Bench, ROWS, Shelf, document,
    stand_in::{Call, Reply, StandIn},
    suite::on_store,
    table,
};

const VOLUME: &str = "databricks://Volumes/main/sales/drop";

fn error(status: u16, code: &str) -> Reply {
    Reply::new(status).text(json!({"error_code": code, "message": code}))
}

fn answer(call: &Call, store: &PathBuf) -> Reply {
    if call.path == "/oidc/v1/token" {
        assert_eq!([&call.form()["grant_type"], &call.form()["scope"]], ["client_credentials", "all-apis"]);
        // It is "app:app-secret".
        assert_eq!(call.header("authorization"), "Basic YXBwOmFwcC1zZWNyZXQ=");
        return Reply::new(200).text(json!({"access_token": "token-secret", "expires_in": 3600}));
    } else if call.header("authorization") != "Bearer token-secret" {
        return error(401, "UNAUTHENTICATED");
    }
    let (endpoint, name) = call.path["/api/2.0/fs/".len()..].split_once("/Volumes/main/sales/drop").unwrap();
    let name = name.trim_start_matches('/');
    let path = store.join(name);
    match (call.method.as_str(), endpoint) {
        ("GET" | "HEAD", "files") => Reply::file(call, &path, "last-modified"),
        ("PUT", "files") => {
            store.put(name, &call.body);
            Reply::new(204)
        }
        ("PUT", "directories") => {
            fs::create_dir_all(path).map_or(error(409, "RESOURCE_CONFLICT"), |()| Reply::new(204))
        }
        ("GET", "directories") if path.is_dir() => {
            // Every other page is empty, which does not mean that the listing is over.
            let number: usize = call.query.get("page_token").map_or(0, |token| token["a+b=".len()..].parse().unwrap());
            let (names, mut page) = (store.names(name), json!({}));
            if number % 2 == 1 {
                let entry = |name| json!({"name": name, "is_directory": path.join(name).is_dir(), "file_size": path.join(name).metadata().unwrap().len()});
                page["contents"] = names.iter().skip(number / 2 * 3).take(3).map(entry).collect();
            }
            if number.div_ceil(2) * 3 < names.len() {
                page["next_page_token"] = format!("a+b={}", number + 1).into();
            }
            Reply::new(200).text(page)
        }
        _ => error(404, "NOT_FOUND"),
    }
}

pub fn signed_out() -> Bench {
    Bench::new(VOLUME, |store| StandIn::unreliable(move |call| answer(call, &store)))
}

fn bench() -> Bench {
    signed_out().set("DATABRICKS_TOKEN", "token-secret")
}

on_store!(bench());

#[track_caller]
fn assert_reads(bench: &Bench) {
    assert_eq!(bench.put("a.xml", document(0..2)).step(ROWS).succeeds("run step.ron -i URL"), table(0..2));
}

#[test]
fn a_service_principal_or_a_profile_signs_in() {
    assert_reads(&signed_out().set("DATABRICKS_CLIENT_ID", "app").set("DATABRICKS_CLIENT_SECRET", "app-secret"));

    let bench = signed_out().unset("DATABRICKS_HOST").set("DATABRICKS_CONFIG_PROFILE", "work");
    let work = format!("[work]\r\n; mine\r\nhost = {}/?o=1\r\ntoken = token-secret\r\n", bench.server.address);
    bench.local.write(".databrickscfg", format!("\u{feff}{work}[DEFAULT]\r\ntoken = other-secret\r\n"));
    assert_reads(&bench);
}

#[test]
fn a_profiles_token_never_goes_to_another_host() {
    let (bench, own) = (signed_out(), StandIn::start(|_| Reply::new(404)));
    bench.local.write(".databrickscfg", format!("[DEFAULT]\nhost = {}\ntoken = token-secret\n", own.address));
    bench.fails("convert URL", "DATABRICKS_TOKEN is not set");
    assert!(bench.server.calls().is_empty());
}

#[test]
fn a_wrong_token_is_found_before_the_run() {
    let bench = signed_out().set("DATABRICKS_TOKEN", "old-secret");
    bench.step(ROWS).local.write("a.xml", "damaged");
    bench.fails("run step.ron -o URL/a.csv", "UNAUTHENTICATED");
    let plain = bench.server.address.replace("https", "http");
    bench.set("DATABRICKS_HOST", &plain).fails("convert URL", "not an https:// address");
}

#[test]
fn a_preview_fetches_only_the_first_file() {
    let bench = bench();
    (0..9).for_each(|number| _ = bench.put(&format!("{number}.xml"), document(0..200)));
    bench.step(ROWS).succeeds("preview step.ron -i URL");
    let downloads: Vec<_> = bench.server.calls().into_iter().filter(|call| call.path.contains("/files/")).collect();
    assert!(!downloads.is_empty() && downloads.iter().all(|call| call.path.ends_with("/0.xml")), "{downloads:?}");
}

#[test]
fn a_second_pass_downloads_nothing() {
    let bench = Bench::new(VOLUME, |store| StandIn::start(move |call| answer(call, &store)));
    let bench = bench.set("DATABRICKS_TOKEN", "token-secret");
    bench.put("a.xml", document(0..2)).put("b.xml", document(2..300_000)).put("c.xml", document(300_000..300_002));
    assert_eq!(bench.succeeds("convert URL").lines().count(), 300_003);
    let downloads = |name| bench.server.calls().iter().filter(|call| call.path.ends_with(name)).count();
    assert_eq!(["/a.xml", "/b.xml", "/c.xml"].map(downloads), [1; 3]);
}

#[test]
fn small_files_are_fetched_side_by_side() {
    // Neither of two files is served until both have been asked for.
    let (asked, changed) = (std::sync::Mutex::new(0), std::sync::Condvar::new());
    let serve = |store| {
        StandIn::start(move |call| {
            if call.path.ends_with("/7.xml") || call.path.ends_with("/8.xml") {
                *asked.lock().unwrap() += 1;
                changed.notify_all();
                drop(changed.wait_while(asked.lock().unwrap(), |asked| *asked < 2));
            }
            answer(call, &store)
        })
    };
    let bench = Bench::new(VOLUME, serve).set("DATABRICKS_TOKEN", "token-secret");
    (0..9).for_each(|number| _ = bench.put(&format!("{number}.xml"), document(number..number + 1)));
    assert_eq!(bench.step(ROWS).succeeds("run step.ron -i URL --threads 1"), table(0..9));
    assert_eq!(bench.server.calls().iter().filter(|call| call.path.contains("/files/")).count(), 9);
}

#[cfg(unix)]
#[test]
fn archives_keep_no_file_or_connection_open() {
    let bench = Bench::new(VOLUME, |store| StandIn::start(move |call| answer(call, &store)));
    let bench = bench.set("DATABRICKS_TOKEN", "token-secret");
    for number in 0..60 {
        let padded = document(number..number + 1) + &" ".repeat(600_000);
        bench.put(&format!("{number:02}.zip"), super::suite::archive(&[("a.xml", padded)]));
    }
    let (run, mut limited) =
        (bench.step(ROWS).command("run step.ron -i URL --threads 2"), std::process::Command::new("sh"));
    limited.args(["-c", r#"ulimit -n 40; exec "$0" "$@""#]).arg(run.get_program()).args(run.get_args());
    let output = limited.env_clear().envs(&bench.environment).current_dir(bench.local.path("")).output().unwrap();
    assert!(output.stdout == table(0..60).as_bytes(), "{output:?}");
}
