-- Drives a second, headless Neovim as a user would, with no LLVM on its PATH.

local TIMEOUT_MS = 90 * 1000

---@class test.Editor
---@field job integer
---@field channel integer
---@field terminal? integer the buffer that holds its screen
---@field path string the file that it opened
local Editor = {}
Editor.__index = Editor

Editor.plugin = vim.fs.normalize(vim.fs.abspath(debug.getinfo(1, 'S').source:sub(2)) .. '/../..')

---@type test.Editor[]
local running = {}

local hold_file = vim.env.TEST_SLOW_BIN .. '/hold'

---@param what string
---@param condition fun(): any
function Editor.wait(what, condition)
  assert(
    vim.wait(TIMEOUT_MS, function()
      return condition() and true or false
    end, 50),
    'timed out waiting for ' .. what
  )
end

---@param actual any
---@param expected any
function Editor.same(actual, expected)
  if not vim.deep_equal(actual, expected) then
    error(('expected %s\ngot %s'):format(vim.inspect(expected), vim.inspect(actual)), 2)
  end
end

---@param text string
---@param part string
---@return boolean
function Editor.has(text, part)
  return text:find(part, 1, true) ~= nil
end

---@return string
function Editor.new_directory()
  return (assert(vim.uv.fs_mkdtemp(vim.env.TEST_SCRATCH .. '/café XXXXXX')))
end

---Stalls the slow compiler, or lets it go on.
---@param held boolean
function Editor.hold_compiler(held)
  if held then
    vim.fn.writefile({}, hold_file)
  else
    vim.fn.delete(hold_file)
  end
end

---@class test.Options
---@field example? string
---@field settings? table
---@field plugin? string a copy of the plugin, which must find its own server
---@field path? string
---@field arguments? string[]
---@field committed? boolean the copy is committed to git
---@field in_terminal? boolean it has a screen, and so has prompts

---Starts Neovim on a copy of an example.
---@param options? test.Options
---@return test.Editor
function Editor.start(options)
  options = options or {}
  local directory, example = Editor.new_directory(), options.example or 'scale.ll'
  local path = directory .. '/' .. example
  assert(vim.uv.fs_copyfile(vim.env.TEST_EXAMPLES .. '/' .. example, path))

  if options.committed then
    Editor.same(vim.system({ vim.env.TEST_COMMIT, directory }):wait().code, 0)
  end

  local config = {
    cmd = not options.plugin and { vim.env.WAVECHECK_BIN, 'lsp' } or nil,
    settings = options.settings and { wavecheck = options.settings },
  }
  vim.fn.writefile({
    ('vim.opt.runtimepath:prepend(%q)'):format(options.plugin or Editor.plugin),
    ('vim.lsp.config("wavecheck", %s)'):format(vim.inspect(config, { newline = ' ' })),
  }, directory .. '/init.lua')

  local editor = setmetatable({ path = path }, Editor)
  local command = { vim.v.progpath, '-n', '-i', 'NONE', '-u', 'init.lua', unpack(options.arguments or {}) }
  local env = { PATH = options.path or vim.env.TEST_PATH, WAVECHECK_CACHE_DIR = directory .. '/cache' }
  if options.in_terminal then
    local socket = directory .. '/socket'
    vim.cmd.enew()
    editor.terminal = vim.api.nvim_get_current_buf()
    editor.job = vim.fn.jobstart(
      vim.list_extend(command, { '--listen', socket, example }),
      { term = true, cwd = directory, env = env }
    )
    editor:wait_for_screen('define')
    editor.channel = vim.fn.sockconnect('pipe', socket, { rpc = true })
  else
    editor.job = vim.fn.jobstart(
      vim.list_extend(command, { '--embed', '--headless', example }),
      { rpc = true, cwd = directory, env = env }
    )
    editor.channel = editor.job
  end
  table.insert(running, editor)
  return editor
end

---Starts Neovim and waits for the verdict on the stale example.
---@param options? test.Options
---@return test.Editor
function Editor.open(options)
  local editor = Editor.start(options)
  editor:wait_for_verdict('fail')
  return editor
end

---@return string messages what the editors had told their users
function Editor.stop_all()
  Editor.hold_compiler(false)
  local messages = {}
  for _, editor in ipairs(running) do
    pcall(editor.type, editor, '<Esc>')
    table.insert(messages, select(2, pcall(editor.messages, editor)))
    vim.fn.jobstop(editor.job)
  end
  running = {}
  return table.concat(messages, '\n')
end

---Evaluates a Lua expression in the editor.
---@param expression string
---@param ... any
---@return any
function Editor:eval(expression, ...)
  local value = vim.rpcrequest(self.channel, 'nvim_exec_lua', 'return ' .. expression, { ... })
  if value ~= vim.NIL then
    return value
  end
end

---@param keys string
function Editor:type(keys)
  vim.rpcrequest(self.channel, 'nvim_input', keys)
end

---@return boolean
function Editor:is_at_prompt()
  return assert(vim.rpcrequest(self.channel, 'nvim_get_mode')).blocking
end

---@param pattern string
function Editor:wait_for_screen(pattern)
  Editor.wait(pattern .. ' on the screen', function()
    return table.concat(vim.api.nvim_buf_get_lines(self.terminal, 0, -1, false), '\n'):find(pattern)
  end)
end

function Editor:wait_for_exit()
  Editor.same(vim.fn.jobwait({ self.job }, TIMEOUT_MS), { 0 })
end

---@return string
function Editor:messages()
  return self:eval('vim.fn.execute("messages")')
end

---@param part string
function Editor:wait_for_message(part)
  Editor.wait('the message ' .. part, function()
    return Editor.has(self:messages(), part)
  end)
end

---@return string text of the test's buffer
function Editor:text()
  return table.concat(self:eval('vim.api.nvim_buf_get_lines(1, 0, -1, false)'), '\n')
end

---@return string text of the test's file, which is missing for a moment during a write
function Editor:disk()
  local found, lines = pcall(vim.fn.readfile, self.path)
  return found and table.concat(lines, '\n') or ''
end

---@param part string
---@return integer number of the first line of the test that contains `part`
function Editor:line_of(part)
  local text = self:text()
  return #vim.split(text:sub(1, (assert(text:find(part, 1, true), 'no line has ' .. part))), '\n')
end

---@param part string
function Editor:go_to(part)
  self:type(('%dG^'):format(self:line_of(part)))
end

---Replaces the first `old` of the test.
---@param old string
---@param new string
function Editor:change(old, new)
  self:type((':%ds/\\V%s/%s/<CR>'):format(self:line_of(old), old, new))
end

---@param verdict string
function Editor:wait_for_verdict(verdict)
  Editor.wait('the verdict ' .. verdict, function()
    local status = self:eval('vim.b[1].wavecheck_status')
    return status
      and not status.busy
      and status.verdict == verdict
      and status.version == self:eval('vim.lsp.util.buf_versions[1]')
  end)
end

---Waits for a window of this tab page, other than the test's, that shows `part`.
---@param part string
---@return integer win
---@return string text
function Editor:wait_for_window(part)
  local found
  Editor.wait('a window with ' .. part, function()
    local windows = self:eval([[vim.iter(vim.api.nvim_tabpage_list_wins(0))
        :filter(function(win) return vim.api.nvim_win_get_buf(win) ~= 1 end)
        :map(function(win) return { win, vim.fn.join(vim.fn.getbufline(vim.fn.winbufnr(win), 1, '$'), '\n') } end)
        :totable()]])
    found = vim.iter(windows):find(function(window)
      return Editor.has(window[2], part)
    end)
    return found
  end)
  return found[1], found[2]
end

---@param part string
function Editor:wait_for_file(part)
  Editor.wait(part .. ' on disk', function()
    return Editor.has(self:disk(), part)
  end)
end

---@return boolean passes whether the file on disk passes with LLVM's own llc and FileCheck
function Editor:file_passes()
  return vim.system({ Editor.plugin .. '/../passes-filecheck', self.path }):wait().code == 0
end

return Editor
