((embedded_ir) @injection.content
  (#set! injection.language "llvm_ir"))

((comment) @injection.content
  (#set! injection.language "llvm_test"))
