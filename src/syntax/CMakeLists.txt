target_sources(cuexpr PRIVATE
  builtins.cpp
  characters.cpp
  derivative.cpp
  derivative_rules.cpp
  diagnostics.cpp
  error.cpp
  expression.cpp
  inliner.cpp
  lexer.cpp
  mistakes.cpp
  numbers.cpp
  parser.cpp
  reductions.cpp
  resolver.cpp
  suggestion.cpp
  tangents.cpp
)
