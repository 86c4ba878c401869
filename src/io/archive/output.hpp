// Bytes into a file, through libarchive: compressed, and member by member.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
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
  Output(const Output&) = delete;
  Output& operator=(const Output&) = delete;
  Output(Output&&) = delete;
  Output& operator=(Output&&) = delete;
  /// Without `commit`, sends nothing more.
  ~Output();

  /// A file without a container has one member, whose name and size do not matter.
  void begin_member(const std::string& name = "data", std::int64_t bytes = 0);
  void write(std::string_view bytes);

  /// The two steps of `write`. Threads may pack at once; `room` then holds what they compress.
  std::string_view pack(std::string_view bytes, std::string& room) const;
  void write_packed(std::string_view bytes);

  /// For megabytes that are not compressed: one thread takes the checksum of a piece while another
  /// hands the one before to the system. `report` gets the number of bytes done, on the calling
  /// thread.
  void write_in_pieces(std::string_view bytes, const std::function<void(std::size_t)>& report);
  /// Ends the file and puts it in its place.
  void commit();

  const Destination& destination() const { return destination_; }

 private:
  /// False if that fails, with the cause in `errno`.
  bool send(std::string_view bytes) const noexcept;
  void check(std::int64_t status) const;

  Destination destination_;
  Compression of_pieces_;
  bool muted_ = false;  // libarchive's output is its input, which another thread sends.
  bool abandoned_ = false;
  std::unique_ptr<archive, void (*)(archive*)> archive_;
};

}  // namespace sparsa::io
