# sparsa_emulated_tests: the ordinary tests, linked with the real kernels on an emulated GPU.

find_package(Boost REQUIRED COMPONENTS context CONFIG)

# This folder comes before src/, so that its gpu/runtime/ hides the two headers of the same names.
add_library(sparsa_emulator_headers INTERFACE)
target_include_directories(sparsa_emulator_headers INTERFACE
  . .. ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(sparsa_emulator_headers INTERFACE SPARSA_HAS_GPU=true)

# Not instrumented, because switching threads is most of the work.
add_library(sparsa_emulator OBJECT
  algorithms.cpp hardware.cpp runtime.cpp scheduler.cpp shared_memory.cpp)
target_link_libraries(sparsa_emulator PRIVATE sparsa_emulator_headers Boost::context)
target_compile_options(sparsa_emulator PRIVATE -fno-semantic-interposition)

# A GPU also faults on a misaligned access, and a shift past the word betrays a 32-lane mask.
set(sanitizers -fsanitize=address,alignment,shift-exponent -fno-sanitize-recover=all)
get_target_property(kernel_sources sparsa_gpu KERNEL_SOURCES)
list(APPEND kernel_sources emulator_test.cu)
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)
add_library(sparsa_emulated_kernels OBJECT ${kernel_sources})
target_link_libraries(sparsa_emulated_kernels PRIVATE sparsa_emulator_headers GTest::gmock)
target_compile_definitions(sparsa_emulated_kernels PRIVATE SPARSA_GPU_PASS)
target_compile_options(sparsa_emulated_kernels PRIVATE
  "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/language.hpp" ${sanitizers} -O1 -g1 -UNDEBUG
  -fdata-sections -fno-strict-aliasing -Wno-unknown-pragmas -Wno-maybe-uninitialized)
set_target_properties(sparsa_emulator sparsa_emulated_kernels PROPERTIES
                      POSITION_INDEPENDENT_CODE OFF)

# The host code of a build without a GPU never calls a kernel, so there it is compiled again.
set(host sparsa_host)
if(sparsa_gpu STREQUAL none)
  set(host sparsa_emulated_host)
  get_target_property(sources sparsa_host SOURCES)
  list(FILTER sources INCLUDE REGEX "^core/")
  list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_library(sparsa_emulated_host OBJECT ${sources})
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES)
    set_property(TARGET sparsa_emulated_host PROPERTY ${property}
                 "$<FILTER:$<TARGET_PROPERTY:sparsa_host,${property}>,EXCLUDE,SPARSA_HAS_GPU>")
  endforeach()
  target_compile_definitions(sparsa_emulated_host PRIVATE SPARSA_HAS_GPU=true)
  target_link_libraries(sparsa_emulated_host INTERFACE $<LINK_ONLY:sparsa_host>)
  target_sources(sparsa_emulated_host INTERFACE
                 "$<FILTER:$<TARGET_OBJECTS:sparsa_host>,EXCLUDE,[.]dir[./]+core/>")
endif()

# A program made of the libraries that follow its name, and of sparsa on the emulator.
function(add_emulated_program name)
  add_executable(${name})
  target_link_libraries(${name} PRIVATE ${ARGN} ${host} sparsa_emulated_kernels sparsa_emulator)
  target_link_options(${name} PRIVATE
    ${sanitizers} LINKER:-T,${CMAKE_CURRENT_SOURCE_DIR}/shared_memory.ld)
endfunction()

add_emulated_program(sparsa_emulated_tests sparsa_test_cases)
if(SPARSA_BUILD_CLI)
  add_emulated_program(sparsa_emulated_cli sparsa_cli_commands sparsa_cli_support)
endif()
if(SPARSA_BUILD_PYTHON)
  find_package(Python3 COMPONENTS Interpreter Development.Embed)
endif()
if(TARGET Python3::Python)
  add_emulated_program(sparsa_emulated_python Python3::Python)
  target_sources(sparsa_emulated_python PRIVATE python.cpp)
  target_compile_definitions(sparsa_emulated_python PRIVATE SPARSA_PYTHON="${Python3_EXECUTABLE}")
  set_target_properties(sparsa_emulated_python PROPERTIES ENABLE_EXPORTS ON)
endif()
if(sparsa_mpi)
  add_emulated_program(sparsa_emulated_mpi_tests sparsa_mpi_test_cases sparsa_mpi_objects)
endif()

foreach(lanes 32 64)
  gtest_discover_tests(sparsa_emulated_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES
    TEST_FILTER "${on_gpu}:Emulator*" TEST_PREFIX lanes${lanes}. DISCOVERY_TIMEOUT 60
    PROPERTIES LABELS lanes${lanes} ENVIRONMENT SPARSA_EMULATOR_LANES=${lanes})
endforeach()
