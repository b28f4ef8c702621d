-- Keeps the end of the server's log, and shows it on request.

local pane = require('wavecheck.pane')

local M = {}

local MOST_LINES = 5000

---@type string[]
local lines = {}

---@type integer?
local shown

---@param first integer the first line of the buffer to replace
---@param new string[]
local function draw(first, new)
  if shown and vim.api.nvim_buf_is_loaded(shown) then
    vim.bo[shown].modifiable = true
    vim.api.nvim_buf_set_lines(shown, first, -1, false, new)
    vim.bo[shown].modifiable = false
  end
end

---@param message string
function M.add(message)
  local new = vim.split(message, '\n')
  vim.list_extend(lines, new)
  if #lines > 2 * MOST_LINES then
    lines = vim.list_slice(lines, #lines - MOST_LINES)
  end
  draw(-1, new)
end

---@param test integer
function M.open(test)
  local win = shown and pane.window_of(shown)
  if win then
    return vim.api.nvim_set_current_win(win)
  end
  vim.cmd('botright new')
  shown = vim.api.nvim_win_get_buf(pane.claim(test, 'log'))
  draw(0, lines)
  vim.cmd('$')
end

return M
