// Sends LLVM's requests for a register's aliases to src/worker/aliases.rs.

#include "llvm/MC/MCRegisterInfo.h"

using namespace llvm;

extern "C" {

// ArrayRef<MCPhysReg>, as it is returned.
struct Registers {
  const MCPhysReg *Start;
  size_t Count;
};

Registers wavecheck_aliases(const MCRegisterDesc *, const MCRegisterInfo *, unsigned,
                            Registers (*)(const MCRegisterInfo *, unsigned));

// MCRegisterInfo::getCachedAliasesOf(MCRegister) const
Registers __real__ZNK4llvm14MCRegisterInfo18getCachedAliasesOfENS_10MCRegisterE(const MCRegisterInfo *, unsigned);

Registers __wrap__ZNK4llvm14MCRegisterInfo18getCachedAliasesOfENS_10MCRegisterE(const MCRegisterInfo *Info,
                                                                                unsigned Register) {
  return wavecheck_aliases(&Info->get(MCRegister()), Info, Register,
                           __real__ZNK4llvm14MCRegisterInfo18getCachedAliasesOfENS_10MCRegisterE);
}
}
