// tex and tld4, as "Texture Fetching" in the Programming Guide has them, with the roundings of an H100.

#include <algorithm>
#include <cmath>

#include "device/sim/instructions/formats.hpp"
#include "device/sim/instructions/instructions.hpp"
#include "device/sim/instructions/lanewise.hpp"
#include "device/sim/instructions/memory.hpp"
#include "device/sim/textures/objects.hpp"

namespace cudalab::sim {
namespace {

using U32 = std::uint32_t;
using Texel = std::array<U32, 4>;
using Edge = Texture::Edge;

constexpr std::int64_t outside = -1;
constexpr int weight_steps = 256;  // a weight has eight bits after the point
constexpr int geometries = 8;      // Instruction::mode has the channel that tld4 gathers above them

// Along one axis, the two texels that a coordinate lies between, and the weight of the second.
struct Span {
  std::array<std::int64_t, 2> texels{};
  int weight = 0;  // in steps
};
using Spans = std::array<Span, 3>;

std::int64_t within(std::int64_t index, std::int64_t side, Edge edge) {
  if (index >= 0 && index < side) return index;
  if (edge == Edge::border) return outside;
  if (edge == Edge::clamp) return index < 0 ? 0 : side - 1;
  const std::int64_t period = edge == Edge::wrap ? side : 2 * side;
  const std::int64_t place = (index % period + period) % period;
  return place < side ? place : period - 1 - place;
}

Span span_of(float coordinate, std::int64_t side, Edge edge, bool normalized, bool between) {
  constexpr double farthest = 0x1p50;
  const float scaled = normalized ? coordinate * static_cast<float>(side) : coordinate;
  const double x = std::isnan(scaled) ? 0 : std::clamp<double>(scaled, -farthest, farthest);
  if (!normalized && edge != Edge::border) edge = Edge::clamp;
  if (!between) return {{within(static_cast<std::int64_t>(std::floor(x)), side, edge)}};

  const double steps = std::floor((x - 0.5) * weight_steps + 0.5);
  const double first = std::floor(steps / weight_steps);
  const auto index = static_cast<std::int64_t>(first);
  const bool clamped = edge == Edge::clamp && (index < 0 || index + 1 >= side);
  return {{within(index, side, edge), within(index + 1, side, edge)},
          clamped ? 0 : static_cast<int>(steps - first * weight_steps)};
}

// The face that a direction points at, and the place on it.
std::pair<int, std::array<float, 3>> face_of(const std::array<float, 3>& direction) {
  const auto [x, y, z] = direction;
  const int axis = std::abs(x) > std::abs(y) && std::abs(x) > std::abs(z) ? 0 : (std::abs(y) > std::abs(z) ? 1 : 2);
  const int face = 2 * axis + (direction.at(axis) < 0 ? 1 : 0);
  const float s = std::array{-z, z, x, x, x, -x}.at(face);
  const float t = std::array{-y, -y, z, -z, -y, -y}.at(face);
  const float length = std::abs(direction.at(axis));
  return {face, {(s / length + 1) / 2, (t / length + 1) / 2}};
}

Spans spans_of(const Warp& warp, const Instruction& instruction, const Texture& texture, int lane, bool between) {
  const auto geometry = static_cast<Geometry>(instruction.mode % geometries);
  const bool is_cube = geometry >= Geometry::cube;
  std::int64_t layer = warp.in(instruction.in[layer_input]).low[lane];
  std::array<float, 3> place{};
  for (int axis = 0; axis < 3; ++axis) place.at(axis) = warp.in(instruction.in[x_input + axis]).get<float>(lane);
  if (is_cube) {
    const auto [face, on_face] = face_of(place);
    layer = 6 * std::min(layer, std::max<std::int64_t>(texture.sides[2] / 6 - 1, 0)) + face;
    place = on_face;
  }

  Spans spans{{{}, {}, {{std::min(layer, texture.sides[2] - 1)}}}};
  for (int axis = 0; axis < (is_cube ? 2 : dimensions_of(geometry)); ++axis) {
    const std::int64_t side = texture.sides.at(axis);
    spans.at(axis) = instruction.source_type.is_float()
                         ? span_of(place.at(axis), side, is_cube ? Edge::clamp : texture.edges.at(axis),
                                   is_cube || texture.normalized_coordinates, between)
                         : Span{{within(std::bit_cast<std::int32_t>(place.at(axis)), side, Edge::border)}};
  }
  // A line is an image of one row, read at y = 0. With a border along y, a filter takes half its value from that.
  if (!is_cube && dimensions_of(geometry) == 1 && between)
    spans[1] = span_of(0, 1, texture.edges[1], texture.normalized_coordinates, true);
  return spans;
}

float highest_of(Type type) { return static_cast<float>((1 << (type.bits - (type.is_signed() ? 1 : 0))) - 1); }

// Halves, and integers that are read as fractions, become floats. The lowest signed integer is just below -1 as yet.
Texel texel_at(const Texture& texture, const std::byte* place) {
  const Type type = texture.channel;
  Texel texel{};
  for (int channel = 0; channel < texture.channels; ++channel) {
    std::uint64_t bits = 0;
    copy_access(reinterpret_cast<std::byte*>(&bits), place + channel * type.bytes(), type.bytes());
    bits = extend(bits, type);
    if (type == ptx::f16) bits = from_double(to_double(bits, type), ptx::f32);
    if (texture.reads_fractions) bits = std::bit_cast<U32>(static_cast<float>(as_signed(bits)) / highest_of(type));
    texel.at(channel) = static_cast<U32>(bits);
  }
  return texel;
}

// Bit n of `corner` chooses the second texel along axis n.
PerLane<Texel> read_corner(Warp& warp, const Instruction& instruction, const Texture& texture,
                           const PerLane<Spans>& spans, int corner, Mask lanes) {
  Request request{&instruction, instruction.memory, 0, {}};
  request.use.bytes = static_cast<std::uint8_t>(texture.texel_bytes());
  for (const int lane : EachLane{lanes}) {
    const auto index = [&](int axis) { return spans[lane].at(axis).texels.at(corner >> axis & 1); };
    if (index(0) == outside || index(1) == outside || index(2) == outside) continue;
    request.lanes |= lane_bit(lane);
    request.addresses[lane] = texture.row(index(1), index(2)) + index(0) * texture.texel_bytes();
  }
  const PerLane<std::byte*> places = reach(warp, request);
  PerLane<Texel> texels{};
  for (const int lane : EachLane{lanes}) {
    texels[lane] = has_lane(request.lanes, lane) ? texel_at(texture, places[lane]) : texture.border;
  }
  return texels;
}

// The corners' weights have eight bits too. The whole is split along z, then x and then y, and rounded each time.
int weight_of(const Spans& spans, int corner) {
  int weight = weight_steps;
  for (const int axis : {2, 0, 1}) {
    const int tie_goes_down = axis == 1 && corner % 2 == 0 ? 1 : 0;
    const int second = (weight * spans.at(axis).weight + weight_steps / 2 - tie_goes_down) / weight_steps;
    weight = (corner >> axis & 1) != 0 ? second : weight - second;
  }
  return weight;
}

double exact_value(U32 channel, const Texture& texture) {
  const double value = std::bit_cast<float>(channel);
  if (!texture.reads_fractions) return value;
  return std::round(value * highest_of(texture.channel)) / highest_of(texture.channel);
}

// Texels of fewer than 32 bits are filtered to 16.
float round_filtered(double sum, const Texture& texture) {
  const Type type = texture.channel;
  if (type == ptx::f16) return static_cast<float>(to_double(from_double(sum * (1 + 0x1p-50), type), type));
  if (!texture.reads_fractions) return static_cast<float>(sum);
  const float highest = type.is_signed() ? 32767 : 65535;
  const bool signed_byte = type.is_signed() && type.bits == 8;
  return static_cast<float>(signed_byte ? std::trunc(sum * highest) : std::floor(sum * highest + 0.5 + 1e-6)) / highest;
}

// A texel whose weight is zero is not read.
PerLane<Texel> filter(Warp& warp, const Instruction& instruction, const Texture& texture, const PerLane<Spans>& spans,
                      Mask lanes) {
  PerLane<std::array<double, 4>> sums{};
  for (int corner = 0; corner < 8; ++corner) {
    PerLane<int> weights{};
    Mask weighted = 0;
    for (const int lane : EachLane{lanes}) {
      weights[lane] = weight_of(spans[lane], corner);
      weighted |= weights[lane] != 0 ? lane_bit(lane) : 0;
    }
    if (weighted == 0) continue;
    const PerLane<Texel> texels = read_corner(warp, instruction, texture, spans, corner, weighted);
    for (const int lane : EachLane{weighted}) {
      for (int channel = 0; channel < 4; ++channel)
        sums[lane].at(channel) += weights[lane] * exact_value(texels[lane].at(channel), texture);
    }
  }
  PerLane<Texel> results{};
  for (const int lane : EachLane{lanes}) {
    std::ranges::transform(sums[lane], results[lane].begin(),
                           [&](double sum) { return std::bit_cast<U32>(round_filtered(sum / weight_steps, texture)); });
  }
  return results;
}

// One channel of the four texels that would be filtered, anticlockwise from the lower left.
PerLane<Texel> gather(Warp& warp, const Instruction& instruction, const Texture& texture, const PerLane<Spans>& spans,
                      Mask lanes) {
  PerLane<Texel> results{};
  for (int at = 0; at < 4; ++at) {
    const PerLane<Texel> texels = read_corner(warp, instruction, texture, spans, std::array{2, 3, 1, 0}.at(at), lanes);
    for (const int lane : EachLane{lanes}) results[lane].at(at) = texels[lane].at(instruction.mode / geometries);
  }
  return results;
}

template <bool Gathers>
void fetch(Warp& warp, const Instruction& instruction, Mask all) {
  const bool by_index = !instruction.source_type.is_float();
  for_each_object(warp, instruction, all, Texture::of_texture, [&](const Texture& texture, Mask lanes) {
    if (texture.is_linear_memory && !by_index) {
      report_fatal(warp, instruction, first_lane(lanes), HazardKind::out_of_bounds,
                   "only tex1Dfetch can read a texture in linear memory. Use that, or put the texture in an array");
      clear_results(warp, instruction, lanes);
      return;
    }
    const bool between = Gathers || (texture.filters && !by_index);
    PerLane<Spans> spans;
    for (const int lane : EachLane{lanes}) spans[lane] = spans_of(warp, instruction, texture, lane, between);
    const PerLane<Texel> results = between ? (Gathers ? gather : filter)(warp, instruction, texture, spans, lanes)
                                           : read_corner(warp, instruction, texture, spans, 0, lanes);
    for (const int lane : EachLane{lanes}) {
      for (int channel = 0; channel < 4; ++channel) {
        U32 bits = results[lane].at(channel);
        if (texture.reads_fractions) bits = std::bit_cast<U32>(std::max(std::bit_cast<float>(bits), -1.0F));
        warp.out(instruction.out[channel]).set(lane, bits);
      }
    }
  });
}

}  // namespace

// There are no mipmaps, so any level of detail means the one image.
bool decode_texture(InstructionReader& reader) {
  const bool gathers = reader.name() == "tld4";
  if (!gathers && reader.name() != "tex") return false;
  const int channel = gathers ? reader.require({"r", "g", "b", "a"}) : 0;
  const int detail_operands = std::max(reader.choose({"base", "level", "grad"}), 0);
  reader.require({"v4"});
  const Type result = reader.take_type();
  const Type coordinate = reader.take_type();
  const std::vector<Operand> out = reader.outs(0);
  if (result.bits != 32 || out.size() != 4 || reader.count() != 2U + detail_operands) throw Lacking();

  const auto [geometry, in] = take_place(reader, 1, coordinate);
  Instruction& instruction = reader.emit(gathers ? fetch<true> : fetch<false>, out, in);
  instruction.memory = {.effect = Effect::load, .space = Space::global, .bytes = 4};
  instruction.type = result;
  instruction.source_type = coordinate;
  instruction.mode = static_cast<U32>(geometry) + geometries * channel;
  instruction.work = 150;
  return true;
}

}  // namespace cudalab::sim
