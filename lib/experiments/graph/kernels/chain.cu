// Graph: kernels so short that launching them is all that takes time.
//
//         +-> step 0 -> step 2 -> ... -+
//   in ---|                            +-> join -> out
//         +-> step 1 -> step 3 -> ... -+
//
// Every step multiplies and then adds its own number, in wrapping arithmetic. So a
// kernel that is lost, repeated or run out of turn changes the answer. `join` folds
// the old output in, which makes every launch of the whole sequence count too.
//
// Launch: one block, one element per thread.
// Watch:  the time per kernel, in a stream and in a graph.

extern "C" __global__ void step(const unsigned* from, unsigned* to, unsigned number) {
  to[threadIdx.x] = from[threadIdx.x] * MULTIPLIER + number;
}

extern "C" __global__ void join(const unsigned* left, const unsigned* right, unsigned* out, unsigned salt) {
  out[threadIdx.x] = out[threadIdx.x] * MULTIPLIER + left[threadIdx.x] + 2 * right[threadIdx.x] + salt;
}
