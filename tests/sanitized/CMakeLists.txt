# sparsa_sanitized_tests: the CPU tests, linked with a library that AddressSanitizer and
# UndefinedBehaviorSanitizer watch. The tests' own code is not compiled again.

foreach(package FastFloat fmt LibArchive ZLIB)
  find_package(${package} REQUIRED QUIET)
endforeach()
get_target_property(sources sparsa_host SOURCES)
list(APPEND sources gpu/runtime/absent.cpp)
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/ REGEX "^[a-z]")
get_target_property(libraries sparsa_host LINK_LIBRARIES)
list(REMOVE_ITEM libraries sparsa_internal)

add_executable(sparsa_sanitized_tests ${sources})
target_include_directories(sparsa_sanitized_tests PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(sparsa_sanitized_tests PRIVATE SPARSA_HAS_GPU=false)
target_link_libraries(sparsa_sanitized_tests PRIVATE sparsa_test_cases ${libraries})

# So it compiles in a fifth of the time that -O1 with inline checks and messages takes.
set(sanitizers -fsanitize=address,undefined -fsanitize-undefined-trap-on-error)
target_compile_options(sparsa_sanitized_tests PRIVATE ${sanitizers} -O0 -g1 -UNDEBUG -w
  $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
target_link_options(sparsa_sanitized_tests PRIVATE ${sanitizers})
set_target_properties(sparsa_sanitized_tests PROPERTIES POSITION_INDEPENDENT_CODE OFF
                                                        EXPORT_COMPILE_COMMANDS OFF)

# In shards, as it is slow enough to want several cores.
set(environment
  ASAN_OPTIONS=handle_sigill=1:allocator_may_return_null=1 OMP_WAIT_POLICY=passive
  LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt GTEST_TOTAL_SHARDS=4)
foreach(shard RANGE 3)
  add_test(NAME sanitized.${shard} COMMAND sparsa_sanitized_tests --gtest_filter=-${on_gpu}:Large*)
  set_tests_properties(sanitized.${shard} PROPERTIES LABELS sanitized
                       ENVIRONMENT "${environment};GTEST_SHARD_INDEX=${shard}")
endforeach()
