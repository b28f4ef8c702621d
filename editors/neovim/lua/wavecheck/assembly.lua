-- The assembly split: one function's output, linked line by line to the test in both directions.

local buffer = require('wavecheck.buffer')
local pane = require('wavecheck.pane')
local server = require('wavecheck.server')

local M = {}

local namespace = vim.api.nvim_create_namespace('wavecheck.link')

---@class wavecheck.Split
---@field test integer the test's buffer
---@field test_win integer
---@field win integer
---@field run? integer
---@field view wavecheck.View
---@field requests integer counts them, so that only the newest answer is shown
---@field shown integer the request that `view` answers
local Split = {}
Split.__index = Split

---@type table<integer, wavecheck.Split> by the test's buffer
local splits = {}

---@return boolean
function Split:is_beside_test()
  return vim.api.nvim_win_is_valid(self.win)
    and vim.api.nvim_win_is_valid(self.test_win)
    and vim.api.nvim_win_get_buf(self.test_win) == self.test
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
  if self.view.version == server.version(self.test) then
    for _, link in ipairs(self.view.panes[1].links) do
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

---@param view wavecheck.View
function Split:show(view)
  self.view, self.shown = view, self.requests
  pane.fill(self.win, view, 1)
  if self:is_beside_test() then
    self:link(vim.api.nvim_get_current_win() == self.win and self.win or self.test_win)
  end
end

function Split:refresh()
  if not self:is_beside_test() then
    return
  end
  self.requests = self.requests + 1
  local request = self.requests
  ---@param action fun(answer: any)
  local function if_newest(action)
    return function(answer)
      if request == self.requests and vim.api.nvim_win_is_valid(self.win) then
        action(answer)
      end
    end
  end
  server.request(
    self.test,
    'wavecheck/view',
    { kind = 'assembly', position = server.cursor(self.test_win), run = self.run },
    if_newest(function(view)
      self:show(view)
    end),
    if_newest(function(message)
      self:show({
        title = 'No assembly',
        version = -1,
        stale = false,
        panes = { { title = '', language = 'asm', text = '; ' .. message:gsub('\n', '\n; '), links = {} } },
      })
    end)
  )
end

function Split:follow_cursor()
  local win = vim.api.nvim_get_current_win()
  if vim.api.nvim_win_get_buf(win) == self.test then
    self.test_win = win
    local range, line = self.view.range, server.cursor(win).line
    local inside = type(range) == 'table' and range.start.line <= line and line <= range['end'].line
    -- An answer on its way may be for a function that the cursor has left again.
    if inside and self.shown == self.requests then
      self:link(win)
    else
      self:refresh()
    end
  elseif win == self.win and self:is_beside_test() then
    self:link(win)
  end
end

---@param test integer
---@param test_win integer
---@return wavecheck.Split
local function open_split(test, test_win)
  vim.cmd(('rightbelow %dvnew'):format(math.floor(vim.api.nvim_win_get_width(test_win) * 0.4)))
  local split =
    setmetatable({ test = test, test_win = test_win, win = pane.claim(test, 'assembly'), requests = 0 }, Split)
  vim.api.nvim_set_current_win(test_win)

  local group = pane.lifetime(split.win, function()
    splits[test] = nil
    highlight(test, {})
  end)
  vim.api.nvim_create_autocmd({ 'CursorMoved', 'CursorMovedI' }, {
    group = group,
    callback = function()
      split:follow_cursor()
    end,
  })
  buffer.on_compiled(test, group, function()
    split:refresh()
  end)
  return split
end

---Opens the split of a test, or points the open one at another function or RUN line.
---@param test integer
---@param params wavecheck.ViewParams
---@param view wavecheck.View
function M.open(test, params, view)
  local test_win = pane.window_of(test)
  if not test_win then
    return server.complain('the assembly opens beside its test, which is in no window')
  end
  vim.api.nvim_set_current_win(test_win)
  local split = splits[test]
  if split and vim.api.nvim_win_get_tabpage(split.win) ~= vim.api.nvim_get_current_tabpage() then
    vim.api.nvim_win_close(split.win, true)
  end
  split = splits[test] or open_split(test, test_win)
  splits[test] = split
  split.run = params.run
  split.requests = split.requests + 1
  split:show(view)
end

return M
