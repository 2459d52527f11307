#include "user/program/journal/journal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <fstream>
#include <sstream>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "core/units.hpp"

// cereal finds each of these in the namespace of its argument.
// NOLINTBEGIN(misc-use-anonymous-namespace, misc-use-internal-linkage)
namespace cudalab {

// Both ends are of one build on one machine, so a struct without strings or lists goes as its bytes.
template <class Archive, class Plain>
  requires std::is_aggregate_v<Plain> && std::is_trivially_copyable_v<Plain>
static void serialize(Archive& archive, Plain& it) {
  archive(cereal::binary_data(&it, sizeof it));
}

static void serialize(auto& archive, Source& it) { archive(it.name, it.text); }
static void serialize(auto& archive, LineTally& it) { archive(it.file, it.line, it.tally); }
static void serialize(auto& archive, ProbeOptions& it) {
  archive(it.file, it.line, it.block, it.thread, it.whole_warp, it.first_nan);
}
static void serialize(auto& archive, Counts& it) {
  archive(it.blocks_simulated, it.blocks_total, it.total, it.lines, it.blocks_fast);
}
static void serialize(auto& archive, Hazard& it) {
  archive(it.kind, it.file, it.line, it.other_file, it.other_line, it.block, it.thread, it.count, it.detail,
          it.on_host);
}
static void serialize(auto& archive, LineCost& it) { archive(it.file, it.line, it.share); }
static void serialize(auto& archive, Suggestion& it) { archive(it.kind, it.file, it.line, it.share, it.text); }
static void serialize(auto& archive, Prediction& it) {
  archive(it.ms, it.low_ms, it.high_ms, it.calibrated, it.bottleneck, it.busy, it.dram_bytes, it.lines, it.advice);
}
static void serialize(auto& archive, KernelInfo& it) {
  archive(it.name, it.registers, it.barriers, it.static_shared_bytes, it.spill_bytes, it.max_threads,
          it.parameter_bytes);
}

namespace journal {

using cudalab::serialize;  // NOLINT(misc-unused-using-decls): cereal uses it for the plain structs of this namespace
static void serialize(auto& archive, CompiledUnit& it) {
  archive(it.source, it.ptx, it.cubin, it.kernels, it.files, it.listing, it.unoptimised.removed, it.unoptimised.ptx);
}
static void serialize(auto& archive, ErrorWords& it) { archive(it.code, it.name, it.description); }
static void serialize(auto& archive, Setup& it) {
  archive(it.model, it.model_text, it.why_no_listings, it.full, it.fast, it.quick, it.probe, it.gpus, it.units,
          it.errors, it.cupti_candidates);
}
static void serialize(auto& archive, LaunchBegan& it) {
  archive(it.grid, it.block, it.kernel, it.dynamic_shared_bytes, it.place, it.interval);
}
static void serialize(auto& archive, LaunchSimulated& it) { archive(it.counts, it.hazards, it.fault, it.predicted); }
static void serialize(auto& archive, Scheduled& it) { archive(it.what, it.where, it.start_ms, it.end_ms); }
static void serialize(auto& archive, CopyTimed& it) { archive(it.what, it.bytes, it.place, it.interval); }
static void serialize(auto& archive, CallFailed& it) {
  archive(it.call, it.error, it.cause, it.kernel, it.place, it.stack);
}
static void serialize(auto& archive, HostHazard& it) {
  archive(it.kind, it.stack, it.other_stack, it.detail, it.launch);
}
static void serialize(auto& archive, Unsupported& it) { archive(it.message); }
static void serialize(auto& archive, Note& it) { archive(it.text, it.stack); }
// NOLINTEND(misc-use-anonymous-namespace, misc-use-internal-linkage)

namespace {

std::string setup_path(const std::string& folder) { return folder + "/setup"; }
std::string journal_path(const std::string& folder) { return folder + "/journal"; }

template <class T>
std::string bytes_of(const T& value) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(value);
  return std::move(bytes).str();
}

template <class T>
T next_in(std::istream& bytes) {
  T value;
  cereal::BinaryInputArchive{bytes}(value);
  return value;
}

std::ifstream open_to_read(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw Error(ExitCode::unavailable, textf("cannot read {}.", in_quotes(path)));
  return file;
}

}  // namespace

void write_setup(const std::string& folder, const Setup& setup) {
  write_file(setup_path(folder), bytes_of(setup));
  write_file(journal_path(folder), "");
}

Setup read_setup(const std::string& folder) {
  std::ifstream file = open_to_read(setup_path(folder));
  return next_in<Setup>(file);
}

void clear_entries(const std::string& folder) {
  if (truncate(journal_path(folder).c_str(), 0) != 0)
    throw Error(ExitCode::unavailable, textf("cannot write in {}.", in_quotes(folder)));
}

std::vector<Entry> read_entries(const std::string& folder) {
  std::ifstream file = open_to_read(journal_path(folder));
  std::vector<Entry> entries;
  try {
    while (file.peek() != std::ifstream::traits_type::eof()) entries.push_back(next_in<Entry>(file));
  } catch (const std::exception&) {
    entries.emplace_back(Note{"The record of this run breaks off early. Is the temporary folder full?"});
  }
  return entries;
}

Journal::Journal() : folder_(environment(folder_variable).value_or("")) {
  if (folder_.empty()) throw Error(ExitCode::unavailable, "this program must be started by `cudalab run`.");
  setup_ = read_setup(folder_);
  descriptor_ = open(journal_path(folder_).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (descriptor_ < 0) throw Error(ExitCode::unavailable, textf("cannot write in {}.", in_quotes(folder_)));
}

Journal::~Journal() { close(descriptor_); }

void Journal::append(const Entry& entry) const {
  const std::string bytes = bytes_of(entry);
  // One write, so that entries from several threads or processes do not mix. The reader notices a short one.
  [[maybe_unused]] const auto written = write(descriptor_, bytes.data(), bytes.size());
}

void Journal::append_failure(const CallFailed& failure) {
  if (!reserve_failure()) return;
  append(failure);
  if (static_cast<std::size_t>(failure.error) < unseen_.size()) unseen_.at(failure.error) = true;
}

void Journal::append_hazard(const HostHazard& hazard) {
  if (hazards_++ < max_results) append(hazard);
}

void Journal::append_seen(int error) {
  if (static_cast<std::size_t>(error) < unseen_.size() && unseen_.at(error).exchange(false)) append(ErrorSeen{error});
}

bool Journal::reserve_result() {
  const std::int64_t taken = results_++;
  if (taken == max_results) {
    append(Note{textf("The report has the first {} launches and copies, and later ones only where they have hazards.",
                      with_commas(max_results))});
  }
  return taken < max_results;
}

}  // namespace journal
}  // namespace cudalab
