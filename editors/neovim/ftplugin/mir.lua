-- Prepares a buffer of MIR, whose YAML shell has `#` comments and whose bodies have `;` comments.

vim.bo.comments = ':#,:;'
vim.bo.commentstring = '; %s'
vim.b.undo_ftplugin = 'setlocal comments< commentstring<'

require('wavecheck.buffer').open('llvm_mir')
