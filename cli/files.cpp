#include "files.hpp"

#include <array>
#include <atomic>
#include <csignal>
#include <memory>
#include <stdexcept>

#include "status_line.hpp"

namespace sparsa::cli {
namespace {

/// Holds back a signal that would end the program, until the end of its own life. A second signal
/// is not held back.
class HeldSignals {
 public:
  HeldSignals() {
    struct sigaction hold{};
    hold.sa_handler = [](int signal) { received = signal; };
    hold.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    for (auto& [signal, before] : signals_) {
      sigaction(signal, nullptr, &before);
      if (before.sa_handler != SIG_IGN) sigaction(signal, &hold, nullptr);
    }
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  HeldSignals(HeldSignals&&) = delete;
  HeldSignals& operator=(HeldSignals&&) = delete;

  ~HeldSignals() {
    for (const auto& [signal, before] : signals_) sigaction(signal, &before, nullptr);
    if (any()) std::raise(received);
  }

  static bool any() { return received != 0; }

 private:
  static inline std::atomic<int> received = 0;

  std::array<std::pair<int, struct sigaction>, 3> signals_{
      {{SIGHUP, {}}, {SIGINT, {}}, {SIGTERM, {}}}};
};

}  // namespace

Progress read_progress(const std::filesystem::path& path) {
  const auto status = std::make_shared<StatusLine>("reading " + path.filename().string());
  return [status](double fraction) { status->update(fraction); };
}

MatrixFile open_matrix(const std::filesystem::path& path) {
  return MatrixFile(path, read_progress(path));
}

void with_write_progress(const std::filesystem::path& path,
                         const std::function<void(const Progress&)>& write) {
  const HeldSignals signals;
  StatusLine status("writing " + path.filename().string());
  write([&](double fraction) {
    if (HeldSignals::any()) throw std::runtime_error("interrupted");
    status.update(fraction);
  });
}

}  // namespace sparsa::cli
