#include "commands/commands.hpp"
#include "program.hpp"

int main(int argc, char** argv) {
  using namespace sparsa::cli;
  return run_program(argc, argv, [](const Arguments& arguments) {
    return std::visit([&](const auto& job) { return run(job, arguments.settings); },
                      arguments.command);
  });
}
