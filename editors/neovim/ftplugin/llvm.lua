-- Prepares a buffer of LLVM IR.

require('wavecheck.buffer').open('llvm_ir')
