target_sources(cuexpr PRIVATE
  approximations.cpp assembler.cpp dtype.cpp expansions.cpp graph.cpp integer_history.cpp
  listing.cpp literals.cpp lowering.cpp unbounded.cpp
  opcodes.cpp point_code.cpp program.cpp promotion.cpp reduction_rules.cpp rewrites.cpp scalars.cpp
  schedule.cpp selection.cpp tree_builder.cpp type_rules.cpp)
