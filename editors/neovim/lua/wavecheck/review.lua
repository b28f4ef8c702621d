-- The review of a change from git: a quickfix list of the functions whose checks changed, each leading to its diff.

local pane = require('wavecheck.pane')
local server = require('wavecheck.server')

local M = {}

local START_TIMEOUT_MS = 10 * 1000

---A review needs no open test, so this may have to start the server.
---@param method any
---@param params table
---@param on_result fun(result: any)
local function request(method, params, on_result)
  local id = vim.lsp.start(assert(vim.lsp.config.wavecheck), { attach = false })
  local client = id and vim.lsp.get_client_by_id(id)
  if not client or not vim.wait(START_TIMEOUT_MS, function()
    return client.initialized == true
  end, 10) then
    return server.complain('the server does not start. See :checkhealth wavecheck')
  end
  client:request(method, params, function(err, result)
    if err then
      server.complain(err.message)
    else
      on_result(result)
    end
  end)
end

---Shows the diff of the entry at the cursor. Any other entry, of any list, gets what <CR> always does.
local function open_entry()
  local entry = vim.fn.getqflist({ idx = vim.fn.line('.'), items = true }).items[1]
  local params = entry and type(entry.user_data) == 'table' and entry.user_data.wavecheck
  if not params then
    return vim.cmd('.cc')
  end
  request('wavecheck/diffFunction', params, function(view)
    require('wavecheck.view').open_diff(entry.bufnr, 'review', function(wins)
      pane.fill(wins[1], view.panes[1], view.title)
      pane.fill(wins[2], view.panes[2], view.panes[2].title)
    end)
  end)
end

---@param test integer the buffer whose repository is reviewed
---@param revisions? string
function M.open(test, revisions)
  local root = vim.fs.root(test, '.git') or vim.fn.getcwd()
  request('wavecheck/diff', { uri = vim.uri_from_fname(root), revisions = revisions }, function(diff)
    local items = {}
    for _, row in ipairs(vim.list_extend(diff.summary, diff.edited)) do
      local remarks = { row.trend }
      if #row.attention > 0 then
        table.insert(remarks, 'look at ' .. table.concat(row.attention, ' and '))
      end
      if row.cause ~= 'compiler' then
        table.insert(remarks, row.cause == 'code' and 'its code changed' or 'its RUN line changed')
      end
      local params = { uri = vim.uri_from_fname(row.path), revisions = revisions, run = row.runs[1] - 1 }
      params['function'] = row['function']
      table.insert(items, {
        filename = row.path,
        lnum = row.line,
        text = ('@%s, %s: %s'):format(row['function'], row.prefix, table.concat(remarks, ', ')),
        user_data = { wavecheck = params },
      })
    end
    for _, note in ipairs(diff.notes) do
      local name = type(note['function']) == 'string' and ('@%s: '):format(note['function']) or ''
      table.insert(items, { filename = note.path, lnum = note.line, text = name .. note.message })
    end
    if #items == 0 then
      return require('wavecheck.notice').show('no checks changed')
    end
    vim.fn.setqflist({}, ' ', { title = 'wavecheck diff ' .. (revisions or 'HEAD'), items = items })
    vim.cmd('botright copen')
    vim.keymap.set('n', '<CR>', open_entry, { buffer = true, desc = "Show the function's diff" })
  end)
end

return M
