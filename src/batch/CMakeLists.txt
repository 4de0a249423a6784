target_sources(cuexpr PRIVATE batch.cpp columns.cpp parsed.cpp programs.cpp site.cpp state.cpp)
