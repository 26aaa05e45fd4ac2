#include "controller/minion/keeper.h"

#include <spdlog/spdlog.h>

#include "controller/minion/sources.h"
#include "controller/nodes/nodes.h"
#include "store/engine/store.h"
#include "store/state/index.h"

namespace muster {
namespace {

constexpr std::string_view kAddedSource = "added";
constexpr Duration kFirstCloudRetry = std::chrono::seconds(1);

}  // namespace

absl::StatusOr<std::unique_ptr<MinionKeeper>> MinionKeeper::Create(const MinionOptions& options,
                                                                   Store& store) {
  std::unique_ptr<MinionKeeper> keeper(new MinionKeeper(options, store));
  const auto add = [&](std::string_view name, std::unique_ptr<Registry> source) -> absl::Status {
    return keeper->AddSource(name, std::move(source), options.cache_ttl);
  };
  RETURN_IF_ERROR(add("static", MakeStaticSource(options.machines, store)));
  if (!options.machines_file.empty())
    RETURN_IF_ERROR(add("file", MakeFileSource(options.machines_file)));
  RETURN_IF_ERROR(add(kAddedSource, MakeAddedSource(store)));
  return keeper;
}

absl::Status MinionKeeper::AddSource(std::string_view name, std::unique_ptr<Registry> source,
                                     Duration ttl) {
  ASSIGN_OR_RETURN(auto filtered, FilterByName(std::move(source), name_pattern_));
  sources_.push_back(
      {std::string(name), std::make_unique<CachingRegistry>(
                              std::move(filtered), ttl, [this] { return store_.Now().uptime; })});
  return absl::OkStatus();
}

absl::Status MinionKeeper::AddCloud(CloudSource cloud) {
  cloud_ttl_ = std::max(ttl_, cloud.least_ttl);
  cancel_cloud_ = cloud.cancel;
  RETURN_IF_ERROR(AddSource(cloud.name, std::move(cloud.registry), cloud_ttl_));
  sources_.back().is_slow = true;
  sources_.back().registry->Fresh();  // Takes the listing that was made when it was opened.
  return absl::OkStatus();
}

void MinionKeeper::FollowCloud(const std::stop_token& stop) {
  const std::stop_callback cancel(stop, [this] { cancel_cloud_.request_stop(); });
  CachingRegistry& cloud = *sources_.back().registry;
  std::unique_lock lock(mutex_);
  // The first try was brief, so a large cloud gets its second soon.
  Duration pause = cloud.Peek().error.ok() ? cloud_ttl_ : std::min(cloud_ttl_, kFirstCloudRetry);
  while (!idle_.wait_for(lock, stop, std::exchange(pause, cloud_ttl_),
                         [&] { return stop.stop_requested(); })) {
    lock.unlock();
    cloud.Invalidate();
    cloud.Fresh();
    lock.lock();
    if (!stop.stop_requested()) Sync();
  }
}

void MinionKeeper::Start() {
  const std::scoped_lock starting(mutex_);
  Sync();
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!idle_.wait_for(lock, stop, ttl_, [&] { return stop.stop_requested(); })) Sync();
  });
  if (sources_.back().is_slow)
    cloud_thread_ = std::jthread([this](const std::stop_token& stop) { FollowCloud(stop); });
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
    if (source.is_slow) {
      // Its machine may have the name of a Node that stands for an older one.
      const Listing listing = source.registry->Peek();
      if (listing.minions != nullptr && std::ranges::binary_search(*listing.minions, minion) &&
          node != nullptr && node->metadata().Label(kSourceLabel) == source.name &&
          !IsUnlisted(*node))
        return CloudListsIt(source.name, minion.name);
      continue;
    }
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

void MinionKeeper::LogTrouble(Source& source) {
  const Listing listing = source.registry->Peek();
  if (std::exchange(source.logged_error, listing.error) != listing.error && !listing.error.ok()) {
    spdlog::warn("the {} source of minions fails, so its last list stands: {}", source.name,
                 Printable(MessageOf(listing.error)));
  }
  if (listing.minions == nullptr) return;
  const std::vector<std::string> clashes = NameClashes(*listing.minions);
  if (std::exchange(source.logged_clashes, clashes) != clashes && !clashes.empty())
    spdlog::warn("machines of the {} source share these names, and only one of each is a Node: {}",
                 source.name, Join(clashes, ", "));
}

void MinionKeeper::Sync() {
  for (Source& source : sources_) {
    if (!source.is_slow) source.registry->Fresh();
    LogTrouble(source);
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
