# Installs what the other scripts need and is missing, and puts it on PATH. Source this from the project's root.
# System packages come from apt; everything else goes under .tools/, from conda-forge.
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

# conda_install NAME PACKAGE...: makes .tools/NAME hold exactly these packages.
conda_install() {
  local prefix=$tools/$1 conda
  shift
  [ "$(cat "$prefix/.packages" 2>/dev/null)" = "$*" ] && return
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  [ -n "$conda" ] || die "these come from conda-forge: $*. Install micromamba, mamba or conda, then try again."
  rm -rf "$prefix"
  "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$@"
  echo "$*" >"$prefix/.packages"
}

# link_llvm_tools NAME PREFIX: gathers an LLVM's programs in .tools/NAME, as conda-forge keeps FileCheck apart from llc.
link_llvm_tools() {
  rm -rf "${tools:?}/$1"
  mkdir -p "$tools/$1"
  find "$2/bin/" "$2/libexec/llvm/" -maxdepth 1 ! -type d -exec ln -sf -t "$tools/$1" {} + 2>/dev/null || true
}

# Rust, a C++ compiler and LLVM's development files. Sets LLVM_CONFIG.
install_build_tools() {
  have cargo || die "wavecheck is built with Rust 1.95 or later. Install it with rustup, then try again."
  have c++ || apt_install g++
  if [ -z "${LLVM_CONFIG:-}" ]; then
    if [ -e /usr/lib/llvm-22/lib/libLLVMAMDGPUCodeGen.a ] && [ -x /usr/lib/llvm-22/bin/FileCheck ]; then
      LLVM_CONFIG=/usr/bin/llvm-config-22
    elif [ ! -e "$tools/llvm/.packages" ] && apt_offers llvm-22-dev; then
      apt_install llvm-22 llvm-22-dev llvm-22-tools libzstd-dev zlib1g-dev
      LLVM_CONFIG=/usr/bin/llvm-config-22
    else
      conda_install llvm llvmdev=21.1.8 llvm-tools=21.1.8 zlib zstd
      LLVM_CONFIG=$tools/llvm/bin/llvm-config
    fi
  fi
  export LLVM_CONFIG
}

# LLVM's own tools, of the embedded version, and the real editors.
install_test_tools() {
  link_llvm_tools test-llvm-bin "$("$LLVM_CONFIG" --prefix)"
  export WAVECHECK_TEST_LLVM_BIN=$tools/test-llvm-bin
  { have chromium && have tmux && have pgrep; } || apt_install chromium tmux procps fonts-dejavu-core
  conda_install editors nvim=0.12.2 helix=25.07.1
  conda_install code-server code-server=4.114.0
  PATH=$PATH:$tools/editors/bin:$tools/code-server/bin
}

install_linters() {
  conda_install linters stylua=2.5.2 lua-language-server=3.17.1 shellcheck=0.11.0
  PATH=$PATH:$tools/linters/bin
}
