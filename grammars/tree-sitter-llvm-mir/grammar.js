// The structure of a MIR file: YAML documents, the IR module in the first, and the bodies of machine functions.
// A line that begins in the first column opens something new, and an indented line belongs to what is open. That
// is as much YAML as MIR needs, and takes no external scanner.

const NAME = /[-a-zA-Z$._0-9]+/;
const QUOTED = /"[^"\n]*"/;
const prefixed = (prefix) => token(prec(1, seq(prefix, choice(NAME, QUOTED))));

module.exports = grammar({
  name: "llvm_mir",

  extras: ($) => [/[ \t\r]/, $.comment, $.block_comment],

  rules: {
    file: ($) => seq(optional($._line), repeat(seq($._newline, optional($._line)))),

    _line: ($) => choice($.ir_module, $.document_start, $.document_end, $.name, $.body, $.field, $._values),

    document_start: (_) => "---",
    document_end: (_) => "...",

    ir_module: ($) => seq(alias(/---[ \t]+\|[-+]?/, $.document_start), optional($.embedded_ir)),
    embedded_ir: (_) => token(prec(1, /(\r?\n)+[ \t][^\n]*((\r?\n)+[ \t][^\n]*)*/)),

    name: ($) => seq(alias("name:", $.key), field("name", $.function_name), repeat($._indent)),
    function_name: (_) => /[^\s#]([^\r\n#]*[^\s#])?/,

    field: ($) => seq($.key, repeat($._nested)),

    // Lines that have no key of their own, such as the entries of a list that is not indented.
    _values: ($) => seq(choice($._value, $._indent), repeat($._nested)),
    _nested: ($) => choice($.key, $._value, $._indent),
    _value: ($) => choice($.scalar, $.number, $.string, $._reference, "-", ",", "[", "]", "{", "}"),

    body: ($) => seq(alias(/body:[ \t]*\|[-+]?/, $.key), repeat(seq($._indent, optional(choice($.label, $._statement, "}"))))),

    _statement: ($) => choice($.block_property, $.instruction),

    label: ($) => seq(field("name", $.label_name), optional($.parentheses), ":"),
    label_name: (_) => token(prec(1, /bb\.[0-9]+[-a-zA-Z$._0-9]*/)),

    block_property: ($) => prec.right(seq(alias(choice("liveins:", "successors:"), $.key), repeat($._operand))),

    instruction: ($) =>
      prec.right(
        seq(
          optional(seq($._result, repeat(seq(",", $._result)), "=")),
          repeat($.flag),
          field("opcode", $.opcode),
          repeat($._operand),
        ),
      ),

    _result: ($) =>
      seq(
        repeat($.flag),
        field("result", choice($.virtual_register, $.physical_register)),
        optional($.subregister),
        optional($.register_class),
        optional($.parentheses),
      ),

    _operand: ($) =>
      choice(
        $._reference,
        alias($._word, $.keyword),
        $.number,
        alias($._quoted, $.string),
        $.subregister,
        $.register_class,
        $.external_symbol,
        $.ir_constant,
        $.parentheses,
        ",", "::", ":", "<", ">", "{", "}", "[", "]", "+", "-", "*", "|", "=", "!",
      ),

    parentheses: ($) => seq("(", repeat($._operand), ")"),

    _reference: ($) => choice($.virtual_register, $.physical_register, $.block_reference, $.ir_reference, $.slot, $.global, $.metadata),

    _newline: (_) => /\n([ \t\r]*\n)*/,
    _indent: (_) => /\n([ \t\r]*\n)*[ \t]+/,

    key: (_) => /[a-zA-Z_][-a-zA-Z_0-9]*[ \t]*:/,
    number: (_) => /-?[0-9]+(\.[0-9]*([eE][-+]?[0-9]+)?)?|0[xX][KLMHR]?[0-9a-fA-F]+/,
    scalar: (_) => /[^-\s#;,:'"%$@!\[\]{}][^\s,:\[\]{}]*/,
    string: (_) => /'[^']*'|"[^"]*"/,
    _quoted: (_) => QUOTED,

    // Opcodes have a capital letter and flags have none.
    flag: (_) => /[a-z][-a-z_0-9]*/,
    opcode: (_) => /[a-z_0-9]*[A-Z][a-zA-Z_0-9]*/,
    _word: (_) => /[a-zA-Z_][-a-zA-Z$._0-9]*/,

    virtual_register: (_) => /%[-a-zA-Z$_0-9]+/,
    physical_register: (_) => /\$[a-zA-Z_0-9]+/,
    subregister: (_) => /\.[a-zA-Z_][a-zA-Z_0-9.]*/,
    register_class: (_) => /:[ \t]*[a-zA-Z_][a-zA-Z_0-9]*/,
    block_reference: (_) => prefixed("%bb."),
    ir_reference: (_) => prefixed(choice("%ir.", "%ir-block.")),
    slot: (_) => prefixed(choice("%stack.", "%fixed-stack.", "%const.", "%jump-table.", "%subreg.")),
    global: (_) => prefixed("@"),
    external_symbol: (_) => prefixed("&"),
    metadata: (_) => prefixed("!"),
    ir_constant: (_) => /`[^`\n]*`/,
    comment: (_) => /[#;][^\r\n]*/,
    block_comment: (_) => token(prec(1, /\/\*[^*\n]*\*+([^/*\n][^*\n]*\*+)*\//)),
  },
});
