-- Shows a pane of a view in a read-only buffer.

local M = {}

---Turns the current window, which must show a new empty buffer, into a pane.
---@param test integer the buffer of the test, on which `:Wavecheck` acts from here too
---@param kind string of the view
---@return integer win
function M.claim(test, kind)
  vim.bo.buftype = 'nofile'
  vim.bo.bufhidden = 'wipe'
  vim.bo.buflisted = false
  vim.bo.swapfile = false
  vim.b.wavecheck_test = { buf = test, name = vim.api.nvim_buf_get_name(test) }
  vim.api.nvim_buf_set_name(0, ('wavecheck://%d/%s'):format(vim.api.nvim_get_current_buf(), kind))
  vim.wo[0][0].wrap = false
  vim.wo[0][0].winfixbuf = true
  vim.keymap.set('n', 'q', '<C-w>c', { buffer = true, nowait = true, desc = 'Close the view' })
  return vim.api.nvim_get_current_win()
end

---The test in the current window, or the one whose view this is. A view outlives its test's buffer, and the server
---knows only those that are loaded.
---@return integer buf
function M.current_test()
  local test = vim.b.wavecheck_test
  if not test then
    return vim.api.nvim_get_current_buf()
  end
  local buf = vim.api.nvim_buf_is_valid(test.buf) and test.buf or vim.fn.bufadd(test.name)
  if not vim.api.nvim_buf_is_loaded(buf) then
    vim.fn.bufload(buf)
    vim.bo[buf].buflisted = true
  end
  return buf
end

---The nearest window that shows a test.
---@param test integer
---@return integer? win
function M.window_of(test)
  local wins = { vim.api.nvim_get_current_win(), unpack(vim.api.nvim_tabpage_list_wins(0)) }
  return vim.iter(vim.list_extend(wins, vim.api.nvim_list_wins())):find(function(win)
    return vim.api.nvim_win_get_buf(win) == test
  end)
end

---@param pane wavecheck.Pane
---@return string[]
function M.lines(pane)
  return vim.split((pane.text:gsub('\r?\n$', '')), '\r?\n')
end

---@param win integer
---@param pane wavecheck.Pane
---@param title string
---@param note? string a warning or the keys to press, at the right
function M.fill(win, pane, title, note)
  local buf = vim.api.nvim_win_get_buf(win)
  local lines = M.lines(pane)
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buf, 0, -1, false)) then
    vim.bo[buf].modifiable = true
    vim.api.nvim_buf_set_lines(buf, 0, -1, false, lines)
  end
  vim.bo[buf].modifiable = false
  if vim.bo[buf].filetype ~= pane.language then
    vim.bo[buf].filetype = pane.language
  end
  local function escape(text)
    return (text:gsub('%%', '%%%%'):gsub('\n.*', ''))
  end
  vim.wo[win][0].winbar = (' %%<%s %%=%%#WarningMsg#%s '):format(escape(title), escape(note or ''))
end

---A group for autocommands that end when a window closes.
---@param win integer
---@return integer augroup
function M.lifetime(win)
  local group = vim.api.nvim_create_augroup('wavecheck.pane.' .. win, {})
  vim.api.nvim_create_autocmd('WinClosed', {
    group = group,
    pattern = tostring(win),
    callback = vim.schedule_wrap(function()
      vim.api.nvim_del_augroup_by_id(group)
    end),
  })
  return group
end

return M
