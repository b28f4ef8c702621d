// The parts of a job that are the same for `llc` and `opt`.

#include "driver.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBuffer.h"
#if LLVM_VERSION_MAJOR >= 22
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#endif

namespace wavecheck {

Expected<RemarksFile> Driver::createContext() {
  Context = new LLVMContext;
  Context->setDiscardValueNames(DiscardNames);
  return setupLLVMOptimizationRemarks(*Context, RemarksName, RemarksFilter, RemarksFormat, RemarksHotness,
                                      RemarksThreshold);
}

std::unique_ptr<MemoryBuffer> Driver::readInput(SMDiagnostic &Problem) const {
  StringRef Name = InputName;
  for (const Overlay &Given : ArrayRef(invocation().Overlays, invocation().OverlayCount))
    if (Name == Given.Name)
      return MemoryBuffer::getMemBufferCopy(Given.Content, Name == "-" ? "<stdin>" : Name);

  // A volatile file is read, not mapped. A mapping would outlive the job.
  auto File = MemoryBuffer::getFile(Name, /*IsText=*/true, /*RequiresNullTerminator=*/true, /*IsVolatile=*/true);
  if (File)
    return std::move(*File);
  Problem = SMDiagnostic(Name, SourceMgr::DK_Error, "Could not open input file: " + File.getError().message());
  return nullptr;
}

std::string Driver::tripleFor(StringRef Own) const {
  return TripleName.empty() ? Own.str() : Triple::normalize(TripleName);
}

void Driver::overrideTriple() const { Unit->setTargetTriple(Triple(tripleFor(Unit->getTargetTriple().str()))); }

bool Driver::asksForTargetHelp() {
  std::vector<std::string> Features = codegen::getMAttrs();
  if (LLVM_VERSION_MAJOR < 23)
    Features.resize(1);
  return codegen::getCPUStr() == "help" || is_contained(Features, "help");
}

TargetOptions Driver::targetOptions() const {
  return Machine ? Machine->Options : codegen::InitTargetOptionsFromCodeGenFlags(Unit->getTargetTriple());
}

TargetLibraryInfoImpl Driver::libraryInfo() const {
#if LLVM_VERSION_MAJOR >= 22
  TargetLibraryInfoImpl Library(Unit->getTargetTriple(), targetOptions().VecLib);
#else
  TargetLibraryInfoImpl Library(Unit->getTargetTriple());
#endif
  if (NoLibCalls)
    Library.disableAllFunctions();
  return Library;
}

#if LLVM_VERSION_MAJOR >= 22
// Both pass managers describe the runtime library with the same arguments.
template <typename Info> static Info *runtimeLibrary(const Triple &Target, const TargetOptions &Options) {
  return new Info(Target, Options.ExceptionModel, Options.FloatABIType, Options.EABIVersion, Options.MCOptions.ABIName,
                  Options.VecLib);
}
#endif

void Driver::addLibraryInfo(legacy::PassManager &Passes, const TargetLibraryInfoImpl &Library) const {
  Passes.add(new TargetLibraryInfoWrapperPass(Library));
#if LLVM_VERSION_MAJOR >= 22
  const Triple &Target = Machine ? Machine->getTargetTriple() : Unit->getTargetTriple();
  Passes.add(runtimeLibrary<RuntimeLibraryInfoWrapper>(Target, targetOptions()));
#endif
}

void Driver::registerAnalyses(Analyses &All, PassBuilder &Builder, bool ForMachineCode) const {
#if LLVM_VERSION_MAJOR >= 22
  if (Machine)
    All.Modules.registerPass(
        [&] { return std::move(*runtimeLibrary<RuntimeLibraryAnalysis>(Unit->getTargetTriple(), Machine->Options)); });
#endif
  Builder.registerModuleAnalyses(All.Modules);
  Builder.registerCGSCCAnalyses(All.SCCs);
  Builder.registerFunctionAnalyses(All.Functions);
  Builder.registerLoopAnalyses(All.Loops);
  if (ForMachineCode)
    Builder.registerMachineFunctionAnalyses(All.MachineFunctions);
  Builder.crossRegisterProxies(All.Loops, All.Functions, All.SCCs, All.Modules,
                               ForMachineCode ? &All.MachineFunctions : nullptr);
}

std::string printPipeline(ModulePassManager &Passes, PassInstrumentationCallbacks &Callbacks) {
  std::string Spelling;
  raw_string_ostream Stream(Spelling);
  Passes.printPipeline(Stream, [&](StringRef Class) {
    StringRef Name = Callbacks.getPassNameForClassName(Class);
    return Name.empty() ? Class : Name;
  });
#if LLVM_VERSION_MAJOR >= 23
  printFormattedPipelinePasses(outs(), Spelling, *PrintPipelinePasses);
#else
  outs() << Spelling;
#endif
  outs() << '\n';
  return Spelling;
}

void requireEmbedded(StringRef Target) {
  if (isForeign(Target))
    notEmbedded("the target `" + Target + "`");
}

} // namespace wavecheck
