#include "controller/minion/cache.h"

namespace muster {

absl::StatusOr<std::vector<Minion>> CachingRegistry::List() {
  const Listing listing = Fresh();
  if (listing.minions == nullptr) return listing.error;
  return *listing.minions;
}

absl::Status CachingRegistry::Insert(std::string_view name) {
  const std::scoped_lock lock(source_mutex_);
  RETURN_IF_ERROR(source_->Insert(name));
  Refresh();
  return absl::OkStatus();
}

absl::Status CachingRegistry::Delete(std::string_view name) {
  const std::scoped_lock lock(source_mutex_);
  RETURN_IF_ERROR(source_->Delete(name));
  Refresh();
  return absl::OkStatus();
}

Listing CachingRegistry::Fresh() {
  const std::scoped_lock lock(source_mutex_);
  if (!tried_at_ || clock_() - *tried_at_ >= ttl_) Refresh();
  return Peek();
}

Listing CachingRegistry::Peek() const {
  const std::scoped_lock lock(listing_mutex_);
  return listing_;
}

void CachingRegistry::Invalidate() {
  const std::scoped_lock lock(source_mutex_);
  tried_at_.reset();
}

void CachingRegistry::Refresh() {
  absl::StatusOr<std::vector<Minion>> minions = source_->List();
  const Uptime now = clock_();
  tried_at_ = now;
  const std::scoped_lock lock(listing_mutex_);
  listing_.error = minions.status();
  if (minions.ok())
    listing_ = {std::make_shared<const std::vector<Minion>>(*std::move(minions)),
                listing_.serial + 1, now};
}

}  // namespace muster
