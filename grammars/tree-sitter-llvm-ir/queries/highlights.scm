; These captures mean the same in Neovim and Helix. Of two patterns for one node, the later wins.

[(comment) (block_comment)] @comment
(keyword) @keyword
["define" "declare" "attributes"] @keyword
[(opcode) (record_kind)] @function.builtin
(type) @type.builtin
(number) @constant.numeric
(string) @string
(local) @variable
[(global) (comdat)] @constant
[(metadata) (attribute_id) (summary_id)] @attribute
(label_name) @label

["(" ")" "[" "]" "{" "}" "<" ">"] @punctuation.bracket
["," ":"] @punctuation.delimiter
["=" "*" "|" "!"] @operator

((keyword) @constant.builtin
  (#any-of? @constant.builtin "true" "false" "null" "none" "poison" "undef" "zeroinitializer"))

((keyword) @type.builtin . (local) @label
  (#eq? @type.builtin "label"))

(instruction (global) @function . (parentheses))
(function name: (global) @function)
(declaration name: (global) @function)
(type_definition name: (local) @type)
(parameters (local) @variable.parameter)
