// Bytes into a file, through libarchive: compressed, and member by member.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "io/archive/destination.hpp"
#include "io/file_type.hpp"

struct archive;

namespace sparsa::io {

class Output {
 public:
  Output(const std::filesystem::path& path, const FileType& type);

  /// A file without a container has one member, whose name and size do not matter.
  void begin_member(const std::string& name = "data", std::int64_t bytes = 0);
  void write(std::string_view bytes);
  /// Ends the file and puts it in its place.
  void commit();

  const Destination& destination() const { return destination_; }

 private:
  void check(std::int64_t status) const;

  Destination destination_;
  std::unique_ptr<archive, void (*)(archive*)> archive_;
};

}  // namespace sparsa::io
