// Managed memory: the GPU adds to a counter while the CPU does too.
//
// A plain atomicAdd is atomic only among the threads of one GPU. The _system form
// also holds against the CPU and other GPUs. Where the link has no atomics of its
// own, the driver keeps that promise by letting one side own the page at a time.
//
// Launch: any grid and block.
// Watch:  the total is exact, and the note says how often the two sides took turns.

extern "C" __global__ void count(unsigned* counter, int additions) {
  for (int addition = 0; addition < additions; ++addition) atomicAdd_system(counter, 1);
}
