// The exceptions that sparsa throws. After any of them the operands are intact.
#pragma once

#include <stdexcept>

namespace sparsa {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Malformed arrays, shapes that do not match, or operands on different devices.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A shape or an entry count that needs 64-bit indices.
class IndexOverflow : public Error {
 public:
  using Error::Error;
};

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// A GPU that is absent, or a failure that its runtime reports.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// A file that the system cannot open, read or write.
class FileError : public Error {
 public:
  using Error::Error;
};

/// A file whose contents are not a valid matrix.
class FormatError : public Error {
 public:
  using Error::Error;
};

}  // namespace sparsa
