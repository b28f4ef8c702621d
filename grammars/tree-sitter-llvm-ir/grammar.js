// The structure of LLVM IR. An instruction is an optional result, an opcode and operands: no list of opcodes, flags
// or attributes is kept, so new syntax parses. A line ending closes a statement wherever one could end.

const NAME = /[-a-zA-Z$._0-9]+/;
const QUOTED = /"[^"]*"/;
const sigil = (character) => token(seq(character, choice(NAME, QUOTED)));

module.exports = grammar({
  name: "llvm_ir",

  extras: ($) => [/\s/, $.comment, $.block_comment],

  word: ($) => $.keyword,

  rules: {
    module: ($) => repeat($._entity),

    _entity: ($) =>
      choice(
        $.function,
        $.declaration,
        $.global_variable,
        $.type_definition,
        $.attribute_group,
        $.metadata_definition,
        $.comdat_definition,
        $.property,
        $.continuation,
      ),

    // The header runs to the brace, over any number of lines.
    function: ($) =>
      seq("define", $._signature, repeat(choice($._atom, $.parentheses, $.brackets, $.angles, "=")), field("body", $.body)),

    declaration: ($) => prec.right(seq("declare", $._signature, optional($._operands), optional($._end))),

    _signature: ($) =>
      seq(
        repeat(choice($.keyword, $.type, $.number, $.string, $.local, $.metadata, $.attribute_id, $._group, "*", "=")),
        field("name", $.global),
        field("parameters", alias($.parentheses, $.parameters)),
      ),

    global_variable: ($) => seq(field("name", $.global), "=", $._rest),
    type_definition: ($) => seq(field("name", $.local), "=", $._rest),
    metadata_definition: ($) => seq(field("name", $.metadata), "=", $._rest),
    comdat_definition: ($) => seq(field("name", $.comdat), "=", $._rest),
    attribute_group: ($) => seq("attributes", field("name", $.attribute_id), "=", $.braces),

    // `target triple = "..."`, `module asm "..."` and whatever else begins with a word.
    property: ($) => prec.right(seq(choice($.keyword, $.summary_id), optional($._operands), optional($._end))),

    _rest: ($) => prec.right(seq($._operands, optional($._end))),

    body: ($) => seq("{", repeat(choice($.label, seq($._statement, $._end))), optional($._statement), "}"),

    _statement: ($) => choice($.instruction, $.debug_record, alias($._clause, $.continuation)),

    label: ($) => seq(field("name", alias(choice($.keyword, $.type, $.number, $.string, $._odd_label, $._marker, $._connective), $.label_name)), token.immediate(":")),

    instruction: ($) =>
      seq(
        optional(seq(field("result", $.local), "=")),
        optional(alias($._marker, $.keyword)),
        field("opcode", alias($.keyword, $.opcode)),
        optional($._operands),
      ),

    debug_record: ($) => seq($.record_kind, $.parentheses),

    // A further line of the instruction above: no instruction begins like this.
    _clause: ($) =>
      seq(
        choice(alias($._connective, $.keyword), $.type, $.local, $.global, $.number, $.string, $.metadata, $.attribute_id, $._group, ","),
        optional($._operands_without_equals),
      ),

    // A further line of the entity above.
    continuation: ($) => prec.right(seq(choice($.type, $.string, $.attribute_id, $._group, ","), optional($._operands), optional($._end))),

    // After a comma or an equals sign the statement cannot end, so it goes on in the next line.
    _operands: ($) => prec.right(repeat1(seq(optional(choice(",", "=")), $._operand))),
    _operands_without_equals: ($) => seq(optional(","), $._operand, optional($._operands)),

    _operand: ($) => choice($._atom, $._group),

    _atom: ($) => choice($.keyword, $.type, $.number, $.string, $.local, $.global, $.metadata, $.attribute_id, $.comdat, $.summary_id, "*", "!"),

    _group: ($) => choice($.parentheses, $.brackets, $.braces, $.angles),
    parentheses: ($) => seq("(", repeat($._element), ")"),
    brackets: ($) => seq("[", repeat($._element), "]"),
    braces: ($) => seq("{", repeat($._element), "}"),
    angles: ($) => seq("<", repeat($._element), ">"),
    _element: ($) => choice($._operand, ",", "=", ":", "|"),

    _end: (_) => /\r?\n/,
    _marker: (_) => choice("tail", "musttail", "notail"),
    _connective: (_) => choice("to", "unwind", "cleanup", "catch", "filter", "label", "align"),

    type: (_) => /i[0-9]+|ptr|void|half|bfloat|float|double|fp128|x86_fp80|ppc_fp128|x86_amx|token|metadata/,
    number: (_) => /[-+]?[0-9]+(\.[0-9]*([eE][-+]?[0-9]+)?)?|[us]?0x[KLMHR]?[0-9a-fA-F]+/,
    keyword: (_) => /[a-zA-Z._][-a-zA-Z$._0-9]*/,
    _odd_label: (_) => /[-$0-9][-a-zA-Z$._0-9]*/,
    string: (_) => token(seq(optional("c"), QUOTED)),
    local: (_) => sigil("%"),
    global: (_) => sigil("@"),
    comdat: (_) => sigil("$"),
    metadata: (_) => /![-a-zA-Z$._0-9\\]+/,
    attribute_id: (_) => /#[0-9]+/,
    summary_id: (_) => /\^[0-9]+/,
    record_kind: (_) => /#[a-z_]+/,
    comment: (_) => /;[^\r\n]*/,
    block_comment: (_) => /\/\*[^*]*\*+([^/*][^*]*\*+)*\//,
  },
});
