-- Defines the command and enables the server; everything else loads with the first test.

if vim.g.loaded_wavecheck then
  return
end
vim.g.loaded_wavecheck = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('wavecheck needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

vim.api.nvim_create_user_command('Wavecheck', function(command)
  require('wavecheck.command').run(command.fargs)
end, {
  nargs = '+',
  desc = 'Regenerate, inspect or compare an AMDGPU test',
  complete = function(lead, line, column)
    return require('wavecheck.command').complete(lead, line:sub(1, column))
  end,
})

vim.api.nvim_set_hl(0, 'WavecheckLink', { link = 'LspReferenceText', default = true })
vim.lsp.enable('wavecheck')
