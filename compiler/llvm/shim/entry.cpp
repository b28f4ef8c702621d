// The functions that Rust calls.

#include "job.h"

#include "llvm-c/Target.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/ManagedStatic.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

#include <csetjmp>

using namespace llvm;
using namespace wavecheck;

static Tool *Prepared;
static const Invocation *Current;
static Ending Result;
static std::jmp_buf EndOfJob;

const Invocation &wavecheck::invocation() { return *Current; }

void wavecheck::endJob(int Code) {
  Result.Code = Code;
  std::longjmp(EndOfJob, 1);
}

void wavecheck::notEmbedded(const Twine &What) {
  auto *Kept = new std::string(What.str());
  Result.Missing = {Kept->data(), Kept->size()};
  endJob(1);
}

bool wavecheck::isForeign(StringRef Target) {
  Triple::ArchType Arch = Triple(Triple::normalize(Target)).getArch();
  if (Arch == Triple::UnknownArch)
    Arch = Triple::getArchTypeForLLVMName(Target);
  return Arch != Triple::UnknownArch && Arch != Triple("amdgcn").getArch() && Arch != Triple::r600;
}

extern "C" void wavecheck_initialize() {
  // A crash prints the pass and the function. It prints no native backtrace, which takes seconds to symbolize.
  sys::AddSignalHandler([](void *) { outs().flush(); }, nullptr);
  EnablePrettyStackTrace();
  install_out_of_memory_new_handler();

  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  LLVMInitializeAMDGPUAsmParser();
  cl::AddExtraVersionPrinter(sys::printDefaultTargetAndDetectedCPU);
}

extern "C" void wavecheck_prepare(bool IsOpt) { Prepared = IsOpt ? makeOpt() : makeLlc(); }

static int runTool() {
  PrettyStackTraceProgram Frame(Current->Argc, Current->Argv);
  cl::ParseCommandLineOptions(Current->Argc, Current->Argv, Prepared->overview());
  int Code = Prepared->run();
  outs().flush();
  // This is when `-time-passes` and `-stats` print.
  llvm_shutdown();
  return Code;
}

extern "C" Ending wavecheck_run(const Invocation *Given) {
  Current = Given;
  if (!setjmp(EndOfJob))
    Result.Code = runTool();
  outs().flush();
  errs().flush();
  return Result;
}

[[gnu::section("wavecheck_first_local")]] thread_local char FirstLocal;
[[gnu::section("wavecheck_last_local")]] thread_local char LastLocal;

// The calling thread's copy of all thread-local variables, which sections.ld puts between those two.
extern "C" void wavecheck_thread_locals(char **Start, char **Stop) {
  *Start = &FirstLocal;
  *Stop = &LastLocal;
}

extern "C" bool wavecheck_is_foreign(Text Target) { return isForeign(Target); }

// The name of an intrinsic, counting from 1; empty after the last.
extern "C" Text wavecheck_intrinsic_name(unsigned ID) {
  StringRef Name = ID < Intrinsic::num_intrinsics ? Intrinsic::getBaseName(ID) : "";
  return {Name.data(), Name.size()};
}
