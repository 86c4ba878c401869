# Installs the headers, the library and a package for find_package(sparsa).

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/sparsa)
install(DIRECTORY include/ TYPE INCLUDE)
install(TARGETS sparsa EXPORT sparsaTargets)
install(EXPORT sparsaTargets NAMESPACE sparsa:: DESTINATION ${package_dir})
if(sparsa_mpi)
  install(TARGETS sparsa_mpi EXPORT sparsaMpiTargets)
  install(EXPORT sparsaMpiTargets NAMESPACE sparsa:: DESTINATION ${package_dir})
endif()
configure_package_config_file(cmake/sparsaConfig.cmake.in sparsaConfig.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(sparsaConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/sparsaConfig.cmake
              ${PROJECT_BINARY_DIR}/sparsaConfigVersion.cmake DESTINATION ${package_dir})
