cuexpr_test_program(io_tests
  npy_corpus_test.cpp npy_test.cpp odd_names_test.cpp output_file_test.cpp text_test.cpp)
target_link_libraries(io_tests PRIVATE cuexpr_io)
cuexpr_add_test(io io_tests --test-suite-exclude=corpus)
cuexpr_add_test(io.corpus io_tests --test-suite=corpus)
