#include "mpi/spread.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

namespace sparsa::test {

namespace fs = std::filesystem;

const mpi::Communicator& world() {
  static const mpi::Communicator ranks(MPI_COMM_WORLD);
  return ranks;
}

mpi::Partition uneven(Generator& generator, std::int64_t size) {
  std::vector<std::int64_t> starts{0, size};
  for (int rank = 1; rank < world().size(); ++rank) {
    starts.push_back(std::clamp<std::int64_t>(generator.integer({-size / 8, size}), 0, size));
  }
  std::ranges::sort(starts);
  return mpi::Partition::of_counts(world(), starts[world().rank() + 1] - starts[world().rank()]);
}

Reference rows_of(const Reference& a, mpi::Window rows) {
  const std::int64_t first = a.offsets[rows.first];
  const std::int64_t last = a.offsets[rows.last];
  Reference part{rows.size(),
                 a.cols,
                 {a.offsets.begin() + rows.first, a.offsets.begin() + rows.last + 1},
                 {a.indices.begin() + first, a.indices.begin() + last},
                 {a.values.begin() + first, a.values.begin() + last}};
  for (std::int64_t& offset : part.offsets) offset -= first;
  return part;
}

Reference from_elements(std::int64_t rows, std::int64_t cols, std::vector<Scalar> elements) {
  Reference a = Generator().full(rows, cols);
  a.values = std::move(elements);
  return a;
}

SharedFolder::SharedFolder() {
  std::string name = fs::temp_directory_path() / "sparsa-XXXXXX";
  if (world().rank() == 0) {
    EXPECT_NE(mkdtemp(name.data()), nullptr);
  }
  path_ = world().from_first(name);
}

SharedFolder::~SharedFolder() {
  world().check();
  if (world().rank() == 0) fs::remove_all(path_);
}

fs::path SharedFolder::file(const std::string& name, const std::string& text) const {
  world().check();
  if (world().rank() == 0) std::ofstream(path_ / name) << text;
  world().check();
  return path_ / name;
}

std::int64_t SharedFolder::count() const {
  return world().together([&] { return std::distance(fs::directory_iterator(path_), {}); });
}

}  // namespace sparsa::test
