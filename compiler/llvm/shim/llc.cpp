// The embedded `llc`. Tests match the real tool's messages, so those are spelt as it spells them.

#include "driver.h"

#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineVerifier.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/WithColor.h"
#include "llvm/Target/CGPassBuilderOption.h"
#include "llvm/Target/TargetLoweringObjectFile.h"
#include "llvm/TargetParser/Host.h"

namespace wavecheck {
namespace {

raw_ostream &error() { return WithColor::error(errs(), "llc"); }

bool fail(const Twine &Message) {
  error() << Message << '\n';
  return false;
}

[[noreturn]] void quit(const Twine &Message) {
  fail(Message);
  endJob(1);
}

// Prints every diagnostic and carries on, where LLVM's default stops at the first error.
struct Reporter : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (auto *Located = dyn_cast<DiagnosticInfoSrcMgr>(&Info)) {
      Located->getSMDiag().print(nullptr, errs());
      if (Located->isInlineAsmDiag() && Located->getLocCookie())
        WithColor::note() << "!srcloc = " << Located->getLocCookie() << "\n";
    } else if (auto *Remark = dyn_cast<DiagnosticInfoOptimizationBase>(&Info); !Remark || Remark->isEnabled()) {
      DiagnosticPrinterRawOStream Printer(errs() << LLVMContext::getDiagnosticMessagePrefix(Info.getSeverity()) << ": ");
      Info.print(Printer);
      errs() << "\n";
    }
    return true;
  }
};

class Llc final : public Driver {
  cl::opt<char> Level{"O", cl::Prefix, cl::init('2'), cl::desc("The optimization level, from -O0 to -O3")};
  cl::opt<std::string> Language{"x", cl::desc("The language of the input: ir or mir")};
  cl::list<std::string> RunPasses{"run-pass", cl::value_desc("pass-name"),
                                  cl::desc("Run only these machine passes, separated by commas")};
  cl::opt<bool> NewManager{"enable-new-pm", cl::desc("Generate code with the new pass manager")};
  cl::opt<bool> TraceManager{"debug-pass-manager", cl::Hidden, cl::desc("Trace the new pass manager")};
  cl::opt<RegAllocType, false, RegAllocTypeParser> Allocator{"regalloc-npm", cl::Hidden, cl::init(RegAllocType::Unset),
                                                             cl::desc("The new pass manager's register allocator")};
  cl::opt<bool> Verbose{"asm-verbose", cl::init(true), cl::desc("Put comments in the assembly")};
  cl::opt<bool> Encodings{"show-mc-encoding", cl::Hidden, cl::desc("Show the bytes of each instruction")};
  cl::opt<bool> KeepComments{"preserve-as-comments", cl::Hidden, cl::init(true),
                             cl::desc("Keep the comments of inline assembly")};
  cl::opt<bool> DwarfDirectory{"dwarf-directory", cl::Hidden, cl::desc("Name the directory in .file directives")};
  cl::opt<std::string> DwoName{"split-dwarf-file", cl::desc("The .dwo file that the debug information refers to")};
  cl::opt<std::string> DwoOutputName{"split-dwarf-output", cl::value_desc("filename"),
                                     cl::desc("Where to write the .dwo file")};
  cl::list<std::string> IncludeDirectories{"I", cl::desc("Where inline assembly finds included files")};

  std::unique_ptr<MIRParser> MachineCode;
  bool AssemblerFailed = false;

  void createMachine(StringRef ModuleTriple);
  bool load();
  std::string outputName() const;
  bool compile();
  SmallVector<StringRef> namedPasses() const;
  bool addNamedPasses(legacy::PassManager &Passes, MachineModuleInfoWrapperPass *Info, raw_ostream &Out);
  bool runLegacyManager(raw_pwrite_stream &Out, raw_pwrite_stream *Dwo);
  bool runNewManager(raw_pwrite_stream &Out, raw_pwrite_stream *Dwo);

public:
  Llc();
  const char *overview() const override { return "llvm system compiler\n"; }
  int run() override;
};

// A pass must be registered before `-run-pass`, `-stop-after` and the like can name it.
Llc::Llc() {
  for (auto Register :
       {initializeCore, initializeCodeGen, initializeScalarOpts, initializeTransformUtils, initializeVectorization,
        initializeExpandReductionsPass, initializeHardwareLoopsLegacyPass, initializeLowerIntrinsicsPass,
        initializePostInlineEntryExitInstrumenterPass, initializeReplaceWithVeclibLegacyPass,
        initializeScavengerTestPass, initializeUnreachableBlockElimLegacyPassPass})
    Register(*PassRegistry::getPassRegistry());
  if (LLVM_VERSION_MAJOR >= 23)
    initializeIPO(*PassRegistry::getPassRegistry());
  cl::AddExtraVersionPrinter(TargetRegistry::printRegisteredTargetsForVersion);
}

int Llc::run() {
  if (!Pipeline.empty() && !namedPasses().empty()) {
    errs() << "The `llc -run-pass=...` syntax for the new pass manager is not supported, please use "
              "`llc -passes=<pipeline>` (or the `-p` alias for a more concise version).\n";
    return 1;
  }
  Expected<RemarksFile> Remarks = createContext();
  if (!Remarks)
    quit(toString(createFileError(RemarksName, Remarks.takeError())));
  Context->setDiagnosticHandler(std::make_unique<Reporter>());
  if (!is_contained({"", "ir", "mir"}, StringRef(Language)))
    quit("input language must be '', 'IR' or 'MIR'");
  if (!CodeGenOpt::parseLevel(Level))
    quit("invalid optimization level.");

  if (asksForTargetHelp())
    createMachine("");
  else if (!load() || !compile())
    return 1;
  if (*Remarks)
    (*Remarks)->keep();
  return 0;
}

void Llc::createMachine(StringRef ModuleTriple) {
  std::string Name = tripleFor(ModuleTriple), Arch = codegen::getMArch(), Problem;
  if (Name.empty() && Arch.empty())
    notEmbedded("the host's target, which `llc` uses when neither `-mtriple` nor the module names one");
  Triple Target(Name.empty() ? sys::getDefaultTargetTriple() : Name);
  const llvm::Target *Backend = TargetRegistry::lookupTarget(Arch, Target, Problem);
  if (!Backend) {
    requireEmbedded(Arch.empty() ? Name : Arch);
    quit(Problem);
  }

  TargetOptions Options = codegen::InitTargetOptionsFromCodeGenFlags(Target);
  Options.BinutilsVersion = TargetMachine::parseBinutilsVersion("");
  MCTargetOptions &Assembler = Options.MCOptions;
  Assembler.AsmVerbose = Verbose;
  Assembler.IASSearchPaths = IncludeDirectories;
  Assembler.PreserveAsmComments = KeepComments;
  Assembler.ShowMCEncoding = Encodings;
  Assembler.SplitDwarfFile = DwoName;
  Assembler.MCUseDwarfDirectory = !DwarfDirectory.getNumOccurrences() ? MCTargetOptions::DefaultDwarfDirectory
                                  : DwarfDirectory                    ? MCTargetOptions::EnableDwarfDirectory
                                                                      : MCTargetOptions::DisableDwarfDirectory;
  Machine = Backend->createTargetMachine(Target, codegen::getCPUStr(), codegen::getFeaturesStr(), Options,
                                         codegen::getExplicitRelocModel(), codegen::getExplicitCodeModel(),
                                         *CodeGenOpt::parseLevel(Level));
}

// Reads the module. Machine functions are read later, once there is a place to put them.
bool Llc::load() {
  // The parser needs the data layout as soon as it has seen the triple, so that is when the target is chosen.
  auto Layout = [&](StringRef ModuleTriple, StringRef) -> std::optional<std::string> {
    createMachine(ModuleTriple);
    return Machine->createDataLayout().getStringRepresentation();
  };
  SMDiagnostic Problem;
  if (std::unique_ptr<MemoryBuffer> Source = readInput(Problem)) {
    if (Language.empty() ? StringRef(InputName).ends_with(".mir") : Language == "mir") {
      MachineCode = createMIRParser(std::move(Source), *Context, [](Function &F) { setAttributes(F); });
      Unit = MachineCode ? MachineCode->parseIRModule(Layout).release() : nullptr;
    } else {
      Unit = parseIR(*Source, Problem, *Context, ParserCallbacks(Layout)).release();
    }
  }
  if (!Unit) {
    Problem.print("llc", error());
    return false;
  }
  overrideTriple();
  if (auto Model = Unit->getCodeModel(); Model && !codegen::getExplicitCodeModel())
    Machine->setCodeModel(*Model);
  return true;
}

std::string Llc::outputName() const {
  CodeGenFileType Type = codegen::getFileType();
  if (!OutputName.empty())
    return OutputName;
  if (InputName == "-" || Type == CodeGenFileType::Null)
    return "-";
  StringRef Stem = InputName;
  for (StringRef Extension : {".ll", ".bc", ".mir"})
    if (Stem.consume_back(Extension))
      break;
  return Stem.str() + (Type == CodeGenFileType::ObjectFile ? ".o" : ".s");
}

bool Llc::compile() {
  std::error_code Failure;
  ToolOutputFile Out(outputName(), Failure, sys::fs::OF_None);
  if (Failure)
    quit(Failure.message());
  std::optional<ToolOutputFile> Dwo;
  if (!DwoOutputName.empty()) {
    Dwo.emplace(DwoOutputName, Failure, sys::fs::OF_None);
    if (Failure)
      quit("'" + DwoOutputName + "': " + Failure.message());
  }
  Machine->Options.ObjectFilenameForDebug = Out.outputFilename();
  Machine->Options.VerifyArgABICompliance = false;

  if (!NoVerify && verifyModule(*Unit, &errs()))
    quit("'" + (InputName == "-" ? "<stdin>" : StringRef(InputName)) + "': input module cannot be verified");
  setAttributes(*Unit);

  // The real tool cannot seek in a pipe, so it holds back all but assembly, and prints none of it after an error.
  SmallString<0> HeldBack;
  raw_svector_ostream Holder(HeldBack);
  bool Streamed = codegen::getFileType() == CodeGenFileType::AssemblyFile;
  raw_pwrite_stream &Stream = Streamed ? static_cast<raw_pwrite_stream &>(Out.os()) : Holder;
  raw_pwrite_stream *DwoStream = Dwo ? &Dwo->os() : nullptr;
  if (!(NewManager || !Pipeline.empty() ? runNewManager(Stream, DwoStream) : runLegacyManager(Stream, DwoStream)))
    return false;
  Out.os() << HeldBack;
  Out.keep();
  if (Dwo)
    Dwo->keep();
  return true;
}

SmallVector<StringRef> Llc::namedPasses() const {
  SmallVector<StringRef> Names;
  for (StringRef List : RunPasses)
    List.split(Names, ',', /*MaxSplit=*/-1, /*KeepEmpty=*/false);
  return Names;
}

// The pipeline of `-run-pass`: the named passes, and then the MIR printer.
bool Llc::addNamedPasses(legacy::PassManager &Passes, MachineModuleInfoWrapperPass *Info, raw_ostream &Out) {
  if (!MachineCode)
    return fail("run-pass is for .mir file only.");
  if (TargetPassConfig::hasLimitedCodeGenPipeline())
    return fail("run-pass cannot be used with " + TargetPassConfig::getLimitedCodeGenPipelineReason() + ".");

  TargetPassConfig *Config = Machine->createPassConfig(Passes);
  Config->setDisableVerify(NoVerify);
  Passes.add(Config);
  Passes.add(Info);
  Config->printAndVerify("");
  for (StringRef Name : namedPasses()) {
    if (Name == "none")
      continue;
    const PassInfo *Known = PassRegistry::getPassRegistry()->getPassInfo(Name);
    if (!Known)
      return fail("run-pass " + Name + " is not registered.");
    if (!Known->getNormalCtor())
      return fail("cannot create pass: " + Known->getPassName());
    Pass *Named = Known->createPass();
    // The manager frees a pass that it has already, so the name is taken first.
    std::string Banner = ("After " + Named->getPassName()).str();
    Config->addMachinePrePasses();
    Passes.add(Named);
    Config->addMachinePostPasses(Banner);
  }
  Config->setInitialized();
  Passes.add(createPrintMIRPass(Out));
  Passes.add(createFreeMachineFunctionPass());
  return true;
}

bool Llc::runLegacyManager(raw_pwrite_stream &Out, raw_pwrite_stream *Dwo) {
  legacy::PassManager Passes;
  addLibraryInfo(Passes, libraryInfo());
  auto *Info = new MachineModuleInfoWrapperPass(Machine);
  MCContext &Assembler = Info->getMMI().getContext();
  Assembler.setDiagnosticHandler([this](const SMDiagnostic &Problem, auto &&...) {
    fail(Problem.getMessage());
    AssemblerFailed = true;
  });

  if (!namedPasses().empty()) {
    if (!addNamedPasses(Passes, Info, Out))
      return false;
  } else if (Machine->addPassesToEmitFile(Passes, Out, Dwo, codegen::getFileType(), NoVerify, Info) &&
             !AssemblerFailed) {
    quit("target does not support generation of this file type");
  }
  Machine->getObjFileLowering()->Initialize(Assembler, *Machine);
  if (MachineCode && MachineCode->parseMachineFunctions(*Unit, Info->getMMI()))
    return false;
  cl::PrintOptionValues();
  Passes.run(*Unit);
  return !Context->getDiagHandlerPtr()->HasErrors && !AssemblerFailed;
}

bool Llc::runNewManager(raw_pwrite_stream &Out, raw_pwrite_stream *Dwo) {
  if (!Pipeline.empty() && TargetPassConfig::hasLimitedCodeGenPipeline())
    return fail("--passes cannot be used with " + TargetPassConfig::getLimitedCodeGenPipelineReason() + ".");
  if (!Pipeline.empty() && !MachineCode)
    return fail("-passes is for .mir file only.");
  bool VerifyAtEnds = !NoVerify && !VerifyEach;

  MachineModuleInfo Info(Machine);
  if (LLVM_VERSION_MAJOR >= 23)
    Machine->getObjFileLowering()->Initialize(Info.getContext(), *Machine);
  PassInstrumentationCallbacks Callbacks;
  StandardInstrumentations Instruments(*Context, TraceManager, VerifyEach && !NoVerify);
  registerCodeGenCallback(Callbacks, *Machine);
  Analyses All;
  PassBuilder Builder(Machine, PipelineTuningOptions(), std::nullopt, &Callbacks);
#if LLVM_VERSION_MAJOR >= 22
  All.Functions.registerPass([&] { return TargetLibraryAnalysis(libraryInfo()); });
#endif
  All.Modules.registerPass([&] { return MachineModuleAnalysis(Info); });
  registerAnalyses(All, Builder, /*ForMachineCode=*/true);
  Instruments.registerCallbacks(Callbacks, &All.Modules);

  ModulePassManager Passes;
  ExitOnError OrExit;
  if (Pipeline.empty()) {
    CGPassBuilderOption Options = getCGPassBuilderOption();
    Options.DebugPM = TraceManager;
    Options.DisableVerify = !VerifyAtEnds;
    Options.RegAlloc = Allocator;
#if LLVM_VERSION_MAJOR >= 23
    OrExit(Machine->buildCodeGenPipeline(Passes, All.Modules, Out, Dwo, codegen::getFileType(), Options,
                                         Info.getContext(), &Callbacks));
#else
    OrExit(Machine->buildCodeGenPipeline(Passes, Out, Dwo, codegen::getFileType(), Options, &Callbacks));
#endif
  } else {
    OrExit(Builder.parsePassPipeline(Passes, Pipeline));
    MachineFunctionPassManager Printing;
    if (VerifyAtEnds)
      Printing.addPass(MachineVerifierPass());
    Printing.addPass(PrintMIRPass(Out));
    FunctionPassManager EachFunction;
    EachFunction.addPass(createFunctionToMachineFunctionPassAdaptor(std::move(Printing)));
    Passes.addPass(PrintMIRPreparePass(Out));
    Passes.addPass(createModuleToFunctionPassAdaptor(std::move(EachFunction)));
  }

  if (PrintPipelinePasses) {
    printPipeline(Passes, Callbacks);
    return true;
  }
  if (MachineCode && MachineCode->parseMachineFunctions(*Unit, All.Modules))
    return false;
  cl::PrintOptionValues();
  Passes.run(*Unit, All.Modules);
  if (Context->getDiagHandlerPtr()->HasErrors)
    endJob(1);
  return true;
}

} // namespace

Tool *makeLlc() { return new Llc; }

} // namespace wavecheck
