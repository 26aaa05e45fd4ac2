#include "controller/minion/cloud/source.h"

#include <array>
#include <optional>

#include "controller/minion/cloud/cloud.h"

namespace muster {
namespace {

using namespace std::chrono_literals;

constexpr Duration kListingTime = 5min;
constexpr int kAttempts = 4;

struct Provider {
  std::string_view name;
  absl::StatusOr<std::unique_ptr<Cloud>> (*make)(const CloudOptions&);
  Duration wait_at_start = 5s;
  Duration least_ttl{};
};

constexpr std::array<Provider, 6> kProviders = {{
    {"aws", MakeAws},
    {"gce", MakeGce},
    {"openstack", MakeOpenStack},
    {"ovirt", MakeOvirt},
    {"vagrant", MakeVagrant, 30s, 10s},  // Each listing costs seconds of Ruby.
    {"local", MakeLocal},
}};

class CloudRegistry final : public Registry {
 public:
  CloudRegistry(std::string_view name, std::unique_ptr<Cloud> cloud, std::stop_token stop)
      : name_(name), cloud_(std::move(cloud)), stop_(std::move(stop)) {}

  absl::Status ListAhead(Duration time) { return ahead_.emplace(Ask(time, 1)).status(); }

  absl::StatusOr<std::vector<Minion>> List() override {
    if (ahead_) return *std::exchange(ahead_, std::nullopt);
    return Ask(kListingTime, kAttempts);
  }

  absl::Status Insert(std::string_view name) override {
    return BadInput("start {} in {} instead", name, name_);
  }
  absl::Status Delete(std::string_view name) override { return CloudListsIt(name_, name); }

 private:
  absl::StatusOr<std::vector<Minion>> Ask(Duration time, int attempts) {
    ASSIGN_OR_RETURN(std::vector<Minion> minions,
                     cloud_->List({Patience::Clock::now() + time, attempts, stop_}));
    const auto identity = [](const Minion& minion) {
      return std::tie(minion.name, minion.machine->provider_id);
    };
    std::ranges::sort(minions, std::less(), identity);
    // Pages overlap when machines come and go between them.
    minions.erase(std::ranges::unique(minions, std::equal_to(), identity).begin(), minions.end());
    return minions;
  }

  const std::string_view name_;
  const std::unique_ptr<Cloud> cloud_;
  const std::stop_token stop_;
  std::optional<absl::StatusOr<std::vector<Minion>>> ahead_;
};

}  // namespace

std::vector<std::string> CloudProviders() {
  std::vector<std::string> names;
  names.reserve(kProviders.size());
  for (const Provider& provider : kProviders) names.emplace_back(provider.name);
  return names;
}

absl::Status CloudListsIt(std::string_view cloud, std::string_view minion) {
  return BadInput("the {} source lists {}; stop it there, or leave it out with --minion-regexp",
                  cloud, minion);
}

absl::StatusOr<CloudSource> OpenCloud(const CloudOptions& options) {
  const auto* provider = std::ranges::find(kProviders, options.provider, &Provider::name);
  Require(provider != kProviders.end(), "the flag admits only known providers");
  const std::string context = Concat("--cloud-provider ", provider->name);
  absl::StatusOr<std::unique_ptr<Cloud>> cloud = provider->make(options);
  if (!cloud.ok()) return Within(context, cloud.status());

  CloudSource source{.name = options.provider, .least_ttl = provider->least_ttl};
  auto registry =
      std::make_unique<CloudRegistry>(provider->name, *std::move(cloud), source.cancel.get_token());
  const absl::Status first = registry->ListAhead(provider->wait_at_start);
  if (!first.ok() && !absl::IsUnavailable(first)) return Within(context, first);
  source.registry = std::move(registry);
  return source;
}

}  // namespace muster
