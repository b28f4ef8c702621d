// Prints the backend's tables of opcodes, register classes and subregister indices.

#include "job.h"

#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace wavecheck;

#if LLVM_VERSION_MAJOR >= 23
// The backend's own headers are not installed.
namespace llvm::AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(unsigned Opcode, int16_t Index);
} // namespace llvm::AMDGPU
#endif

// The fields are the role, the register class, the operand that it is tied to, and the number of its name.
static void printOperand(const TargetInstrInfo &TII, const TargetRegisterInfo &TRI, const MCInstrDesc &Desc,
                         unsigned Index) {
  const MCOperandInfo &Info = Desc.operands()[Index];
#if LLVM_VERSION_MAJOR >= 22
  int Class = Info.RegClass < 0 ? -1 : TII.getOpRegClassID(Info);
#else
  int Class = Info.RegClass;
#endif
  if (Index < Desc.getNumDefs())
    outs() << (Desc.getOperandConstraint(Index, MCOI::EARLY_CLOBBER) < 0 ? " result" : " early-result");
  else if (Class >= 0 && Info.OperandType >= MCOI::OPERAND_FIRST_TARGET)
    outs() << " source";
  else if (Class >= 0 || Info.isGenericType())
    outs() << " register";
  else if (Info.OperandType == MCOI::OPERAND_PCREL)
    outs() << " target";
  else
    outs() << (Info.OperandType == MCOI::OPERAND_UNKNOWN ? " other" : " immediate");
  outs() << ',' << (Class < 0 ? "" : StringRef(TRI.getRegClassName(TRI.getRegClass(Class))).lower()) << ','
         << Desc.getOperandConstraint(Index, MCOI::TIED_TO) << ',';
#if LLVM_VERSION_MAJOR >= 23
  outs() << static_cast<unsigned>(AMDGPU::getOperandIdxName(Desc.getOpcode(), Index));
#endif
}

// An operand's class depends on the GPU, through the size of its waves and the alignment of its tuples.
extern "C" void wavecheck_print_tables(Text Gpu) {
  Triple TT("amdgcn-amd-amdhsa");
  std::string Error;
  const Target *Backend = TargetRegistry::lookupTarget("", TT, Error);
  TargetMachine *TM = Backend->createTargetMachine(TT, Gpu, "", TargetOptions(), std::nullopt);
  LLVMContext Context;
  Module M("", Context);
  Function *F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false), Function::ExternalLinkage, "f", M);
  const TargetInstrInfo &TII = *TM->getSubtargetImpl(*F)->getInstrInfo();
  const TargetRegisterInfo &TRI = *TM->getSubtargetImpl(*F)->getRegisterInfo();

  for (unsigned Class = 0; Class < TRI.getNumRegClasses(); ++Class)
    if (TRI.getRegClass(Class)->isAllocatable())
      outs() << "class " << StringRef(TRI.getRegClassName(TRI.getRegClass(Class))).lower() << '\n';
  for (unsigned Index = 1; Index < TRI.getNumSubRegIndices(); ++Index)
    outs() << "subregister " << TRI.getSubRegIndexName(Index) << '\n';
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode) {
    // The others are the encodings of these for each generation, which MIR does not use.
    const MCInstrDesc &Desc = TII.get(Opcode);
    if (!Desc.isPseudo())
      continue;
    outs() << "opcode " << TII.getName(Opcode);
    for (unsigned Index = 0; Index < Desc.getNumOperands(); ++Index)
      printOperand(TII, TRI, Desc, Index);
    outs() << '\n';
  }
  outs().flush();
}
