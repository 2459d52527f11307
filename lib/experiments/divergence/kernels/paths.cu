// Divergence: each thread takes one of WAYS paths, all of the same length.
//
// A warp issues one instruction at a time. When its lanes choose differently, it
// runs each chosen path in turn with the other lanes switched off. Warps that
// choose differently from each other cost nothing: each has its own place in the
// program. With 4 ways, the path of each lane is:
//
//               warp 0                warp 1
//   group 1     0 1 2 3 0 1 2 3 ...   0 1 2 3 0 1 2 3 ...   4 paths per warp
//   group 32    0 0 0 0 0 0 0 0 ...   1 1 1 1 1 1 1 1 ...   1
//
// Launch: one thread per element. `group` neighbouring threads share a path.
// Watch:  time grows with --ways in `within` and stays level in `between`.

// A path is a loop because the compiler turns a short if/else into a select, which never diverges.
template <int PATH>
__device__ unsigned walk(unsigned value, unsigned multiplier, int steps) {
#pragma unroll 16
  for (int step = 0; step < steps; ++step) value = value * multiplier + (PATH + 1);
  return value;
}

// Expands to: if (path == 0) walk<0> else if (path == 1) walk<1> ... else walk<WAYS - 1>.
template <int PATH = 0>
__device__ unsigned branch(int path, unsigned value, unsigned multiplier, int steps) {
  if constexpr (PATH < WAYS - 1) {
    if (path != PATH) return branch<PATH + 1>(path, value, multiplier, steps);
  }
  return walk<PATH>(value, multiplier, steps);
}

// The multiplier is an argument so that the compiler cannot fold many steps into one.
extern "C" __global__ void take_paths(const unsigned* __restrict__ in, unsigned* __restrict__ out, int n, int group,
                                      unsigned multiplier, int steps) {
  const int thread = blockIdx.x * blockDim.x + threadIdx.x;
  if (thread >= n) return;

  const int path = thread / group % WAYS;
  out[thread] = branch(path, in[thread], multiplier, steps);
}
