-- Cases for diagnostics and for regeneration on save.

local Editor = require('editor')
local has, same, wait = Editor.has, Editor.same, Editor.wait

local cases = {}

local slow = { settings = { llvmBin = vim.env.TEST_SLOW_BIN } }

---Opens the example, and saves an edit while the compiler is stalled.
---@param command string
---@return test.Editor
local function save_slowly(command)
  local editor = Editor.open(slow)
  Editor.hold_compiler(true)
  editor:change('= xor', '= and')
  editor:type(command)
  editor:wait_for_file('= and')
  assert(has(editor:disk(), 'v_xor_b32'), 'the checks cannot be ready yet')
  return editor
end

cases['a stale test is diagnosed, hovered, edited and written with checks that pass FileCheck'] = function()
  local editor = Editor.open()
  assert(not editor:file_passes(), 'the example must be stale')
  local errors
  wait('errors', function()
    errors = editor:eval('vim.diagnostic.get(1, { severity = vim.diagnostic.severity.ERROR })')
    return #errors > 0
  end)
  table.sort(errors, function(a, b)
    return a.lnum < b.lnum
  end)
  same(errors[1].lnum + 1, editor:line_of('v_add_f32'))
  assert(has(errors[1].message, 'v_sub_f32'), errors[1].message)

  editor:go_to('define i32 @clamp_index')
  editor:type('f@lK')
  editor:wait_for_window('v_min_u32')

  editor:change('= xor', '= and')
  editor:type(':write<CR>')
  editor:wait_for_file('v_and_b32')
  assert(editor:file_passes())
  editor:wait_for_verdict('pass')
  same(editor:eval('vim.diagnostic.get(1, { severity = vim.diagnostic.severity.ERROR })'), {})
end

cases['a test of llvm-mc is regenerated, and other text is not taken for one'] = function()
  local editor = Editor.open({ example = 'encode.s', settings = { llvmBin = vim.env.WAVECHECK_TEST_LLVM_BIN } })
  editor:type(':write<CR>')
  editor:wait_for_file('v_xor_b32_e32')
  assert(editor:file_passes())
  editor:type(':edit notes.txt<CR>')
  same(editor:eval('vim.bo.filetype'), 'text')
end

cases['a MIR test is regenerated'] = function()
  local editor = Editor.open({ example = 'select.mir' })
  editor:type(':write<CR>')
  editor:wait_for_file('V_OR_B32')
  assert(editor:file_passes())
end

cases['the warning about functions that were not edited comes after "written"'] = function()
  local editor = Editor.open()
  editor:type(':write<CR>')
  editor:wait_for_file('v_sub_f32')
  wait('the warning', function()
    return editor:messages():find('written\nwavecheck: [^\n]*regress')
  end)
end

cases['one undo takes back the checks and keeps the edit, even one made in the same command'] = function()
  local editor = Editor.open()
  local expected = editor:text():gsub('= xor', '= and')
  editor:type(':%s/= xor/= and/ | write<CR>')
  editor:wait_for_file('v_and_b32')
  editor:type('u')
  same(editor:text(), expected)
end

cases['a slow save is written again when the checks arrive, and one undo takes them back'] = function()
  local editor = save_slowly(':write<CR>')
  local saved = editor:disk()
  Editor.hold_compiler(false)
  editor:wait_for_file('v_and_b32')
  assert(editor:file_passes())
  same(editor:eval('vim.bo.modified'), false)
  editor:type('u')
  same(editor:text(), saved)
end

cases['typing after a slow save keeps the late checks out of the buffer, and the next write meets no conflict'] = function()
  local editor = save_slowly(':write<CR>')
  editor:change('= and', '= or')
  local typed = editor:text()
  Editor.hold_compiler(false)
  editor:wait_for_file('v_and_b32')
  assert(editor:file_passes())
  editor:type(':checktime<CR>')
  same(editor:text(), typed)
  editor:type(':write<CR>')
  editor:wait_for_file('v_lshl_or_b32')
  assert(not editor:messages():find('W1%d') and not has(editor:messages(), 'changed since'))
end

for _, command in ipairs({ ':wq', ':wqall' }) do
  cases[command .. ' waits for a slow compiler'] = function()
    local editor = save_slowly(command .. '<CR>')
    editor:wait_for_message('finishing the checks')
    Editor.hold_compiler(false)
    editor:wait_for_exit()
    assert(has(editor:disk(), 'v_and_b32'))
    assert(editor:file_passes())
  end
end

cases['CTRL-C quits at once, and the file still gets its checks'] = function()
  local editor = save_slowly(':wq<CR>')
  editor:wait_for_message('finishing the checks')
  pcall(editor.type, editor, '<C-c>')
  editor:wait_for_exit()
  assert(has(editor:disk(), 'v_xor_b32'))
  Editor.hold_compiler(false)
  editor:wait_for_file('v_and_b32')
  assert(editor:file_passes())
end

cases['a write keeps the checks of committed code, and says so without a prompt'] = function()
  local editor = Editor.open({ committed = true, in_terminal = true })
  editor:type('Go; typed<Esc>')
  local typed = editor:text()
  editor:type(':write<CR>')
  editor:wait_for_screen('1 function fails.*preview.*update')
  assert(not editor:is_at_prompt())
  same(editor:disk(), typed)
  assert(editor:messages():find('written\nwavecheck: [^\n]*:Wavecheck preview[^\n]*:Wavecheck update'))

  editor:change('= xor', '= and')
  editor:type(':write<CR>')
  editor:wait_for_file('v_and_b32')
  assert(has(editor:disk(), 'v_add_f32'))
  editor:type(':Wavecheck preview<CR>')
  editor:wait_for_window('v_sub_f32')
  editor:type('q:Wavecheck update<CR>')
  editor:wait_for_verdict('pass')
  same(select(2, editor:messages():gsub('function fails', '')), 1)
end

cases[':wq keeps the checks of committed code, and quits without a prompt'] = function()
  local editor = Editor.open({ committed = true, in_terminal = true })
  editor:type('Go; typed<Esc>')
  local typed = editor:text()
  editor:type(':wq<CR>')
  editor:wait_for_exit()
  same(editor:disk(), typed)
end

cases['autocommands and timers do not regenerate, even with format-on-save; mappings and scripts do'] = function()
  local editor = Editor.open()
  editor:type(':autocmd BufWritePre * lua vim.lsp.buf.format({ timeout_ms = 90000 })<CR>')
  for index, write in ipairs({
    ':autocmd InsertLeave * ++once ++nested write<CR>i<Esc>',
    ':call timer_start(50, { -> execute("write") })<CR>',
    ':lua vim.defer_fn(vim.cmd.write, 50)<CR>',
    ':lua vim.schedule(function() vim.cmd("write") end)<CR>',
  }) do
    editor:type(('Go; typed %d<Esc>%s'):format(index, write))
    editor:wait_for_file('; typed ' .. index)
    editor:wait_for_verdict('fail')
    assert(has(editor:text(), 'v_add_f32'), write)
  end
  editor:type(':lua vim.keymap.set("n", "S", function() vim.cmd.write() end)<CR>S')
  editor:wait_for_file('v_sub_f32')
  editor:change('= xor', '= and')
  editor:wait_for_verdict('fail')
  editor:eval('vim.cmd.write() and nil')
  editor:wait_for_file('v_and_b32')
end

cases['a write on the command line, or from Insert mode, regenerates'] = function()
  local compiled = 'lua vim.wait(90000, function() return #vim.diagnostic.get() > 0 end)'
  local editor = Editor.start({ arguments = { '-c', compiled, '-c', 'write' } })
  editor:wait_for_file('v_sub_f32')
  editor:change('= xor', '= and')
  editor:type('i<Cmd>write<CR>')
  editor:wait_for_file('v_and_b32')
end

for _, option in ipairs({ 'autowrite', 'autowriteall' }) do
  cases[("'%s' does not regenerate, and write commands still do"):format(option)] = function()
    local editor = Editor.open()
    editor:type((':set %s<CR>:nnoremap S <lt>Cmd>write<lt>CR><CR>'):format(option))
    local old = 'xor'
    for _, step in ipairs({ { 'and', ':wall<CR>' }, { 'xor', 'S' }, { 'and', ':write<CR>' } }) do
      local new, write = unpack(step)
      editor:change('= ' .. old, '= ' .. new)
      editor:wait_for_verdict('fail')
      editor:type(':!true<CR>')
      editor:wait_for_file('= ' .. new)
      assert(has(editor:disk(), ('v_%s_b32'):format(old)), 'the checks must stay')
      editor:type('Go; typed<Esc>' .. write)
      editor:wait_for_file(('v_%s_b32'):format(new))
      old = new
    end
  end
end

cases['writing a copy regenerates nothing'] = function()
  local editor = Editor.open()
  local stale = editor:text()
  editor:type(':write copy.ll<CR>')
  editor:wait_for_message('written')
  same(editor:text(), stale)
end

cases['checks that the server sends after the write gave up waiting are written too'] = function()
  local editor = Editor.open()
  local server = editor:eval('vim.api.nvim_get_proc_children(vim.fn.getpid())')
  local function signal(name)
    for _, pid in ipairs(server) do
      vim.uv.kill(pid, name)
    end
  end
  signal('sigstop')
  editor:type(':write<CR>')
  local written, problem = pcall(editor.wait_for_message, editor, 'written')
  signal('sigcont')
  assert(written, problem)
  editor:wait_for_file('v_sub_f32')
  assert(editor:file_passes())
end

cases['with updateOnSave off only :Wavecheck update regenerates'] = function()
  local editor = Editor.open({ settings = { updateOnSave = 'off' } })
  editor:change('= xor', '= and')
  editor:type(':write<CR>')
  editor:wait_for_file('= and')
  editor:wait_for_verdict('fail')

  editor:type(':Wavecheck update store_tag<CR>')
  wait('the new checks', function()
    return has(editor:text(), 'v_and_b32')
  end)
  assert(has(editor:text(), 'v_add_f32'), 'the other stale function must stay')
  editor:type(':Wavecheck update<CR>')
  editor:wait_for_verdict('pass')
  assert(has(editor:disk(), 'v_xor_b32'), 'an update does not write')
end

cases['a test that does not compile is written as it is'] = function()
  local editor = Editor.open()
  editor:change('= xor', '= xyzzy')
  local typed = editor:text()
  editor:type(':write<CR>')
  editor:wait_for_file('xyzzy')
  wait('the syntax error', function()
    return #editor:eval('vim.diagnostic.get(1, { lnum = ..., severity = 1 })', editor:line_of('xyzzy') - 1) > 0
  end)
  same(editor:disk(), typed)
end

return cases
