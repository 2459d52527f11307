#include "user/program/standin/cublas/job.hpp"

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <algorithm>

#include "core/text.hpp"
#include "core/units.hpp"
#include "device/interface/owners.hpp"
#include "user/program/standin/durations.hpp"
#include "user/program/standin/unwritten.hpp"
#include "user/program/standin/work.hpp"

namespace cudalab::standin::cublas {
namespace {

struct BadOperand {};

// Calls `visit` with a value of the C++ type.
template <class Visit>
auto with_type(cudaDataType type, Visit visit) {
  switch (type) {
    case CUDA_R_16F: return visit(__half{});
    case CUDA_R_16BF: return visit(__nv_bfloat16{});
    case CUDA_R_32F: return visit(float{});
    case CUDA_R_64F: return visit(double{});
    case CUDA_R_8I: return visit(std::int8_t{});
    case CUDA_R_32I: return visit(std::int32_t{});
    default:
      runtime().give_up(
          "the program gives cuBLAS complex or 8-bit floating-point numbers, which the simulator's cuBLAS "
          "lacks. It needs a GPU.");
  }
}

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<To>) {
    return static_cast<To>(static_cast<std::int64_t>(value));
  } else if constexpr (std::is_arithmetic_v<To> && std::is_arithmetic_v<From>) {
    return static_cast<To>(value);
  } else {
    return static_cast<To>(static_cast<float>(value));
  }
}

}  // namespace

std::int64_t bytes_of(cudaDataType type) {
  return with_type(type, [](auto element) { return static_cast<std::int64_t>(sizeof element); });
}

Scalar::Scalar(const char* name, const void* pointer, cudaDataType type, bool on_device) {
  expect(pointer != nullptr, textf("{} is a null pointer", name));
  if (on_device) {
    place = Matrix{name, pointer, type};
  } else {
    value = with_type(type, [&](auto like) { return convert<double>(*static_cast<const decltype(like)*>(pointer)); });
  }
}

void Job::report(HazardKind kind, const std::string& detail) const {
  state_->journal.append_hazard({.kind = kind, .stack = work_->label.call, .detail = work_->label.what + detail});
}

void Job::move(const Matrix& matrix, std::int64_t element_bytes, void* packed, sim::Usage usage) {
  const auto bytes = [&](std::int64_t elements) { return static_cast<std::size_t>(elements * element_bytes); };
  const Rows rows{matrix.data, bytes(matrix.step)};
  const Extent extent = matrix.step == matrix.rows
                            ? Extent{bytes(matrix.rows * matrix.columns)}
                            : Extent{bytes(matrix.rows), static_cast<std::size_t>(matrix.columns)};
  if (extent.empty()) return;
  load.bytes += static_cast<double>(bytes(matrix.rows * matrix.columns));
  const char* verb = usage == sim::Usage::read ? "reads" : "writes";
  std::optional<Allocation> memory;
  try {
    memory = check_rows(*state_, rows, extent);
    require(memory.has_value(), cudaErrorInvalidValue, "it is the host's memory, and not the device's");
  } catch (const Refusal& refusal) {
    report(HazardKind::out_of_bounds,
           textf(" {} {} as {} of {}, {} apart, but {}", verb, matrix.name, counted(matrix.columns, "column"),
                 counted(matrix.rows, "element"), with_commas(matrix.step), refusal.cause));
    if (!state_->simulator->find_allocation(address_of(matrix.data))) state_->unseen_fault = cudaErrorIllegalAddress;
    throw BadOperand{};
  }
  accesses_.push_back(accesses_to(*memory, usage, rows, extent));
  if (usage == sim::Usage::read && has_unwritten(*state_, accesses_.back()))
    report(HazardKind::uninitialized, textf(" reads elements of {} that nothing has written", matrix.name));
  for (std::size_t column = 0; column < extent.rows; ++column) {
    const Address there = address_of(matrix.data) + column * rows.pitch;
    const Address here = address_of(packed) + column * extent.row_bytes;
    state_->simulator->copy(usage == sim::Usage::read ? here : there, usage == sim::Usage::read ? there : here,
                            static_cast<std::int64_t>(extent.row_bytes), {});
  }
}

template <class T>
std::vector<T> Job::read(const Matrix& matrix) {
  return with_type(matrix.type, [&]<class Stored>(Stored /*like*/) {
    std::vector<Stored> stored(matrix.rows * matrix.columns);
    move(matrix, sizeof(Stored), stored.data(), sim::Usage::read);
    if constexpr (std::is_same_v<Stored, T>) {
      return stored;
    } else {
      std::vector<T> values(stored.size());
      std::ranges::transform(stored, values.begin(), convert<T, Stored>);
      return values;
    }
  });
}

template <class T>
void Job::write(const Matrix& matrix, const std::vector<T>& values) {
  with_type(matrix.type, [&]<class Stored>(Stored /*like*/) {
    std::vector<Stored> stored(values.size());
    std::ranges::transform(values, stored.begin(), convert<Stored, T>);
    move(matrix, sizeof(Stored), stored.data(), sim::Usage::write);
  });
}

template std::vector<float> Job::read(const Matrix&);
template std::vector<double> Job::read(const Matrix&);
template void Job::write(const Matrix&, const std::vector<float>&);
template void Job::write(const Matrix&, const std::vector<double>&);

double Job::read(const Scalar& scalar) { return scalar.place ? read<double>(*scalar.place).front() : scalar.value; }

std::vector<const void*> Job::read_pointers(const char* name, const void* array, std::int64_t count) {
  std::vector<const void*> pointers(count);
  move({.name = name, .data = array, .rows = count, .step = count}, sizeof(void*), static_cast<void*>(pointers.data()),
       sim::Usage::read);
  return pointers;
}

std::vector<double> Vector::read(Job& job) const {
  std::vector<double> values = job.read<double>({name, data, type, 1, std::max(size, 0), std::abs(increment)});
  if (increment < 0) std::ranges::reverse(values);
  return values;
}

void Vector::write(Job& job, std::vector<double> values) const {
  if (increment < 0) std::ranges::reverse(values);
  job.write({name, data, type, 1, std::max(size, 0), std::abs(increment)}, values);
}

std::shared_ptr<sim::Work> Job::submit(Runtime& state, cudaStream_t stream, std::string_view function,
                                       std::function<void(Job&)> compute) {
  require(state.fault == cudaSuccess, state.fault, "a kernel has faulted");
  const auto run = [&state, compute = std::move(compute)](sim::Work& work) {
    if (state.unseen_fault != cudaSuccess) return Outcome{};
    const std::string library = work.label.what.starts_with("curand") ? "cuRAND" : "cuBLAS";
    state.note(library +
                   " calls were computed on the CPU. They have no rows, and events give them a rough time from the "
                   "card's peak rates.",
               {}, library);
    const Elapsed elapsed;
    note_touched_pages(state);
    Job job(state, work);
    try {
      compute(job);
    } catch (const BadOperand&) {  // NOLINT(bugprone-empty-catch): it is reported
    }
    check_peer_access(state, job.accesses_, work);
    return Outcome{std::move(job.accesses_), library_cost(state, job.load, elapsed.ms())};
  };
  return state.streams.submit(stream, {.type = cudaGraphNodeTypeKernel,
                                       .label = label_here(std::string(function.substr(0, function.find("_v2")))),
                                       .run = run});
}

}  // namespace cudalab::standin::cublas
