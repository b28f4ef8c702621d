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
