-- Loads the tree-sitter parsers: ready-made from a release archive, or compiled once from a checkout.

local install = require('wavecheck.install')

local M = {}

M.languages = { 'llvm_ir', 'llvm_mir', 'llvm_test' }

---Why a language has no parser, for the health check.
---@type table<string, string>
M.problems = {}

---@param language string
---@param path? string
local function add(language, path)
  local ran, added, problem = pcall(vim.treesitter.language.add, language, { path = path })
  M.problems[language] = not (ran and added) and tostring(problem or added) or nil
end

---@param language string
---@param done fun()
local function load(language, done)
  local directory = ('%s/grammars/tree-sitter-%s/src'):format(install.checkout, (language:gsub('_', '-')))
  local sources, identity = {}, {}
  for name in vim.fs.dir(directory) do
    if vim.endswith(name, '.c') then
      local source = directory .. '/' .. name
      table.insert(sources, source)
      table.insert(identity, { source, assert(vim.uv.fs_stat(source)).mtime })
    end
  end
  if #sources == 0 then
    add(language)
    return done()
  end

  local cache = vim.fn.stdpath('cache') .. '/wavecheck'
  local library = ('%s/%s-%s.so'):format(cache, language, vim.fn.sha256(vim.inspect(identity)):sub(1, 16))
  if vim.uv.fs_stat(library) then
    add(language, library)
    return done()
  end
  if vim.fn.executable('cc') == 0 or not pcall(vim.fn.mkdir, cache, 'p') then
    M.problems[language] = ('compiling the parser needs `cc` on PATH and the directory %s'):format(cache)
    return done()
  end

  -- Another Neovim must never load a half-written library.
  local partial = ('%s.%d'):format(library, vim.uv.os_getpid())
  local command = { 'cc', '-shared', '-fPIC', '-O1', '-I', directory, '-o', partial, unpack(sources) }
  vim.system(
    command,
    { text = true },
    vim.schedule_wrap(function(result)
      if result.code == 0 and vim.uv.fs_rename(partial, library) then
        add(language, library)
      else
        M.problems[language] = 'cc failed: ' .. result.stderr
      end
      done()
    end)
  )
end

local unsettled = #M.languages

---@type fun()[]
local waiting = {}

---Calls back once every parser has loaded or failed to.
---@param callback fun()
function M.when_settled(callback)
  if unsettled == 0 then
    return callback()
  end
  table.insert(waiting, callback)
  if #waiting > 1 then
    return
  end
  for _, language in ipairs(M.languages) do
    load(language, function()
      unsettled = unsettled - 1
      if unsettled == 0 then
        for _, waiter in ipairs(waiting) do
          waiter()
        end
      end
    end)
  end
end

---Highlights a buffer as soon as its parser is there. Without one, the server's semantic tokens do the job.
---@param buf integer
---@param language string
function M.highlight(buf, language)
  local filetype = vim.bo[buf].filetype
  M.when_settled(function()
    if not M.problems[language] and vim.api.nvim_buf_is_loaded(buf) and vim.bo[buf].filetype == filetype then
      vim.treesitter.language.register(language, filetype)
      vim.treesitter.start(buf, language)
    end
  end)
end

return M
