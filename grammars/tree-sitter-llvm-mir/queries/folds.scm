[(ir_module) (body) (field)] @fold
