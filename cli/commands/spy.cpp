#include <strings.h>

#include <algorithm>

#include <fmt/core.h>

#include <sparsa/error.hpp>
#include <sparsa/file_parts.hpp>

#include "commands/commands.hpp"
#include "files.hpp"
#include "number_types.hpp"
#include "picture.hpp"
#include "placement.hpp"
#include "report.hpp"

namespace sparsa::cli {
namespace {

void check_picture_path(const std::filesystem::path& path) {
  if (path != "/dev/stdout" && strcasecmp(path.extension().c_str(), ".png") != 0) {
    throw FileError(path.string() + ": the name of a picture has to end in .png");
  }
  parts::check_destination(path);
}

Picture empty_picture(const Spy& job, const FileHeader& a) {
  if (!job.output.empty()) return {a.rows, a.cols, job.size.value_or(800), 1};
  // An entry of a small matrix gets two characters, which make a square.
  const std::int64_t side = std::clamp<std::int64_t>(std::max(a.rows, a.cols), 1, 36);
  return {a.rows, a.cols, job.size.value_or(2 * side), 2};
}

}  // namespace

Exit run(const Spy& job, const Settings& settings) {
  named_device(settings);
  if (!job.output.empty()) check_picture_path(job.output);
  MatrixFile file = open_matrix(job.a);
  const FileHeader header = file.header();
  Picture picture = empty_picture(job, header);
  Report report;
  NumberTypes(settings, {header}).call([&]<class T, class I> {
    const auto a = file.read<Coo<T, I>>();
    for (std::int64_t k = 0; k < a.nnz(); ++k) picture.add(a.row_indices()[k], a.col_indices()[k]);
    report.add_shape("matrix", a.rows(), a.cols(), a.nnz());
  });

  if (job.output.empty()) {
    report.add({{"picture", picture.text()}});
  } else {
    with_write_progress(job.output,
                        [&](const Progress&) { parts::write_bytes(job.output, picture.png()); });
  }
  report.add_output(job.output);
  report.print(settings);
  if (job.output.empty() && !settings.json) fmt::print("{}", picture.text());
  return Exit::done;
}

}  // namespace sparsa::cli
