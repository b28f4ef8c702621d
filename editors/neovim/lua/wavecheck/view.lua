-- Opens the server's views: outputs in a split, diffs in a tab page, reproducers in a new buffer.

local Live = require('wavecheck.live')
local pane = require('wavecheck.pane')
local server = require('wavecheck.server')

local M = {}

---Opens two panes as a diff in a new tab page.
---@param test integer
---@param kind string
---@param fill fun(wins: integer[], close: fun()): table<string, fun()>? returns what other keys than `q` do
function M.open_diff(test, kind, fill)
  local origin = vim.api.nvim_get_current_win()
  vim.cmd.tabnew()
  local wins = { pane.claim(test, kind) }
  vim.cmd('rightbelow vnew')
  wins[2] = pane.claim(test, kind)
  local function close()
    vim.cmd.tabclose()
    if vim.api.nvim_win_is_valid(origin) then
      vim.api.nvim_set_current_win(origin)
    end
  end
  local keys = vim.tbl_extend('force', fill(wins, close) or {}, { q = close })
  for _, win in ipairs(wins) do
    vim.api.nvim_win_call(win, vim.cmd.diffthis)
    for key, action in pairs(keys) do
      vim.keymap.set('n', key, action, { buffer = vim.api.nvim_win_get_buf(win), nowait = true })
    end
  end
end

local hints = { preview = '<CR> accepts, q rejects', pass = ']p next, [p previous' }

---@param test integer
---@param kind string
---@param view wavecheck.View
local function open_live_diff(test, kind, view)
  M.open_diff(test, kind, function(wins, close)
    local live = Live.new(test, kind, view, wins, hints[kind])
    local function accept()
      local buf, anchor = pane.current_test(), live.view.anchor
      close()
      if not pane.window_of(buf) then
        vim.cmd.sbuffer(buf)
      end
      server.update(buf, { anchor = anchor })
    end
    local function step(direction)
      return function()
        live.test = pane.current_test()
        live:refresh({ step = direction * vim.v.count1 })
      end
    end
    return ({ preview = { ['<CR>'] = accept }, pass = { [']p'] = step(1), ['[p'] = step(-1) } })[kind]
  end)
end

---@param live wavecheck.Live a graph, which has a line for each block
local function go_to_block(live)
  local line, win = (live.view.graph[vim.fn.line('.')] or {}).line, pane.window_of(live.test)
  if type(line) ~= 'number' or not win then
    return server.complain(win and 'the compiler added this block' or 'no window shows the test')
  end
  vim.api.nvim_set_current_win(win)
  vim.cmd.normal({ (line + 1) .. 'G', bang = true })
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
      require('wavecheck.assembly').open(test, view)
    elseif params.kind == 'reproducer' then
      open_reproducer(view)
    elseif params.kind == 'preview' and view.panes[1].text == view.panes[2].text then
      vim.notify('wavecheck: regeneration would change nothing')
    elseif #view.panes == 2 then
      open_live_diff(test, params.kind, view)
    else
      vim.cmd('rightbelow vnew')
      local hint = view.graph and '<CR> goes to the block' or nil
      local live = Live.new(test, params.kind, view, { pane.claim(test, params.kind) }, hint)
      if view.graph then
        vim.keymap.set('n', '<CR>', function()
          go_to_block(live)
        end, { buffer = true, desc = 'Go to the block' })
      end
    end
  end)
end

return M
