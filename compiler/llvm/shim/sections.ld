/* Gathers the sections of the sealed object. The final link marks each `wavecheck_*` section with `__start_` and
   `__stop_` symbols, through which the worker finds it. */
SECTIONS {
  .text 0 : { *(.text.startup .text.startup.*) *(.text.unlikely .text.unlikely.*) *(.text .text.*) }
  .data.rel.ro 0 : { *(.data.rel.ro .data.rel.ro.*) }
  wavecheck_constructors 0 : { KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*))) KEEP(*(.init_array)) }
  wavecheck_data 0 : { *(.data .data.*) }
  wavecheck_bss 0 : { *(.bss .bss.*) *(COMMON) }
  /* A thread-local section gets no such symbols, so two variables of entry.cpp mark its ends. */
  .tdata.wavecheck 0 : { *(wavecheck_first_local) *(.tdata .tdata.* .tbss .tbss.*) *(wavecheck_last_local) }
  /* Nothing unwinds: LLVM is built without exceptions. */
  /DISCARD/ : { *(.eh_frame .gcc_except_table .gcc_except_table.* .llvm_addrsig .llvm.call-graph-profile) }
}
