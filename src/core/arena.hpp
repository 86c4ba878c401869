// Several arrays in one allocation, for calls so short that each allocation shows.
#pragma once

#include <cstddef>
#include <cstdint>

#include <sparsa/buffer.hpp>

#include "core/arithmetic.hpp"

namespace sparsa {

/// An array that is wanted, and the pointer to set to it: null if it is empty.
template <class T>
struct Part {
  T*& pointer;
  std::int64_t count;

  std::int64_t bytes() const { return round_up<std::int64_t>(count * sizeof(T), 256); }
};

template <class T, class Count>
Part(T*&, Count) -> Part<T>;

class Arena {
 public:
  Arena() = default;

  template <class... T>
  Arena(Device device, Part<T>... parts) : storage_((parts.bytes() + ...), device) {
    std::byte* next = storage_.data();
    ((parts.pointer = parts.count > 0 ? reinterpret_cast<T*>(next) : nullptr,
      next += parts.bytes()),
     ...);
  }

  std::size_t bytes() const { return storage_.bytes(); }

 private:
  Buffer<std::byte> storage_;
};

}  // namespace sparsa
