#include "controller/minion/keeper.h"

#include <spdlog/spdlog.h>

#include "controller/minion/sources.h"
#include "controller/nodes/nodes.h"
#include "store/engine/store.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr std::string_view kAddedSource = "added";

}  // namespace

absl::StatusOr<std::unique_ptr<MinionKeeper>> MinionKeeper::Create(const MinionOptions& options,
                                                                   Store& store) {
  std::unique_ptr<MinionKeeper> keeper(new MinionKeeper(options, store));
  const auto add = [&](std::string_view name, std::unique_ptr<Registry> source) -> absl::Status {
    ASSIGN_OR_RETURN(auto filtered, FilterByName(std::move(source), options.name_pattern));
    keeper->sources_.push_back({std::string(name), std::make_unique<CachingRegistry>(
                                                       std::move(filtered), options.cache_ttl,
                                                       [&store] { return store.Now().uptime; })});
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(add("static", MakeStaticSource(options.machines, store)));
  if (!options.machines_file.empty())
    RETURN_IF_ERROR(add("file", MakeFileSource(options.machines_file)));
  RETURN_IF_ERROR(add(kAddedSource, MakeAddedSource(store)));
  return keeper;
}

void MinionKeeper::Start() {
  const std::scoped_lock starting(mutex_);
  Sync();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!idle_.wait_for(lock, stop, ttl_, [&] { return stop.stop_requested(); })) Sync();
  });
}

absl::Status MinionKeeper::Add(std::string_view name) {
  ASSIGN_OR_RETURN(const Minion minion, ParseMinion(name));
  const std::scoped_lock lock(mutex_);
  RETURN_IF_ERROR(
      std::ranges::find(sources_, kAddedSource, &Source::name)->registry->Insert(minion.name));
  if (thread_.joinable()) Sync();
  return absl::OkStatus();
}

absl::Status MinionKeeper::Remove(std::string_view name) {
  ASSIGN_OR_RETURN(const Minion minion, ParseMinion(name));
  const std::scoped_lock lock(mutex_);
  const ObjectPtr node = store_.Snapshot().Find(Key{kNodes, "", minion.name}.ToString());
  bool is_known = node != nullptr && node->metadata().Label(kSourceLabel);
  for (const Source& source : sources_) {
    source.registry->Invalidate();
    if (!source.registry->Contains(minion.name).value_or(false)) continue;
    is_known = true;
    RETURN_IF_ERROR(source.registry->Delete(minion.name));
  }
  if (!is_known) return NotFound({"", "minion", minion.name});
  if (node == nullptr) return absl::OkStatus();
  Request request = DeleteRequest(*node);
  request.actor = RegistryActor();
  return store_.Write(std::move(request)).status();
}

std::vector<SourceListing> MinionKeeper::Listings() const {
  std::vector<SourceListing> listings;
  listings.reserve(sources_.size());
  for (const Source& source : sources_) listings.push_back({source.name, source.registry->Peek()});
  return listings;
}

void MinionKeeper::Sync() {
  for (Source& source : sources_) {
    const absl::Status error = source.registry->Fresh().error;
    if (std::exchange(source.logged_error, error) != error && !error.ok()) {
      spdlog::warn("the {} source of minions fails, so its last list stands: {}", source.name,
                   Printable(MessageOf(error)));
    }
  }
  // A Node may need two writes, and one may lose a race; what is left waits for the next refresh.
  constexpr int kPasses = 4;
  constexpr ptrdiff_t kWritesAtOnce = 1024;
  const std::vector<SourceListing> listings = Listings();
  for (int pass = 1; pass <= kPasses; ++pass) {
    std::vector<Request> writes = sync_.Plan(listings, store_.Snapshot(), store_.Now().wall);
    if (writes.empty()) return;
    absl::Status refusal;
    for (auto next = writes.begin(); next != writes.end();) {
      const auto first = std::exchange(next, next + std::min(kWritesAtOnce, writes.end() - next));
      for (const auto& outcome :
           store_.WriteAll({std::move_iterator(first), std::move_iterator(next)}))
        refusal.Update(outcome.status());
    }
    if (pass == kPasses && !refusal.ok())
      spdlog::warn("a minion's Node cannot be written: {}", Printable(MessageOf(refusal)));
  }
}

}  // namespace muster
