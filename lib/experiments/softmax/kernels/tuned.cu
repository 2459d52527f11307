// Softmax: load the whole row at once, 16 bytes at a time, into registers.
//
// `on-chip` has one small load under way in each thread, and gives every row a block, however short the row is. Here
// the host picks the GROUP of threads that shares a row: part of a warp, a block or, on Hopper, a cluster of blocks.
// Each thread starts all of its loads before it uses any. A row that is too long for the registers continues in shared
// memory, and only what is left after that is read twice.
//
//   row:  |head| IN_REGISTERS x GROUP packs | IN_SHARED x GROUP packs | packs that are read twice |tail|
//
// Unless n is a multiple of the pack, most rows neither start nor end on 16 bytes. With RAGGED, the few elements of the
// head and the tail are loaded one by one.
//
// Launch: BLOCK threads per block, GROUP threads per row, 16 * IN_SHARED * BLOCK bytes of shared memory; arrays aligned
//         to 16 bytes. GROUP is a multiple of BLOCK, or a power of two up to 32.
// Watch:  16 sectors a request, and the block's size as --n goes from 128 to 131072.

#include "matmul/async_copy.cuh"
#include "softmax/combine.cuh"
#include "softmax/element.cuh"

constexpr float MINUS_INFINITY = __builtin_bit_cast(float, 0xFF800000);
constexpr int PACK = 16 / sizeof(Element);
constexpr int SINGLES = RAGGED ? (2 * (PACK - 1) + GROUP - 1) / GROUP : 0;  // of the head and tail, for each thread

// As words, so that the compiler keeps two bf16 values in each register.
struct alignas(16) Pack {
  unsigned words[4];

  __device__ float operator[](int i) const {
    if (PACK == 4) return __uint_as_float(words[i]);
    return __uint_as_float(i % 2 == 0 ? words[i / 2] << 16 : words[i / 2] & 0xFFFF0000);
  }
};

// A thread's maximum so far and its sum against that, as in online.cu.
struct Running {
  float most = LOWEST;
  float sum = 0;

  template <int COUNT, class Values>
  __device__ void add(const Values& values) {
    float greater = most;
    for (int i = 0; i < COUNT; ++i) greater = fmaxf(greater, values[i]);
    float part = 0;
    for (int i = 0; i < COUNT; ++i) part += __expf(values[i] - greater);
    sum = sum * __expf(most - greater) + part;
    most = greater;
  }
};

#if GROUP > BLOCK
#define IN_CLUSTERS __cluster_dims__(GROUP / BLOCK)

// Each block writes its maximum and sum into the shared memory of all, and then combines what it has received.
__device__ Running across_cluster(Running of_block) {
  constexpr int BLOCKS = GROUP / BLOCK;
  __shared__ float2 received[BLOCKS];
  __cluster_barrier_wait();  // all blocks have started
  if (threadIdx.x < BLOCKS) {
    static_cast<float2*>(__cluster_map_shared_rank(received, threadIdx.x))[blockIdx.x % BLOCKS] = {of_block.most,
                                                                                                   of_block.sum};
  }
  __cluster_barrier_arrive();
  __cluster_barrier_wait();

  Running all;
  for (const float2 part : received) all.most = fmaxf(all.most, part.x);
  for (const float2 part : received) all.sum += part.y * __expf(part.x - all.most);
  return all;
}
#else
#define IN_CLUSTERS
#endif

__device__ Pack normalised(Pack pack, float most, float scale) {
  Element results[PACK];
  for (int i = 0; i < PACK; ++i) results[i] = __expf(pack[i] - most) * scale;
  memcpy(&pack, results, sizeof pack);
  return pack;
}

extern "C" __global__ void IN_CLUSTERS __launch_bounds__(BLOCK, 1024 / BLOCK)
    softmax(const Element* __restrict__ in, Element* __restrict__ out, int m, int n) {
  extern __shared__ Pack in_shared[];

#if GROUP > BLOCK
  __cluster_barrier_arrive_relaxed();
#endif

  // Groups past the last row stay for the shuffles, with a row of no columns.
  const unsigned long long thread = static_cast<unsigned long long>(blockIdx.x) * BLOCK + threadIdx.x;
  const int member = thread % GROUP;
  const long long row = thread / GROUP;
  const long long start = row * n;
  const int columns = row < m ? n : 0;
  const int head = RAGGED ? min(int(-start & (PACK - 1)), columns) : 0;
  const int packs = (columns - head) / PACK;

  // This thread's pack `turn` is from[turn * GROUP], for turns up to just before `turns`.
  const Pack* from = reinterpret_cast<const Pack*>(in + start + head) + member;
  Pack* to = reinterpret_cast<Pack*>(out + start + head) + member;
  const int turns = (packs - member + GROUP - 1) / GROUP;
  const int turns_on_chip = min(turns, IN_REGISTERS + IN_SHARED);
  const auto shared_pack = [&](int turn) -> Pack& { return in_shared[(turn - IN_REGISTERS) * BLOCK + threadIdx.x]; };
  const auto single_column = [&](int single) {
    const int place = single * GROUP + member;
    return place < head ? place : place + packs * PACK;
  };

  Pack in_registers[IN_REGISTERS];
  float singles[SINGLES + 1];
#pragma unroll
  for (int turn = 0; turn < IN_REGISTERS; ++turn) {
    if (turn < turns) in_registers[turn] = from[turn * GROUP];
  }
  for (int turn = IN_REGISTERS; turn < turns_on_chip; ++turn) start_copy<16>(&shared_pack(turn), from + turn * GROUP);
  close_group();
#pragma unroll
  for (int single = 0; single < SINGLES; ++single) {
    singles[single] = single_column(single) < columns ? float(in[start + single_column(single)]) : MINUS_INFINITY;
  }

  Running mine;
  mine.add<SINGLES>(singles);
#pragma unroll
  for (int turn = 0; turn < IN_REGISTERS; ++turn) {
    if (turn < turns) mine.add<PACK>(in_registers[turn]);
  }
  if (READ_TWICE) {
#pragma unroll 2
    for (int turn = turns_on_chip; turn < turns; ++turn) mine.add<PACK>(Pack(from[turn * GROUP]));
  }
  wait_for_all_groups_but<0>();  // each thread reads only what it copied itself
  for (int turn = IN_REGISTERS; turn < turns_on_chip; ++turn) mine.add<PACK>(Pack(shared_pack(turn)));

  constexpr int IN_BLOCK = GROUP < BLOCK ? GROUP : BLOCK;
  Running whole{max_across<IN_BLOCK>(mine.most)};
  whole.sum = sum_across<IN_BLOCK>(mine.sum * __expf(mine.most - whole.most));
#if GROUP > BLOCK
  whole = across_cluster(whole);
#endif
  const float most = whole.most;
  const float scale = 1 / whole.sum;

  // The second reading comes first, and goes backwards, while L2 is most likely to have those packs still.
  if (READ_TWICE) {
#pragma unroll 2
    for (int turn = turns - 1; turn >= turns_on_chip; --turn)
      to[turn * GROUP] = normalised(from[turn * GROUP], most, scale);
  }
#pragma unroll
  for (int turn = 0; turn < IN_REGISTERS; ++turn) {
    if (turn < turns) to[turn * GROUP] = normalised(in_registers[turn], most, scale);
  }
  for (int turn = IN_REGISTERS; turn < turns_on_chip; ++turn)
    to[turn * GROUP] = normalised(shared_pack(turn), most, scale);
#pragma unroll
  for (int single = 0; single < SINGLES; ++single) {
    if (single_column(single) < columns) out[start + single_column(single)] = __expf(singles[single] - most) * scale;
  }
}
