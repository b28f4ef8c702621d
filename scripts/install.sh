# Installs what the other scripts need and is missing, and puts it on PATH. Source this from the project's root.
# System packages come from apt; everything else goes under .tools/, from conda-forge or from Debian's archive.
# shellcheck shell=bash

tools=$PWD/.tools

die() {
  echo "error: $*" >&2
  exit 2
}

have() { command -v "$1" >/dev/null; }

as_root() { if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi; }

apt_refresh() {
  [ -n "${apt_is_fresh:-}" ] || as_root apt-get update -qq
  apt_is_fresh=1
}

apt_offers() { have apt-get && apt_refresh && apt-cache show "$1" >/dev/null 2>&1; }

apt_install() {
  have apt-get || die "install these with your package manager, then try again: $*"
  apt_refresh
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

conda=$(command -v micromamba mamba conda | sed -n 1p) || true

conda_offers() {
  [ -n "$conda" ] && "$conda" create --dry-run -y -q -p "$tools/none" --override-channels -c conda-forge "$1" >/dev/null 2>&1
}

# conda_install NAME PACKAGE...: makes .tools/NAME hold exactly these packages.
conda_install() {
  local prefix=$tools/$1
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$*" ] && return
  [ -n "$conda" ] || die "these come from conda-forge: $*. Install micromamba, mamba or conda, then try again."
  rm -rf "$prefix"
  "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

# unpack_debian_llvm MAJOR ROOT: unpacks an LLVM that only Debian's unstable or experimental suite has, and installs
# nothing. It needs a newer glibc than the system may have, so its programs are tied to a copy of that.
unpack_debian_llvm() (
  major=$1 root=$2
  have apt-get && apt_refresh
  # shellcheck disable=SC2016
  mirror=${DEBIAN_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 2>/dev/null | sed -n 1p)}
  [ -n "$mirror" ] || die "neither apt nor conda-forge offers LLVM $major here. Where there is apt, set DEBIAN_MIRROR to \
the address of a Debian archive. Otherwise install LLVM yourself, and set LLVM_CONFIG to its llvm-config."
  keyring=/usr/share/keyrings/debian-archive-keyring.gpg
  { have patchelf && [ -e $keyring ]; } || apt_install patchelf debian-archive-keyring

  state=$(mktemp -d)
  trap 'rm -rf "$state"' EXIT
  cd "$state" || exit
  mkdir -p lists/partial
  touch status
  printf "deb [signed-by=$keyring] %s %s main\n" "$mirror" sid "$mirror" experimental >sources.list
  # This apt knows of no installed package, so it fetches every library that the programs need.
  own_apt() {
    apt-get -qq -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state" \
      -o Dir::Cache::archives="$state" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
      -o Acquire::Languages=none -o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=true "$@"
  }
  own_apt update
  own_apt install --download-only --no-install-recommends "llvm-$major"
  own_apt download "llvm-$major-dev" "llvm-$major-tools"
  rm -rf "$root"
  mkdir -p "$root"
  printf '%s\0' ./*.deb | xargs -0 -P "$(nproc)" -I{} dpkg-deb --extract {} "$root"

  libraries=$root/usr/lib/$(c++ -print-multiarch)
  patchelf --force-rpath --set-rpath "$libraries" "$libraries/libLLVM.so.$major".*
  find "$root/usr/lib/llvm-$major/bin" -type f | while read -r program; do
    loader=$(patchelf --print-interpreter "$program" 2>/dev/null) || continue
    patchelf --set-interpreter "$libraries/${loader##*/}" "$program"
    patchelf --force-rpath --set-rpath "$libraries:\$ORIGIN/../lib" "$program"
  done
)

# install_llvm MAJOR: that LLVM with its development files. Its programs are gathered in .tools/llvm-MAJOR-bin.
install_llvm() {
  local name=llvm-$1 prefix=/usr/lib/llvm-$1
  [ -x "$tools/$name-bin/llvm-config" ] && return
  if [ -e "$prefix/lib/libLLVMAMDGPUCodeGen.a" ] && [ -x "$prefix/bin/FileCheck" ]; then
    :
  elif apt_offers "$name-dev"; then
    apt_install "$name" "$name-dev" "$name-tools"
  elif conda_offers "llvmdev=$1"; then
    conda_install "$name" "llvmdev=$1" "llvm-tools=$1" zlib zstd
    prefix=$tools/$name
  else
    unpack_debian_llvm "$1" "$tools/$name"
    prefix=$tools/$name$prefix
  fi
  link_llvm_tools "$name-bin" "$prefix"
}

# link_llvm_tools NAME PREFIX: gathers an LLVM's programs in .tools/NAME, as conda-forge keeps FileCheck apart from llc.
link_llvm_tools() {
  rm -rf "${tools:?}/$1"
  mkdir -p "$tools/$1"
  find "$2/bin/" "$2/libexec/llvm/" -maxdepth 1 ! -type d -exec ln -sf -t "$tools/$1" {} + 2>/dev/null || true
}

# Rust, a C++ compiler and the LLVM to embed. Sets LLVM_CONFIG.
install_build_tools() {
  have cargo || die "wavecheck is built with Rust 1.95 or later. Install it with rustup, then try again."
  have c++ || apt_install g++
  if [ -z "${LLVM_CONFIG:-}" ]; then
    install_llvm 23
    LLVM_CONFIG=$tools/llvm-23-bin/llvm-config
  fi
  export LLVM_CONFIG
}

# The oldest glibc on which a package must run, as a root file system. Sets WAVECHECK_SYSROOT, to link against it.
install_package_tools() {
  have patchelf || apt_install patchelf
  conda_install glibc-2.28 sysroot_linux-64=2.28 libgcc coreutils findutils
  export WAVECHECK_SYSROOT=$tools/glibc-2.28/x86_64-conda-linux-gnu/sysroot
}

# LLVM's own tools, of the embedded version and of its main branch, and the real editors.
install_test_tools() {
  install_package_tools
  link_llvm_tools test-llvm-bin "$("$LLVM_CONFIG" --prefix)"
  export WAVECHECK_TEST_LLVM_BIN=$tools/test-llvm-bin
  [ -n "${WAVECHECK_TEST_LLVM_MAIN_BIN:-}" ] || install_llvm 24
  export WAVECHECK_TEST_LLVM_MAIN_BIN=${WAVECHECK_TEST_LLVM_MAIN_BIN:-$tools/llvm-24-bin}
  { have chromium && have tmux && have pgrep && have gdb; } || apt_install gdb chromium tmux procps fonts-dejavu-core
  conda_install editors nvim=0.12.2 helix=25.07.1
  conda_install code-server code-server=4.114.0
  PATH=$PATH:$tools/editors/bin:$tools/code-server/bin
}

install_linters() {
  conda_install linters stylua=2.5.2 lua-language-server=3.17.1 shellcheck=0.11.0
  PATH=$PATH:$tools/linters/bin
}
