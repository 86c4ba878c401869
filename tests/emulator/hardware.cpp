#include "emulator/hardware.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>

#include <sparsa/error.hpp>

namespace sparsa::emulator {
namespace {

int setting(const char* name, int otherwise) {
  const char* const text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoi(text);
}

Hardware read_hardware() {
  const int lanes = setting("SPARSA_EMULATOR_LANES", 32);
  if (lanes != 32 && lanes != 64) throw InvalidArgument("SPARSA_EMULATOR_LANES must be 32 or 64");
  return {lanes, (lanes == 32 ? 227 : 64) * 1024,
          static_cast<unsigned>(setting("SPARSA_EMULATOR_SEED", lanes))};
}

}  // namespace

void fill_with_garbage(void* data, std::size_t bytes) {
  const std::size_t words = bytes / sizeof(garbage);
  std::memcpy(std::fill_n(static_cast<std::uint32_t*>(data), words, garbage), &garbage,
              bytes % sizeof(garbage));
}

const Hardware& hardware() {
  static const Hardware chosen = read_hardware();
  return chosen;
}

}  // namespace sparsa::emulator
