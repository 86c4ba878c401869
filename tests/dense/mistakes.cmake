# Compiles mistakes.cpp with ${compiler}, and expects each message among the errors.

execute_process(
  COMMAND ${compiler} -std=c++20 -fsyntax-only -I${CMAKE_CURRENT_LIST_DIR}/../../include
          ${CMAKE_CURRENT_LIST_DIR}/mistakes.cpp
  ERROR_VARIABLE errors)

foreach(expected
    "to_dense takes a sparse matrix"
    "cannot be assigned to a sparse matrix"
    "dense . dense is left to BLAS"
    "different value types"
    "cannot be scaled by a complex number")
  if(NOT errors MATCHES "error[^\n]*${expected}")
    message(FATAL_ERROR "No error says '${expected}':\n${errors}")
  endif()
endforeach()
