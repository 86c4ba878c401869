// Reading one element from any device.
#pragma once

#include <sparsa/buffer.hpp>

namespace sparsa {

/// Waits for the device's stream.
template <class T>
T fetch(const T* element, Device device) {
  T host;
  copy(element, device, &host, Device::cpu(), 1);
  return host;
}

}  // namespace sparsa
