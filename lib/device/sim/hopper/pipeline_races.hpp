// Watches the shared memory of a whole cluster, for a kernel with bulk copies, wgmma or distributed shared memory.
//
// Such a kernel's order comes from mbarriers and from waits for groups of work, and each of those covers only what was
// tied to it. So they are followed one by one (cluster_order.hpp), which costs more than observers/races.hpp does.
#pragma once

#include "device/sim/hopper/cluster_order.hpp"

namespace cudalab::sim {

// One use of some bytes of a chunk.
struct ChunkUse {
  enum class Kind : std::uint8_t {
    read,
    atomic,
    write,
    copy_in_flight,
    copy_landed,
    copy_in,
    copy_out,
    copy_across,
    product
  };

  Moment end;
  std::uint32_t pc = 0;
  std::uint16_t bytes = 0;  // a bit for each
  std::uint16_t thread = 0;
  std::uint8_t rank = 0;
  Kind kind = Kind::read;

  [[nodiscard]] bool reads() const { return kind == Kind::read || kind > Kind::copy_in; }
  [[nodiscard]] bool in_background() const { return kind >= Kind::copy_in; }
};

class PipelineRaces final : public Observer {
 public:
  explicit PipelineRaces(const GridState& grid) : grid_(&grid) {}

  [[nodiscard]] Events events() const override { return Event::blocks | Event::accesses | Event::barriers; }
  void block_started(const Block& block) override;
  void block_ended(const Block& block, bool finished) override;
  void access(const Warp& warp, const Access& access) override;
  void barrier(const Block& block, int number, Mask arrived_warps, Mask waiting_warps) override;
  void synchronization(const Warp& warp, const Synchronization& what) override;
  void signal(const Warp& warp, const Signal& signal) override { order_.signal(warp, signal); }
  void background_access(const Warp& warp, const BackgroundAccess& access) override;

 private:
  struct Chunk {
    std::vector<ChunkUse> uses;  // those that a later one could still race with, the oldest first
    std::uint16_t written = 0;
    std::uint32_t offset = 0;
  };
  struct OfBlock {
    std::vector<Chunk> chunks;
    std::map<std::uint32_t, ChunkUse> visitors;  // each agent's latest use from another block
  };

  [[nodiscard]] static ChunkUse use_of(const Warp& warp, int lane, std::uint32_t pc, ChunkUse::Kind kind, Moment end);
  [[nodiscard]] bool is_ordered(const Warp& warp, const ChunkUse& earlier, const ChunkUse& use) const;
  void check(const Warp& warp, const Chunk& chunk, const ChunkUse& use, bool changed) const;
  void check_written(const Warp& warp, const Chunk& chunk, const ChunkUse& use) const;
  void record(const Warp& warp, Chunk& chunk, const ChunkUse& use) const;
  void visit(const Warp& warp, int rank, const ChunkUse& use);

  const GridState* grid_;
  ClusterOrder order_;
  std::vector<OfBlock> blocks_;
};

}  // namespace cudalab::sim
