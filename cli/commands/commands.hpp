// The commands, each in the file of its name. They report failures by throwing.
#pragma once

#include "arguments.hpp"

namespace sparsa::cli {

Exit run(const Multiply& job, const Settings& settings);
Exit run(const Info& job, const Settings& settings);
Exit run(const Convert& job, const Settings& settings);
Exit run(const Print& job, const Settings& settings);
Exit run(const Generate& job, const Settings& settings);
Exit run(const Devices& job, const Settings& settings);
Exit run(const Solve& job, const Settings& settings);
Exit run(const Eigs& job, const Settings& settings);
Exit run(const Spy& job, const Settings& settings);

}  // namespace sparsa::cli
