// What the main function of every benchmark does.
#pragma once

#include <exception>

#include <fmt/core.h>

namespace sparsa::bench {

/// The exit status of `run`; an exception is printed, and gives 1.
inline int exit_status(int (*run)(int, char**), int argc, char** argv) {
  try {
    return run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}

}  // namespace sparsa::bench
