// Calls the runtime rightly and wrongly, and prints what each call returns. runtime_calls.out is from a real GPU.
#include <cassert>
#include <cstdio>

// Prints the call's own result, and then what cudaGetLastError makes of it.
#define SHOW(call) show(#call, (call))
#define LAUNCH(...) (__VA_ARGS__), show(#__VA_ARGS__, cudaPeekAtLastError())

void show(const char* call, cudaError_t result) {
  std::printf("%s: %s, then %s\n", call, cudaGetErrorName(result), cudaGetErrorName(cudaGetLastError()));
}

__device__ int counter = 5;
__constant__ int table[4] = {1, 2, 3, 4};

__global__ void add(int* values, int amount) { values[threadIdx.x] += amount; }
__global__ void nothing() {}
__global__ void __launch_bounds__(64) bounded() {}
__global__ void count() { counter += table[2]; }
__global__ void greet(int number) { printf("kernel %d %s %5.2f\n", number, "says", 1.5); }
__global__ void insist(int value) { assert(value == 0); }

void print_values(const int* device, int count) {
  int host[16];
  cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
  for (int i = 0; i < count; ++i) std::printf("%d%c", host[i], i + 1 < count ? ' ' : '\n');
}

void devices() {
  int value = 0;
  cudaDeviceProp properties;
  SHOW(cudaSetDevice(0));
  SHOW(cudaSetDevice(99));
  SHOW(cudaGetDeviceProperties(&properties, 99));
  SHOW(cudaGetDeviceProperties(&properties, 0));
  std::printf("%d %d %zu %zu %d\n", properties.warpSize, properties.maxThreadsPerBlock, properties.sharedMemPerBlock,
              properties.totalConstMem, properties.maxGridSize[1]);
  SHOW(cudaDeviceGetAttribute(&value, cudaDevAttrMaxBlockDimZ, 0));
  std::printf("%d\n", value);
  SHOW(cudaDeviceGetAttribute(&value, static_cast<cudaDeviceAttr>(9999), 0));
  SHOW(cudaGetDevice(nullptr));
  std::printf("%s; %s\n", cudaGetErrorString(cudaErrorInvalidValue), cudaGetErrorName(static_cast<cudaError_t>(998)));
}

void memory(int* values) {
  int host[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  int* other = host;
  SHOW(cudaMalloc(&other, 0));
  std::printf("%d\n", other == nullptr);
  SHOW(cudaMalloc(static_cast<void**>(nullptr), 4));
  SHOW(cudaFree(nullptr));
  SHOW(cudaFree(host));
  SHOW(cudaFree(values + 1));
  SHOW(cudaFreeHost(values));
  SHOW(cudaMalloc(&other, 64));
  SHOW(cudaMemcpy(values, host, 64, cudaMemcpyDefault));
  SHOW(cudaMemcpy(other, values, 64, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(host, values, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(values, host, 64, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(values, host, 64, cudaMemcpyDeviceToDevice));
  SHOW(cudaMemcpy(other, values, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(other, values, 64, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(other, values, 64, cudaMemcpyHostToHost));
  SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(host, host + 8, 4, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(values, host, 64, static_cast<cudaMemcpyKind>(7)));
  SHOW(cudaMemcpy(other + 1, host, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, host, 64, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy(nullptr, values, 64, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpy(nullptr, nullptr, 0, cudaMemcpyHostToDevice));
  SHOW(cudaMemset(other, 0, 65));
  SHOW(cudaMemset(host, 0, 4));
  SHOW(cudaMemset(other, 0x100, 64));
  SHOW(cudaMemcpy2D(other, 16, host, 32, 8, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemcpy2D(other, 4, host, 32, 8, 2, cudaMemcpyHostToDevice));
  SHOW(cudaMemset2D(other + 3, 16, 0xff, 4, 2));
  print_values(other, 8);

  cudaPointerAttributes attributes;
  SHOW(cudaPointerGetAttributes(&attributes, other + 1));
  std::printf("%d %d\n", attributes.type, attributes.device);
  SHOW(cudaPointerGetAttributes(&attributes, host));
  std::printf("%d %d\n", attributes.type, attributes.device);
  SHOW(cudaFree(other));
  SHOW(cudaFree(other));
  SHOW(cudaMemset(values, 0, 64));
}

void symbols() {
  int value = 30;
  size_t bytes = 0;
  void* address = nullptr;
  SHOW(cudaMemcpyToSymbol(table, &value, 4, 8));
  SHOW(cudaMemcpyToSymbol(table, &value, 4, 16));
  SHOW(cudaMemcpyToSymbol(table, &value, 4, 0, cudaMemcpyDeviceToHost));
  SHOW(cudaMemcpyToSymbol("table", &value, 4));
  LAUNCH(count<<<1, 1>>>());
  SHOW(cudaMemcpyFromSymbol(&value, counter, 4));
  SHOW(cudaGetSymbolSize(&bytes, table));
  SHOW(cudaGetSymbolAddress(&address, counter));
  std::printf("%d %zu\n", value, bytes);
  print_values(static_cast<int*>(address), 1);
  SHOW(cudaFree(address));
}

void launches(int* values) {
  LAUNCH(nothing<<<1, 1025>>>());
  LAUNCH(nothing<<<0, 32>>>());
  LAUNCH(nothing<<<1, 0>>>());
  LAUNCH(nothing<<<1, dim3(1, 1, 65)>>>());
  LAUNCH(nothing<<<dim3(1, 65536), 1>>>());
  LAUNCH(bounded<<<1, 128>>>());
  LAUNCH(nothing<<<1, 1, 49153>>>());
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 1 << 20));
  SHOW(cudaFuncSetAttribute(nothing, cudaFuncAttributeMaxDynamicSharedMemorySize, 49153));
  LAUNCH(nothing<<<1, 1, 49153>>>());

  int amount = 7;
  void* arguments[] = {&values, &amount};
  SHOW(cudaLaunchKernel(reinterpret_cast<void*>(add), 1, 4, arguments));
  SHOW(cudaLaunchKernel(reinterpret_cast<void*>(print_values), 1, 4, arguments));
  print_values(values, 5);

  int blocks = 0;
  int grid = 0;
  int block = 0;
  cudaFuncAttributes attributes;
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 1024, 40000));
  SHOW(cudaOccupancyMaxPotentialBlockSize(&grid, &block, bounded));
  SHOW(cudaFuncGetAttributes(&attributes, bounded));
  std::printf("%d %d %d %d\n", blocks > 0, block, attributes.maxThreadsPerBlock, attributes.maxDynamicSharedSizeBytes);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 32, 49153));
  std::printf("%d\n", blocks);
  SHOW(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, add, 0, 0));

  greet<<<1, 1>>>(1);
  std::printf("the host speaks first\n");
  SHOW(cudaDeviceSynchronize());
}

void streams_and_events(int* values) {
  cudaStream_t stream;
  cudaEvent_t start, stop, untimed;
  float milliseconds = -1;
  SHOW(cudaStreamCreateWithFlags(&stream, 99));
  SHOW(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  SHOW(cudaEventCreate(&start));
  SHOW(cudaEventCreate(&stop));
  SHOW(cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  SHOW(cudaEventQuery(start));
  SHOW(cudaEventRecord(start, stream));
  LAUNCH(add<<<1, 2, 0, stream>>>(values, 1));
  SHOW(cudaEventRecord(untimed, stream));
  SHOW(cudaEventRecord(stop, stream));
  SHOW(cudaStreamWaitEvent(cudaStreamPerThread, stop));
  SHOW(cudaEventSynchronize(stop));
  SHOW(cudaEventElapsedTime(&milliseconds, start, untimed));
  SHOW(cudaEventElapsedTime(&milliseconds, start, stop));
  std::printf("%d\n", milliseconds > 0);

  static int calls = 0;
  cudaLaunchHostFunc(stream, [](void* step) { calls += *static_cast<int*>(step); }, new int(1));
  cudaStreamAddCallback(stream, [](cudaStream_t, cudaError_t, void*) { calls *= 10; }, nullptr, 0);
  SHOW(cudaStreamSynchronize(stream));
  std::printf("%d\n", calls);
  SHOW(cudaStreamQuery(stream));
  SHOW(cudaEventRecord(nullptr));
  SHOW(cudaEventDestroy(start));
  SHOW(cudaStreamDestroy(stream));
  SHOW(cudaStreamDestroy(nullptr));
}

void captures(int* values) {
  cudaStream_t first, second;
  cudaEvent_t fork, join;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamCaptureStatus status;
  size_t nodes = 0;
  cudaStreamCreate(&first), cudaStreamCreate(&second), cudaEventCreate(&fork), cudaEventCreate(&join);

  SHOW(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamEndCapture(first, &graph));
  SHOW(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(cudaMemsetAsync(values, 0, 64, first));
  SHOW(cudaEventRecord(fork, first));
  SHOW(cudaStreamWaitEvent(second, fork));
  SHOW(cudaStreamIsCapturing(second, &status));
  LAUNCH(add<<<1, 2, 0, first>>>(values, 1));
  LAUNCH(add<<<1, 2, 0, second>>>(values + 2, 2));
  SHOW(cudaEventRecord(join, second));
  SHOW(cudaStreamWaitEvent(first, join));
  SHOW(cudaMemcpyAsync(values + 4, values, 16, cudaMemcpyDeviceToDevice, first));
  SHOW(cudaStreamEndCapture(first, &graph));
  SHOW(cudaGraphGetNodes(graph, nullptr, &nodes));
  std::printf("%d %zu\n", status, nodes);
  print_values(values, 8);
  SHOW(cudaGraphInstantiate(&runnable, graph, nullptr, nullptr, 0));
  SHOW(cudaGraphDestroy(graph));
  SHOW(cudaGraphLaunch(runnable, first));
  print_values(values, 8);

  SHOW(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(cudaStreamSynchronize(first));
  LAUNCH(nothing<<<1, 1, 0, first>>>());
  SHOW(cudaStreamEndCapture(first, &graph));

  SHOW(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  LAUNCH(nothing<<<1, 1>>>());
  SHOW(cudaStreamEndCapture(first, &graph));

  void* memory = nullptr;
  SHOW(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  SHOW(cudaMalloc(&memory, 4));
  SHOW(cudaStreamEndCapture(first, &graph));

  SHOW(cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal));
  cudaEventRecord(fork, first), cudaStreamWaitEvent(second, fork);
  LAUNCH(nothing<<<1, 1, 0, second>>>());
  SHOW(cudaStreamEndCapture(first, &graph));
}

void built_graphs(int* values) {
  int amount = 3;
  void* arguments[] = {&values, &amount};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(add), 1, 2, 0, arguments, nullptr};
  const cudaMemsetParams fill{values, 0, 1000, 4, 4, 1};
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaGraphNode_t adding, filling, copying;

  SHOW(cudaGraphCreate(&graph, 0));
  SHOW(cudaGraphAddKernelNode(&adding, graph, nullptr, 0, &kernel));
  SHOW(cudaGraphAddMemsetNode(&filling, graph, nullptr, 0, &fill));
  SHOW(cudaGraphAddMemcpyNode1D(&copying, graph, &adding, 1, values + 4, values, 16, cudaMemcpyDeviceToDevice));
#if CUDART_VERSION >= 13000
  cudaGraphAddDependencies(graph, &filling, &adding, nullptr, 1);
#else
  cudaGraphAddDependencies(graph, &filling, &adding, 1);
#endif
  amount = 4;
  SHOW(cudaGraphInstantiate(&runnable, graph));
  SHOW(cudaGraphLaunch(runnable, nullptr));
  print_values(values, 8);
  SHOW(cudaGraphExecKernelNodeSetParams(runnable, adding, &kernel));
  SHOW(cudaGraphLaunch(runnable, nullptr));
  print_values(values, 8);
  SHOW(cudaGraphExecDestroy(runnable));
}

// A failed kernel spoils every later call, so this comes last.
void assertions(int* values) {
  insist<<<1, 1>>>(1);
  SHOW(cudaDeviceSynchronize());
  SHOW(cudaMalloc(&values, 4));
  LAUNCH(nothing<<<1, 1>>>());
  SHOW(cudaSetDevice(0));
}

int main() {
  int* values = nullptr;
  cudaMalloc(&values, 64);
  devices();
  memory(values);
  symbols();
  launches(values);
  streams_and_events(values);
  captures(values);
  built_graphs(values);
  assertions(values);
}
