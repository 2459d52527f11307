// Bug: a thread that finds the table full leaves without giving the lock back, so the next one waits for ever.
//
// On a GPU this hangs: run it with --device sim.
// Fix: release the lock on every path. Better, take a slot with one atomicAdd and use no lock.
#include "../check.cuh"

constexpr int CAPACITY = 2;

struct Table {
  int lock;
  int size;
  int entries[CAPACITY];
};

__global__ void insert(Table* table) {
  while (atomicCAS(&table->lock, 0, 1) != 0) continue;  // the bug shows here
  __threadfence();                                      // see what the last holder wrote
  if (table->size == CAPACITY) return;
  table->entries[table->size++] = blockIdx.x;
  __threadfence();  // publish before the next holder looks
  atomicExch(&table->lock, 0);
}

int main() {
  Table* table = to_device(std::vector<Table>(1));
  insert<<<4, 1>>>(table);
  std::printf("size %d\n", to_host(table, 1).front().size);
}
