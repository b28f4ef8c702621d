; These captures mean the same in Neovim and Helix. Of two patterns for one node, the later wins.

[(comment) (block_comment)] @comment
[(document_start) (document_end)] @punctuation.special
(key) @keyword
[(flag) (keyword)] @keyword
(function_name) @function
(opcode) @function.builtin
(number) @constant.numeric
[(string) (scalar) (ir_constant)] @string
[(virtual_register) (ir_reference) (slot)] @variable
(physical_register) @variable.builtin
[(register_class) (subregister)] @type
[(label_name) (block_reference)] @label
[(global) (external_symbol)] @constant
(metadata) @attribute

["(" ")" "[" "]" "{" "}" "<" ">"] @punctuation.bracket
["," ":" "::"] @punctuation.delimiter
["=" "+" "-" "*" "|" "!"] @operator

((keyword) @type.builtin
  (#match? @type.builtin "^[isp][0-9]+$"))
