#include "experiments/matmul/repack.hpp"

namespace cudalab::matmul {
namespace {

constexpr std::int64_t threads = 256;

TensorLayout new_matrix(Planner& planner, TensorElement element, std::int64_t rows, std::int64_t columns,
                        std::int64_t alignment) {
  const std::int64_t pitch = round_up(columns * element_bytes(element), alignment);
  return {planner.scratch(rows * pitch), element, rows, columns, pitch};
}

// As in kernels/widen.cu.
struct Widening {
  Address from = 0;
  Address to = 0;
  std::int32_t rows = 0;
  std::int32_t columns = 0;
};

std::array<TensorLayout, 2> widened(Planner& planner, Plan& plan, bool a_too) {
  const Operands given = operands(planner);
  const TensorElement element = tensor_element(given.type);
  std::array<TensorLayout, 2> layouts{{{given.a, element, given.m, given.k, given.k * given.element_bytes()},
                                       {given.b, element, given.k, given.n, given.n * given.element_bytes()}}};
  std::array<Widening, 2> jobs{};
  std::int64_t chunks = 0;
  for (std::size_t which = a_too ? 0 : 1; which < 2; ++which) {
    const TensorLayout old = layouts.at(which);
    if (given.in_chunks(old.columns)) continue;
    const TensorLayout& copy = layouts.at(which) = new_matrix(planner, element, old.rows, old.columns, box_row_bytes);
    jobs.at(which) = {old.address, copy.address, static_cast<std::int32_t>(old.rows),
                      static_cast<std::int32_t>(old.columns)};
    chunks += copy.rows * copy.pitch_bytes / tensor_alignment_bytes;
  }
  if (chunks == 0) return layouts;

  const Constants constants{{"TYPE", std::string(type_name(given.type))}};
  plan.steps.emplace_back(Launch{.kernel = planner.kernel("matmul/widen.cu", "matmul_widen", constants),
                                 .grid = {ceil_div(chunks, threads)},
                                 .block = {threads},
                                 .args = {Argument::bytes_of(jobs[0]), Argument::bytes_of(jobs[1])}});
  return layouts;
}

}  // namespace

TensorElement tensor_element(Type type) {
  switch (type) {
    case Type::tf32: return TensorElement::tf32;
    case Type::f16: return TensorElement::f16;
    case Type::bf16: return TensorElement::bf16;
    default: return TensorElement::f32;
  }
}

TensorLayout widened_b(Planner& planner, Plan& plan) { return widened(planner, plan, false)[1]; }

std::array<TensorLayout, 2> widened_operands(Planner& planner, Plan& plan) { return widened(planner, plan, true); }

std::array<TensorLayout, 2> split_operands(Planner& planner, Plan& plan, std::int64_t tile_k) {
  constexpr std::int64_t parts = 3;
  const Operands given = operands(planner);
  const std::int64_t padded_k = round_up(given.k, tile_k);
  const TensorLayout a = new_matrix(planner, TensorElement::bf16, given.m, parts * padded_k, box_row_bytes);
  const TensorLayout b = new_matrix(planner, TensorElement::bf16, parts * padded_k, given.n, box_row_bytes);
  const std::int64_t pitch = b.pitch_bytes / element_bytes(b.element);

  const auto add = [&](const char* name, std::int64_t floats, std::vector<Argument> arguments) {
    plan.steps.emplace_back(Launch{.kernel = planner.kernel("matmul/split_parts.cu", name, {{"TILE_K", tile_k}}),
                                   .grid = {ceil_div(floats, 4 * threads)},
                                   .block = {threads},
                                   .args = std::move(arguments)});
  };
  add("split_a", given.m * padded_k, {given.a, a.address, given.m, given.k, padded_k});
  add("split_b", padded_k * pitch, {given.b, b.address, given.k, given.n, padded_k, pitch});
  return {a, b};
}

}  // namespace cudalab::matmul
