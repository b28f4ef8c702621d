// The embedded `opt`. Tests match the real tool's messages, so those are spelt as it spells them.

#include "driver.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Bitcode/BitcodeWriterPass.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IRPrintingPasses.h"
#include "llvm/IR/LegacyPassNameParser.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRPrinter/IRPrintingPasses.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/Transforms/IPO/WholeProgramDevirt.h"
#if LLVM_VERSION_MAJOR >= 23
#include "llvm/Transforms/Utils/AssignGUID.h"
#endif

#include <list>

namespace wavecheck {
namespace {

bool fail(const Twine &Message) {
  errs() << Message << '\n';
  return false;
}

// The real tool accepts `opt -name` only when one of the names is a code generator's pass that it still runs
// with the legacy manager. LLVM has no query for that.
bool needsLegacyManager(const PassInfo *Pass) {
  StringRef Name = Pass->getPassArgument();
  auto IsIn = [&](StringRef Names) { return is_contained(split(Names, ' '), Name); };
  if (IsIn("amdgpu-always-inline amdgpu-image-intrinsic-opt amdgpu-lower-kernel-attributes "
           "amdgpu-printf-runtime-binding amdgpu-promote-alloca amdgpu-promote-alloca-to-vector amdgpu-unify-metadata"))
    return false;
  return is_contained({"amdgcn", "amdgpu", "gcn", "si"}, Name.split('-').first) || Name.contains("-eh-prepare") ||
         IsIn("atomic-expand callbrprepare codegenprepare dot-regions dot-regions-only expand-fp expand-ir-insts "
              "expand-large-div-rem expand-memcmp expand-reductions fix-irreducible global-merge indirectbr-expand "
              "inline-asm-prepare interleaved-access interleaved-load-combine jmc-instrumenter loop-reduce "
              "pre-isel-intrinsic-lowering replace-with-veclib safe-stack scalarizer select-optimize structurizecfg "
              "unreachableblockelim verify-safepoint-ir view-regions view-regions-only");
}

enum class Trace { Off, Normal, Quiet, Verbose };

class Opt final : public Driver {
  cl::list<const PassInfo *, bool, PassNameParser> LegacyPasses{cl::desc("Passes of the legacy pass manager")};
#if LLVM_VERSION_MAJOR >= 23
  const bool ForceLegacy = false;
#else
  cl::opt<bool> ForceLegacy{"bugpoint-enable-legacy-pm", cl::desc("Use the legacy pass manager")};
#endif
  std::list<cl::opt<bool>> Levels;
  cl::opt<bool> ListPasses{"print-passes", cl::desc("List what -passes accepts")};
  cl::opt<std::string> AliasAnalyses{"aa-pipeline", cl::Hidden, cl::init("default"),
                                     cl::desc("The alias analyses to use")};
  cl::opt<Trace> TraceManager{"debug-pass-manager",
                              cl::Hidden,
                              cl::ValueOptional,
                              cl::init(Trace::Off),
                              cl::desc("Trace the new pass manager"),
                              cl::values(clEnumValN(Trace::Normal, "", ""),
                                         clEnumValN(Trace::Quiet, "quiet", "Leave out analyses"),
                                         clEnumValN(Trace::Verbose, "verbose", "Include adaptors and managers"))};
  cl::opt<bool> TrustSpelling{"disable-pipeline-verification", cl::Hidden,
                              cl::desc("Do not parse what -print-pipeline-passes prints")};
  cl::opt<bool> NoUnrolling{"disable-loop-unrolling", cl::desc("Unroll no loops")};
  cl::opt<unsigned> CodeGenLevel{"codegen-opt-level", cl::desc("The level that the target machine sees")};
  cl::opt<std::string> Layout{"data-layout", cl::value_desc("layout"), cl::desc("Use this data layout")};
  cl::opt<bool> StripDebug{"strip-debug", cl::desc("Remove debug information first")};
  cl::opt<bool> AsText{"S", cl::desc("Write text instead of bitcode")};
  cl::opt<bool> NoOutput{"disable-output", cl::Hidden, cl::desc("Write no module")};
  cl::opt<bool> Force{"f", cl::desc("No effect: the output is never a terminal")};
#if LLVM_VERSION_MAJOR >= 22
  // The writers have these options themselves.
  const bool BitcodeUseLists = true, TextUseLists = false;
#else
  cl::opt<bool> BitcodeUseLists{"preserve-bc-uselistorder", cl::Hidden, cl::init(true),
                                cl::desc("Record the order of uses in bitcode")};
  cl::opt<bool> TextUseLists{"preserve-ll-uselistorder", cl::Hidden, cl::desc("Record the order of uses in text")};
#endif

  Expected<std::unique_ptr<TargetMachine>> machineFor(StringRef Target) const;
  std::optional<std::string> layoutFor(StringRef ModuleTriple, StringRef ModuleLayout) const;
  bool load();
  bool chooseTarget();
  SmallVector<StringRef> chosenLevels() const;
  bool optimize(bool Legacy);
  bool runLegacyManager(raw_ostream *Out);
  bool runNewManager(raw_ostream *Out);

public:
  Opt();
  const char *overview() const override { return "llvm .bc -> .bc modular optimizer and analysis printer\n"; }
  int run() override;
};

// Each pass that is registered here becomes an option.
Opt::Opt() {
  for (const char *Level : {"O0", "O1", "O2", "O3", "Os", "Oz"})
    Levels.emplace_back(StringRef(Level), cl::desc("Run the default pipeline of this level"));
  for (auto Register : {
           initializeAnalysis, initializeCore, initializeIPO, initializeInstCombine, initializeScalarOpts,
           initializeTarget, initializeTransformUtils, initializeVectorization,
           // The code generator's passes that work on IR.
           initializeAtomicExpandLegacyPass, initializeCodeGenPrepareLegacyPassPass,
           initializeDwarfEHPrepareLegacyPassPass, initializeExpandReductionsPass,
           initializeGlobalMergePass, initializeIndirectBrExpandLegacyPassPass, initializeInterleavedAccessPass,
           initializeInterleavedLoadCombinePass, initializeJMCInstrumenterPass,
           initializePostInlineEntryExitInstrumenterPass, initializePreISelIntrinsicLoweringLegacyPassPass,
           initializeReplaceWithVeclibLegacyPass, initializeSafeStackLegacyPassPass, initializeSelectOptimizePass,
           initializeSjLjEHPreparePass, initializeUnreachableBlockElimLegacyPassPass, initializeWasmEHPreparePass,
           initializeWinEHPreparePass, initializeWriteBitcodePassPass,
#if LLVM_VERSION_MAJOR >= 23
           initializeInlineAsmPreparePass,
#else
           initializeCallBrPreparePass, initializeExpandMemCmpLegacyPassPass,
#endif
#if LLVM_VERSION_MAJOR >= 22
           initializeExpandIRInstsLegacyPassPass,
#else
           initializeExpandFpLegacyPassPass, initializeExpandLargeDivRemLegacyPassPass,
#endif
       })
    Register(*PassRegistry::getPassRegistry());
}

int Opt::run() {
  bool Legacy = !Pipeline.getNumOccurrences() && (ForceLegacy || any_of(LegacyPasses, needsLegacyManager));
  if (!Legacy && !LegacyPasses.empty()) {
    errs() << "The `opt -passname` syntax for the new pass manager is not supported, please use "
              "`opt -passes=<pipeline>` (or the `-p` alias for a more concise version).\n"
              "See https://llvm.org/docs/NewPassManager.html#invoking-opt for more details on the pass pipeline "
              "syntax.\n\n";
    return 1;
  }
  if (ListPasses) {
    PassBuilder().printPassNames(outs());
    return 0;
  }
  if (LLVM_VERSION_MAJOR >= 23 && asksForTargetHelp()) {
    auto Made = machineFor(tripleFor(sys::getDefaultTargetTriple()));
    return Made ? 0 : !fail("opt: " + toString(Made.takeError()));
  }
  Expected<RemarksFile> Remarks = createContext();
  if (!Remarks)
    return !fail(toString(Remarks.takeError()));
  Context->enableDebugTypeODRUniquing();
  if (!load() || !optimize(Legacy))
    return 1;
  if (*Remarks)
    (*Remarks)->keep();
  return 0;
}

Expected<std::unique_ptr<TargetMachine>> Opt::machineFor(StringRef Target) const {
  requireEmbedded(codegen::getMArch().empty() ? Target.str() : codegen::getMArch());
  auto Level = static_cast<CodeGenOptLevel>(CodeGenLevel.getValue());
#if LLVM_VERSION_MAJOR >= 23
  return codegen::createTargetMachineForTriple(Triple(Target), Level);
#else
  return codegen::createTargetMachineForTriple(Target, Level);
#endif
}

// Unlike `llc`, this keeps a layout that the module states, and assumes no target when there is no triple.
std::optional<std::string> Opt::layoutFor(StringRef ModuleTriple, StringRef ModuleLayout) const {
  if (!Layout.empty())
    return Layout.getValue();
  std::string Target = tripleFor(ModuleTriple);
  if (!ModuleLayout.empty() || Target.empty())
    return std::nullopt;
#if LLVM_VERSION_MAJOR >= 22
  if (std::string Implied = Triple(Target).computeDataLayout(); !Implied.empty())
    return Implied;
  errs() << "opt: warning: failed to infer data layout from target triple\n";
#else
  auto Implied = machineFor(Target);
  if (Implied)
    return (*Implied)->createDataLayout().getStringRepresentation();
  errs() << "opt: warning: failed to infer data layout: " << toString(Implied.takeError()) << "\n";
#endif
  return std::nullopt;
}

bool Opt::load() {
  SMDiagnostic Problem;
  auto ChooseLayout = [&](StringRef Target, StringRef Own) { return layoutFor(Target, Own); };
  if (std::unique_ptr<MemoryBuffer> Source = readInput(Problem))
    Unit = parseIR(*Source, Problem, *Context, ParserCallbacks(ChooseLayout)).release();
  if (!Unit) {
    Problem.print("opt", errs());
    return false;
  }
  if (StripDebug)
    StripDebugInfo(*Unit);
  overrideTriple();
  if (!NoVerify && verifyModule(*Unit, &errs()))
    return fail("opt: " + InputName + ": error: input module is broken!");
#if LLVM_VERSION_MAJOR >= 23
  if (hasWholeProgramVisibility(false))
    AssignGUIDPass::runOnModule(*Unit);
#endif
  updateVCallVisibilityInModule(*Unit, false, {}, false, [](StringRef) { return true; });
  return true;
}

bool Opt::chooseTarget() {
  const Triple &Target = Unit->getTargetTriple();
  if (Target.getArch() == Triple::UnknownArch) {
    if (!is_contained({"", "unknown"}, Target.getArchName()))
      return fail("opt: unrecognized architecture '" + Target.getArchName() + "' provided.");
    setAttributes(*Unit, /*HasTarget=*/false);
    return true;
  }
  if (auto Made = machineFor(Target.str()))
    Machine = Made->release();
  else
    errs() << "opt: WARNING: failed to create target machine for '" << Target.str()
           << "': " << toString(Made.takeError()) << "\n";
  setAttributes(*Unit);
  return true;
}

SmallVector<StringRef> Opt::chosenLevels() const {
  SmallVector<StringRef> Chosen;
  for (const cl::opt<bool> &Level : Levels)
    if (Level)
      Chosen.push_back(Level.ArgStr);
  return Chosen;
}

bool Opt::optimize(bool Legacy) {
  std::optional<ToolOutputFile> Out;
  if (!NoOutput) {
    std::error_code Failure;
    Out.emplace(OutputName.empty() ? "-" : StringRef(OutputName), Failure, sys::fs::OF_None);
    if (Failure)
      return fail(Failure.message());
  } else if (!OutputName.empty()) {
    errs() << "WARNING: The -o (output filename) option is ignored when\nthe --disable-output option is used.\n";
  }
  raw_ostream *Stream = Out ? &Out->os() : nullptr;
  if (!chooseTarget() || !(Legacy ? runLegacyManager(Stream) : runNewManager(Stream)))
    return false;
  // Before LLVM 23, the first error ends the job.
  if (Context->getDiagHandlerPtr()->HasErrors)
    return false;
  if (Out)
    Out->keep();
  return true;
}

bool Opt::runLegacyManager(raw_ostream *Out) {
  if (!chosenLevels().empty())
    return fail("Cannot use -O# with legacy PM.");
  legacy::PassManager Passes;
  addLibraryInfo(Passes, libraryInfo());
  Passes.add(createTargetTransformInfoWrapperPass(Machine ? Machine->getTargetIRAnalysis() : TargetIRAnalysis()));
  if (Machine)
    Passes.add(Machine->createPassConfig(Passes));
  // The option's parser offers only passes that can be created.
  for (const PassInfo *Named : LegacyPasses) {
    Passes.add(Named->createPass());
    if (VerifyEach)
      Passes.add(createVerifierPass());
  }
  if (!NoVerify && !VerifyEach)
    Passes.add(createVerifierPass());
  if (Out)
    Passes.add(AsText ? createPrintModulePass(*Out, "", TextUseLists) : createBitcodeWriterPass(*Out, BitcodeUseLists));
  cl::PrintOptionValues();
  Passes.run(*Unit);
  return true;
}

bool Opt::runNewManager(raw_ostream *Out) {
  if (legacy::debugPassSpecified())
    return fail("-debug-pass does not work with the new PM, either use -debug-pass-manager, or use the legacy PM");
  SmallVector<StringRef> Chosen = chosenLevels();
  if (Chosen.size() > 1)
    return fail("Cannot specify multiple -O#");
  if (!Chosen.empty() && Pipeline.getNumOccurrences())
    return fail("Cannot specify -O# and --passes=/--foo-pass, use -passes='default<O#>,other-pass'");
  std::string Wanted = Chosen.empty() ? Pipeline.getValue() : ("default<" + Chosen.front() + ">").str();

  Analyses All;
  PassInstrumentationCallbacks Callbacks;
  PrintPassOptions Tracing;
  Tracing.SkipAnalyses = TraceManager == Trace::Quiet;
  Tracing.Verbose = TraceManager == Trace::Verbose;
  StandardInstrumentations Instruments(*Context, TraceManager != Trace::Off, VerifyEach && !NoVerify, Tracing);
  Instruments.registerCallbacks(Callbacks, &All.Modules);
  PipelineTuningOptions Tuning;
  Tuning.LoopUnrolling = !NoUnrolling;
  PassBuilder Builder(Machine, Tuning, std::nullopt, &Callbacks);

  AAManager Aliases;
  if (Error Problem = Builder.parseAAPipeline(Aliases, AliasAnalyses))
    return fail("opt: " + toString(std::move(Problem)));
  All.Functions.registerPass([&] { return std::move(Aliases); });
  All.Functions.registerPass([&] { return TargetLibraryAnalysis(libraryInfo()); });
  registerAnalyses(All, Builder, /*ForMachineCode=*/false);

  ModulePassManager Passes;
  if (!Wanted.empty())
    if (Error Problem = Builder.parsePassPipeline(Passes, Wanted))
      return fail("opt: " + toString(std::move(Problem)));
  if (!NoVerify)
    Passes.addPass(VerifierPass());
  if (Out && AsText)
    Passes.addPass(PrintModulePass(*Out, "", TextUseLists));
  else if (Out)
    Passes.addPass(BitcodeWriterPass(*Out, BitcodeUseLists));
  cl::PrintOptionValues();

  if (!PrintPipelinePasses) {
    Passes.run(*Unit, All.Modules);
    return true;
  }
  std::string Spelling = printPipeline(Passes, Callbacks);
  ModulePassManager Reparsed;
  if (!TrustSpelling)
    if (Error Problem = Builder.parsePassPipeline(Reparsed, Spelling))
      return fail("Could not parse dumped pass pipeline: " + toString(std::move(Problem)));
  return true;
}

} // namespace

Tool *makeOpt() { return new Opt; }

} // namespace wavecheck
