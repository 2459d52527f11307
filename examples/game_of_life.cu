// The Game of Life, stepped by a CUDA graph.
//
// A step on a small board takes less time than its launch. So the program records two steps, there and back between
// two boards, and replays them with one call.
#include "check.cuh"

constexpr int SIDE = 16;

__global__ void step(const unsigned char* board, unsigned char* next) {
  const int row = threadIdx.y;
  const int col = threadIdx.x;
  int around = 0;  // with the cell itself; the edges wrap
  for (int down = SIDE - 1; down <= SIDE + 1; ++down) {
    for (int right = SIDE - 1; right <= SIDE + 1; ++right) {
      around += board[(row + down) % SIDE * SIDE + (col + right) % SIDE];
    }
  }
  next[row * SIDE + col] = around == 3 || (around == 4 && board[row * SIDE + col]);
}

int main() {
  std::vector<unsigned char> cells(SIDE * SIDE, 0);
  for (const int cell : {1, SIDE + 2, 2 * SIDE, 2 * SIDE + 1, 2 * SIDE + 2}) cells[cell] = 1;  // a glider
  unsigned char* board = to_device(cells);
  unsigned char* other = allocate<unsigned char>(cells.size());

  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t two_steps;
  CHECK(cudaStreamCreate(&stream));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  step<<<1, dim3(SIDE, SIDE), 0, stream>>>(board, other);
  step<<<1, dim3(SIDE, SIDE), 0, stream>>>(other, board);
  CHECK(cudaStreamEndCapture(stream, &graph));
  CHECK(cudaGraphInstantiate(&two_steps, graph));

  for (int steps = 0; steps < 20; steps += 2) CHECK(cudaGraphLaunch(two_steps, stream));
  CHECK(cudaStreamSynchronize(stream));

  cells = to_host(board, cells.size());
  for (int cell = 0; cell < SIDE * SIDE; ++cell) {
    std::printf("%c%s", cells[cell] ? '#' : '.', cell % SIDE == SIDE - 1 ? "\n" : "");
  }
}
