#include "predict/predicting_device.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "compile/sass/listings.hpp"
#include "device/interface/host_threads.hpp"
#include "device/interface/partition.hpp"
#include "device/interface/predicted_clock.hpp"
#include "device/sim/streams/order.hpp"
#include "predict/costs.hpp"

namespace cudalab::predict {
namespace {

// The work of one sample, as it is issued.
class SampleLog {
 public:
  SampleLog(const Rates& rates, Clock clock)
      : rates_(rates), call_ms_(clock == Clock::host ? rates.call_us / 1e3 : 0) {}

  void open(Stream stream, sim::LaneKind kind) {
    const std::string name = kind == sim::LaneKind::legacy ? "default" : "stream " + std::to_string(++named_);
    if (!lanes_.contains(stream.handle)) lanes_.emplace(stream.handle, order_.make_lane(kind, 0, name));
  }
  [[nodiscard]] bool knows(Stream stream) const { return lanes_.contains(stream.handle); }

  void add(Stream stream, const std::string& label, const Prediction& prediction, sim::Cost cost,
           bool holds_host = false) {
    sim::Lane& lane = lanes_.at(stream.handle);
    order_.pass_time(call_ms_);
    if (!parts_.empty() && !in_graph_) cost.ms += rates_.events_us / 2e3;
    const std::shared_ptr<sim::Work> work = order_.issue(lane, {});
    order_.ran(*work, cost);
    if (holds_host) order_.finish(work->through());
    end_ms_ = std::max(end_ms_, work->step->end_ms);
    spans_.push_back({lane.name, label, work->step->start_ms, work->step->end_ms});
    parts_.push_back(prediction);
  }

  void add_copy(Stream stream, const Transfer& transfer, std::int64_t bytes) {
    const char* label = transfer.direction == Direction::upload     ? "upload"
                        : transfer.direction == Direction::download ? "download"
                                                                    : "copy";
    if (transfer.direction == Direction::upload || transfer.direction == Direction::download)
      link_bytes_ += static_cast<double>(bytes);
    add(stream, label, transfer.prediction, cost_of(transfer), transfer.pageable);
  }

  void in_one_call(const std::function<void()>& work) {
    order_.pass_time(call_ms_);
    const double call_ms = std::exchange(call_ms_, 0);
    in_graph_ = true;
    work();
    in_graph_ = false;
    call_ms_ = call_ms;
  }

  void record(Event event, Stream stream) { marks_[event.handle] = order_.record(lanes_.at(stream.handle)); }
  void wait(Stream stream, Event event) { order_.wait(lanes_.at(stream.handle), marks_[event.handle].clock); }
  void synchronize(Stream stream) { order_.finish(order_.frontier(lanes_.at(stream.handle))); }
  void synchronize() { order_.finish(order_.all_work(0)); }

  void conclude(PredictedSample& sample) {
    if (!sample.why_none.empty() || parts_.empty()) return;
    // The link carries less both ways than the sum of what it carries each way.
    const double stretch = std::max(1.0, link_bytes_ / rates_.both_ways_gb_per_s / 1e6 / end_ms_);
    const double around_ms = std::max(call_ms_, rates_.events_us / 1e3);
    sample.whole = lasting(in_sequence(parts_), stretch * end_ms_ + around_ms);
    if (!sample.launches.empty() && link_bytes_ == 0) {
      Prediction& first = sample.launches.front().prediction;
      first = lasting(first, first.ms + around_ms);
    }
    if (link_bytes_ == 0) return;
    for (Timeline::Span& span : spans_) {
      span.start_ms *= stretch;
      span.end_ms *= stretch;
    }
    sample.timeline.spans = std::move(spans_);
  }

 private:
  const Rates& rates_;
  double call_ms_;
  bool in_graph_ = false;  // whose nodes follow each other without a stream's pause
  sim::Order order_;
  std::map<std::uintptr_t, sim::Lane> lanes_;
  std::map<std::uintptr_t, sim::Mark> marks_;
  int named_ = 0;
  std::vector<Prediction> parts_;
  std::vector<Timeline::Span> spans_;
  double link_bytes_ = 0;
  double end_ms_ = 0;
};

// One call of the host launches all of a graph. Its nodes are taken to run one after another.
class LoggedGraph final : public Graph {
 public:
  LoggedGraph(std::unique_ptr<Graph> graph, std::optional<SampleLog>& log) : graph_(std::move(graph)), log_(&log) {}

  void launch(Stream stream) override {
    const auto nodes = [&] { graph_->launch(stream); };
    *log_ ? (*log_)->in_one_call(nodes) : nodes();
  }
  void update(std::size_t node, const Launch& launch) override { graph_->update(node, launch); }

 private:
  std::unique_ptr<Graph> graph_;
  std::optional<SampleLog>* log_;
};

// Outside `predict`, it only passes calls on.
class PredictingDevice final : public Device, public PredictedClock, public Graphs, public HostThreads {
 public:
  explicit PredictingDevice(std::unique_ptr<Simulator> simulator)
      : inner_(std::move(simulator)), predictor_(*inner_, std::bind_front(&sass::Listings::take, &listings_)) {
    inner_->issue_graphs_through(*this);
  }

  PredictedSample predict(const std::function<void(Stream)>& work, Clock clock, bool flush_l2) override {
    sample_ = {};
    if (!predictor_.rates()) {
      work({});
      return {.why_none = predictor_.why_no_rates()};
    }
    predictor_.start_sample(flush_l2);
    log_.emplace(*predictor_.rates(), clock);
    try {
      work({});
    } catch (...) {
      log_.reset();
      throw;
    }
    log_->conclude(sample_);
    log_.reset();
    return std::move(sample_);
  }

  void prepare(const std::shared_ptr<const Module>& module) override {
    if (predictor_.rates()) listings_.expect(module);
  }

  void launch(const Launch& launch, Stream stream) override {
    if (!log_) return inner_->launch(launch, stream);
    const Forecast forecast = predictor_.launch(launch, [&] {
      inner_->launch(launch, stream);
      return inner_->last_counts();
    });
    if (!forecast.prediction || forecast.managed_memory) {
      sample_.why_none =
          forecast.prediction ? "the moving of managed memory's pages is not modelled" : forecast.why_none;
      return;
    }
    sample_.launches.push_back({launch.kernel.info().name, *forecast.prediction});
    log_of(stream).add(stream, "kernel", *forecast.prediction, cost_of(forecast));
  }

  void copy(Address to, Address from, std::int64_t bytes, Stream stream) override {
    inner_->copy(to, from, bytes, stream);
    if (log_) log_of(stream).add_copy(stream, *predictor_.copy(to, from, bytes), bytes);
  }

  void fill(Address to, std::byte value, std::int64_t bytes, Stream stream) override {
    inner_->fill(to, value, bytes, stream);
    const std::optional<Prediction> prediction = log_ ? predictor_.fill(to, bytes) : std::nullopt;
    if (prediction) log_of(stream).add(stream, "fill", *prediction, cost_of_fill(*prediction));
  }

  Stream create_stream(StreamOptions options) override {
    const Stream stream = inner_->create_stream(options);
    kinds_[stream.handle] = options.blocking ? sim::LaneKind::blocking : sim::LaneKind::non_blocking;
    return stream;
  }
  void destroy(Stream stream) noexcept override {
    kinds_.erase(stream.handle);
    inner_->destroy(stream);
  }
  void record(Event event, Stream stream) override {
    inner_->record(event, stream);
    if (log_) log_of(stream).record(event, stream);
  }
  void wait(Stream stream, Event event) override {
    inner_->wait(stream, event);
    if (log_) log_of(stream).wait(stream, event);
  }
  void synchronize(Stream stream) override {
    inner_->synchronize(stream);
    if (log_) log_of(stream).synchronize(stream);
  }
  void synchronize() override {
    inner_->synchronize();
    if (log_) log_->synchronize();
  }

  std::unique_ptr<Graph> capture(std::span<const Launch> launches) override {
    return std::make_unique<LoggedGraph>(inner_->graphs().capture(launches), log_);
  }
  std::unique_ptr<Graph> build(std::span<const GraphNode> nodes) override {
    return std::make_unique<LoggedGraph>(inner_->graphs().build(nodes), log_);
  }

  void call(std::function<void()> function, Stream stream) override {
    inner_->host_threads().call(std::move(function), stream);
  }
  [[nodiscard]] Stream per_thread_stream() const override { return per_thread_; }

  [[nodiscard]] const DeviceSpec& spec() const override { return inner_->spec(); }
  Inspector* inspector() override { return inner_.get(); }
  PredictedClock* predicted_clock() override { return this; }
  Graphs& graphs() override { return *this; }
  HostThreads& host_threads() override { return *this; }
  Migration& migration() override { return inner_->migration(); }
  Peers& peers() override { return inner_->peers(); }
  std::unique_ptr<Partition> partition(int sm_count) override { return inner_->partition(sm_count); }
  Argument tensor_map(const TensorLayout& layout) override { return inner_->tensor_map(layout); }
  Address allocate(std::int64_t bytes, MemoryKind kind) override { return inner_->allocate(bytes, kind); }
  void release(Address address, MemoryKind kind) noexcept override { inner_->release(address, kind); }
  std::int64_t free_bytes() override { return inner_->free_bytes(); }
  void write(Address to, std::span<const std::byte> from) override { inner_->write(to, from); }
  void read(std::span<std::byte> to, Address from) override { inner_->read(to, from); }
  Event create_event() override { return inner_->create_event(); }
  void destroy(Event event) noexcept override { inner_->destroy(event); }
  std::optional<double> elapsed_ms(Event start, Event end) override { return inner_->elapsed_ms(start, end); }

 private:
  SampleLog& log_of(Stream stream) {
    const auto kind = kinds_.find(stream.handle);
    if (!log_->knows(stream)) log_->open(stream, kind != kinds_.end() ? kind->second : sim::LaneKind::legacy);
    return *log_;
  }

  std::unique_ptr<Simulator> inner_;
  sass::Listings listings_;
  Predictor predictor_;
  std::map<std::uintptr_t, sim::LaneKind> kinds_;
  Stream per_thread_ = create_stream({.blocking = true});
  std::optional<SampleLog> log_;
  PredictedSample sample_;
};

}  // namespace

std::unique_ptr<Device> with_predicted_clock(std::unique_ptr<Simulator> simulator) {
  return std::make_unique<PredictingDevice>(std::move(simulator));
}

}  // namespace cudalab::predict
