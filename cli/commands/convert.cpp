#include <sparsa/toolbox/select.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "number_types.hpp"
#include "placement.hpp"
#include "report.hpp"

namespace sparsa::cli {

Exit run(const Convert& job, const Settings& settings) {
  named_device(settings);
  check_writable(job.output);
  MatrixFile file = open_matrix(job.input);
  const FileHeader header = file.header();

  const std::int64_t nnz = NumberTypes(settings, {header}).call([&]<class T, class I> {
    if (header.dense && !job.drop_zeros) {
      const auto a = file.read<Dense<T>>();
      save(job.output, a, header.vector);
      return a.size();
    }
    auto a = file.read<Csr<T, I>>();
    if (job.drop_zeros) a = prune(a);
    save(job.output, a);
    return a.nnz();
  });
  written_matrix(job.output, header.rows, header.cols, nnz).print(settings);
  return Exit::done;
}

}  // namespace sparsa::cli
