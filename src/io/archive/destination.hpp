// Where a write goes. A regular file is written under a temporary name and renamed, so that it
// changes whole or not at all. A pipe, a device or /dev/stdout cannot be replaced, and is written
// in place.
#pragma once

#include <filesystem>

#include "io/archive/descriptor.hpp"

namespace sparsa::io {

class Destination {
 public:
  explicit Destination(const std::filesystem::path& path);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  Destination(Destination&&) = delete;
  Destination& operator=(Destination&&) = delete;
  /// Without `commit`, leaves an earlier file as it was.
  ~Destination();

  int descriptor() const { return file_.number(); }
  const std::filesystem::path& temporary() const { return temporary_; }
  void commit();

  /// Whether `path` would be written in place.
  static bool is_stream(const std::filesystem::path& path);

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;  // Empty for a stream, and after `commit`.
  Descriptor file_;
};

}  // namespace sparsa::io
