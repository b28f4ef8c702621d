; These captures mean the same in Neovim and Helix. Prose has none, and so keeps the colour of its comment.

(run (keyword) @keyword.directive)
(condition (keyword) @keyword.directive)
[(word) (expression)] @variable
(option) @variable.parameter
(substitution) @string.special
(string) @string
(operator) @operator

(prefix) @function.macro
(suffix) @keyword
(text) @string
(regex) @string.regexp
[(variable) (variable_definition)] @variable
[(builtin) (function)] @function.builtin
(format) @string.special
(number) @constant.numeric
["[[" "[[#" "]]"] @punctuation.special
[":" "," "=" "\\"] @punctuation.delimiter
["+" "-" "=="] @operator
