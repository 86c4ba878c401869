#include "program.hpp"

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <new>
#include <system_error>

#include <sparsa/device.hpp>

namespace sparsa::cli {
namespace {

Exit parse_and_run(int argc, const char* const* argv,
                   const std::function<Exit(const Arguments&)>& run_command,
                   const Processes& processes) {
  const auto parsed = parse_arguments(argc, argv, processes);
  if (const Exit* status = std::get_if<Exit>(&parsed)) return *status;
  const auto& arguments = std::get<Arguments>(parsed);
  if (arguments.settings.threads) set_cpu_threads(*arguments.settings.threads);
  // Passing the limit on file sizes is then a failed write, which cleans up after itself.
  std::signal(SIGXFSZ, SIG_IGN);

  const Exit status = run_command(arguments);
  if (std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot print the result");
  }
  return status;
}

}  // namespace

int run_program(int argc, const char* const* argv,
                const std::function<Exit(const Arguments&)>& run_command,
                const Processes& processes) {
  try {
    return static_cast<int>(parse_and_run(argc, argv, run_command, processes));
  } catch (const std::bad_alloc&) {
    if (processes.speaks()) std::fputs("sparsa: out of memory\n", stderr);
  } catch (const std::exception& error) {
    if (processes.speaks()) std::fprintf(stderr, "sparsa: %s\n", error.what());
  }
  return static_cast<int>(Exit::failed);
}

}  // namespace sparsa::cli
