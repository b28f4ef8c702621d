//! Why a test is compiled whole.

/// Reads as the end of "compiled whole because …".
#[derive(Clone, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum WholeReason {
    #[error("this RUN line has no earlier output to build on")]
    Cold,
    #[error("the edit reaches every function")]
    EveryFunction,
    #[error("all of the output is needed, and not just the functions")]
    NeedsWhole,
    #[error("a spliced output of this test once differed from the whole one")]
    Disagreed,
    #[error("this compiler gave a function other code alone than in the whole test")]
    GuardFailed,

    #[error("only llc is known to compile one function at a time")]
    Tool,
    #[error("the compiler reads something other than the test's text")]
    OtherInput,
    #[error("inline assembly includes a file")]
    IncludesFiles,
    #[error("`-{0}` is not known to treat each function alone")]
    Flag(String),

    #[error("the comments take part in the syntax")]
    SignificantComments,
    #[error("the code does not divide into whole entities")]
    Malformed,
    #[error("a name is defined twice")]
    DuplicateName,
    #[error("a function of the embedded IR has no MIR document")]
    MissingDocument,
    #[error("the functions depend on each other too heavily")]
    Entangled,
    #[error("unnamed globals are numbered across the module")]
    UnnamedGlobal,
    #[error("a global or metadata refers to a function, or `@llvm.used` or its like is present")]
    FunctionInData,
    #[error("functions call each other in a cycle")]
    Recursion,
    #[error("LDS is laid out for the module as a whole")]
    SharedLds,
    #[error("debug information is numbered across the module")]
    DebugInfo,
    #[error("one function's `fp-math` attributes can linger into the next")]
    FloatOptions,
    #[error("`{0}` makes the backend carry state from one function to the next")]
    SharedState(&'static str),

    #[error("the output has numbers that count across the module")]
    ModuleNumbers,
    #[error("the compiler writes messages that belong to no one function")]
    Messages,
    #[error("the output does not list the functions as expected")]
    UnexpectedOutput,
}
