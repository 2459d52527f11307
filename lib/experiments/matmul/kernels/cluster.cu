// Matmul on Hopper: two blocks share their loads, and nothing waits for anything that it does not need.
//
// `persistent` is held back by L2, from which every SM pulls 48 KiB for each step. Here the blocks of a cluster take
// tiles one above the other, which need the same B. Each fetches its part of B, and TMA delivers that to all
// of them. A stage is then empty only when the readers in every block have left it.
//
//                      +-------------------+
//                      |  B: 0   1   0   1 |     which block fetches each box
//          +------+    +-------------------+
//          | A: 0 |    | tile of block 0   |
//          | A: 1 |    | tile of block 1   |
//          +------+    +-------------------+
//
// Two smaller waits go too. A consumer starts the next product before it waits for the last one, and its finished
// sums leave through TMA while it goes on to the next tile.
//
// Launch: one block for each SM, in clusters of CLUSTER, which take one work item (work_items.cuh) after another.
// Watch:  --cluster 1,2, and the tiles that it chooses for small and for thin problems.

#include "matmul/early_start.cuh"
#include "matmul/ring.cuh"
#include "matmul/wgmma_output.cuh"

struct Shared {
  Ring ring;
#if STORE_BOXES > 0
  StoreBuffers<STORE_BOXES> store_buffers[CONSUMER_WARPS];
#endif
};

// As load_stage, but for this block's part of B alone. The rest of the bytes come from the other blocks.
__device__ void load_together(Slot slot, const TensorMap& a, const TensorMap& b, Position tile, int step, int rank) {
  arrive_expecting(slot.full, LOADED_BYTES);
  for (int box = 0; box < A_BOXES; ++box) load_box(slot.stage.a[box], a, a_origin(tile, step, box), slot.full);
  for (int box = rank; box < B_BOXES; box += CLUSTER) {
    multicast_box(slot.stage.b[box], b, b_origin(tile, step, box), slot.full, CLUSTER);
  }
}

__device__ void release_everywhere(Barrier& empty) {
  const int lane = threadIdx.x % 32;
  if (lane >= CLUSTER) return;
  if (CLUSTER == 1) {
    arrive(empty);
  } else {
    arrive_in_block(empty, lane);  // each lane tells one block
  }
}

__device__ void publish_barriers() {
  if (CLUSTER > 1) asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// It orders only what has been published. A barrier that ordered all of memory would take longer.
__device__ void synchronize_cluster() {
  if (CLUSTER == 1) {
    __syncthreads();
  } else {
    asm volatile("barrier.cluster.arrive.relaxed.aligned;\n barrier.cluster.wait.aligned;" ::: "memory");
  }
}

// A launch in clusters takes longer to start, even in clusters of one.
#if CLUSTER > 1
#define IN_CLUSTERS __cluster_dims__(CLUSTER)
#else
#define IN_CLUSTERS
#endif

extern "C" __global__ void IN_CLUSTERS __launch_bounds__(THREADS, 1)
    matmul_cluster(const __grid_constant__ TensorMap a, const __grid_constant__ TensorMap b,
                   const __grid_constant__ TensorMap c_map, Element* c, int m, int n, int k, int work_items,
                   Split split) {
  Shared& shared = dynamic_shared<Shared>();
  if (threadIdx.x == PRODUCER_THREAD) {
    prefetch_map(a);
    prefetch_map(b);
    prefetch_map(c_map);
    init_ring(shared.ring, CLUSTER * CONSUMER_WARPS);
    publish_barriers();
  }
  clear_spare_rows(shared.ring);
  synchronize_cluster();  // every block's barriers exist before anyone signals them

  const int group = warpgroup_index();
  const int rank = blockIdx.x % CLUSTER;
  Cursor cursor(shared.ring);

  if (group == CONSUMERS) {
    give_up_registers();
    if (threadIdx.x != PRODUCER_THREAD) return;
    if (STARTS_EARLY) wait_for_previous_kernel();  // which is widening A or B
    for (int index = blockIdx.x / CLUSTER; index < work_items; index += gridDim.x / CLUSTER) {
      const WorkItem work = work_item(index, m, n, k, split);
      const Position tile{work.origin.row + rank * TILE_M, work.origin.column};
#pragma unroll 1  // a short launch spends much of its time fetching code
      for (int start = work.begin; start < work.end; start += TILE_K) {
        load_together(cursor.next_empty(), a, b, tile, start / TILE_K, rank);
      }
    }
    // The block must outlive the last signal that the others send to it.
    if (CLUSTER > 1) {
      for (int stage = 0; stage < STAGES; ++stage) cursor.next_empty();
    }
  } else {
    take_registers();
    for (int index = blockIdx.x / CLUSTER; index < work_items; index += gridDim.x / CLUSTER) {
      const WorkItem work = work_item(index, m, n, k, split);
      Sums sums;
      Barrier* in_use = nullptr;
#pragma unroll 1
      for (int start = work.begin; start < work.end; start += TILE_K) {
        const Slot slot = cursor.next_full();
        start_product(sums, slot.stage.a, slot.stage.b, group, start > work.begin);
        wait_for_products<1>();
        if (start > work.begin) release_everywhere(*in_use);
        in_use = &slot.empty;
      }
      finish_products(sums);
      release_everywhere(*in_use);

      const Position tile{work.origin.row + rank * TILE_M, work.origin.column};
      if (work.part != nullptr) {
        store_sums(sums, work.part, {rank * TILE_M, 0}, CLUSTER_M, TILE_N);
      } else {
#if STORE_BOXES > 0
        send_sums(sums, shared.store_buffers[threadIdx.x / 32], c_map, tile);
#else
        store_sums(sums, c, tile, m, n);
#endif
      }
    }
    wait_for_stores<0>();
  }
}
