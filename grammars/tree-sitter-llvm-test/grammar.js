// What a comment of an LLVM test may hold: a lit command, a FileCheck directive, a remark or prose. Editors inject
// this into the comments of IR and MIR. The RUN lines are not at hand, so a prefix is known by its capitals.

const VARIABLE = /\$?[a-zA-Z_][a-zA-Z_0-9]*/;

// Brackets nest in the regular expression of a definition, so that `[[N:[0-9]]]` ends at its last `]]`.
const REGEX_CHARACTER = choice(/[^\[\]\\\r\n]/, /\\[^\r\n]/);
const bracketed = (depth) => (depth === 0 ? REGEX_CHARACTER : choice(REGEX_CHARACTER, seq("[", repeat(bracketed(depth - 1)), "]")));

module.exports = grammar({
  name: "llvm_test",

  extras: (_) => [],

  rules: {
    comments: ($) => seq(optional($._line), repeat(seq(/\r?\n/, optional($._line)))),

    _line: ($) => choice($._leader, seq(optional($._leader), choice($.run, $.condition, $.remark, $.directive, $.prose))),
    _leader: (_) => /[;#\/ \t]+/,

    run: ($) => seq(alias(choice("RUN:", "DEFINE:", "REDEFINE:"), $.keyword), repeat($._shell)),
    _shell: ($) => choice($._blank, $.option, $.word, $.string, $.substitution, $.operator, "=", ",", "\\"),
    option: (_) => /-[^\s=,'"%|&<>;\\]*/,
    word: (_) => /[^-\s=,'"%|&<>;\\][^\s=,'"%|&<>;\\]*|['"]/,
    string: (_) => /'[^'\r\n]*'|"([^"\\\r\n]|\\[^\r\n])*"/,
    substitution: (_) => /%([\/:]?[a-zA-Z_]+|\{[^}\s]*\}|[%{}])?/,
    operator: (_) => /\|\|?|&&?|;|[0-9]?(<|>>?)(&[0-9])?|&>/,

    condition: ($) => seq(alias(choice("REQUIRES:", "UNSUPPORTED:", "XFAIL:", "ALLOW_RETRIES:"), $.keyword), optional(alias($._rest, $.expression))),

    remark: ($) => seq(alias(choice("COM:", "NOTE:", "TODO:", "FIXME:", "XXX:"), $.keyword), optional($._rest)),

    prose: ($) => choice(/[^A-Z;#\/\s][^\r\n]*|[A-Z][a-z][^\r\n]*/, seq($._capitals, optional(/[^-:a-zA-Z_0-9\r\n]/), optional($._prose_rest))),
    _prose_rest: (_) => token(prec(-1, /[^\r\n]+/)),

    directive: ($) =>
      choice(
        seq($.prefix, choice(":", $.suffix), optional($.pattern)),
        seq($.prefix, alias($._literal_suffix, $.suffix), optional(alias($._rest, $.text))),
      ),

    prefix: ($) => $._capitals,
    _capitals: ($) => seq(/[A-Z]([A-Z_0-9][a-zA-Z_0-9]*)?/, repeat(/-[a-zA-Z_0-9]*/)),
    suffix: (_) => /-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-[0-9]+):/,
    _literal_suffix: (_) => /(-(NEXT|SAME|NOT|DAG|LABEL|EMPTY|COUNT-[0-9]+))?\{LITERAL\}:/,

    pattern: ($) => repeat1(choice($.text, $.regex, $.string_substitution, $.numeric_substitution)),
    text: (_) => /([^\[{\r\n]|\[[^\[{\r\n]|\{[^\[{\r\n])+|[\[{]/,
    regex: (_) => /\{\{([^}\r\n]|\}[^}\r\n])*\}\}/,

    string_substitution: ($) =>
      seq(
        // A row of brackets opens one substitution, as in `v[[[LO]]:[[HI]]]`.
        alias(/\[\[+/, "[["),
        choice(
          $.variable,
          seq(alias($.variable, $.variable_definition), ":", optional(alias($._definition_regex, $.regex))),
          seq($.builtin, optional(seq($._sign, $.number))),
        ),
        "]]",
      ),
    _definition_regex: (_) => token(repeat1(bracketed(3))),

    numeric_substitution: ($) =>
      seq(
        alias(/\[\[+#/, "[[#"),
        repeat(choice($._blank, $.format, $.number, $.builtin, $.variable, $._numeric_definition, $._call, $._sign, "==", ",", "(", ")")),
        "]]",
      ),
    _numeric_definition: ($) => seq(alias($.variable, $.variable_definition), ":"),
    _call: ($) => prec(1, seq(alias($.variable, $.function), "(")),
    _sign: (_) => choice("+", "-"),
    format: (_) => /%#?(\.[0-9]+)?[udxX]/,

    variable: (_) => VARIABLE,
    builtin: (_) => "@LINE",
    number: (_) => /[0-9][0-9a-fA-FxX]*/,
    _blank: (_) => /[ \t]+/,
    _rest: (_) => /[^\r\n]+/,
  },
});
