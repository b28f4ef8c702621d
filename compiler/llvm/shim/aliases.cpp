// Sends LLVM's requests for a register's aliases to src/worker/aliases.rs.

#include "llvm/MC/MCRegisterInfo.h"

using namespace llvm;

// The linker wraps the method by its symbol alone, so a change of its signature or of the layout of its types must
// fail here. The method is private, and only an explicit instantiation may name it.
template <ArrayRef<MCPhysReg> (MCRegisterInfo::*)(MCRegister) const> struct Wrapped {};
template struct Wrapped<&MCRegisterInfo::getCachedAliasesOf>;
static_assert(std::is_same_v<MCPhysReg, uint16_t>);
static_assert(std::is_trivially_copyable_v<MCRegister> && sizeof(MCRegister) == sizeof(uint32_t));
#define SYMBOL "_ZNK4llvm14MCRegisterInfo18getCachedAliasesOfENS_10MCRegisterE"

ArrayRef<MCPhysReg> realAliases(const MCRegisterInfo *, MCRegister) asm("__real_" SYMBOL);
ArrayRef<MCPhysReg> keptAliases(const MCRegisterInfo *, MCRegister) asm("__wrap_" SYMBOL);

struct Registers {
  const MCPhysReg *Start;
  size_t Count;
};

extern "C" Registers wavecheck_aliases(const MCRegisterDesc *, const MCRegisterInfo *, uint32_t,
                                       Registers (*)(const MCRegisterInfo *, uint32_t));

ArrayRef<MCPhysReg> keptAliases(const MCRegisterInfo *Info, MCRegister Register) {
  auto Compute = [](const MCRegisterInfo *Info, uint32_t Register) {
    ArrayRef<MCPhysReg> Aliases = realAliases(Info, Register);
    return Registers{Aliases.data(), Aliases.size()};
  };
  Registers Kept = wavecheck_aliases(&Info->get(MCRegister()), Info, Register.id(), Compute);
  return {Kept.Start, Kept.Count};
}
