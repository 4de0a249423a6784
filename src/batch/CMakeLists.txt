target_sources(cuexpr PRIVATE batch.cpp columns.cpp fitting.cpp parsed.cpp programs.cpp site.cpp state.cpp)
