-- Regenerates checks on `:write`, also when the compiler answers after the file was written.

local automatic = require('wavecheck.automatic')
local notice = require('wavecheck.notice')
local server = require('wavecheck.server')

local M = {}

local group = vim.api.nvim_create_augroup('wavecheck.save', {})

local NOTICEABLE_MS = 300
local WRITE_TIMEOUT_MS = 1000
local EXIT_TIMEOUT_MS = 10 * 60 * 1000

---The version that the server's last edit gave each buffer.
---@type table<integer, integer>
local edited = {}

local writing_again = false

---Whether the server may still be working on a write.
local has_written = false

---Whether a command that quits is running.
local is_exiting = false

---Applies a change as an undo step of its own, so that `u` takes back the checks and nothing else.
---@param buf integer
---@param change fun()
local function as_one_undo(buf, change)
  local function close_undo_step()
    vim.api.nvim_buf_call(buf, function()
      vim.cmd('let &g:undolevels = &g:undolevels')
    end)
  end
  close_undo_step()
  change()
  close_undo_step()
  edited[buf] = server.version(buf)
end

---Waits for the new checks, and applies them unless the text changed meanwhile.
---Those that come after the timeout are applied and written then.
---@param client vim.lsp.Client
---@param buf integer
---@param reason lsp.TextDocumentSaveReason
local function regenerate(client, buf, reason)
  local version, answered, timed_out = server.version(buf), false, false
  local params = { textDocument = vim.lsp.util.make_text_document_params(buf), reason = reason }
  local sent = client:request('textDocument/willSaveWaitUntil', params, function(_, edits)
    answered = true
    if edits and #edits > 0 and vim.api.nvim_buf_is_loaded(buf) and version == server.version(buf) then
      as_one_undo(buf, function()
        vim.lsp.util.apply_text_edits(edits, buf, client.offset_encoding)
      end)
      if timed_out then
        M.save_again(buf)
      end
    end
  end, buf)
  timed_out = not vim.wait(WRITE_TIMEOUT_MS, function()
    return answered or not sent or client:is_stopped()
  end, 10)
end

---@param buf integer
---@param path string where it is written
local function before_write(buf, path)
  local client = server.client(buf)
  local is_copy = vim.fn.resolve(path) ~= vim.fn.resolve(vim.api.nvim_buf_get_name(buf))
  if not client or writing_again or is_copy then
    return
  end
  local reasons = vim.lsp.protocol.TextDocumentSaveReason
  local reason = automatic.is_writing() and reasons.AfterDelay or reasons.Manual
  has_written = has_written or reason == reasons.Manual
  notice.during_write(function()
    regenerate(client, buf, reason)
  end)
end

---Whoever quits is likely to commit next, so the files should be final by then.
local function finish_saves()
  local client = vim.lsp.get_clients({ name = 'wavecheck' })[1]
  if not client or not has_written then
    return
  end
  has_written = false
  local answered = false
  ---@diagnostic disable-next-line: param-type-mismatch Neovim's annotations know only the standard methods.
  local sent = client:request('wavecheck/finishSaves', nil, function()
    answered = true
  end)
  local function is_finished()
    return answered or not sent or client:is_stopped()
  end
  notice.during_exit(function()
    if select(2, vim.wait(NOTICEABLE_MS, is_finished, 10)) == -1 then
      vim.cmd.redraw()
      vim.api.nvim_echo({ { 'wavecheck: finishing the checks. CTRL-C does it after quitting.' } }, true, {})
      vim.cmd.redraw()
      vim.wait(EXIT_TIMEOUT_MS, is_finished, 10)
    end
  end)
end

---Formatting regenerates too, and a format-on-save of the user's does not ask why the buffer is written.
---@param client vim.lsp.Client
local function refuse_automatic_formatting(client)
  local request = getmetatable(client).request
  rawset(client, 'request', function(self, method, params, handler, ...)
    local is_on_save = method == 'textDocument/formatting' and vim.fn.expand('<stack>'):find('BufWritePre')
    if is_on_save and (writing_again or automatic.is_writing()) then
      handler(nil, {}, {})
      return true
    end
    return request(self, method, params, handler, ...)
  end)
end

---@param client vim.lsp.Client
---@param buf integer
function M.attach(client, buf)
  refuse_automatic_formatting(client)
  -- Neovim's own request calls every write manual, and can merge the checks into the user's undo step.
  local sync = client.server_capabilities.textDocumentSync
  if type(sync) == 'table' then
    sync.willSaveWaitUntil = false
  end
  vim.api.nvim_clear_autocmds({ group = group, buffer = buf })
  vim.api.nvim_create_autocmd('BufWritePre', {
    group = group,
    buffer = buf,
    callback = function(event)
      before_write(buf, event.match)
    end,
  })
  -- `:wqall` writes after `ExitPre`.
  vim.api.nvim_create_autocmd('BufWritePost', {
    group = group,
    buffer = buf,
    nested = true,
    callback = function()
      if is_exiting then
        finish_saves()
      end
    end,
  })
end

vim.api.nvim_create_autocmd('ExitPre', {
  group = group,
  nested = true,
  callback = function()
    finish_saves()
    is_exiting = true
    vim.api.nvim_create_autocmd('SafeState', {
      group = group,
      once = true,
      callback = function()
        is_exiting = false
      end,
    })
  end,
})

---Neovim's own handler skips the check of version 0, and reports an edit that it dropped as applied.
---@param params lsp.ApplyWorkspaceEditParams
---@param client_id integer
---@return lsp.ApplyWorkspaceEditResult
function M.apply_edit(params, client_id)
  local encoding = assert(vim.lsp.get_client_by_id(client_id)).offset_encoding
  local changes = params.edit.documentChanges or {} --[[@as lsp.TextDocumentEdit[] ]]
  for uri, edits in pairs(params.edit.changes or {}) do
    table.insert(changes, { textDocument = { uri = uri }, edits = edits })
  end
  for _, change in ipairs(changes) do
    local version = change.textDocument.version
    if type(version) == 'number' and version ~= server.version(vim.uri_to_bufnr(change.textDocument.uri)) then
      return { applied = false, failureReason = 'the text has changed' }
    end
  end
  for _, change in ipairs(changes) do
    local buf = vim.uri_to_bufnr(change.textDocument.uri)
    as_one_undo(buf, function()
      vim.lsp.util.apply_text_edits(change.edits, buf, encoding)
    end)
  end
  return { applied = true }
end

---Writes the server's last edit, unless the user has typed since.
---@param buf integer
function M.save_again(buf)
  if not vim.api.nvim_buf_is_loaded(buf) or edited[buf] ~= server.version(buf) then
    return
  end
  writing_again = true
  local written, problem = pcall(vim.api.nvim_buf_call, buf, vim.cmd.update)
  writing_again = false
  if not written then
    server.complain(('the new checks are in the buffer, but writing it failed: %s'):format(problem))
  end
end

return M
