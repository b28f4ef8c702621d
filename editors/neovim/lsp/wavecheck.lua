-- Tells Neovim how to start the server and what to do with its extensions to LSP.

---@type vim.lsp.Config
return {
  cmd = { require('wavecheck.install').server() or 'wavecheck', 'lsp' },
  filetypes = { 'llvm', 'mir', 'llvm_mc' },
  capabilities = { experimental = { wavecheck = true, wavecheckChooseCompiler = '`:Wavecheck toolchain`' } },
  settings = { wavecheck = vim.empty_dict() },

  -- The server finds each test's LLVM checkout itself, so one server and its warm compilers serve all buffers.
  reuse_client = function(client, config)
    return client.name == config.name and not client:is_stopped()
  end,

  before_init = function(params, config)
    params.initializationOptions = config.settings.wavecheck
  end,

  handlers = {
    ['workspace/applyEdit'] = function(_, params, context)
      return require('wavecheck.save').apply_edit(params, context.client_id)
    end,
    ['window/showMessage'] = function(_, params)
      require('wavecheck.notice').on_message(params)
    end,
    ['window/showMessageRequest'] = function(...)
      return require('wavecheck.notice').on_question(...)
    end,
    ['window/logMessage'] = function(_, params)
      require('wavecheck.log').add(params.message)
    end,
    ['wavecheck/save'] = function(_, params)
      require('wavecheck.save').save_again(vim.uri_to_bufnr(params.uri))
    end,
    ['wavecheck/status'] = function(_, status)
      require('wavecheck.buffer').set_status(vim.uri_to_bufnr(status.uri), status)
    end,
    ['wavecheck/outdated'] = function() end,
    ['wavecheck/debug'] = function(_, params)
      require('wavecheck.debug').start(vim.uri_to_bufnr(params.uri), params)
    end,
    ['wavecheck/show'] = function(_, params)
      require('wavecheck.command').show(vim.uri_to_bufnr(params.uri), params)
    end,
  },
}
