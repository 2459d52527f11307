// The microbenchmarks of `cudalab calibrate`. Each leans on one part of the card, for a length that `rounds` sets, so
// that the difference between two lengths leaves the launch out.

constexpr int CHAINS = 8;
constexpr int UNROLL = 16;
constexpr int LINE_WORDS = 32;

__device__ long long thread_number() { return static_cast<long long>(blockIdx.x) * blockDim.x + threadIdx.x; }
__device__ long long thread_count() { return static_cast<long long>(gridDim.x) * blockDim.x; }

// CHAINS * UNROLL steps a round. Independent chains hide the latency, and the store keeps them alive.
template <class T, class Step>
__device__ void run_chains(T* out, int rounds, Step step) {
  T values[CHAINS];
  for (int chain = 0; chain < CHAINS; ++chain) values[chain] = T(threadIdx.x + chain);
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int at = 0; at < CHAINS * UNROLL; ++at) values[at % CHAINS] = step(values[at % CHAINS]);
  }
  T sum = 0;
  for (const T value : values) sum += value;
  out[thread_number()] = sum;
}

extern "C" __global__ void fp32(float* out, int rounds) {
  run_chains(out, rounds, [](float x) { return fmaf(x, x, 0.25f); });
}

extern "C" __global__ void fp64(double* out, int rounds) {
  run_chains(out, rounds, [](double x) { return fma(x, x, 0.25); });
}

extern "C" __global__ void fp16(unsigned* out, int rounds) {
  run_chains(out, rounds, [](unsigned pair) {
    asm("fma.rn.f16x2 %0, %0, %0, %0;" : "+r"(pair));
    return pair;
  });
}

extern "C" __global__ void integer(unsigned* out, int rounds) {
  run_chains(out, rounds, [](unsigned x) { return x * x + 3; });
}

extern "C" __global__ void special(float* out, int rounds) {
  run_chains(out, rounds, [](float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
  });
}

// Each step is a warp's largest product: 16 x 8 x 16, or before Ampere 16 x 8 x 8.
#if __CUDA_ARCH__ >= 800
#define MMA "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
#else
#define MMA "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
#endif

extern "C" __global__ void mma(float* out, int rounds) {
#if __CUDA_ARCH__ >= 750
  float sums[CHAINS][4] = {};
  const unsigned factor = threadIdx.x;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int at = 0; at < CHAINS * UNROLL; ++at) {
      float* sum = sums[at % CHAINS];
      asm volatile(MMA : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]) : "r"(factor));
    }
  }
  float total = 0;
  for (const float* sum : sums) total += sum[0] + sum[1] + sum[2] + sum[3];
  out[thread_number()] = total;
#endif
}

// CHAINS * UNROLL loads a round, with no bank conflicts. Words show the unit's rate, and vectors that of the banks.
template <int WORDS>
__device__ void load_shared(unsigned* out, int rounds) {
  __shared__ __align__(16) unsigned words[(32 + CHAINS * UNROLL) * WORDS];
  for (int word = threadIdx.x; word < (32 + CHAINS * UNROLL) * WORDS; word += blockDim.x) words[word] = word;
  __syncthreads();  // every word is written before any is read
  const unsigned mine = __cvta_generic_to_shared(words + (WORDS == 1 ? 0 : threadIdx.x % 32 * WORDS));
  unsigned sum = 0;
#pragma unroll 1
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int at = 0; at < CHAINS * UNROLL; ++at) {
      uint4 value = {};
      if (WORDS == 1) {
        asm volatile("ld.volatile.shared.u32 %0, [%1];" : "=r"(value.x) : "r"(mine + 4 * at));
      } else {
        asm volatile("ld.volatile.shared.v4.u32 {%0,%1,%2,%3}, [%4];"
                     : "=r"(value.x), "=r"(value.y), "=r"(value.z), "=r"(value.w)
                     : "r"(mine + 16 * at));
      }
      sum ^= value.x ^ value.y ^ value.z ^ value.w;
    }
  }
  out[thread_number()] = sum;
}

extern "C" __global__ void shared_words(unsigned* out, int rounds) { load_shared<1>(out, rounds); }
extern "C" __global__ void shared_vectors(unsigned* out, int rounds) { load_shared<4>(out, rounds); }

// A ring of nodes, each on a line of its own and leading to one far away.
extern "C" __global__ void link(int* ring, int nodes, int leap) {
  const long long node = thread_number();
  if (node < nodes) ring[node * LINE_WORDS] = (node + leap) % nodes * LINE_WORDS;
}

// One thread makes UNROLL hops a round.
extern "C" __global__ void chase(const int* ring, int rounds, int* end) {
  int at = 0;
#pragma unroll UNROLL
  for (int hop = 0; hop < rounds * UNROLL; ++hop) at = ring[at];
  *end = at;
}

extern "C" __global__ void chase_shared(int* end, int rounds) {
  __shared__ int ring[64];
  for (int node = 0; node < 64; ++node) ring[node] = (node + rounds) % 64;
  int at = 0;
#pragma unroll UNROLL
  for (int hop = 0; hop < rounds * UNROLL; ++hop) at = ring[at];
  *end = at;
}

// Each thread reads 16 bytes a round, past L1. The array has `mask` + 1 of those.
extern "C" __global__ void read(const uint4* in, int rounds, long long mask, unsigned* out) {
  unsigned sum = 0;
#pragma unroll 4
  for (int round = 0; round < rounds; ++round) {
    const uint4 value = __ldcg(in + ((thread_number() + round * thread_count()) & mask));
    sum ^= value.x ^ value.y ^ value.z ^ value.w;
  }
  out[thread_number()] = sum;
}

// Its length is that of its grid. Blocks that come and go keep closer to the order of the addresses than a loop would.
extern "C" __global__ void copy(const uint4* in, uint4* out) { out[thread_number()] = in[thread_number()]; }

// Each thread stores one word a round, in a line of its own. The array has `mask` + 1 lines.
extern "C" __global__ void scatter(int* out, int rounds, long long mask) {
  for (int round = 0; round < rounds; ++round) {
    __stcg(out + ((thread_number() + round * 32LL) & mask) * LINE_WORDS + round % LINE_WORDS, round);
  }
}

// `zero` hides from the assembler that all lanes have one address.
extern "C" __global__ void add_integers(int* total, int rounds, int zero) {
  for (int round = 0; round < rounds; ++round) atomicAdd(total + threadIdx.x * zero, round + threadIdx.x);
}

extern "C" __global__ void add_floats(float* total, int rounds, int zero) {
  for (int round = 0; round < rounds; ++round) atomicAdd(total + threadIdx.x * zero, 1.0f);
}

extern "C" __global__ void nothing() {}
