-- The assembly split: one function's output, linked line by line to the test in both directions.

local Live = require('wavecheck.live')
local pane = require('wavecheck.pane')
local server = require('wavecheck.server')

local M = {}

local namespace = vim.api.nvim_create_namespace('wavecheck.link')

---@class wavecheck.Split
---@field live wavecheck.Live
---@field test_win integer
---@field win integer
local Split = {}
Split.__index = Split

---@type table<integer, wavecheck.Split> by their windows
local splits = {}

---@return boolean
function Split:is_beside_test()
  return vim.api.nvim_win_is_valid(self.win)
    and vim.api.nvim_win_is_valid(self.test_win)
    and vim.api.nvim_win_get_buf(self.test_win) == self.live.test
end

---@param buf integer
---@param lines integer[]
local function highlight(buf, lines)
  if vim.api.nvim_buf_is_loaded(buf) then
    vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    for _, line in ipairs(lines) do
      vim.api.nvim_buf_set_extmark(buf, namespace, line, 0, { line_hl_group = 'WavecheckLink', strict = false })
    end
  end
end

---Marks the lines on the other side that are linked to the cursor's, and moves that side's cursor there.
---@param from integer the window whose cursor leads
function Split:link(from)
  local from_test = from == self.test_win
  local to = from_test and self.win or self.test_win
  local here, there = from_test and 1 or 2, from_test and 2 or 1
  local line = server.cursor(from).line
  local lines = {}
  if self.live:is_current() then
    for _, link in ipairs(self.live.view.panes[1].links) do
      if link[here] == line then
        table.insert(lines, link[there])
      end
    end
  end
  highlight(vim.api.nvim_win_get_buf(from), {})
  highlight(vim.api.nvim_win_get_buf(to), lines)
  if lines[1] then
    vim.api.nvim_win_set_cursor(to, { lines[1] + 1, 0 })
  end
end

function Split:follow_cursor()
  local win = vim.api.nvim_get_current_win()
  if vim.api.nvim_win_get_buf(win) == self.live.test then
    self.test_win = win
    local range, cursor = self.live.view.range, server.cursor(win)
    local inside = type(range) == 'table' and range.start.line <= cursor.line and cursor.line <= range['end'].line
    -- An answer on its way may be for a function that the cursor has left again.
    if inside and self.live:is_current() then
      self:link(win)
    else
      self.live:refresh({ position = cursor })
    end
  elseif win == self.win and self:is_beside_test() then
    self:link(win)
  end
end

---@param test integer
---@param test_win integer
---@param view wavecheck.View
---@return wavecheck.Split
local function open_split(test, test_win, view)
  vim.api.nvim_set_current_win(test_win)
  vim.cmd(('rightbelow %dvnew'):format(math.floor(vim.api.nvim_win_get_width(test_win) * 0.4)))
  local win = pane.claim(test, 'assembly')
  vim.api.nvim_set_current_win(test_win)
  local live = Live.new(test, 'assembly', view, { win })
  local split = setmetatable({ live = live, test_win = test_win, win = win }, Split)
  function live.cursor()
    return split:is_beside_test() and server.cursor(split.test_win) or nil
  end
  function live.on_drawn()
    if split:is_beside_test() then
      split:link(vim.api.nvim_get_current_win() == win and win or split.test_win)
    end
  end

  splits[win] = split
  vim.api.nvim_create_autocmd('WinClosed', {
    group = live.group,
    pattern = tostring(win),
    callback = function()
      splits[win] = nil
      highlight(live.test, {})
    end,
  })
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'CursorMovedI' }, {
    group = live.group,
    callback = function()
      if splits[win] then
        split:follow_cursor()
      end
    end,
  })
  return split
end

---Opens the split of a test, or points the one in this tab page at another function or RUN line.
---@param test integer
---@param view wavecheck.View
function M.open(test, view)
  local split = vim
    .iter(vim.api.nvim_tabpage_list_wins(0))
    :map(function(win)
      return splits[win]
    end)
    :find(function(other)
      return other.live.test == test or other.live.name == vim.api.nvim_buf_get_name(test)
    end)
  local test_win = pane.window_of(test)
  if not split and not test_win then
    vim.cmd.sbuffer(test)
  end
  split = split or open_split(test, test_win or vim.api.nvim_get_current_win(), view)
  split.live:replace(test, view)
end

return M
