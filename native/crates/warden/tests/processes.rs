//! The built warden, driven through its protocol, with real child processes.

use std::io::{BufRead, BufReader, Lines, Write};
use std::path::Path;
use std::process::{self, Child, ChildStdout, Command, Stdio};
use std::{fs, thread, time::Duration};

use serde_json::{Value, json};

const WARDEN: &str = env!("CARGO_BIN_EXE_isomatrix-warden");

struct Warden {
    child: Child,
    events: Lines<BufReader<ChildStdout>>,
}

impl Warden {
    fn new() -> Self {
        let mut child = Command::new(WARDEN).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let events = BufReader::new(child.stdout.take().unwrap()).lines();
        Self { child, events }
    }

    fn send(&mut self, request: Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{request}").unwrap();
    }

    fn next(&mut self) -> Value {
        serde_json::from_str(&self.events.next().unwrap().unwrap()).unwrap()
    }

    /// Starts a shell script, with `changes` to the usual request, and gives the first event.
    fn start(&mut self, script: &str, changes: Value) -> Value {
        let mut request = json!({
            "op": "start", "argv": ["/bin/sh", "-c", script], "env": ["PATH=/usr/bin:/bin", "WORD=hello"], "cwd": "/",
            "folder": null, "coreDumps": false, "fixedAddresses": false, "keepBytes": 100, "trace": true,
        });
        request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        self.send(request);
        self.next()
    }

    /// The next event of this kind. It must come before the cell is done.
    fn until(&mut self, kind: &str) -> Value {
        loop {
            let event = self.next();
            if event["event"] == kind {
                return event;
            }
            assert_ne!(event["event"], "done", "no {kind} event came");
        }
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // `wait` closes stdin first, at which the warden ends its cell.
        self.child.wait().unwrap();
    }
}

/// Waits until a process's `stat` file holds `text`.
fn await_stat(pid: &Value, text: &str) {
    while !fs::read_to_string(format!("/proc/{pid}/stat")).unwrap().contains(text) {
        thread::sleep(Duration::from_millis(2));
    }
}

fn exists(pid: &Value) -> bool {
    Path::new(&format!("/proc/{pid}")).exists()
}

#[test]
fn one_warden_gives_the_exit_and_output_of_cell_after_cell() {
    let mut warden = Warden::new();
    for trace in [true, false] {
        let started = warden.start("echo $WORD; pwd >&2; exit 3", json!({ "trace": trace }));
        assert_eq!(started["traced"], trace);
        let exit = warden.until("exit");
        assert_eq!([&exit["pid"], &exit["exitCode"], &exit["signal"]], [&started["pid"], &json!(3), &Value::Null]);
        assert!(exit["peakBytes"].as_u64().unwrap() > 100_000);
        let done = warden.until("done");
        assert_eq!([&done["stdout"]["head"], &done["stderr"]["head"]], ["hello\n", "/\n"]);
    }
}

#[test]
fn a_cell_that_cannot_start_says_why() {
    let mut warden = Warden::new();
    assert_eq!(warden.start("", json!({ "argv": [] }))["event"], "refused");
    warden.start("", json!({ "argv": ["/no/such/program"] }));
    assert_eq!(warden.until("exit")["exitCode"], 127);
    assert!(warden.until("done")["stderr"]["head"].as_str().unwrap().contains("No such file"));
}

#[test]
fn a_fatal_fault_has_a_stack() {
    let mut warden = Warden::new();
    let started = warden.start("kill -SEGV $$", json!({}));
    let crash = warden.until("crash");
    assert_eq!([&crash["pid"], &crash["signal"]], [&started["pid"], &json!(libc::SIGSEGV)]);
    assert!(crash["frames"][0]["function"][0].as_str().unwrap().contains("kill"), "{crash}");
    assert!(crash["frames"].as_array().unwrap().len() > 2, "{crash}");
    assert_eq!(warden.until("exit")["signal"], libc::SIGSEGV);
}

#[test]
fn a_fault_that_is_handled_is_no_crash() {
    let mut warden = Warden::new();
    warden.start("trap : SEGV; kill -SEGV $$; exit 0", json!({}));
    assert_eq!(warden.next()["exitCode"], 0);
}

#[test]
fn real_time_signals_and_sigpipe_reach_the_cell() {
    let mut warden = Warden::new();
    for signal in [libc::SIGRTMIN() + 2, libc::SIGPIPE] {
        warden.start(&format!("kill -{signal} $$"), json!({}));
        assert_eq!(warden.until("exit")["signal"], signal);
        warden.until("done");
    }
}

#[test]
fn a_cell_that_stopped_itself_stays_stopped_until_it_is_terminated() {
    let mut warden = Warden::new();
    let started = warden.start("kill -STOP $$", json!({}));
    await_stat(&started["pid"], ") t ");
    for _ in 0..20 {
        warden.send(json!({ "op": "list" }));
        assert_eq!(warden.next()["pids"], json!([started["pid"]]));
    }
    warden.send(json!({ "op": "terminate" }));
    assert_eq!(warden.until("exit")["signal"], libc::SIGTERM);
}

#[test]
fn a_snapshot_shows_where_a_thread_waits() {
    let mut warden = Warden::new();
    let started = warden.start("exec sleep 60", json!({}));
    await_stat(&started["pid"], "(sleep) S ");
    warden.send(json!({ "op": "snapshot", "jsThreads": [], "scratch": "" }));
    let thread = &warden.until("stacks")["threads"][0];
    assert_eq!([&thread["tid"], &thread["name"]], [&started["pid"], &json!("sleep")]);
    assert!(thread["frames"].to_string().contains("nanosleep"), "{thread}");
}

#[test]
fn an_orphan_in_its_own_session_is_listed_and_killed() {
    let mut warden = Warden::new();
    for trace in [true, false] {
        warden.start("setsid sleep 60 &", json!({ "trace": trace }));
        warden.until("exit");
        // A new process is known from its first stop, which may come after its parent's exit.
        let orphan = loop {
            warden.send(json!({ "op": "list" }));
            if let Some(pid) = warden.until("processes")["pids"].get(0) {
                break pid.clone();
            }
        };
        await_stat(&orphan, "(sleep)");
        warden.send(json!({ "op": "kill" }));
        warden.until("done");
        assert!(!exists(&orphan));
    }
}

#[test]
fn when_the_runner_goes_so_do_the_cell_and_its_folder() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("cell-{}", process::id()));
    fs::create_dir_all(&folder).unwrap();
    let mut warden = Warden::new();
    let started = warden.start("exec sleep 60", json!({ "folder": folder }));
    drop(warden);
    assert!(!exists(&started["pid"]));
    assert!(!folder.exists());
}
