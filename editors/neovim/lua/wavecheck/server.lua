-- Sends requests to the server, and describes its extensions to LSP.

---@class wavecheck.Status
---@field uri string
---@field version integer
---@field compiler string
---@field reason string
---@field busy boolean
---@field verdict? string

---@class wavecheck.Run
---@field run integer
---@field line integer
---@field label string
---@field command string

---@class wavecheck.ViewParams
---@field kind 'assembly'|'output'|'compare'|'preview'|'pass'|'reproducer'|'graph'|'sourceGraph'|'explain'
---@field position? lsp.Position
---@field run? integer
---@field otherRun? integer
---@field pass? integer
---@field anchor? string
---@field step? integer

---@class wavecheck.Pane
---@field title string
---@field language 'asm'|'llvm'|'mir'
---@field text string
---@field links [integer, integer][] pairs of a line of the test and a line of the pane

---@class wavecheck.View
---@field title string
---@field version integer
---@field stale boolean
---@field anchor string
---@field range? lsp.Range
---@field panes wavecheck.Pane[]
---@field graph? { line: integer? }[]

local M = {}

---@param message string
function M.complain(message)
  require('wavecheck.notice').show(message, vim.log.levels.WARN)
end

---@param buf integer
---@return vim.lsp.Client?
function M.client(buf)
  return vim.lsp.get_clients({ name = 'wavecheck', bufnr = buf })[1]
end

---The version of a buffer's text that the server sees.
---@param buf integer
---@return integer
function M.version(buf)
  return vim.lsp.util.buf_versions[buf]
end

---Whether the server has finished with a buffer's present text.
---@param buf integer
---@return boolean
function M.is_compiled(buf)
  local status = vim.b[buf].wavecheck_status
  return status ~= nil and not status.busy and status.version == M.version(buf)
end

---A request about the test in `buf`.
---@param buf integer
---@param method string
---@param params table without the `uri`
---@param on_result fun(result: any)
---@param on_error? fun(message: string, code: integer?) tells the user by default
function M.request(buf, method, params, on_result, on_error)
  on_error = on_error or M.complain
  local client = vim.api.nvim_buf_is_loaded(buf) and M.client(buf)
  if not client then
    return on_error('the server is not attached to this test. See :checkhealth wavecheck')
  end
  params = vim.tbl_extend('force', params, { uri = vim.uri_from_bufnr(buf) })
  if vim.startswith(method, 'wavecheck.') then
    method, params = 'workspace/executeCommand', { command = method, arguments = { params } }
  end
  ---@cast method any Neovim's annotations know only the standard methods.
  client:request(method, params, function(err, result)
    if err then
      on_error(err.message, err.code)
    else
      on_result(result)
    end
  end, buf)
end

---Regenerates checks.
---@param buf integer
---@param params { function: string?, anchor: string? }
function M.update(buf, params)
  M.request(buf, 'wavecheck.update', params, function() end)
end

---The line of a window's cursor, which is all that picks a function.
---@param win integer
---@return lsp.Position
function M.cursor(win)
  return { line = vim.api.nvim_win_get_cursor(win)[1] - 1, character = 0 }
end

return M
