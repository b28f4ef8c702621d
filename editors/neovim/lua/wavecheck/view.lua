-- Opens the server's views: outputs in a split, diffs in a tab page, reproducers in a new buffer.

local buffer = require('wavecheck.buffer')
local pane = require('wavecheck.pane')
local server = require('wavecheck.server')

local M = {}

local anchors = vim.api.nvim_create_namespace('wavecheck.anchor')

---Asks for a view again after each compile, for the same function wherever edits move it.
---@param test integer
---@param params wavecheck.ViewParams
---@param win integer
---@param show fun(view: wavecheck.View)
local function keep_fresh(test, params, win, show)
  local line = params.position and params.position.line or 0
  local anchor = vim.api.nvim_buf_set_extmark(test, anchors, line, 0, { strict = false })
  buffer.on_compiled(test, pane.lifetime(win), function()
    params.position = { line = vim.api.nvim_buf_get_extmark_by_id(test, anchors, anchor, {})[1], character = 0 }
    server.request(test, 'wavecheck/view', params, function(view)
      if vim.api.nvim_win_is_valid(win) then
        show(view)
      end
    end, function(message)
      if vim.api.nvim_win_is_valid(win) then
        pane.set_title(win, 'Out of date', message)
      end
    end)
  end)
end

---@param test integer
---@param params wavecheck.ViewParams
---@param view wavecheck.View
local function open_output(test, params, view)
  vim.cmd('rightbelow vnew')
  local win = pane.claim(test, params.kind)
  local function show(newest)
    pane.fill(win, newest, 1)
  end
  show(view)
  keep_fresh(test, params, win, show)
end

---@param test integer
---@param params wavecheck.ViewParams
---@param view wavecheck.View
local function open_diff(test, params, view)
  local origin = vim.api.nvim_get_current_win()
  vim.cmd.tabnew()
  local wins = { pane.claim(test, params.kind) }
  vim.cmd('rightbelow vnew')
  wins[2] = pane.claim(test, params.kind)

  local is_preview = params.kind == 'preview'
  local function show(newest)
    view = newest
    for index, win in ipairs(wins) do
      if vim.api.nvim_win_is_valid(win) then
        pane.fill(win, view, index, is_preview and index == 2 and '<CR> accepts, q rejects' or nil)
      end
    end
  end
  local function close()
    vim.cmd.tabclose()
    if vim.api.nvim_win_is_valid(origin) then
      vim.api.nvim_set_current_win(origin)
    end
  end

  show(view)
  for _, win in ipairs(wins) do
    vim.api.nvim_win_call(win, vim.cmd.diffthis)
    local buf = vim.api.nvim_win_get_buf(win)
    vim.keymap.set('n', 'q', close, { buffer = buf, nowait = true, desc = 'Close the diff' })
    if is_preview then
      vim.keymap.set('n', '<CR>', function()
        close()
        server.update(test, { version = view.version })
      end, { buffer = buf, desc = 'Accept the new checks' })
    end
  end
  -- After an edit the same number can stand for another pass.
  if params.kind ~= 'pass' then
    keep_fresh(test, params, wins[2], show)
  end
end

---@param view wavecheck.View
local function open_reproducer(view)
  vim.cmd.new()
  vim.api.nvim_buf_set_lines(0, 0, -1, false, pane.lines(view.panes[1]))
  vim.bo.filetype = view.panes[1].language
end

---@param test integer
---@param params wavecheck.ViewParams with every choice made
function M.open(test, params)
  server.request(test, 'wavecheck/view', params, function(view)
    if params.kind == 'assembly' then
      require('wavecheck.assembly').open(test, params, view)
    elseif params.kind == 'reproducer' then
      open_reproducer(view)
    elseif params.kind == 'preview' and view.panes[1].text == view.panes[2].text then
      vim.notify('wavecheck: regeneration would change nothing')
    elseif #view.panes == 2 then
      open_diff(test, params, view)
    else
      open_output(test, params, view)
    end
  end)
end

return M
