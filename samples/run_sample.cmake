# Runs the list COMMAND as a test. Without a GPU a sample says so and succeeds, which here becomes
# a skip, or a failure when CUEXPR_REQUIRE_GPU=1.
execute_process(COMMAND ${COMMAND} OUTPUT_VARIABLE output ECHO_OUTPUT_VARIABLE
                COMMAND_ERROR_IS_FATAL ANY)
if(output MATCHES "There is no GPU")
  if("$ENV{CUEXPR_REQUIRE_GPU}" STREQUAL "1")
    message(FATAL_ERROR "CUEXPR_REQUIRE_GPU=1, but there is no GPU")
  endif()
  message("Skipped for want of a GPU")
endif()
