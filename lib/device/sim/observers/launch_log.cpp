#include "device/sim/observers/launch_log.hpp"

#include <algorithm>
#include <iterator>

namespace cudalab::sim {
namespace {

// An unoptimised build is asked only about the variables that the real one lacks.
bool is_of_interest(const Fault& fault, const DecodedKernel& kernel) {
  return kernel.removed_shared.empty() || std::ranges::any_of(kernel.removed_shared, [&](const Extent& variable) {
           return fault.shared_offset && *fault.shared_offset - variable.offset < variable.bytes;
         });
}

}  // namespace

void LaunchLog::add(Entry& entry, Entry more) {
  const auto order = [](const Entry& one) { return std::tie(one.rank, one.hazard.line, one.hazard.detail); };
  const std::int64_t count = entry.hazard.count + more.hazard.count;
  if (entry.hazard.count == 0 || order(more) < order(entry)) entry = std::move(more);
  entry.hazard.count = count;
}

void LaunchLog::fault(const Fault& fault) {
  const Actor& actor = fault.actor;
  // What such a block does follows from values that a real run would not have had.
  if (actor.tainted && grid_->kernel.data_chooses_accesses) return;
  if (!is_of_interest(fault, grid_->kernel)) return;
  const std::uint32_t other = fault.other_site.value_or(actor.site);
  Entry& entry = hazards_[{fault.kind, std::min(actor.site, other), std::max(actor.site, other)}];
  const Rank rank{-fault.gravity, actor.block, actor.work, actor.thread};
  if (entry.hazard.count > 0 && entry.rank < rank) {
    ++entry.hazard.count;
    return;
  }

  const std::vector<Site>& sites = grid_->kernel.sites;
  Hazard hazard{.kind = fault.kind,
                .file = sites[actor.site].file,
                .line = sites[actor.site].line,
                .block = index_in(grid_->grid, actor.block),
                .thread = index_in(grid_->block, actor.thread),
                .count = 1,
                .detail = fault.detail()};
  if (fault.other_site) {
    hazard.other_file = sites[other].file;
    hazard.other_line = sites[other].line;
  }
  add(entry, {rank, std::move(hazard)});
}

std::vector<std::string> LaunchLog::take_printed() {
  std::ranges::stable_sort(printed_, {}, &std::pair<std::int64_t, std::string>::first);
  std::vector<std::string> texts;
  texts.reserve(printed_.size());
  for (auto& [block, text] : printed_) texts.push_back(std::move(text));
  printed_.clear();
  return texts;
}

void LaunchLog::take_from(LaunchLog& other) {
  for (std::size_t site = 0; site < tallies_.size(); ++site) tallies_[site] += other.tallies_[site];
  for (auto& [key, entry] : other.hazards_) add(hazards_[key], std::move(entry));
  std::ranges::move(other.printed_, std::back_inserter(printed_));
  other.clear();
}

void LaunchLog::clear() {
  std::ranges::fill(tallies_, Tally{});
  hazards_.clear();
  printed_.clear();
}

std::vector<LineTally> LaunchLog::lines() const {
  std::map<std::pair<std::string, int>, Tally> sorted;
  for (std::size_t site = 0; site < tallies_.size(); ++site) {
    const Site& place = grid_->kernel.sites[site];
    if (tallies_[site] != Tally{}) sorted[{place.file, place.line}] = tallies_[site];
  }
  std::vector<LineTally> lines;
  lines.reserve(sorted.size());
  for (const auto& [place, tally] : sorted) lines.push_back({place.first, place.second, tally});
  return lines;
}

bool LaunchLog::races_at(std::uint32_t site) const {
  return std::ranges::any_of(hazards_, [&](const auto& entry) {
    const auto& [kind, first, second] = entry.first;
    return kind == HazardKind::race && (first == site || second == site);
  });
}

std::vector<Hazard> LaunchLog::hazards() const {
  std::vector<Hazard> hazards;
  for (const auto& [key, entry] : hazards_) {
    // A read that wins its race finds nothing written. The race is the fault, and this only its symptom.
    if (entry.hazard.kind == HazardKind::uninitialized && races_at(std::get<1>(key))) continue;
    hazards.push_back(entry.hazard);
  }
  // A broken barrier causes races, so it is named before them.
  std::ranges::stable_partition(hazards, [](const Hazard& one) { return one.kind == HazardKind::divergent_barrier; });
  return hazards;
}

}  // namespace cudalab::sim
