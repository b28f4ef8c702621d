" Colours a test of llvm-mc as assembly. The server colours its directives.

runtime! syntax/asm.vim
