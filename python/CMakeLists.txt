# The package `sparsa`. After a build, this folder of the build tree serves as PYTHONPATH.

if(NOT SPARSA_BUILD_CLI)
  message(FATAL_ERROR "The Python package includes the program, so it needs SPARSA_BUILD_CLI")
endif()
if(Python3_EXECUTABLE AND NOT Python_EXECUTABLE)
  set(Python_EXECUTABLE ${Python3_EXECUTABLE})
endif()
require_package(python3-dev Python 3.10 COMPONENTS Interpreter Development.Module
                ${SKBUILD_SABI_COMPONENT})
require_package(g++ OpenMP COMPONENTS CXX)

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir COMMAND_ERROR_IS_FATAL ANY
                OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# The warnings are for sparsa's sources, not for nanobind's.
get_directory_property(warnings COMPILE_OPTIONS)
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")

nanobind_add_module(sparsa_python STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN sparsa
  src/array.cpp
  src/bind_arrays.cpp
  src/bind_devices.cpp
  src/bind_errors.cpp
  src/bind_files.cpp
  src/bind_formats.cpp
  src/bind_partial_products.cpp
  src/bind_prepared.cpp
  src/bind_products.cpp
  src/bind_solvers.cpp
  src/bind_toolbox.cpp
  src/dlpack.cpp
  src/matrix.cpp
  src/module.cpp)
target_link_libraries(sparsa_python PRIVATE sparsa::sparsa OpenMP::OpenMP_CXX)
target_compile_options(sparsa_python PRIVATE ${warnings})
target_compile_definitions(sparsa_python PRIVATE
  SPARSA_VERSION="${PROJECT_VERSION}" SPARSA_FOR_AMD=$<IF:$<STREQUAL:${sparsa_gpu},hip>,true,false>)
set_target_properties(sparsa_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY sparsa INSTALL_RPATH $ORIGIN/lib)
add_dependencies(sparsa_python sparsa_cli)

if(SKBUILD)
  # A wheel holds no links, so the library has one name there.
  set_property(TARGET sparsa PROPERTY VERSION)
  set_property(TARGET sparsa PROPERTY SOVERSION)
  set_target_properties(sparsa_cli PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS sparsa_python DESTINATION sparsa)
  install(TARGETS sparsa DESTINATION sparsa/lib)
  install(TARGETS sparsa_cli DESTINATION sparsa/bin)
else()
  set(package ${CMAKE_CURRENT_BINARY_DIR}/sparsa)
  file(MAKE_DIRECTORY ${package}/bin)
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/sparsa ${package}/bin/sparsa SYMBOLIC)
  file(GLOB sources CONFIGURE_DEPENDS sparsa/*.py* sparsa/py.typed)
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
