//! Source lines, from libraries that the C compiler builds.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};

/// Where the linker is told to put the library's only function.
const ADDRESS: u64 = 0x10_0000;

/// Compiles a function that is on line 3, and looks up its address and one that is in no function.
fn lines_with(flags: &[&str]) -> Value {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("lines{}", flags.concat()));
    fs::create_dir_all(&folder).unwrap();
    // A section is compressed only if that makes it smaller, so there must be enough to describe.
    let filler: String = (0..50).map(|index| format!("int filler_{index};\n")).collect();
    fs::write(folder.join("one.c"), format!("\n\nint one(void) {{ return 1; }}\n{filler}")).unwrap();
    let mut compiler = Command::new("cc");
    compiler.args(["-shared", "-nostdlib", &format!("-Wl,-Ttext={ADDRESS:#x}"), "-o", "one.so", "one.c"]).args(flags);
    assert!(compiler.current_dir(&folder).status().unwrap().success());
    let mut warden = Command::new(env!("CARGO_BIN_EXE_isomatrix-warden"));
    let output = warden.args(["lines", "one.so", &ADDRESS.to_string(), "1"]).current_dir(&folder).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
fn lines_come_from_old_new_and_compressed_debug_information() {
    for flags in [&["-gdwarf-4"][..], &["-gdwarf-5"], &["-g", "-gz"], &["-g", "-gsplit-dwarf"]] {
        let lines = lines_with(flags);
        assert!(lines[0]["file"].as_str().is_some_and(|file| file.ends_with("one.c")), "{flags:?}: {lines}");
        assert_eq!([&lines[0]["line"], &lines[1]], [&json!(3), &Value::Null], "{flags:?}");
    }
}

#[test]
fn without_debug_information_there_are_none() {
    assert_eq!(lines_with(&["-g0"]), json!([null, null]));
}
