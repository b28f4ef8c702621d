//! Which compiler is chosen for a file.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;
use wavecheck_runner::*;

use crate::bench::write_script;

struct Checkout {
    root: PathBuf,
    cache: Cache,
    home: TempDir,
}

impl Checkout {
    fn new() -> Checkout {
        let home = TempDir::new().unwrap();
        let root = home.path().canonicalize().unwrap().join("src/llvm-project");
        fs::create_dir_all(root.join("llvm/test/CodeGen")).unwrap();
        fs::write(root.join("llvm/CMakeLists.txt"), "").unwrap();
        let checkout = Checkout {
            root,
            cache: Cache::in_memory(),
            home,
        };
        checkout.git(&["init", "-q"]);
        checkout.git(&["add", "."]);
        checkout
    }

    fn git(&self, args: &[&str]) {
        assert!(
            Command::new("git")
                .env_clear()
                .envs(std::env::vars().filter(|(name, _)| name == "PATH"))
                .current_dir(&self.root)
                .args(args)
                .status()
                .unwrap()
                .success()
        );
    }

    /// Makes a build that was linked `age` hours ago, and returns its `bin`.
    fn build(&self, place: &str, targets: &str, age: u64) -> PathBuf {
        let bin = self.root.join(place).join("bin");
        write_script(&bin.join("llc"), "");
        fs::File::open(bin.join("llc"))
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(age * 3600))
            .unwrap();
        let source = self.root.join("llvm");
        let configuration = format!(
            "LLVM_TARGETS_TO_BUILD:STRING={targets}\nCMAKE_HOME_DIRECTORY:INTERNAL={}\n",
            source.display()
        );
        fs::write(bin.with_file_name("CMakeCache.txt"), configuration).unwrap();
        bin.canonicalize().unwrap()
    }

    fn consent(&self) -> Consent {
        Consent::in_directory(self.home.path().join("state"))
    }

    fn choose_with(&self, setting: Option<&str>, variable: Option<&str>) -> Choice {
        Chooser::with_variable(
            setting.map(Path::new),
            variable.map(Path::new),
            self.consent(),
            &self.cache,
        )
        .choose(&self.root.join("llvm/test/CodeGen/new.ll"))
    }

    fn choose(&self) -> Choice {
        self.choose_with(None, None)
    }

    fn assert_tracked(&self, path: &str) {
        let choice = self.choose();
        assert_eq!(choice.location, Location::Embedded);
        assert_eq!(
            choice.rejected[0].1,
            Rejection::Tracked(self.root.join(path))
        );
    }
}

#[test]
fn the_embedded_compiler_is_foreign_only_inside_a_checkout() {
    let checkout = Checkout::new();
    assert!(checkout.choose().is_foreign());
    assert!(!checkout.choose_with(Some("embedded"), None).is_foreign());
    let outside = Chooser::with_variable(None, None, checkout.consent(), &checkout.cache)
        .choose(&checkout.home.path().join("a.ll"));
    assert_eq!(
        (outside.is_foreign(), outside.location, outside.chosen_by),
        (false, Location::Embedded, ChosenBy::Default)
    );
}

#[test]
fn the_setting_goes_before_the_variable_and_that_before_the_newest_suitable_build() {
    let checkout = Checkout::new();
    for (age, place) in [(4, "build"), (3, "builds/debug"), (2, "../beside")] {
        let bin = checkout.build(place, "X86;AMDGPU", age);
        assert_eq!(checkout.choose().location, Location::Directory(bin));
    }
    let unsuitable = checkout.build("build-x86", "X86", 1);
    let stranger = checkout.build("other", "all", 0);
    fs::write(
        stranger.with_file_name("CMakeCache.txt"),
        "CMAKE_HOME_DIRECTORY:INTERNAL=/\n",
    )
    .unwrap();
    let choice = checkout.choose();
    assert_eq!(
        (choice.chosen_by, choice.rejected),
        (ChosenBy::Build, vec![(unsuitable, Rejection::NoTarget)])
    );
    assert_eq!(
        checkout
            .choose_with(Some("/mine"), Some("/shared"))
            .location,
        Location::Directory("/mine".into())
    );
    assert_eq!(
        checkout.choose_with(Some(""), Some("/shared")).chosen_by,
        ChosenBy::Environment
    );
    assert_eq!(
        checkout.choose_with(None, Some("")).chosen_by,
        ChosenBy::Build
    );
}

#[test]
fn the_answer_about_a_build_is_remembered() {
    let checkout = Checkout::new();
    let bin = checkout.build("build", "all", 0);
    let unasked = checkout.choose();
    assert!(unasked.needs_consent && !unasked.is_foreign() && unasked.without_build().is_foreign());
    checkout.consent().remember(&bin, true).unwrap();
    let allowed = checkout.choose();
    assert_eq!(
        (allowed.location, allowed.needs_consent),
        (unasked.location, false)
    );
    checkout.consent().remember(&bin, false).unwrap();
    assert_eq!(checkout.choose().rejected, [(bin, Rejection::Declined)]);
}

#[test]
fn a_committed_build_is_never_chosen_even_if_it_looks_like_a_repository() {
    let checkout = Checkout::new();
    checkout.build("build", "all", 0);
    assert_eq!(checkout.choose().chosen_by, ChosenBy::Build);
    checkout.git(&["init", "-q", "--bare", "build"]);
    checkout.git(&["add", "build/bin/llc"]);
    checkout.assert_tracked("build/bin/llc");
}

#[test]
fn a_build_behind_a_committed_link_is_never_chosen() {
    let checkout = Checkout::new();
    let elsewhere = checkout.build("../../far/away", "all", 0);
    symlink(elsewhere.parent().unwrap(), checkout.root.join("build")).unwrap();
    assert_eq!(checkout.choose().chosen_by, ChosenBy::Build);
    checkout.git(&["add", "build"]);
    checkout.assert_tracked("build");
}

#[test]
fn a_link_to_a_committed_program_is_never_chosen() {
    let checkout = Checkout::new();
    let bin = checkout.build("build", "all", 0);
    fs::rename(bin.join("llc"), checkout.root.join("payload")).unwrap();
    symlink("../../payload", bin.join("llc")).unwrap();
    checkout.git(&["add", "payload"]);
    checkout.assert_tracked("payload");
}

#[test]
fn asking_git_runs_nothing_that_the_repository_configures() {
    let checkout = Checkout::new();
    checkout.build("build", "all", 0);
    // Confinement would hide a marker file, so the monitor shows itself by killing git.
    let monitor = checkout.home.path().join("monitor");
    write_script(&monitor, "kill -KILL $PPID");
    checkout.git(&["config", "core.fsmonitor", monitor.to_str().unwrap()]);
    assert!(
        !Command::new("git")
            .current_dir(&checkout.root)
            .arg("ls-files")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(checkout.choose().chosen_by, ChosenBy::Build);
}

#[test]
fn a_build_is_not_chosen_when_git_cannot_answer() {
    let checkout = Checkout::new();
    checkout.build("build", "all", 0);
    fs::write(checkout.root.join(".git/index"), "damaged").unwrap();
    assert!(matches!(
        checkout.choose().rejected[..],
        [(_, Rejection::Unverified(_))]
    ));
}

#[test]
fn a_choice_made_while_llc_is_being_linked_does_not_last() {
    let checkout = Checkout::new();
    let older = checkout.build("old", "AMDGPU", 2);
    fs::remove_file(checkout.build("new", "AMDGPU", 1).join("llc")).unwrap();
    let choice = checkout.choose();
    assert_eq!(
        (choice.is_current(), &choice.location),
        (true, &Location::Directory(older))
    );
    checkout.build("new", "AMDGPU", 0);
    assert!(!choice.is_current());
}

#[test]
fn a_build_must_name_the_checkout_by_a_path_of_its_own() {
    let checkout = Checkout::new();
    let configuration = checkout
        .build("build", "AMDGPU", 1)
        .with_file_name("CMakeCache.txt");
    let genuine = fs::read_to_string(&configuration).unwrap();
    for anywhere in ["=/proc/self/root/", "=/usr/../proc/self/root/"] {
        fs::write(&configuration, genuine.replace("=/", anywhere)).unwrap();
        assert_eq!(checkout.choose().location, Location::Embedded);
    }
}

#[test]
fn an_answer_stored_by_the_first_release_is_found() {
    let state = TempDir::new().unwrap();
    fs::write(
        state.path().join("22d98470ce8ac98f952dd09a7024e31a"),
        "allow /src/build/bin\n",
    )
    .unwrap();
    let answer = Consent::in_directory(state.path()).answer(Path::new("/src/build/bin"));
    assert_eq!(answer, Some(true));
}

#[test]
fn the_newest_configuration_of_a_multi_config_build_is_chosen() {
    let checkout = Checkout::new();
    let [debug, release] = [("build/Debug", 2), ("build/Release", 1)]
        .map(|(place, age)| checkout.build(place, "all", age));
    let configuration = fs::read_to_string(debug.with_file_name("CMakeCache.txt")).unwrap()
        + "CMAKE_CONFIGURATION_TYPES:STRING=Debug;Release;RelWithDebInfo\nLLVM_REVERSE_ITERATION:BOOL=ON\n";
    for bin in [&debug, &release] {
        fs::remove_file(bin.with_file_name("CMakeCache.txt")).unwrap();
    }
    fs::write(checkout.root.join("build/CMakeCache.txt"), configuration).unwrap();
    write_script(&release.join("llc"), "echo LLVM version 22.0.0");
    let choice = checkout.choose();
    assert_eq!(
        (choice.location, choice.rejected),
        (Location::Directory(release.clone()), vec![])
    );
    let toolchain = Toolchain::in_directory(&release, &checkout.cache).unwrap();
    assert!(
        toolchain
            .description()
            .unwrap()
            .features
            .contains("reverse_iteration")
    );

    checkout.git(&["add", "build/Release/bin/llc"]);
    assert_eq!(checkout.choose().location, Location::Directory(debug));
}

#[test]
fn a_build_is_found_where_other_tools_point() {
    let presets = r#"{"include": ["more.json"], "configurePresets": [{"name": "away", "inherits": ["away", "none", "base"]}]}"#;
    let base = r#"{"configurePresets": [{"name": "base", "binaryDir": "${sourceParentDir}/../../far/${presetName}"}]}"#;
    let settings = "\u{feff}{\r\n// mine\r\n\"cmake.buildDirectory\": \"${workspaceFolder}/../../far/${buildType}\",\r\n}";
    for files in [
        &[(
            "compile_commands.json",
            r#"[{"directory": "BUILD/lib/Support", "file": "a.cpp"}]"#,
        )][..],
        &[
            ("llvm/CMakeUserPresets.json", presets),
            ("llvm/more.json", base),
        ],
        &[(".vscode/settings.json", settings)],
        &[(
            "llvm/.vscode/settings.json",
            r#"{"clangd.arguments": ["--compile-commands-dir=BUILD"]}"#,
        )],
        &[],
    ] {
        let checkout = Checkout::new();
        let bin = checkout.build("../../far/away", "AMDGPU", 0);
        let build = bin.parent().unwrap();
        let before = checkout.choose();
        assert_eq!(
            (&before.location, before.is_current()),
            (&Location::Embedded, true)
        );
        for (name, text) in files {
            let file = checkout.root.join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, text.replace("BUILD", build.to_str().unwrap())).unwrap();
        }
        if files.is_empty() {
            fs::write(build.join("compile_commands.json"), "[]").unwrap();
            symlink(
                build.join("compile_commands.json"),
                checkout.root.join("compile_commands.json"),
            )
            .unwrap();
        }
        let choice = checkout.choose();
        assert_eq!(
            (choice.location, choice.needs_consent),
            (Location::Directory(bin), true),
            "{files:?}"
        );
        assert!(!before.is_current());
    }
}

#[test]
fn a_build_that_appears_outdates_the_choice() {
    let checkout = Checkout::new();
    let choice = checkout.choose();
    fs::create_dir(checkout.root.join("build")).unwrap();
    assert!(choice.is_current());
    checkout.build("build", "AMDGPU", 0);
    assert!(!choice.is_current());
}

#[test]
fn a_build_that_the_user_once_named_is_found_again_for_its_own_checkout() {
    let (checkout, other) = (Checkout::new(), Checkout::new());
    let own = checkout.build("../../far/away", "AMDGPU", 1);
    let foreign = other.build("build", "AMDGPU", 0);
    for bin in [&own, &foreign] {
        checkout.choose_with(bin.to_str(), None);
    }
    let choice = checkout.choose();
    assert_eq!(
        (choice.location, choice.needs_consent),
        (Location::Directory(own.clone()), false)
    );
    let chooser = Chooser::with_variable(None, None, checkout.consent(), &checkout.cache);
    assert_eq!(
        chooser.builds(&checkout.root.join("llvm/test/a.ll")),
        [own, foreign]
    );
}
