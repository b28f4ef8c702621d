-- Starts the compiler under an adapter of nvim-dap, or else under a debugger in a terminal.

local pane = require('wavecheck.pane')
local server = require('wavecheck.server')

local M = {}

---The usual names of the adapters that take a program, its arguments and a directory.
local ADAPTERS = { 'lldb', 'codelldb', 'gdb', 'cppdbg' }

---Without a position it is for the function at the cursor, as a lens on a RUN line has none.
---@param test integer
---@param params { run?: integer, position?: lsp.Position, anchor?: string }
function M.start(test, params)
  local win = pane.window_of(test)
  local cursor = not params.anchor and win and server.cursor(win) or nil
  local place = { run = params.run, anchor = params.anchor, position = params.position or cursor }
  server.request(test, 'wavecheck/debuggee', place, function(debuggee)
    local has_dap, dap = pcall(require, 'dap')
    local adapter = vim.iter(ADAPTERS):find(function(name)
      return has_dap and dap.adapters[name] ~= nil
    end)
    if adapter then
      local program, args, cwd = debuggee.program, debuggee.args, debuggee.cwd
      dap.run({ type = adapter, request = 'launch', name = 'wavecheck', program = program, args = args, cwd = cwd })
    elseif type(debuggee.terminal) == 'table' then
      vim.cmd('botright new')
      vim.fn.jobstart(debuggee.terminal, { term = true, cwd = debuggee.cwd })
      vim.cmd.startinsert()
    else
      server.complain('found no debugger. Install gdb or lldb, or give nvim-dap an adapter')
    end
  end)
end

return M
