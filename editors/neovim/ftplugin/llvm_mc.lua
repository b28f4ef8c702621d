-- Prepares a buffer of assembly, or of bytes for the disassembler.

vim.bo.comments = '://,:#,:;'
vim.bo.commentstring = vim.endswith(vim.api.nvim_buf_get_name(0), '.txt') and '# %s' or '// %s'
vim.b.undo_ftplugin = 'setlocal comments< commentstring<'

require('wavecheck.buffer').open()
