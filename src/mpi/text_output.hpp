// One Matrix Market file from the lines of all ranks, in their order.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include <sparsa/io.hpp>
#include <sparsa/mpi/partition.hpp>

namespace sparsa::mpi {

/// Appends the lines of some of this rank's entries.
using ListEntries = std::function<void(Window, std::string&)>;

/// Whether `write_text` can write such a file. Throws if the first rank can write none there.
bool is_text_file(const Communicator& ranks, const std::filesystem::path& path);

void write_text(const Communicator& ranks, const std::filesystem::path& path,
                const FileHeader& header, std::int64_t own_entries, const ListEntries& list,
                const Progress& progress);

}  // namespace sparsa::mpi
