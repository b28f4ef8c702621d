-- Tells an automatic write from one that the user asked for, which `BufWritePre` does not say.

local M = {}

local group = vim.api.nvim_create_augroup('wavecheck.automatic', {})

---Whether the command that the user typed, and that is still running, writes all buffers.
local writing_all = false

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
    writing_all = false
  end,
})

---A write command sets `v:cmdarg`, if only to "", while 'autowrite' leaves it the null string. So does `:wall`.
---@return boolean
local function is_autowrite()
  local has_command = writing_all or vim.fn.eval('id(v:cmdarg) !=# id(v:_null_string)') == 1
  return (vim.o.autowrite or vim.o.autowriteall) and not has_command
end

---Whether 'autowrite' or another autocommand started the write. Call this from `BufWritePre`.
---@return boolean
function M.is_writing()
  local _, autocommands = vim.fn.expand('<stack>'):gsub(' Autocommands for ', '')
  return autocommands > 1 or is_autowrite()
end

return M
