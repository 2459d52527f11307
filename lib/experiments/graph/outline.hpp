// The shape of the work, apart from any device: two chains of steps, forked from one copy and joined at the end.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace cudalab::graph {

struct Task {
  enum class Kind { copy, step, join };
  Kind kind = Kind::copy;
  std::int64_t number = 0;         // of a step; even ones make the left chain and odd ones the right
  std::vector<std::size_t> after;  // the earlier tasks that it needs
};

// The copy, `kernels` - 1 steps and the join.
std::vector<Task> outline(std::int64_t kernels);

// In Graphviz's language.
std::string to_dot(const std::vector<Task>& tasks);

}  // namespace cudalab::graph
