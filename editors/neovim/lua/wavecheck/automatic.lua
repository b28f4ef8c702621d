-- Tells an automatic write from one that the user asked for, which `BufWritePre` does not say.

local M = {}

local group = vim.api.nvim_create_augroup('wavecheck.automatic', {})

---Whether the command that the user typed, and that is still running, writes all buffers.
local writing_all = false

---Whether Neovim is still acting on a key.
local has_key = false

vim.on_key(function()
  has_key = true
end, vim.api.nvim_create_namespace('wavecheck.automatic'))

vim.api.nvim_create_autocmd('CmdlineLeave', {
  group = group,
  pattern = ':',
  callback = function()
    local command = vim.fn.fullcommand(vim.fn.getcmdline())
    writing_all = not vim.v.event.abort and vim.list_contains({ 'wall', 'wqall', 'xall' }, command)
  end,
})

vim.api.nvim_create_autocmd('SafeState', {
  group = group,
  callback = function()
    writing_all, has_key = false, false
  end,
})

---A write command sets `v:cmdarg`, if only to "", while 'autowrite' leaves it the null string. So does `:wall`.
---@return boolean
local function is_autowrite()
  local has_command = writing_all or vim.fn.eval('id(v:cmdarg) !=# id(v:_null_string)') == 1
  return (vim.o.autowrite or vim.o.autowriteall) and not has_command
end

---Whether the event loop called a function that writes: a timer's, a job's or a scheduled one.
---@return boolean
local function is_callback()
  -- While an operator waits for its motion, the key has not been dealt with, yet only a callback can write.
  if vim.fn.state('c') ~= '' or vim.startswith(vim.fn.mode(true), 'no') then
    return true
  end
  -- Lua's stack goes on below the C function that ran the write command. A script has a main chunk at the bottom.
  local level, has_command, outermost = 1, false, nil
  while debug.getinfo(level, 'S') do
    outermost = debug.getinfo(level, 'S').what
    has_command = has_command or outermost == 'C'
    level = level + 1
  end
  return not has_key and has_command and outermost ~= 'main'
end

---Whether 'autowrite', a timer or another autocommand started the write. Call this from `BufWritePre`.
---@return boolean
function M.is_writing()
  local _, autocommands = vim.fn.expand('<stack>'):gsub(' Autocommands for ', '')
  return autocommands > 1 or is_autowrite() or is_callback()
end

return M
