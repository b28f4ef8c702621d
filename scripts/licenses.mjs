// Collects the licences of what a release contains: LLVM, the libraries of its carried tools, the Rust crates,
// and the npm packages in the VSIX.
// Usage, from the top of the repository: node scripts/licenses.mjs BINARY DIRECTORY

import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";

const [binary, directory] = process.argv.slice(2);

const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8", maxBuffer: Infinity }).trim();
const readJson = (file) => JSON.parse(readFileSync(file, "utf8"));

/** A package's licence files. Some have only the name of their licence, and their authors. */
function notice({ name, version, license, authors = [] }, source) {
  const texts = readdirSync(source, { withFileTypes: true })
    .filter((entry) => entry.isFile() && /^(licen[cs]e|copying|copyright|notice|unlicense)/i.test(entry.name))
    .map((entry) => readFileSync(path.join(source, entry.name), "utf8").trim());
  return [`======== ${name} ${version} (${license}) ========`, ...authors, ...texts, ""].join("\n\n");
}

function crates() {
  const linked = run("cargo", "tree", "--locked", "--edges=normal,no-proc-macro", "--prefix=none", "--format={p}");
  const names = new Set(linked.split("\n").map((line) => line.split(" ", 2).join(" ")));
  const host = run("rustc", "--print=host-tuple");
  return JSON.parse(run("cargo", "metadata", "--locked", "--format-version=1", `--filter-platform=${host}`))
    .packages.filter((crate) => crate.source && names.has(`${crate.name} v${crate.version}`))
    .map((crate) => notice(crate, path.dirname(crate.manifest_path)));
}

function npmPackages() {
  const [, ...sources] = run("npm", "ls", "--prefix=editors/vscode", "--omit=dev", "--all", "--parseable").split("\n");
  return sources.map((source) => notice(readJson(path.join(source, "package.json")), source));
}

/** conda installs no licence, but records where it unpacked the package that has one. */
function condaLicenses(prefix) {
  const records = path.join(prefix, "conda-meta");
  return (existsSync(records) ? readdirSync(records) : [])
    .filter((name) => name.startsWith("llvmdev-"))
    .map((name) => path.join(readJson(path.join(records, name)).extracted_package_dir, "info/licenses/llvm/LICENSE.TXT"));
}

const prefix = run(process.env.LLVM_CONFIG, "--prefix");

/** The notice of a Debian package that lies beside LLVM, or else is installed. */
function debianNotice(name) {
  const places = [path.join(prefix, "../../share/doc"), "/usr/share/doc"].map((docs) => path.join(docs, name, "copyright"));
  return `======== ${name} ========\n\n${readFileSync(places.find(existsSync) ?? places[1], "utf8")}\n`;
}

function llvmLicense(major) {
  const { LLVM_LICENSE } = process.env;
  const places = LLVM_LICENSE
    ? [LLVM_LICENSE]
    : [...condaLicenses(prefix), path.join(prefix, `../../share/doc/llvm-${major}-dev/copyright`)];
  const found = places.find(existsSync);
  if (!found) {
    console.error(`LLVM's licence is not at ${places.join(" or ")}. Set LLVM_LICENSE to its LICENSE.TXT.`);
    process.exit(2);
  }
  return found;
}

mkdirSync(directory, { recursive: true });
const embedded = /LLVM (\d+)/.exec(run(binary, "--version"));
if (!embedded) {
  console.error(`${binary} has no embedded LLVM, which a release needs. Build it with the default features.`);
  process.exit(2);
}
copyFileSync(llvmLicense(embedded[1]), path.join(directory, "llvm.txt"));
const carried = ["libc6", "libstdc++6", "zlib1g", "libzstd1"];
writeFileSync(path.join(directory, "carried-libraries.txt"), carried.map(debianNotice).join(""));
writeFileSync(path.join(directory, "rust-crates.txt"), crates().join(""));
writeFileSync(path.join(directory, "npm-packages.txt"), npmPackages().join(""));
