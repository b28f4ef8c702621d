// What `llc` and `opt` have in common: options, input, remarks, and the analyses of the new pass manager.
#pragma once

#include "job.h"

#include "llvm/CodeGen/CommandFlags.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/LLVMRemarkStreamer.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Remarks/HotnessThresholdParser.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"
#include "llvm/Target/TargetMachine.h"

namespace wavecheck {

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 22
using RemarksFile = LLVMRemarkFileHandle;
#else
using RemarksFile = std::unique_ptr<ToolOutputFile>;
#endif

// The context, the module and the target machine are never freed. Taking them apart costs time, and the worker
// discards the whole heap after the job.
class Driver : public Tool {
protected:
  Expected<RemarksFile> createContext();
  // Null, with `Problem` set, when the input cannot be read.
  std::unique_ptr<MemoryBuffer> readInput(SMDiagnostic &Problem) const;
  // The triple that is in force for a module that names `Own`.
  std::string tripleFor(StringRef Own) const;
  void overrideTriple() const;
  // Whether the command line asks for the list of processors and features, which a target machine prints as it is made.
  static bool asksForTargetHelp();
  void addLibraryInfo(legacy::PassManager &Passes, const TargetLibraryInfoImpl &Library) const;
  TargetLibraryInfoImpl libraryInfo() const;
  TargetOptions targetOptions() const;

  LLVMContext *Context = nullptr;
  Module *Unit = nullptr;
  // `opt` also works without one.
  TargetMachine *Machine = nullptr;

  codegen::RegisterCodeGenFlags CodeGenFlags;
#if LLVM_VERSION_MAJOR >= 23
  codegen::RegisterMTuneFlag TuneFlag;
#endif
  cl::opt<std::string> InputName{cl::Positional, cl::init("-"), cl::desc("<input>")};
  cl::opt<std::string> OutputName{"o", cl::value_desc("filename"), cl::desc("Where to write the result")};
  cl::opt<std::string> TripleName{"mtriple", cl::desc("Use this triple instead of the module's")};
  cl::opt<std::string> Pipeline{"passes", cl::desc("The passes to run, in the new pass manager's syntax")};
  cl::alias PipelineAlias{"p", cl::aliasopt(Pipeline), cl::desc("Short for -passes")};
  cl::opt<bool> NoVerify{"disable-verify", cl::Hidden, cl::desc("Skip the verifier")};
  cl::opt<bool> VerifyEach{"verify-each", cl::desc("Run the verifier after every pass")};
  cl::opt<bool> NoLibCalls{"disable-simplify-libcalls", cl::desc("Treat no function as a known library call")};
  cl::opt<bool> DiscardNames{"discard-value-names", cl::Hidden, cl::desc("Drop the names of local values")};
  cl::opt<std::string> RemarksName{"pass-remarks-output", cl::value_desc("filename"),
                                   cl::desc("Where to write remarks")};
  cl::opt<std::string> RemarksFilter{"pass-remarks-filter", cl::value_desc("regex"),
                                     cl::desc("Write only the remarks of these passes")};
  cl::opt<std::string> RemarksFormat{"pass-remarks-format", cl::init("yaml"), cl::value_desc("format"),
                                     cl::desc("The format of the remarks file")};
  cl::opt<bool> RemarksHotness{"pass-remarks-with-hotness", cl::Hidden, cl::desc("Put profile counts in remarks")};
  cl::opt<std::optional<uint64_t>, false, remarks::HotnessThresholdParser> RemarksThreshold{
      "pass-remarks-hotness-threshold", cl::Hidden, cl::init(0), cl::desc("Drop remarks below this profile count")};

  // The analysis managers, in the order in which they must be destroyed.
  struct Analyses {
    MachineFunctionAnalysisManager MachineFunctions;
    LoopAnalysisManager Loops;
    FunctionAnalysisManager Functions;
    CGSCCAnalysisManager SCCs;
    ModuleAnalysisManager Modules;
  };
  // An analysis that is registered already stays as it is.
  void registerAnalyses(Analyses &All, PassBuilder &Builder, bool ForMachineCode) const;
};

// Gives a function, or those of a module, the attributes that the command line asks for. Without a target, those that
// name a processor or its features are left out.
template <typename Code> void setAttributes(Code &Functions, bool HasTarget = true) {
  std::string CPU = HasTarget ? codegen::getCPUStr() : "", Features = HasTarget ? codegen::getFeaturesStr() : "";
#if LLVM_VERSION_MAJOR >= 23
  codegen::setFunctionAttributes(Functions, CPU, Features, HasTarget ? codegen::getTuneCPUStr() : "");
#else
  codegen::setFunctionAttributes(CPU, Features, Functions);
#endif
}

// Answers `-print-pipeline-passes`, and returns the pipeline in the syntax of `-passes`.
std::string printPipeline(ModulePassManager &Passes, PassInstrumentationCallbacks &Callbacks);

// Ends the job if `Target` is one that the real tools might have.
void requireEmbedded(StringRef Target);

} // namespace wavecheck
