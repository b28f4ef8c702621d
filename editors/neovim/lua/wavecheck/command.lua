-- The `:Wavecheck` command: its subcommands, their completion, and the choices that they leave to the user.

local pane = require('wavecheck.pane')
local server = require('wavecheck.server')
local view = require('wavecheck.view')

local M = {}

local COMPLETION_TIMEOUT_MS = 500

---Lets the user choose, unless there is no choice.
---@generic T
---@param items T[]
---@param prompt string
---@param label fun(item: T): string
---@param on_choice fun(item: T)
local function choose(items, prompt, label, on_choice)
  if #items == 1 then
    return on_choice(items[1])
  end
  vim.ui.select(items, { prompt = prompt, format_item = label }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

---@param run wavecheck.Run
---@return string
local function run_label(run)
  return ('%s, line %d'):format(run.label, run.line + 1)
end

---A RUN line's label as one word of a command line.
---@param run wavecheck.Run
---@return string
local function run_word(run)
  return (run.label:gsub('[()]', ''):gsub('[%s,]+', '-'))
end

---@param runs wavecheck.Run[]
---@return string[] words for each, its label or, where that is ambiguous, its line number
local function run_words(runs)
  local words = vim.tbl_map(run_word, runs)
  return vim
    .iter(ipairs(runs))
    :map(function(index, run)
      return vim.fn.count(words, words[index]) == 1 and words[index] or tostring(run.line + 1)
    end)
    :totable()
end

---Opens a view, after asking for what its parameters leave open.
---@param test integer
---@param params wavecheck.ViewParams
function M.show(test, params)
  local function with(choice)
    M.show(test, vim.tbl_extend('force', params, choice))
  end
  if params.kind == 'compare' and not params.otherRun then
    server.request(test, 'wavecheck/runs', {}, function(runs)
      if #runs < 2 then
        return server.complain('a comparison needs two RUN lines that compile the test')
      end
      local left = params.run or #runs == 2 and runs[1].run
      local others = vim.tbl_filter(function(run)
        return run.run ~= left
      end, runs)
      choose(others, left and 'With which RUN line?' or 'Compare which RUN line?', run_label, function(run)
        with(left and { run = left, otherRun = run.run } or { run = run.run })
      end)
    end)
  elseif params.kind == 'pass' and not params.pass then
    server.request(test, 'wavecheck/passes', params, function(passes)
      if #passes == 0 then
        return server.complain('no pass changes this function')
      end
      choose(passes, 'Which pass?', function(pass)
        return pass.name
      end, function(pass)
        with({ pass = pass.pass })
      end)
    end)
  else
    view.open(test, params)
  end
end

---What the server answers in time to complete a word.
---@param test integer
---@param method string
---@return table[]
local function ask(test, method)
  local answer
  server.request(test, method, {}, function(result)
    answer = result
  end, function()
    answer = {}
  end)
  vim.wait(COMPLETION_TIMEOUT_MS, function()
    return answer ~= nil
  end, 5)
  return answer or {}
end

---@class wavecheck.Subcommand
---@field arity integer the most arguments that it takes
---@field run fun(test: integer, args: string[])
---@field complete? fun(test: integer, lead: string): string[]

---A subcommand that opens a view, and whose arguments name RUN lines.
---@param kind string
---@param arity integer
---@return wavecheck.Subcommand
local function view_subcommand(kind, arity)
  return {
    arity = arity,
    run = function(test, args)
      local anchor, win = vim.b.wavecheck_anchor, pane.window_of(test)
      local position = not anchor and win and server.cursor(win) or nil
      server.request(test, 'wavecheck/runs', {}, function(runs)
        local words, named = run_words(runs), {}
        for index, arg in ipairs(args) do
          for place, run in ipairs(runs) do
            if arg == words[place] or tonumber(arg) == run.line + 1 then
              named[index] = run.run
            end
          end
          if not named[index] then
            return server.complain(('no RUN line is called %s. There are: %s'):format(arg, table.concat(words, ' ')))
          end
        end
        local default = kind ~= 'compare' and not (anchor and kind == 'graph') and runs[1] and runs[1].run or nil
        M.show(
          test,
          { kind = kind, position = position, anchor = anchor, run = named[1] or default, otherRun = named[2] }
        )
      end)
    end,
    complete = function(test)
      return run_words(ask(test, 'wavecheck/runs'))
    end,
  }
end

---@param test integer
local function fold(test)
  server.request(test, 'wavecheck/checkRanges', {}, function(ranges)
    local win = pane.window_of(test)
    if not win then
      return
    end
    vim.api.nvim_win_call(win, function()
      vim.wo[0][0].foldmethod = 'manual'
      vim.wo[0][0].foldenable = true
      for _, range in ipairs(ranges) do
        if vim.fn.foldclosed(range.startLine + 1) == -1 then
          vim.cmd.fold({ range = { range.startLine + 1, range.endLine + 1 } })
        end
      end
    end)
  end)
end

---@param test integer
---@param llvm_bin string empty to let the server choose
local function use_toolchain(test, llvm_bin)
  local client = assert(server.client(test))
  client.settings = vim.tbl_deep_extend('force', client.settings, { wavecheck = { llvmBin = llvm_bin } })
  client:notify('workspace/didChangeConfiguration', { settings = client.settings })
end

---@param test integer
---@param args string[]
local function toolchain(test, args)
  server.request(test, 'wavecheck/toolchains', {}, function(toolchains)
    if args[1] then
      return use_toolchain(
        test,
        ({ auto = '', embedded = 'embedded', baseline = 'baseline' })[args[1]]
          or vim.fs.normalize(vim.fs.abspath(args[1]))
      )
    end
    vim.ui.select(toolchains, {
      prompt = ('Compiler (now %s)'):format((vim.b[test].wavecheck_status or {}).compiler or 'unknown'),
      format_item = function(item)
        return ('%s: %s'):format(item.label, item.detail)
      end,
    }, function(item)
      if item then
        use_toolchain(test, type(item.llvmBin) == 'string' and item.llvmBin or '')
      end
    end)
  end)
end

---The function of the view in the current window, with its RUN line and pass, or else the one at the cursor.
---@param test integer
---@return table
local function place(test)
  local anchor, win = vim.b.wavecheck_anchor, pane.window_of(test)
  return { anchor = anchor, position = not anchor and win and server.cursor(win) or nil }
end

---@param test integer
---@param args string[]
local function reduce(test, args)
  local command = args[1] == 'stop' and 'wavecheck.stopReducing' or 'wavecheck.reduce'
  server.request(test, command, { pattern = args[1] }, function() end)
end

---@type table<string, wavecheck.Subcommand>
local subcommands = {
  asm = view_subcommand('assembly', 1),
  compare = view_subcommand('compare', 2),
  output = view_subcommand('output', 1),
  passes = view_subcommand('pass', 1),
  preview = view_subcommand('preview', 0),
  reproducer = view_subcommand('reproducer', 1),
  cfg = view_subcommand('graph', 1),
  sourcecfg = view_subcommand('sourceGraph', 1),
  reduce = { arity = 1, run = reduce },
  extract = {
    arity = 0,
    run = function(test)
      server.request(test, 'wavecheck.extract', place(test), function() end)
    end,
  },
  debug = {
    arity = 0,
    run = function(test)
      require('wavecheck.debug').start(test, place(test))
    end,
  },
  fold = { arity = 0, run = fold },
  diff = {
    arity = 1,
    run = function(test, args)
      require('wavecheck.review').open(test, args[1])
    end,
  },
  log = { arity = 0, run = require('wavecheck.log').open },
  update = {
    arity = 1,
    run = function(test, args)
      server.update(test, { ['function'] = args[1] })
    end,
  },
  toolchain = {
    arity = 1,
    run = toolchain,
    complete = function(_, lead)
      return vim.list_extend({ 'auto', 'embedded', 'baseline' }, vim.fn.getcompletion(lead, 'dir'))
    end,
  },
}

---@return string[]
local function names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

---@param words string[] the subcommand and its arguments
function M.run(words)
  local subcommand, args = subcommands[words[1]], vim.list_slice(words, 2)
  if not subcommand then
    server.complain(('no subcommand is called %s. There are: %s'):format(words[1], table.concat(names(), ' ')))
  elseif #args > subcommand.arity then
    server.complain(('too many arguments. See :help :Wavecheck-%s'):format(words[1]))
  else
    subcommand.run(pane.current_test(), args)
  end
end

---@param lead string the word so far
---@param line string the command line up to the cursor
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line:match('W%a*%s+(.*)') or '', '%s+')
  local subcommand = subcommands[words[1]]
  local candidates = {}
  if #words == 1 then
    candidates = names()
  elseif subcommand and subcommand.complete and #words - 1 <= subcommand.arity then
    candidates = subcommand.complete(pane.current_test(), lead)
  end
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, lead)
  end, candidates)
end

return M
