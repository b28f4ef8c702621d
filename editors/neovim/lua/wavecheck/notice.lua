-- Shows the server's messages and questions. A save never ends in a prompt, not even a hit-enter prompt.

local M = {}

---The commands that do what the actions of the server's notice about kept checks do.
local commands = { Preview = ':Wavecheck preview', Regenerate = ':Wavecheck update' }

---What to show once the write under way has printed its own message.
---@type fun()[]?
local postponed

local is_last_chance = false

---A message that is too long for the command line goes into a window, until the cursor moves.
---@param message string
---@param level? integer
function M.show(message, level)
  message = 'wavecheck: ' .. message
  local is_plugin = not debug.getinfo(vim.notify, 'S').source:find('^@?vim/')
  if is_plugin or not message:find('\n') and vim.fn.strdisplaywidth(message) < vim.v.echospace then
    return vim.notify(message, level)
  end
  local options = vim.o.messagesopt
  vim.o.messagesopt = 'wait:0,' .. options:match('history:%d+')
  vim.notify(message, level)
  vim.o.messagesopt = options
  vim.cmd.redraw()
  vim.lsp.util.open_floating_preview(vim.split(message, '\n'), '', { border = 'rounded', focusable = false })
end

---@param message string
---@param type lsp.MessageType
local function show_after_write(message, type)
  local function show()
    M.show(message, ({ vim.log.levels.ERROR, vim.log.levels.WARN })[type])
  end
  if postponed then
    table.insert(postponed, show)
  else
    show()
  end
end

---Keeps the messages that arrive during `work` from being hidden by "written".
---@param work fun()
function M.during_write(work)
  postponed = {}
  work()
  vim.iter(postponed):each(vim.schedule)
  postponed = nil
end

---Shows the warnings that arrive during `work` as errors, which Neovim lets the user read before it exits.
---@param work fun()
function M.during_exit(work)
  is_last_chance = true
  work()
  is_last_chance = false
end

---@param params lsp.ShowMessageParams
function M.on_message(params)
  if is_last_chance and params.type <= vim.lsp.protocol.MessageType.Warning then
    vim.api.nvim_echo({ { 'wavecheck: ' .. params.message } }, true, { err = true })
  else
    show_after_write(params.message, params.type)
  end
end

---A question whose answers are all commands needs no answer now.
---@param params lsp.ShowMessageRequestParams
---@return any
function M.on_question(err, params, context)
  local offers = {}
  for _, action in ipairs(params.actions or {}) do
    if not commands[action.title] then
      return vim.lsp.handlers['window/showMessageRequest'](err, params, context)
    end
    table.insert(offers, ('%s with %s.'):format(action.title, commands[action.title]))
  end
  show_after_write(('%s %s'):format(params.message, table.concat(offers, ' ')), params.type)
  return vim.NIL
end

return M
