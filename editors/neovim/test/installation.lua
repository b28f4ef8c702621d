-- Cases for finding the server and the parsers, and for help and health.

local Editor = require('editor')
local has, same, wait = Editor.has, Editor.same, Editor.wait

local cases = {}

---A checkout with only the plugin in it: no server, and no grammars to compile.
---@return string checkout
---@return string plugin
local function bare_checkout()
  local checkout = Editor.new_directory()
  vim.fn.mkdir(checkout .. '/editors')
  same(vim.system({ 'cp', '-rL', Editor.plugin, checkout .. '/editors/neovim' }):wait().code, 0)
  return checkout, checkout .. '/editors/neovim'
end

---@param directory string
local function put_server_in(directory)
  vim.fn.mkdir(directory, 'p')
  assert(vim.uv.fs_symlink(vim.env.WAVECHECK_BIN, directory .. '/wavecheck'))
end

cases['the server is found on PATH, in the checkout and beside the plugin, and needs no parsers'] = function()
  local checkout, plugin = bare_checkout()
  local on_path = checkout .. '/path'
  for _, directory in ipairs({ on_path, checkout .. '/target/release', plugin .. '/bin' }) do
    put_server_in(directory)
    local editor = Editor.open({ plugin = plugin, path = on_path })
    same(editor:eval('vim.lsp.get_clients()[1].config.cmd[1]'), directory .. '/wavecheck')
    same(editor:eval('vim.b.ts_highlight'), nil)
    wait('semantic tokens', function()
      return #editor:eval('vim.lsp.semantic_tokens.get_at_pos(1, 4, 0) or {}') > 0
    end)
    same(editor:eval('vim.v.errmsg'), '')
  end
end

cases['a missing server is reported with the places that were tried'] = function()
  local checkout, plugin = bare_checkout()
  local editor = Editor.start({ plugin = plugin })
  editor:wait_for_message(plugin .. '/bin/wavecheck')
  editor:wait_for_message(checkout .. '/target/release/wavecheck')
  editor:wait_for_message('wavecheck on PATH')
end

for example, part in pairs({ ['scale.ll'] = 'define float', ['select.mir'] = '= G_OR' }) do
  cases[('the parsers are compiled unasked and highlight %s with its RUN lines'):format(example)] = function()
    local editor = Editor.start({ example = example })
    wait('highlighting', function()
      return editor:eval('vim.b.ts_highlight')
    end)
    editor:eval('vim.treesitter.get_parser():parse(true) and nil')
    local function languages_at(text, column)
      return editor:eval(
        'vim.tbl_map(function(capture) return capture.lang end, vim.treesitter.get_captures_at_pos(1, ...))',
        editor:line_of(text) - 1,
        column
      )
    end
    assert(vim.list_contains(languages_at('RUN:', 3), 'llvm_test'))
    assert(#languages_at(part, 5) > 0)
  end
end

cases['a new .ll file is IR, and a Flex scanner is left alone'] = function()
  local editor = Editor.start()
  editor:type(':edit new.ll<CR>')
  same(editor:eval('vim.bo.filetype'), 'llvm')
  vim.fn.writefile({ '%{', '%}', '%%' }, vim.fs.dirname(editor.path) .. '/scanner.ll')
  editor:type(':edit scanner.ll<CR>')
  assert(editor:eval('vim.bo.filetype') ~= 'llvm')
end

cases['health names the compiler, and help has every subcommand'] = function()
  local editor = Editor.open()
  editor:type(':checkhealth wavecheck<CR>')
  local _, report = editor:wait_for_window('llvm_test')
  assert(has(report, 'scale.ll: LLVM') and not has(report, 'ERROR') and not has(report, 'WARNING'), report)

  for _, name in ipairs(editor:eval('vim.fn.getcompletion("Wavecheck ", "cmdline")')) do
    same(editor:eval('vim.fn.getcompletion(..., "help")[1]', ':Wavecheck-' .. name), ':Wavecheck-' .. name)
  end
end

return cases
