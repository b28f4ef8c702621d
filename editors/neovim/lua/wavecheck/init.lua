-- The plugin's public Lua interface.

local M = {}

---The compiler and the verdict of a test, for a status line. Empty in other buffers.
---@param buf? integer the current buffer by default
---@return string
function M.status(buf)
  ---@type wavecheck.Status?
  local status = vim.b[buf or 0].wavecheck_status
  if not status then
    return ''
  end
  local state = status.busy and 'compiling' or status.verdict
  return state and ('%s: %s'):format(status.compiler, state) or status.compiler
end

return M
