-- Finds the parts of an installation: the plugin, the checkout around it, and the server.

local M = {}

local this_file = assert(vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2)))

M.plugin = vim.fs.normalize(this_file .. '/../../..')

---The repository, when the plugin runs from one and not from a release archive.
M.checkout = vim.fs.normalize(M.plugin .. '/../..')

local places = { M.plugin .. '/bin/wavecheck', M.checkout .. '/target/release/wavecheck', 'wavecheck' }

---@return string? path the first server that exists
function M.server()
  return vim.iter(places):map(vim.fn.exepath):find(function(path)
    return path ~= ''
  end)
end

---Why the configured server cannot start, and what to do about it.
---@return string? problem
function M.problem()
  local cmd = vim.lsp.config.wavecheck.cmd
  if type(cmd) ~= 'table' or vim.fn.executable(cmd[1]) == 1 then
    return nil
  end
  if cmd[1] ~= 'wavecheck' then
    return ('the server %s is not an executable file. Correct `cmd`: see :help wavecheck-settings'):format(cmd[1])
  end
  return ('cannot find the server. Tried:\n  %s on PATH\n%s'):format(
    table.concat(places, '\n  '),
    'Install the release archive, or run `cargo build --release` in the checkout; then restart Neovim.'
  )
end

return M
