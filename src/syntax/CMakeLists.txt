target_sources(cuexpr PRIVATE
  builtins.cpp
  characters.cpp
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
)
