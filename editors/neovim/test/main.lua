-- Runs every case in a Neovim of its own and prints the tally.

package.path = vim.fs.dirname(vim.fs.abspath(arg[0])) .. '/?.lua;' .. package.path

local Editor = require('editor')

local passed, failed = 0, 0
for _, suite in ipairs({ 'saving', 'views', 'report', 'installation' }) do
  for name, case in vim.spairs(require(suite)) do
    if name:find(arg[1] or '', 1, true) then
      local ok, problem = xpcall(case, debug.traceback)
      local messages = Editor.stop_all()
      if ok then
        passed = passed + 1
        io.write('ok    ', name, '\n')
      else
        failed = failed + 1
        io.write('FAIL  ', name, '\n', problem, '\nmessages:\n', messages, '\n')
      end
      io.flush()
    end
  end
end
io.write(('%d passed, %d failed\n'):format(passed, failed))
vim.cmd.cquit({ count = (failed > 0 or passed == 0) and 1 or 0 })
