# shellcheck shell=bash
# What the editors' test and lint scripts share: a scratch directory, checks of the environment, a slow compiler.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# Stops unless all these programs are on PATH.
need() {
  local program
  for program; do
    if ! command -v "$program" >/dev/null; then
      echo "$program is not on PATH; scripts/test and .ci/run install it" >&2
      exit 2
    fi
  done
}

# Exports what the tests of every editor use:
#   WAVECHECK_BIN, WAVECHECK_TEST_LLVM_BIN   as given, but absolute
#   TEST_SCRATCH    a directory that is removed at the end
#   TEST_EXAMPLES   the stale tests to copy
#   TEST_PATH       a PATH with no LLVM on it: only the programs named as arguments
#   TEST_SLOW_BIN   an LLVM whose llc sleeps for as long as the file $TEST_SLOW_BIN/hold exists
#   TEST_OTHER_BIN  an LLVM whose llc prints each instruction's encoding too
#   TEST_COMMIT     a program that makes the directory in its argument a git repository, with all in it committed
prepare_tests() {
  if [[ ! -x ${WAVECHECK_BIN:-} ]]; then
    echo "set WAVECHECK_BIN to the wavecheck binary" >&2
    exit 2
  fi
  if [[ ! -x ${WAVECHECK_TEST_LLVM_BIN:-}/llc || ! -x $WAVECHECK_TEST_LLVM_BIN/FileCheck ]]; then
    echo "set WAVECHECK_TEST_LLVM_BIN to a directory with LLVM's llc and FileCheck" >&2
    exit 2
  fi
  need "$@"
  WAVECHECK_BIN=$(realpath "$WAVECHECK_BIN")
  WAVECHECK_TEST_LLVM_BIN=$(realpath "$WAVECHECK_TEST_LLVM_BIN")
  TEST_EXAMPLES=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../examples")
  export WAVECHECK_BIN WAVECHECK_TEST_LLVM_BIN TEST_EXAMPLES
  export TEST_SCRATCH=$scratch TEST_PATH=$scratch/path TEST_SLOW_BIN=$scratch/slow
  export XDG_CONFIG_HOME=$scratch/config XDG_CACHE_HOME=$scratch/cache
  export XDG_DATA_HOME=$scratch/data XDG_STATE_HOME=$scratch/state
  export TEST_COMMIT=$scratch/commit TEST_OTHER_BIN=$scratch/other
  unset WAVECHECK_LLVM_BIN WAVECHECK_CACHE_DIR WAVECHECK_LOG

  mkdir "$TEST_PATH" "$TEST_SLOW_BIN" "$TEST_OTHER_BIN"
  local program
  for program; do
    ln -s "$(command -v "$program")" "$TEST_PATH/"
  done

  ln -s "$WAVECHECK_TEST_LLVM_BIN"/{FileCheck,llvm-mc,opt} "$TEST_SLOW_BIN/"
  cat >"$TEST_SLOW_BIN/llc" <<WRAPPER
#!/bin/sh
while [ -e '$TEST_SLOW_BIN/hold' ]; do '$(command -v sleep)' 0.1; done
exec '$WAVECHECK_TEST_LLVM_BIN/llc' "\$@"
WRAPPER
  cat >"$TEST_OTHER_BIN/llc" <<WRAPPER
#!/bin/sh
exec '$WAVECHECK_TEST_LLVM_BIN/llc' "\$@" -show-mc-encoding
WRAPPER
  cat >"$TEST_COMMIT" <<'COMMIT'
#!/bin/sh -e
cd "$1"
export GIT_CONFIG_GLOBAL=/dev/null
git init -q
git add .
git -c user.name=test -c user.email=test@example.com commit -qm "Add tests"
COMMIT
  chmod +x "$TEST_SLOW_BIN/llc" "$TEST_OTHER_BIN/llc" "$TEST_COMMIT"
}

# Runs each of these functions in a subshell, with a new $directory, and prints the tally.
run_cases() {
  local case passed=0 failed=0
  for case; do
    directory=$(mktemp -d "$scratch/café XXXXXX")
    # Bash ignores `set -e` in a condition, so the case's status comes from `wait`.
    ("$case") >"$directory/log" 2>&1 &
    if wait $!; then
      echo "ok    ${case//_/ }"
      passed=$((passed + 1))
    else
      echo "FAIL  ${case//_/ }"
      cat "$directory/log"
      failed=$((failed + 1))
    fi
  done
  echo "$passed passed, $failed failed"
  ((failed == 0))
}
