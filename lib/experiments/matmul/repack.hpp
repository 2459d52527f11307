// Copies that put an operand into a form that a kernel can read. They join the plan, and so are timed with it.
#pragma once

#include <array>

#include "device/interface/tensor_map.hpp"
#include "experiments/matmul/operands.hpp"
#include "harness/plan.hpp"

namespace cudalab::matmul {

// B itself if its rows are whole 16-byte chunks, or else a copy whose rows are.
TensorLayout widened_b(Planner& planner, Plan& plan);

// The same for A and B, with one launch at most.
std::array<TensorLayout, 2> widened_operands(Planner& planner, Plan& plan);

// A and B as bf16 parts, in the layout of kernels/split_parts.cu.
std::array<TensorLayout, 2> split_operands(Planner& planner, Plan& plan, std::int64_t tile_k);

TensorElement tensor_element(Type type);

}  // namespace cudalab::matmul
