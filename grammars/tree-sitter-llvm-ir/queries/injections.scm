((comment) @injection.content
  (#set! injection.language "llvm_test"))
