-- Prepares a buffer of MIR, whose YAML shell has `#` comments and whose bodies have `;` comments.

vim.bo.comments = ':#,:;'
vim.b.undo_ftplugin = 'setlocal comments< commentstring< | autocmd! wavecheck.comments * <buffer>'

---A body holds the indented lines below its `|`. The IR module need not be indented.
local function follow_cursor()
  local function is_below(pattern)
    local line = vim.fn.search(pattern, 'bcnW')
    return line ~= vim.fn.line('.') and vim.fn.getline(line):find('^[^#]*|[-+]?%s*$')
  end
  local is_in_block = is_below([[^\S]]) or is_below([[^\(---\|\.\.\.\)]])
  vim.bo.commentstring = is_in_block and '; %s' or '# %s'
end

-- The option is not set here, since `gc` would prefer what this file sets to the buffer's own value.
local group = vim.api.nvim_create_augroup('wavecheck.comments', { clear = false })
vim.api.nvim_create_autocmd({ 'BufEnter', 'CursorMoved', 'ModeChanged' }, {
  group = group,
  buffer = 0,
  callback = follow_cursor,
})

require('wavecheck.buffer').open('llvm_mir')
