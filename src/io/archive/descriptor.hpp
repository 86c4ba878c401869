// An open file descriptor that closes itself.
#pragma once

#include <unistd.h>

#include <string_view>
#include <utility>

#include "io/errors.hpp"

namespace sparsa::io {

class Descriptor {
 public:
  /// Takes the result of a system call, and throws if that failed to `action`.
  Descriptor(int opened, std::string_view action) : number_(opened) {
    if (opened < 0) throw_system_error(action);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  Descriptor(Descriptor&&) = delete;
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int number() const { return number_; }

  /// Some file systems report a failed write only here.
  void close() {
    if (::close(std::exchange(number_, -1)) != 0) throw_system_error("write");
  }

 private:
  int number_;
};

}  // namespace sparsa::io
