// Breadth-first search: one launch for each level, with a thread for each vertex of the frontier.
//
// Two threads may reach one vertex at the same time. Compare-and-swap lets exactly one of them claim it and append
// it to the next frontier. The frontier's order differs from run to run; the levels do not.
#include "check.cuh"

constexpr int DEGREE = 3;
constexpr int UNSEEN = -1;

__device__ int next_size;

__global__ void expand(const int* edges, const int* frontier, int size, int* next, int* levels, int level) {
  const int slot = blockIdx.x * blockDim.x + threadIdx.x;
  if (slot >= size) return;
  for (int edge = 0; edge < DEGREE; ++edge) {
    const int neighbour = edges[frontier[slot] * DEGREE + edge];
    if (atomicCAS(&levels[neighbour], UNSEEN, level) == UNSEEN) next[atomicAdd(&next_size, 1)] = neighbour;
  }
}

int main() {
  const int vertices = 5000;
  std::vector<int> edges;
  for (int vertex = 0; vertex < vertices; ++vertex) {
    for (const int neighbour : {vertex + 1, 2 * vertex, 7 * vertex + 3}) edges.push_back(neighbour % vertices);
  }
  std::vector<int> start(vertices, UNSEEN);
  start[0] = 0;

  const int* device_edges = to_device(edges);
  int* levels = to_device(start);
  int* frontiers[2] = {to_device(std::vector<int>(vertices, 0)), allocate<int>(vertices)};
  for (int level = 1, size = 1; size > 0; ++level) {
    std::printf("level %d has %d\n", level - 1, size);
    const int zero = 0;
    CHECK(cudaMemcpyToSymbol(next_size, &zero, sizeof(int)));
    expand<<<(size + 127) / 128, 128>>>(device_edges, frontiers[(level - 1) % 2], size, frontiers[level % 2], levels,
                                        level);
    CHECK(cudaGetLastError());
    CHECK(cudaMemcpyFromSymbol(&size, next_size, sizeof(int)));
  }
}
