// A ring of stages, which a producer fills and consumers empty. Each stage has two barriers:
//
//   full    ends a phase when the stage's bytes have landed       consumers wait for it
//   empty   ends a phase when every reader has finished with it   the producer waits for it
//
// Both end one phase on each lap of the ring, so the lap's parity is the one to wait for.
#pragma once

#include "matmul/wgmma.cuh"

// The block's first warpgroups consume, and its last one produces.
constexpr int CONSUMER_WARPS = CONSUMERS * WARPGROUP / 32;
constexpr int THREADS = (CONSUMERS + 1) * WARPGROUP;
constexpr int PRODUCER_THREAD = CONSUMERS * WARPGROUP;

struct Ring {
  Stage stages[STAGES];
  Barrier full[STAGES];
  Barrier empty[STAGES];
};

// One thread calls this, before a barrier across all who use the ring.
__device__ inline void init_ring(Ring& ring, int reading_warps) {
  for (int slot = 0; slot < STAGES; ++slot) {
    init_barrier(ring.full[slot], 1);
    init_barrier(ring.empty[slot], reading_warps);
  }
  publish_to_tma();
}

// All threads call this, before that barrier.
__device__ inline void clear_spare_rows(Ring& ring) {
  static_assert(SPARE_BYTES == 0 || CLUSTER_M == BOX_ROWS);
  if (SPARE_BYTES == 0) return;
  for (int at = threadIdx.x * sizeof(uint4); at < SPARE_BYTES; at += blockDim.x * sizeof(uint4)) {
    for (Stage& stage : ring.stages) *static_cast<uint4*>(stage.a[0].at(A_ROWS + at / ROW_BYTES, at % ROW_BYTES)) = {};
  }
  publish_to_tma();
}

struct Slot {
  Stage& stage;
  Barrier& full;
  Barrier& empty;
};

// One thread's place in the ring.
class Cursor {
 public:
  __device__ explicit Cursor(Ring& ring) : ring_(ring) {}

  // Waits for the readers of the lap before. On the first lap there were none, and the wait returns at once.
  __device__ Slot next_empty() {
    wait_for(ring_.empty[slot_], lap_ ^ 1);
    return advance();
  }

  __device__ Slot next_full() {
    wait_for(ring_.full[slot_], lap_);
    return advance();
  }

 private:
  __device__ Slot advance() {
    const Slot current{ring_.stages[slot_], ring_.full[slot_], ring_.empty[slot_]};
    if (++slot_ == STAGES) {
      slot_ = 0;
      lap_ ^= 1;
    }
    return current;
  }

  Ring& ring_;
  int slot_ = 0;
  int lap_ = 0;
};

// A warp says that it has finished with the stage.
__device__ inline void release(Slot slot) {
  if (threadIdx.x % 32 == 0) arrive(slot.empty);
}

// Every warpgroup starts with an equal share of the SM's registers, 512 for one thread of each. The producer hands
// most of its share to the consumers. A lone consumer already has all that a thread can address.
constexpr int PRODUCER_REGISTERS = 40;
constexpr int CONSUMER_REGISTERS = (512 - PRODUCER_REGISTERS) / CONSUMERS / 8 * 8;

__device__ inline void give_up_registers() {
  if constexpr (CONSUMERS > 1) asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(PRODUCER_REGISTERS));
}

__device__ inline void take_registers() {
  if constexpr (CONSUMERS > 1) asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(CONSUMER_REGISTERS));
}
