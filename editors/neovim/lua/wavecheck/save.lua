-- Regenerates checks on `:write`, also when the compiler answers after the file was written.

local automatic = require('wavecheck.automatic')
local server = require('wavecheck.server')

local M = {}

local group = vim.api.nvim_create_augroup('wavecheck.save', {})

---The server waits a little longer than this for the compiler, so an answer that comes sooner is final.
local FINAL_WITHIN_MS = 600
local WRITE_TIMEOUT_MS = 1000
local EXIT_TIMEOUT_MS = 10 * 60 * 1000

---The version that the server's last edit gave each buffer.
---@type table<integer, integer>
local edited = {}

---The version at which a buffer was written while its checks were not ready.
---@type table<integer, integer>
local late = {}

local writing_again = false

---What to do once the write under way has printed its own message.
---@type fun()[]?
local postponed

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

---Waits for a request that answers with edits, and applies them unless the text changed meanwhile.
---Edits that come after the timeout are applied and written then.
---@param client vim.lsp.Client
---@param buf integer
---@param method 'textDocument/willSaveWaitUntil'|'textDocument/formatting'
---@param params table
---@param timeout integer
local function regenerate(client, buf, method, params, timeout)
  local version, answered, timed_out = server.version(buf), false, false
  params.textDocument = vim.lsp.util.make_text_document_params(buf)
  local sent = client:request(method, params, function(_, edits)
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
  timed_out = not vim.wait(timeout, function()
    return answered or not sent or client:is_stopped()
  end, 10)
end

---@param buf integer
---@param path string where it is written
local function before_write(buf, path)
  local client = server.client(buf)
  local is_copy = vim.fn.resolve(path) ~= vim.fn.resolve(vim.api.nvim_buf_get_name(buf))
  if not client or writing_again or is_copy or automatic.is_writing() then
    return
  end
  local params = { reason = vim.lsp.protocol.TextDocumentSaveReason.Manual }
  local version, start = server.version(buf), vim.uv.hrtime()
  postponed = {}
  regenerate(client, buf, 'textDocument/willSaveWaitUntil', params, WRITE_TIMEOUT_MS)
  vim.iter(postponed):each(vim.schedule)
  postponed = nil
  late[buf] = (vim.uv.hrtime() - start) / 1e6 > FINAL_WITHIN_MS and version or nil
end

---After `:wq` no editor is left to receive late checks, so wait for them.
---@param buf integer
local function before_exit(buf)
  local client = server.client(buf)
  if
    not client
    or late[buf] ~= server.version(buf)
    or vim.tbl_get(client.settings, 'wavecheck', 'updateOnSave') == 'off'
  then
    return
  end
  late[buf] = nil
  vim.api.nvim_echo({ { 'wavecheck: waiting for the new checks. CTRL-C quits without them.' } }, false, {})
  vim.cmd.redraw()
  regenerate(
    client,
    buf,
    'textDocument/formatting',
    { options = { tabSize = 2, insertSpaces = true } },
    EXIT_TIMEOUT_MS
  )
  M.save_again(buf)
end

---@param client vim.lsp.Client
---@param buf integer
function M.attach(client, buf)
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
end

vim.api.nvim_create_autocmd('User', {
  group = group,
  pattern = 'WavecheckStatus',
  callback = function(event)
    if server.is_compiled(event.data.buf) then
      late[event.data.buf] = nil
    end
  end,
})

vim.api.nvim_create_autocmd('ExitPre', {
  group = group,
  nested = true,
  callback = function()
    vim.iter(vim.tbl_keys(late)):each(before_exit)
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

---Keeps a message that arrives during a write from being hidden by "written".
---@param show fun()
function M.after_write(show)
  if postponed then
    table.insert(postponed, show)
  else
    show()
  end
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
