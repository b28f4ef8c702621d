-- Cases for the subcommands of `:Wavecheck`, the views that they open, and lenses.

local Editor = require('editor')
local has, same, wait = Editor.has, Editor.same, Editor.wait

local cases = {}

---Waits until a window's first marked line contains `part`.
---@param editor test.Editor
---@param win integer
---@param part string
local function wait_for_link(editor, win, part)
  local buf = editor:eval('vim.api.nvim_win_get_buf(...)', win)
  wait('a mark on ' .. part, function()
    local marks =
      editor:eval('vim.api.nvim_buf_get_extmarks(..., vim.api.nvim_create_namespace("wavecheck.link"), 0, -1, {})', buf)
    return vim.iter(marks):any(function(mark)
      return has(editor:eval('vim.fn.getbufoneline(...)', buf, mark[2] + 1), part)
    end)
  end)
end

cases['the assembly split follows the cursor both ways, edits and the RUN line'] = function()
  local editor = Editor.open()
  local test_win = editor:eval('vim.api.nvim_get_current_win()')
  editor:go_to('= fsub')
  editor:type(':Wavecheck asm<CR>')
  local win = editor:wait_for_window('v_sub_f32')
  wait_for_link(editor, win, 'v_sub_f32')

  editor:go_to('= xor')
  editor:wait_for_window('global_store_dword')
  wait_for_link(editor, win, 'v_xor_b32')

  editor:change('= xor', '= and')
  editor:wait_for_window('v_and_b32')

  editor:type(':Wavecheck asm gfx1100<CR>')
  same(editor:wait_for_window('global_store_b32'), win)

  editor:type('<C-w>l/global_store<CR>')
  wait_for_link(editor, test_win, 'store i32')
  same(editor:eval('vim.api.nvim_win_get_cursor(...)[1]', test_win), editor:line_of('store i32'))

  editor:type('q')
  same(editor:eval('vim.api.nvim_list_wins()'), { test_win })
end

cases['compare shows two RUN lines as a diff'] = function()
  local editor = Editor.open()
  editor:go_to('= xor')
  editor:type(':Wavecheck compare<CR>')
  local left = editor:wait_for_window('global_store_dword')
  local right = editor:wait_for_window('global_store_b32')
  same(editor:eval('vim.tbl_map(function(win) return vim.wo[win].diff end, { ... })', left, right), { true, true })
end

cases['a preview is rejected, then accepted'] = function()
  local editor = Editor.open()
  local stale = editor:text()
  editor:type(':Wavecheck preview<CR>')
  editor:wait_for_window('v_sub_f32')
  editor:type('q')
  same(editor:eval('#vim.api.nvim_list_tabpages()'), 1)
  same(editor:text(), stale)

  editor:type(':Wavecheck preview<CR>')
  local _, previewed = editor:wait_for_window('v_sub_f32')
  editor:type('<CR>')
  editor:wait_for_verdict('pass')
  same(editor:text(), previewed)
end

cases['output, passes and reproducer open their views'] = function()
  local editor = Editor.open()
  editor:type(':Wavecheck output 3<CR>')
  local _, output = editor:wait_for_window('global_store_b32')
  assert(has(output, 'v_sub_f32'), 'the output has every function')
  editor:type('q')

  editor:go_to('= xor')
  editor:type(':lua vim.ui.select = function(items, _, choose) choose(items[#items]) end<CR>')
  editor:type(':Wavecheck passes<CR>')
  editor:wait_for_window('V_XOR_B32')
  editor:type('q:Wavecheck reproducer<CR>')
  local _, reproducer = editor:wait_for_window('@store_tag')
  assert(has(reproducer, 'llc') and not has(reproducer, 'define i32 @clamp_index'), reproducer)
end

---Waits for a window's title, and its note after that, to match.
---@param editor test.Editor
---@param win integer
---@param pattern string
local function wait_for_title(editor, win, pattern)
  wait('the title ' .. pattern, function()
    return editor:eval('vim.wo[...].winbar', win):find(pattern)
  end)
end

cases['a pass follows edits, and steps on in a tab page that names its RUN line'] = function()
  local editor = Editor.open()
  editor:go_to('= xor')
  editor:eval([[rawset(vim.ui, 'select', function(items, _, choose)
    choose(vim.iter(items):find(function(item) return item.name:find('amdgpu%-isel') end))
  end) and nil]])
  editor:type(':Wavecheck passes gfx1100<CR>')
  local left = editor:wait_for_window('= xor')
  editor:type('gT')
  editor:change('= xor', '= and')
  editor:type('gt')
  editor:wait_for_window('V_AND_B32')
  local selection = '@store_tag: gfx1100, %d+/%d+: amdgpu%-isel'
  wait_for_title(editor, left, selection)
  local number = tonumber(editor:eval('vim.wo[...].winbar', left):match('(%d+)/'))
  editor:type(']p]p')
  wait_for_title(editor, left, ('gfx1100, %d/'):format(number + 2))
  editor:type('2[p')
  wait_for_title(editor, left, selection)
  editor:type('99]p')
  editor:wait_for_message('no later pass')
  same(editor:eval('#vim.api.nvim_list_tabpages()'), 2)
end

cases['a comparison keeps its function and RUN lines, or says why not'] = function()
  local editor = Editor.open()
  editor:go_to('= add')
  editor:type(':Wavecheck compare<CR>')
  local left = editor:wait_for_window('v_add_u32')
  local function edit(keys)
    editor:type('gT' .. keys .. 'gt')
  end
  edit(":2put! ='; RUN: llc -mtriple=amdgpu10.30 <lt> %s'<CR>:%s/11.00/12.00/<CR>")
  wait_for_title(editor, left, '@clamp_index: gfx900 against gfx1200')

  edit(':%s/= add/= oops/<CR>:2delete<CR>')
  wait_for_title(editor, left, 'gfx900 against gfx1200.*last good output')
  edit(':%s/= oops/= add/<CR>:/@clamp_index/;/^}/delete<CR>')
  editor:wait_for_window('@clamp_index is no longer in the test')
  editor:type('gTu')
  editor:change('%count, -1', '%count, -15')
  editor:type('gt')
  same(editor:wait_for_window('v_add_u32_e32 v1, -15'), left)

  edit(':g/amdgpu12.00/delete<CR>')
  editor:wait_for_window('the RUN line of this view is no longer in the test')
end

for _, close in ipairs({ 'bdelete!', 'bwipeout!' }) do
  cases['views work on after :' .. close] = function()
    local editor = Editor.open()
    editor:go_to('= xor')
    editor:type(':Wavecheck asm<CR>')
    local win = editor:wait_for_window('global_store_dword')
    editor:type(':Wavecheck preview<CR>')
    editor:wait_for_window('v_sub_f32')
    editor:type((':%s scale.ll<CR>'):format(close))
    wait_for_title(editor, win, 'the test is closed')
    editor:type('<CR>')
    wait('the accepted checks', function()
      return has(editor:eval('require("wavecheck").status()'), ': pass')
    end)

    editor:type((':%s scale.ll<CR>'):format(close))
    wait_for_title(editor, win, 'the test is closed')
    editor:eval('vim.api.nvim_set_current_win(...)', win)
    editor:type(':Wavecheck asm gfx1100<CR>')
    wait_for_title(editor, win, ': gfx1100 .*WarningMsg# $')
  end
end

cases['a view is out of date while the compiler works, and once the server is killed'] = function()
  local editor = Editor.open({ settings = { llvmBin = vim.env.TEST_SLOW_BIN } })
  editor:type(':Wavecheck output<CR>')
  local win = editor:wait_for_window('v_xor_b32')
  Editor.hold_compiler(true)
  editor:type('<C-w>p')
  editor:change('= xor', '= and')
  wait_for_title(editor, win, 'out of date')
  Editor.hold_compiler(false)
  editor:wait_for_window('v_and_b32')
  wait_for_title(editor, win, 'WarningMsg# $')

  for _, pid in ipairs(editor:eval('vim.api.nvim_get_proc_children(vim.fn.getpid())')) do
    vim.uv.kill(pid, 'sigkill')
  end
  wait_for_title(editor, win, 'out of date')
  same(editor:eval('require("wavecheck").status(1)'), '')
end

cases['a comment in MIR starts with # outside a body, and with ; inside'] = function()
  local editor = Editor.open({ example = 'select.mir' })
  for _, case in ipairs({ { 'legalized', '\n# legalized' }, { '%2:vgpr', ' ; %2:vgpr' } }) do
    editor:go_to(case[1])
    editor:type('gcc')
    wait(case[2], function()
      return has(editor:text(), case[2])
    end)
  end
end

cases["a new test's error names its first action, Generate checks"] = function()
  local editor = Editor.open()
  editor:type(':g/^; \\(NOTE\\|GFX\\)/delete<CR>:1s/prefix=GFX9/prefixes=GCN,GFX9/<CR>')
  wait('the error', function()
    local first = editor:eval('vim.diagnostic.get(1, { lnum = 0, severity = 1 })')[1]
    return first and has(first.message, 'the quick fix "Generate checks"')
  end)
  editor:type(':lua vim.ui.select = function(items, _, choose) choose(items[1]) end<CR>gra')
  editor:wait_for_verdict('pass')
end

cases['a failing check is explained against the baseline that an action saved'] = function()
  local editor = Editor.open({ settings = { llvmBin = vim.env.TEST_OTHER_BIN } })
  local function take(title)
    editor:eval(
      [[rawset(vim.ui, 'select', (function(title) return function(items, _, choose)
        choose(vim.iter(items):find(function(item) return vim.startswith(item.action.title, title) end))
      end end)(...)) and nil]],
      title
    )
    editor:type('gra')
  end
  editor:wait_for_verdict('fail')
  editor:go_to('RUN: llc')
  take('Save this build as the baseline')
  editor:wait_for_message('The baseline is now')
  editor:type('<CR>:Wavecheck toolchain embedded<CR>')
  wait('the other compiler', function()
    return has(editor:eval('vim.b[1].wavecheck_status.compiler'), 'embedded')
  end)
  editor:wait_for_verdict('fail')
  editor:go_to('v_add_f32')
  take('Explain')
  local win = editor:wait_for_window('encoding:')
  same(editor:eval('vim.wo[...].diff', win), true)
end

cases["a message names the editor's command, and no flag"] = function()
  local editor = Editor.open()
  editor:change('amdgpu9.00', 'x86_64')
  wait('the advice', function()
    return has(vim.inspect(editor:eval('vim.diagnostic.get(1)')), 'with `:Wavecheck toolchain` or the setting')
  end)
end

cases["diff fills the quickfix list, which leads to each function's diff, with no test open"] = function()
  local editor = Editor.open({ committed = true })
  editor:type(':Wavecheck diff<CR>')
  editor:wait_for_message('no checks changed')
  editor:type(':Wavecheck diff nowhere<CR>')
  editor:wait_for_message('nowhere')
  local worse = editor:disk():gsub('; GFX9%-NEXT:    v_min', '; GFX9-NEXT:    v_mov_b32_e32 v7, 0\n%0')
  editor:type(':bwipeout<CR>:lua vim.lsp.get_clients()[1]:stop()<CR>')
  vim.fn.writefile(vim.split(worse, '\n'), editor.path)

  editor:type(':Wavecheck diff HEAD<CR>')
  editor:wait_for_window('@clamp_index, GFX9: worse')
  editor:type('<CR>')
  local right = editor:wait_for_window('v_mov_b32_e32 v7')
  same(editor:eval('vim.wo[...].diff', right), true)
  editor:type('q')
  same(editor:eval('vim.bo.filetype'), 'qf')
end

cases['fold hides the checks and no instruction'] = function()
  local editor = Editor.open()
  editor:type(':Wavecheck fold<CR>')
  local function is_folded(part)
    return editor:eval('vim.fn.foldclosed(...)', editor:line_of(part)) ~= -1
  end
  wait('folds', function()
    return is_folded('v_add_f32')
  end)
  same(vim.tbl_map(is_folded, { 'global_store_b32', '= fmul', 'define i32' }), { true, false, false })
end

cases['a lens opens its view'] = function()
  local editor = Editor.open()
  wait('lenses on the screen', function()
    editor:eval('vim.cmd.redraw()')
    return vim.iter(editor:eval('vim.api.nvim_buf_get_extmarks(1, -1, 0, -1, { details = true })')):any(function(mark)
      return has(vim.inspect(mark[4].virt_lines or mark[4].virt_text):lower(), 'assembly')
    end)
  end)
  editor:go_to('define i32 @clamp_index')
  editor:eval([[rawset(vim.ui, 'select', function(items, options, choose)
    choose(vim.iter(items):find(function(item) return options.format_item(item):lower():find('assembly') end))
  end) and nil]])
  editor:type(':lua vim.lsp.codelens.run()<CR>')
  editor:wait_for_window('v_min_u32')
end

cases['toolchain changes the compiler in the status'] = function()
  local editor = Editor.open()
  local function is_embedded()
    return has(editor:eval('require("wavecheck").status()'), 'embedded')
  end
  assert(is_embedded())
  editor:type((':Wavecheck toolchain %s<CR>'):format(vim.env.TEST_SLOW_BIN))
  wait('the other compiler', function()
    return not is_embedded()
  end)
  editor:type(':Wavecheck toolchain auto<CR>')
  wait('the embedded compiler', is_embedded)
end

cases['the log shows the jobs as they run, and only on request'] = function()
  local editor = Editor.open()
  editor:type(':Wavecheck log<CR>')
  editor:wait_for_window('-mtriple=amdgpu11.00')
  editor:type('<C-w>p')
  editor:change('amdgpu11.00', 'amdgpu12.00')
  editor:wait_for_window('-mtriple=amdgpu12.00')
  assert(not has(editor:messages(), '-mtriple'))
end

cases['the command completes its words and names the wrong ones'] = function()
  local editor = Editor.open()
  same(editor:eval('vim.fn.getcompletion("Wavecheck p", "cmdline")'), { 'passes', 'preview' })
  wait('RUN lines', function()
    return vim.deep_equal(
      editor:eval('vim.fn.getcompletion("Wavecheck compare gfx900 gfx1", "cmdline")'),
      { 'gfx1100' }
    )
  end)
  editor:type(':Wavecheck assemble<CR>')
  editor:wait_for_message('no subcommand is called assemble')
  editor:type(':Wavecheck asm gfx803<CR>')
  editor:wait_for_message('no RUN line is called gfx803. There are: gfx900 gfx1100')
end

return cases
