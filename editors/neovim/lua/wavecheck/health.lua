-- `:checkhealth wavecheck`: the server, the compiler of each open test, and the parsers.

local install = require('wavecheck.install')
local parsers = require('wavecheck.parsers')

local M = {}

local TIMEOUT_MS = 60 * 1000

local function check_server()
  vim.health.start('Server')
  local problem = install.problem()
  if problem then
    return vim.health.error(problem)
  end
  local config = assert(vim.lsp.config.wavecheck)
  if type(config.cmd) ~= 'table' then
    return vim.health.info('started by a function of your configuration')
  end
  local command = { config.cmd[1], 'doctor' }
  local llvm_bin = vim.tbl_get(config, 'settings', 'wavecheck', 'llvmBin')
  if llvm_bin and llvm_bin ~= '' then
    vim.list_extend(command, { '--llvm-bin', llvm_bin })
  end
  local result = vim.system(command, { text = true, env = config.cmd_env }):wait(TIMEOUT_MS)
  local report = result.code == 0 and vim.health.ok or vim.health.error
  report(('%s\n%s'):format(table.concat(command, ' '), vim.trim(result.stdout .. result.stderr)))
end

local function check_tests()
  vim.health.start('Open tests')
  local tests = vim.tbl_filter(function(buf)
    return vim.b[buf].wavecheck_status ~= nil
  end, vim.api.nvim_list_bufs())
  for _, buf in ipairs(tests) do
    local status = vim.b[buf].wavecheck_status
    vim.health.info(('%s: %s\n%s'):format(vim.fn.bufname(buf), status.compiler, status.reason))
  end
  if #tests == 0 then
    vim.health.info('none')
  end
end

local function check_parsers()
  vim.health.start('Tree-sitter parsers')
  local settled = false
  parsers.when_settled(function()
    settled = true
  end)
  if not vim.wait(TIMEOUT_MS, function()
    return settled
  end) then
    return vim.health.warn('still compiling')
  end
  for _, language in ipairs(parsers.languages) do
    local problem = parsers.problems[language]
    if problem then
      vim.health.warn(('%s: %s'):format(language, problem), 'Only highlighting is affected: it comes from the server.')
    else
      vim.health.ok(language)
    end
  end
end

function M.check()
  check_server()
  check_tests()
  check_parsers()
end

return M
