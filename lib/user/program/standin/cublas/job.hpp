// A routine of cuBLAS or cuRAND as queued work: it fetches its operands from the device's memory, and stores its
// results there.
#pragma once

#include <vector>

#include "user/program/standin/cublas/handle.hpp"

namespace cudalab::standin::cublas {

// In column-major order. A vector is one row, and its step between columns is the increment.
struct Matrix {
  const char* name = "";
  const void* data = nullptr;
  cudaDataType type = CUDA_R_32F;
  std::int64_t rows = 1;
  std::int64_t columns = 1;
  std::int64_t step = 1;
};

template <class T>
inline constexpr cudaDataType type_of = std::is_same_v<T, double>  ? CUDA_R_64F
                                        : std::is_same_v<T, float> ? CUDA_R_32F
                                        : std::is_same_v<T, int>   ? CUDA_R_32I
                                                                   : CUDA_R_16F;

// Ends the program for a type that is not supported here.
std::int64_t bytes_of(cudaDataType type);

// Alpha or beta. One on the host is read during the call, and one on the device when the work runs.
struct Scalar {
  Scalar(double known) : value(known) {}
  Scalar(const char* name, const void* pointer, cudaDataType type, bool on_device);

  double value = 0;
  std::optional<Matrix> place;
};

class Job {
 public:
  Job(Runtime& state, const sim::Work& work) : state_(&state), work_(&work) {}

  // T is float or double, and the elements are packed. A bad operand is a hazard, and ends the job.
  template <class T>
  std::vector<T> read(const Matrix& matrix);
  template <class T>
  void write(const Matrix& matrix, const std::vector<T>& values);
  void write_bytes(const Matrix& matrix, std::int64_t element_bytes, void* packed) {
    move(matrix, element_bytes, packed, sim::Usage::write);
  }

  double read(const Scalar& scalar);
  std::vector<const void*> read_pointers(const char* name, const void* array, std::int64_t count);

  // Queues `compute`, under the name of the function that the program called.
  static std::shared_ptr<sim::Work> submit(Runtime& state, cudaStream_t stream, std::string_view function,
                                           std::function<void(Job&)> compute);

  predict::LibraryWork load;  // what a GPU would have had to do

 private:
  void move(const Matrix& matrix, std::int64_t element_bytes, void* packed, sim::Usage usage);
  void report(HazardKind kind, const std::string& detail) const;

  Runtime* state_;
  const sim::Work* work_;
  std::vector<sim::Accesses> accesses_;
};

// With a negative increment, the elements run backwards.
struct Vector {
  const char* name = "";
  const void* data = nullptr;
  cudaDataType type = CUDA_R_32F;
  int size = 0;
  int increment = 1;

  [[nodiscard]] std::vector<double> read(Job& job) const;
  void write(Job& job, std::vector<double> values) const;
};

}  // namespace cudalab::standin::cublas
