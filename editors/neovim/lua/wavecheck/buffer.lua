-- Sets up a test's buffer, and keeps what it shows in step with the server's status.

local M = {}

local group = vim.api.nvim_create_augroup('wavecheck.buffer', {})

---@param name 'highlight'|'lenses'|'messages'
---@return boolean
local function wanted(name)
  return (vim.g.wavecheck or {})[name] ~= false
end

---@param buf integer
local function show_lenses(buf)
  if not wanted('lenses') then
    return
  end
  if vim.lsp.codelens.enable then
    vim.lsp.codelens.enable(true, { bufnr = buf })
  else
    ---@diagnostic disable-next-line: deprecated Neovim 0.11 has nothing else.
    vim.lsp.codelens.refresh({ bufnr = buf })
  end
end

---Out of the box Neovim only underlines a diagnostic, which hides what the compiler wrote instead.
---@param client vim.lsp.Client
local function show_messages(client)
  local config = vim.diagnostic.config() or {}
  if wanted('messages') and not config.virtual_text and not config.virtual_lines then
    local lines = {
      current_line = true,
      -- The default puts the code in front, which shifts the actual line against the expected one.
      format = function(diagnostic)
        return diagnostic.message
      end,
    }
    vim.diagnostic.config({ virtual_lines = lines }, vim.lsp.diagnostic.get_namespace(client.id))
  end
end

---Tree-sitter gives the same colours, and Neovim decodes all of a file's semantic tokens after every edit.
---@param client vim.lsp.Client
---@param buf integer
local function drop_semantic_tokens(client, buf)
  if vim.lsp.semantic_tokens.enable then
    vim.lsp.semantic_tokens.enable(false, { bufnr = buf })
  else
    -- Neovim 0.11 starts them after this event.
    vim.defer_fn(function()
      ---@diagnostic disable-next-line: deprecated Neovim 0.11 has nothing else.
      vim.lsp.semantic_tokens.stop(buf, client.id)
    end, 0)
  end
end

-- Not `on_attach`, which the user's own configuration would replace.
vim.api.nvim_create_autocmd('LspAttach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'wavecheck' then
      require('wavecheck.save').attach(client, event.buf)
      show_lenses(event.buf)
      show_messages(client)
      if vim.b[event.buf].ts_highlight then
        drop_semantic_tokens(client, event.buf)
      end
    end
  end,
})

-- A buffer that is unloaded, or whose server has died, has no verdict, and its views are out of date.
vim.api.nvim_create_autocmd('LspDetach', {
  group = group,
  callback = function(event)
    local client = vim.lsp.get_client_by_id(event.data.client_id)
    if client and client.name == 'wavecheck' then
      vim.b[event.buf].wavecheck_status = nil
      vim.api.nvim_exec_autocmds('User', { pattern = 'WavecheckStatus', data = { buf = event.buf } })
    end
  end,
})

---Runs when the current buffer gets one of our file types.
---@param language? string its tree-sitter language
function M.open(language)
  local buf = vim.api.nvim_get_current_buf()
  if language and wanted('highlight') then
    require('wavecheck.parsers').highlight(buf, language)
  end
  local problem = require('wavecheck.install').problem()
  if problem then
    vim.schedule(function()
      vim.notify_once('wavecheck: ' .. problem, vim.log.levels.ERROR)
    end)
  end
end

---@type string?
local announced_compiler

---@param buf integer
---@param status wavecheck.Status
function M.set_status(buf, status)
  if not vim.api.nvim_buf_is_loaded(buf) then
    return
  end
  status.verdict = status.verdict ~= vim.NIL and status.verdict or nil
  vim.b[buf].wavecheck_status = status
  if status.compiler ~= announced_compiler then
    announced_compiler = status.compiler
    require('wavecheck.notice').show('using ' .. status.compiler)
  end
  if not status.busy and not vim.lsp.codelens.enable then
    show_lenses(buf)
  end
  vim.api.nvim_exec_autocmds('User', { pattern = 'WavecheckStatus', data = { buf = buf } })
  vim.cmd.redrawstatus({ bang = true })
end

return M
