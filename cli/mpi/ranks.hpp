// The ranks that run a command of sparsa-mpi, and the commands.
#pragma once

#include <sparsa/mpi/communicator.hpp>

#include "arguments.hpp"
#include "processes.hpp"
#include "report.hpp"

namespace sparsa::cli {

class Ranks final : public Processes, public mpi::Communicator {
 public:
  Ranks() : Communicator(MPI_COMM_WORLD) {}

  bool is_distributed() const override { return true; }
  int count() const override { return size(); }
  bool speaks() const override { return rank() == 0; }
  Device best_device() const override;
  double largest(double own) const override;
  void together(const std::function<void()>& work) const override { Communicator::together(work); }

  /// Only the first rank has to be able to write it.
  void check_output(const std::filesystem::path& path) const;
  /// Adds the ranks and their memory to the report, which the first one prints.
  void print(Report report, const Settings& settings, const std::filesystem::path& output) const;
};

Exit run(const Multiply& job, const Settings& settings, const Ranks& ranks);
Exit run(const Solve& job, const Settings& settings, const Ranks& ranks);

}  // namespace sparsa::cli
