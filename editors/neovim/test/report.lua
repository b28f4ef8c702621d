-- Cases for the way from a report to a test: the graph, extraction, reduction and the debugger.

local Editor = require('editor')
local same = Editor.same

local cases = {}

local REPORT = {
  'target triple = "amdgpu9.00-amd-amdpal"',
  'define amdgpu_ps void @spin(i32 %n) {',
  '  br label %again',
  'again:',
  '  %i = phi i32 [ 0, %0 ], [ %j, %again ]',
  '  store volatile i32 %i, ptr addrspace(1) null',
  '  %j = add i32 %i, 1',
  '  %more = icmp ult i32 %j, %n',
  '  br i1 %more, label %again, label %finished',
  'finished:',
  '  ret void',
  '}',
}

---An editor whose buffer has no RUN line, and whose compiler is LLVM's own.
---@return test.Editor
local function open_report()
  local editor = Editor.open()
  editor:type((':Wavecheck toolchain %s<CR>'):format(vim.env.WAVECHECK_TEST_LLVM_BIN))
  Editor.wait('the build', function()
    return not Editor.has(editor:eval('(vim.b.wavecheck_status or {}).compiler or "embedded"'), 'embedded')
  end)
  editor:eval('vim.api.nvim_buf_set_lines(0, 0, -1, false, ...)', REPORT)
  editor:wait_for_verdict('unresolved')
  editor:go_to('= icmp')
  return editor
end

cases['the graph of a report marks a divergent loop, and leads to its blocks'] = function()
  local editor = open_report()
  editor:type(':Wavecheck cfg<CR>')
  editor:wait_for_window('loop header, divergent branch')
  editor:type('/finished<CR><CR>')
  Editor.wait('the block', function()
    return editor:eval('vim.api.nvim_get_current_line()') == 'finished:'
  end)
end

cases['a report is debugged in gdb, and reduced'] = function()
  local editor = open_report()
  local test_win = editor:eval('vim.api.nvim_get_current_win()')
  editor:type(':Wavecheck debug<CR>')
  editor:wait_for_window('(gdb)')
  editor:type('run<CR>')
  editor:wait_for_window('exited normally')
  editor:type('<C-\\><C-n>:bwipeout!<CR>')
  same(editor:eval('vim.api.nvim_get_current_win()'), test_win)

  editor:type(':Wavecheck reduce global_store<CR>')
  editor:wait_for_window('; CHECK-LABEL: spin:')
  same(editor:eval('vim.fn.expand("%:t")'):match('%-reduced%.ll$'), '-reduced.ll')
end

return cases
