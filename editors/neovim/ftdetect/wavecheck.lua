-- Recognises LLVM IR and MIR files, and the AMDGPU tests of llvm-mc.

local function mc_test(_, buf)
  local lines = buf and vim.api.nvim_buf_get_lines(buf, 0, 20, false) or {}
  local is_test = vim.iter(lines):any(function(line)
    return line:find('RUN:.*llvm%-mc.*amdg') ~= nil
  end)
  return is_test and 'llvm_mc' or nil
end

vim.filetype.add({
  extension = { mir = 'mir' },
  pattern = {
    ['.*%.s'] = mc_test,
    ['.*%.txt'] = mc_test,
    -- Flex also uses `.ll`, and Neovim knows IR only by its first line. Other files stay Neovim's to decide.
    ['.*%.ll'] = function(_, buf)
      local lines = buf and vim.api.nvim_buf_get_lines(buf, 0, 100, false) or {}
      local is_ir = table.concat(lines) == ''
        or vim.iter(lines):any(function(line)
          return line:find('RUN:', 1, true) ~= nil or vim.startswith(line, 'define ')
        end)
      return is_ir and 'llvm' or nil
    end,
  },
})
