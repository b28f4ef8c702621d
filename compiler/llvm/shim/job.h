// The job that the worker has handed over, and the ways to end it early. `src/worker/shim.rs` mirrors the types.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

namespace wavecheck {

struct Text {
  const char *Data;
  size_t Size;

  operator llvm::StringRef() const { return {Data, Size}; }
};

// A text that the tool reads when its input is called `Name`.
struct Overlay {
  Text Name, Content;
};

struct Invocation {
  int Argc;
  const char *const *Argv;
  const Overlay *Overlays;
  size_t OverlayCount;
};

struct Ending {
  int Code;
  // Not empty when the job needs something that is not embedded. It lasts until LLVM's state is put back.
  Text Missing;
};

const Invocation &invocation();

// Both leave without running destructors, as `exit` does.
[[noreturn]] void endJob(int Code);
[[noreturn]] void notEmbedded(const llvm::Twine &What);

// Whether a triple, or a name for `-march`, is a target that LLVM knows and that is not embedded.
bool isForeign(llvm::StringRef Target);

// A tool. Making one registers its options and passes, so only one can exist.
struct Tool {
  virtual ~Tool() = default;
  virtual const char *overview() const = 0;
  // Called once the command line is parsed; returns the exit code.
  virtual int run() = 0;
};

Tool *makeLlc();
Tool *makeOpt();

} // namespace wavecheck
