#include "cmd/after_fault.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "core/files.hpp"
#include "core/text.hpp"
#include "report/render/render.hpp"
#include "report/render/saved/read.hpp"

namespace cudalab {
namespace {

constexpr const char* handed_over = "CUDALAB_FAILED_ROWS";  // the path of a report

bool is_row_of(const Result& result, const Row& row) {
  const auto agrees = [&](const Fields::Field& field) { return result.params[field.first] == field.second; };
  return result.variant == row.variant->name && std::ranges::all_of(row.params, agrees);
}

}  // namespace

std::vector<Result> take_failed_rows(Sweep& sweep) {
  const std::optional<std::string> path = environment(handed_over);
  if (!path) return {};
  const std::vector<Result> failed = read_report(*path).results;
  for (Round& round : sweep) {
    std::erase_if(round.rows, [&](const Row& row) {
      return std::ranges::any_of(failed, [&](const Result& result) { return is_row_of(result, row); });
    });
  }
  std::erase_if(sweep, [](const Round& round) { return round.rows.empty(); });
  return failed;
}

void put_back(const std::vector<Result>& failed, Report& report) {
  for (const Result& row : failed) {
    const auto precedes = [&](const Result& other) {
      const auto agrees = [&](const std::string& name) { return row.params[name] == other.params[name]; };
      return !other.baseline && std::ranges::all_of(report.problem_params, agrees);
    };
    const auto last = std::find_if(report.results.rbegin(), report.results.rend(), precedes);
    report.results.insert(last.base(), row);
  }
}

void start_again_without_failed_rows(Report report, std::size_t known, const std::vector<std::string>& words) {
  std::erase_if(report.results, [](const Result& row) { return row.status != Status::failed; });
  if (report.results.size() <= known) return;
  const std::string text = render(report, Format::json, {});
  const int file = memfd_create("failed rows", 0);
  if (file < 0 || write(file, text.data(), text.size()) != std::ssize(text)) return;

  std::vector<std::string> line{"cudalab"};
  line.insert(line.end(), words.begin(), words.end());
  std::vector<char*> pointers(line.size() + 1);
  std::ranges::transform(line, pointers.begin(), [](std::string& word) { return word.data(); });
  setenv(handed_over, textf("/proc/self/fd/{}", file).c_str(),
         1);  // NOLINT(concurrency-mt-unsafe): no other thread reads it
  execv("/proc/self/exe", pointers.data());
}

}  // namespace cudalab
