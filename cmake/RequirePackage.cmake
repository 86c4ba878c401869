# find_package(name ...), with an error that says which Debian package to install.
macro(require_package debian_package name)
  find_package(${name} ${ARGN} QUIET)
  if(NOT ${name}_FOUND)
    message(FATAL_ERROR "sparsa needs ${name}, which was not found. On Debian and Ubuntu:\n"
                        "  sudo apt-get install ${debian_package}\n"
                        "docs/building.md lists all that the build needs.")
  endif()
endmacro()
