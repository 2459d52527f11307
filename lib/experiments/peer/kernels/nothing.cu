// Peer: a kernel to launch into the wrong device's stream. It is harmless wherever it runs.

extern "C" __global__ void nothing() {}
