// What a run of the streams experiment shows, in words.
#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "core/units.hpp"
#include "experiments/streams/ladder.hpp"
#include "experiments/streams/pipeline.hpp"

namespace cudalab::streams {
namespace {

constexpr double least_gain = 1.05;  // a smaller ratio is within the noise of the host's clock
constexpr std::size_t most_timelines = 6;

struct Timed {
  const Result* row = nullptr;
  double ms = 0;
  explicit operator bool() const { return row != nullptr; }
};

// The fastest timed row of that variant, on the device and problem of `like`.
Timed fastest(const Report& report, std::string_view variant, const Result& like) {
  Timed best;
  for (const Result& row : report.results) {
    if (row.variant != variant || !row.time || row.device != like.device) continue;
    if (row.params["n"] != like.params["n"] || row.params["work"] != like.params["work"]) continue;
    if (!best || row.time->median_ms < best.ms) best = {&row, row.time->median_ms};
  }
  return best;
}

std::string why_no_gain(const Timed& overlapped, const Timed& serial, const Timed& ideal) {
  const Params& params = overlapped.row->params;
  const std::int64_t n = params["n"].integer();
  const std::int64_t chunks = std::min(params["chunks"].integer(), n);
  if (chunks == 1) return "a single chunk has nothing to overlap with";
  if (params["streams"].integer() == 1) return "a single stream runs its work in order";
  if (const std::int64_t bytes = n / chunks * value_bytes; bytes < mib) {
    return textf(
        "a chunk of {} is so small that starting its three calls costs more than overlap saves. Try a larger "
        "--n or fewer --chunks",
        bytes_text(bytes));
  }
  if (ideal && serial.ms / ideal.ms < 1.25) {
    return "even with no stage waiting for another, little is saved: one stage takes nearly all of the time";
  }
  return "the stages did not run side by side. Another process on the GPU, or a profiler, can cause that";
}

void explain_overlap(Report& report, const Result& like) {
  const Timed overlapped = fastest(report, "overlapped", like);
  const Timed serial = fastest(report, "pinned", like);
  const Timed ideal = fastest(report, "ideal", like);
  if (!overlapped || !serial) return;
  const std::string where = to_string(overlapped.row->params);
  if (serial.ms / overlapped.ms < least_gain) {
    report.notes.push_back(textf("Overlap brought no gain at {}: {}.", where, why_no_gain(overlapped, serial, ideal)));
    return;
  }
  std::string note = textf("Overlap is {:.2f} times as fast as pinned alone at {}.", serial.ms / overlapped.ms, where);
  if (ideal) {
    note += textf(" That is {:.0f}% of the best possible, in which the link carries {:.1f} GB/s both ways together.",
                  100 * ideal.ms / overlapped.ms, ideal.row->metrics["gb_per_s"].number().value_or(0));
  }
  report.notes.push_back(note);
}

void explain_default_stream(Report& report, const Result& like) {
  const Timed stalled = fastest(report, "legacy-default", like);
  const Timed free = fastest(report, "non-blocking", like);
  if (!stalled || !free || stalled.ms / free.ms < least_gain) return;
  report.notes.push_back(
      textf("A four-byte fill in the legacy default stream makes the pipeline take {:.2f} times as long: it waits for "
            "every blocking stream, and they all wait for it.",
            stalled.ms / free.ms));
}

void explain_order(Report& report, const Result& row) {
  report.notes.emplace_back(
      row.metrics["kernels_overtaken"].integer() > 0
          ? "order: the second kernel waited for the first, in its stream. The third, in another, overtook it."
          : "order: the second kernel waited for the first. The third was free to overtake it, but did not.");
}

void explain_priority(Report& report, const Result& row) {
  const bool waited = row.metrics["blocks_finished"].integer() > 0;
  report.notes.push_back(textf("{}: the urgent block started after {}, {}, and ahead of {}.", row.variant,
                               time_text(row.metrics["started_after_ms"].number().value_or(0)),
                               waited ? "once running blocks had ended" : "before any other block had ended",
                               counted(row.metrics["blocks_overtaken"].integer(), "queued block")));
}

// Every row draws a timeline. When there are too many to take in, keep one for each lesson.
void thin_out_timelines(std::vector<Figure>& figures) {
  if (figures.size() <= most_timelines) return;
  constexpr std::array lessons{"pinned:", "overlapped:", "legacy-default:", "order:", "high-priority:"};
  std::vector<Figure> kept;
  for (const std::string_view lesson : lessons) {
    const auto first = std::ranges::find_if(
        figures, [&](const Figure& figure) { return std::get<Timeline>(figure).title.starts_with(lesson); });
    if (first != figures.end()) kept.push_back(*first);
  }
  if (kept.empty()) kept.push_back(figures.front());
  figures = std::move(kept);
}

}  // namespace

void explain(Report& report) {
  std::vector<std::string> explained;  // a sweep repeats the scheduler's rows, which depend on no flag
  for (Result& row : report.results) {
    if (!row.time) continue;
    if (const Timed serial = fastest(report, "pinned", row); serial && row.metrics["gb_per_s"].number()) {
      row.metrics.set("vs_serial", serial.ms / row.time->median_ms);
    }
    if (row.variant == "pinned") explain_overlap(report, row);

    const std::string key = row.device + row.variant;
    if (std::ranges::count(explained, key) > 0) continue;
    explained.push_back(key);
    if (row.variant == "legacy-default") explain_default_stream(report, row);
    if (row.metrics.contains("kernels_overtaken")) explain_order(report, row);
    if (row.metrics.contains("blocks_overtaken")) explain_priority(report, row);
  }
  thin_out_timelines(report.figures);
}

}  // namespace cudalab::streams
