#include "cmd/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cmd/output.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

namespace cudalab {
namespace {

using namespace std::chrono_literals;

constexpr const char* wipe_line = "\r\033[K";
constexpr std::int64_t bar_width = 20;

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

Progress::Progress() : on_terminal_(is_terminal(stderr)), next_draw_(std::chrono::steady_clock::now() + 500ms) {}

Progress::~Progress() {
  if (drawn_) std::fputs(wipe_line, stderr);
}

void Progress::show_rows(std::int64_t done, std::int64_t total, const std::string& doing) {
  const std::scoped_lock lock(mutex_);
  rows_done_ = done;
  rows_total_ = std::max<std::int64_t>(total, 1);
  doing_ = doing;
  draw("");
}

void Progress::show_blocks(std::int64_t done, std::int64_t total) {
  const std::scoped_lock lock(mutex_);
  draw(textf("block {} of {}, ", with_commas(done), with_commas(total)));
}

void Progress::draw(const std::string& detail) {
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now < next_draw_) return;
  next_draw_ = now + 50ms;
  drawn_ = true;

  const std::string bar(static_cast<std::size_t>(bar_width * rows_done_ / rows_total_), '#');
  const std::string line =
      textf("[{:<{}}] {}/{}  {}{}", bar, bar_width, with_commas(rows_done_), with_commas(rows_total_), detail, doing_);
  // A line that wraps cannot be wiped.
  std::fputs((wipe_line + printable(line.substr(0, terminal_columns() - 1))).c_str(), stderr);
}

}  // namespace cudalab
