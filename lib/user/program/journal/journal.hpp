// How cudalab and the library inside a user's program talk: a setup file going in, and a journal coming out.
//
// Each entry is appended as it happens, so the journal is good up to the moment of a crash.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "compile/module.hpp"
#include "compile/sources.hpp"
#include "core/probe_options.hpp"
#include "report/model/report.hpp"
#include "user/program/journal/call_stack.hpp"

namespace cudalab::journal {

// Names the folder with both files, in the program's environment.
inline constexpr const char* folder_variable = "CUDALAB_RUN_FOLDER";

// Beyond this many launches and copies, only those with hazards are recorded.
inline constexpr std::int64_t max_results = 100'000;

// Of a predicted timeline.
inline constexpr std::int64_t max_spans = 2000;

struct CompiledUnit {
  std::string source;
  std::string ptx;
  std::vector<KernelInfo> kernels;
  std::vector<Source> files;
  std::string listing;  // of its machine code, for predictions
  std::string cubin;
  UnoptimisedBuild unoptimised;
};

struct ErrorWords {
  int code = 0;
  std::string name;
  std::string description;
};

struct Setup {
  // For the stand-in.
  std::string model;
  std::string model_text;  // if that names a file
  std::string why_no_listings;
  bool full = false;
  bool fast = false;
  bool quick = false;  // large launches are sampled
  ProbeOptions probe;
  int gpus = 1;
  std::vector<CompiledUnit> units;
  std::vector<ErrorWords> errors;  // the real runtime's; the last is for a code that it does not know

  // For the tracer.
  std::vector<std::string> cupti_candidates;
};

// Where something ran. `order` counts the program's calls, on a GPU.
struct Place {
  std::int64_t order = 0;
  int device = 0;
  std::int64_t stream = 0;
};

// On a GPU's clock. Both are zero for work that never finished.
struct Interval {
  std::uint64_t start_ns = 0;
  std::uint64_t end_ns = 0;
};

struct LaunchBegan {
  Shape grid;
  Shape block;
  KernelInfo kernel;
  std::int64_t dynamic_shared_bytes = 0;
  Place place;
  Interval interval;  // on a GPU, where this entry is the whole story
};

// Follows its LaunchBegan on the simulator, unless the program was stopped in between.
struct LaunchSimulated {
  Counts counts;
  std::vector<Hazard> hazards;
  std::string fault;
  std::optional<Prediction> predicted;
};

// Where a piece of work falls on the predicted timeline.
struct Scheduled {
  std::string what;
  Place where;
  double start_ms = 0;
  double end_ms = 0;
};

struct CopyTimed {
  std::string what;  // such as "copy to device"
  std::int64_t bytes = 0;
  Place place;
  Interval interval;
};

struct CallFailed {
  std::string call;
  int error = 0;
  std::string cause;   // where it is known
  std::string kernel;  // the symbol, when the call was a launch
  Place place;
  CallStack stack;
  bool seen = false;  // worked out by the reader
};

// The program fetched or named an error, and so knows of the calls that have failed with it.
struct ErrorSeen {
  int error = 0;
};

// A hazard whose lines are the host's.
struct HostHazard {
  HazardKind kind = HazardKind::race;
  CallStack stack;
  CallStack other_stack;
  std::string detail;
  std::int64_t launch = 0;  // the LaunchBegan that it belongs to, counted from one, if any
};

// The program cannot go on, for want of something that the simulator lacks.
struct Unsupported {
  std::string message;
};

struct Note {
  std::string text;
  CallStack stack;  // of the line that it is about, if any
};

using Entry = std::variant<LaunchBegan, LaunchSimulated, Scheduled, CopyTimed, CallFailed, ErrorSeen, HostHazard,
                           Unsupported, Note>;

void write_setup(const std::string& folder, const Setup& setup);
Setup read_setup(const std::string& folder);
std::vector<Entry> read_entries(const std::string& folder);

// Forgets the entries so far. The program may go on adding more.
void clear_entries(const std::string& folder);

// The program's end of it. Any thread may call.
class Journal {
 public:
  // Throws unless the program was started by `cudalab run`.
  Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;
  ~Journal();

  [[nodiscard]] const Setup& setup() const { return setup_; }
  [[nodiscard]] const std::string& folder() const { return folder_; }
  void append(const Entry& entry) const;

  // Like append, but a program that fails in a loop cannot fill the disk.
  void append_failure(const CallFailed& failure);
  void append_hazard(const HostHazard& hazard);
  void append_seen(int error);

  // Takes one of the max_results places, if any is left.
  bool reserve_result();

  // The same among the places for failures.
  bool reserve_failure() { return failures_++ < max_results; }

 private:
  std::string folder_;
  Setup setup_;
  int descriptor_ = -1;
  std::atomic<std::int64_t> results_ = 0;
  std::atomic<std::int64_t> failures_ = 0;
  std::atomic<std::int64_t> hazards_ = 0;
  std::array<std::atomic<bool>, 1000> unseen_{};  // by error
};

}  // namespace cudalab::journal
