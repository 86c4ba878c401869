require_package(libcli11-dev CLI11)
require_package(libfmt-dev fmt)
require_package(nlohmann-json3-dev nlohmann_json)
require_package(libpng-dev PNG)
find_package(Threads REQUIRED)

# What any front end needs: the arguments, files with progress, the choice of device, and reports.
add_library(sparsa_cli_support OBJECT
  arguments.cpp
  files.cpp
  multiplying.cpp
  placement.cpp
  program.cpp
  report.cpp
  solving.cpp
  status_line.cpp)
target_include_directories(sparsa_cli_support PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(sparsa_cli_support PRIVATE SPARSA_VERSION="${PROJECT_VERSION}")
target_link_libraries(sparsa_cli_support PUBLIC fmt::fmt Threads::Threads
                      PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# Optimising CLI11 and nlohmann-json takes long and gains nothing.
set_source_files_properties(arguments.cpp report.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_library(sparsa_cli_commands OBJECT
  commands/convert.cpp
  commands/devices.cpp
  commands/eigs.cpp
  commands/generate.cpp
  commands/info.cpp
  commands/multiply.cpp
  commands/print.cpp
  commands/solve.cpp
  commands/spy.cpp
  main.cpp
  picture.cpp
  recipes.cpp)
target_link_libraries(sparsa_cli_commands PUBLIC sparsa_cli_support PRIVATE PNG::PNG)
target_compile_options(sparsa_cli_commands PRIVATE -O1)

add_custom_target(sparsa_programs)
function(set_up_program target name)
  add_dependencies(sparsa_programs ${target})
  file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    BUILD_RPATH_USE_ORIGIN ON
    INSTALL_RPATH $ORIGIN/${library_folder})
  if(SPARSA_INSTALL)
    install(TARGETS ${target})
  endif()
endfunction()

add_executable(sparsa_cli)
target_link_libraries(sparsa_cli PRIVATE sparsa_cli_commands sparsa_cli_support sparsa::sparsa)
set_up_program(sparsa_cli sparsa)

if(sparsa_mpi)
  add_subdirectory(mpi)
endif()
