-- Keeps an open view in step with its test, and says so while it is out of date.

local pane = require('wavecheck.pane')
local server = require('wavecheck.server')

---A view that catches up sooner than this is not marked, as that would only flicker.
local NOTICEABLE_MS = 300

---@class wavecheck.Live
---@field test integer the test's buffer, which is another once the test has been wiped out and opened again
---@field name string the test's file
---@field kind string
---@field wins integer[] one for each pane
---@field keys? string what to press there
---@field view wavecheck.View the last that there was
---@field problem? string why there is none now
---@field change table what the user has asked for since the last answer
---@field pending? table the newest request, until it is answered
---@field lateness? { is_noticeable: boolean? }
---@field group integer for autocommands that end with the view
---@field cursor? fun(): lsp.Position? picks the function, for a view that follows the cursor
---@field on_drawn? fun()
local Live = {}
Live.__index = Live

---@param test integer
---@param kind string
---@param view wavecheck.View
---@param wins integer[]
---@param keys? string
---@return wavecheck.Live
function Live.new(test, kind, view, wins, keys)
  local name = vim.api.nvim_buf_get_name(test)
  local self = setmetatable({ test = test, name = name, kind = kind, view = view, wins = wins, keys = keys }, Live)
  self.change, self.group = {}, pane.lifetime(wins[#wins])
  vim.api.nvim_create_autocmd('User', {
    group = self.group,
    pattern = 'WavecheckStatus',
    callback = function(event)
      if name ~= '' and vim.api.nvim_buf_get_name(event.data.buf) == name then
        self.test = event.data.buf
      end
      if event.data.buf == self.test and server.is_compiled(self.test) then
        self:refresh({ position = self.cursor and self.cursor() })
      elseif event.data.buf == self.test then
        self:expire()
      end
    end,
  })
  vim.api.nvim_create_autocmd({ 'TextChanged', 'TextChangedI' }, {
    group = self.group,
    callback = function(event)
      if event.buf == self.test and not server.is_compiled(self.test) then
        self:expire()
      end
    end,
  })
  self:draw()
  return self
end

---Whether the panes show the test's present text, and will stay as they are.
---@return boolean
function Live:is_current()
  return not self.pending and not self.problem and self.view.version == server.version(self.test)
end

---@return string?
function Live:warning()
  if self.lateness and self.lateness.is_noticeable then
    return vim.api.nvim_buf_is_loaded(self.test) and 'out of date' or 'out of date: the test is closed'
  end
  return self.view.stale and not self.problem and 'last good output' or nil
end

function Live:draw()
  for index, win in ipairs(self.wins) do
    if vim.api.nvim_win_is_valid(win) then
      local shown, title = self.view.panes[index], index == 1 and self.view.title or self.view.panes[index].title
      if self.problem then
        title = 'No output'
        shown = { title = title, language = shown.language, text = '; ' .. self.problem:gsub('\n', '\n; '), links = {} }
      end
      pane.fill(win, shown, title, self:warning() or index == #self.wins and self.keys or nil)
      vim.b[vim.api.nvim_win_get_buf(win)].wavecheck_anchor = self.view.anchor
    end
  end
  if self.on_drawn then
    self.on_drawn()
  end
end

---Marks the view as out of date, unless an answer for the test's present text comes soon.
function Live:expire()
  local lateness = self.lateness or {}
  self.lateness = lateness
  vim.defer_fn(function()
    if self.lateness == lateness then
      lateness.is_noticeable = true
      self:draw()
    end
  end, NOTICEABLE_MS)
end

---Shows another view in the same windows.
---@param test integer
---@param view wavecheck.View
function Live:replace(test, view)
  self.test, self.view, self.change = test, view, {}
  self.problem, self.pending, self.lateness = nil, nil, nil
  self:draw()
end

---@param change? { position: lsp.Position?, run: integer?, step: integer? }
function Live:refresh(change)
  local step = (self.change.step or 0) + (change and change.step or 0)
  self.change = vim.tbl_extend('force', self.change, change or {}, { step = step })
  local params = vim.tbl_extend('force', self.change, { kind = self.kind, anchor = self.view.anchor })
  self.pending = params
  self:expire()
  local function settle(view, problem, code)
    if self.pending ~= params then
      return
    end
    self.pending = nil
    if code == vim.lsp.protocol.ErrorCodes.ContentModified then
      return -- The status that follows the edit asks again.
    elseif problem and step ~= 0 then
      server.complain(problem)
      self.change = {}
      return self:refresh()
    end
    self.view, self.problem, self.change = view or self.view, problem, { run = problem and params.run }
    if problem or self:is_current() then
      self.lateness = nil
    end
    self:draw()
  end
  server.request(self.test, 'wavecheck/view', params, settle, function(message, code)
    settle(nil, message, code)
  end)
end

return Live
