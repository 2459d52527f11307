#include "experiments/graph/outline.hpp"

#include <array>

#include "core/text.hpp"

namespace cudalab::graph {
namespace {

std::string attributes_of(const Task& task) {
  switch (task.kind) {
    case Task::Kind::copy: return "label=\"copy\", shape=box";
    case Task::Kind::step: return textf("label=\"step {}\"", task.number);
    default: return "label=\"join\"";
  }
}

}  // namespace

std::vector<Task> outline(std::int64_t kernels) {
  std::vector<Task> tasks{{Task::Kind::copy}};
  std::array<std::size_t, 2> chain_ends{0, 0};
  for (std::int64_t number = 0; number < kernels - 1; ++number) {
    std::size_t& end = chain_ends.at(number % 2);
    tasks.push_back({Task::Kind::step, number, {end}});
    end = tasks.size() - 1;
  }

  // CUDA refuses an edge that is given twice.
  const auto [left, right] = chain_ends;
  tasks.push_back({.kind = Task::Kind::join, .after = left == right ? std::vector{left} : std::vector{left, right}});
  return tasks;
}

std::string to_dot(const std::vector<Task>& tasks) {
  std::string dot = "digraph built {\n";
  for (std::size_t index = 0; index < tasks.size(); ++index) {
    dot += textf("  n{} [{}];\n", index, attributes_of(tasks[index]));
    for (const std::size_t earlier : tasks[index].after) dot += textf("  n{} -> n{};\n", earlier, index);
  }
  return dot + "}\n";
}

}  // namespace cudalab::graph
