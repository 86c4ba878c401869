#include "mpi/ranks.hpp"
#include "program.hpp"

int main(int argc, char** argv) {
  using namespace sparsa::cli;
  const sparsa::mpi::Session session;
  const Ranks ranks;
  const auto run_command = [&](const Arguments& arguments) {
    return ranks.Communicator::together([&] {
      const auto* const product = std::get_if<Multiply>(&arguments.command);
      return product != nullptr
                 ? run(*product, arguments.settings, ranks)
                 : run(std::get<Solve>(arguments.command), arguments.settings, ranks);
    });
  };
  return run_program(argc, argv, run_command, ranks);
}
