// What surrounds every command: parsing, shared settings, error messages and the exit status.
#pragma once

#include <functional>

#include "arguments.hpp"
#include "processes.hpp"

namespace sparsa::cli {

/// The whole of a `main`, given the function that runs a command.
int run_program(int argc, const char* const* argv,
                const std::function<Exit(const Arguments&)>& run_command,
                const Processes& processes = Processes::only_this());

}  // namespace sparsa::cli
