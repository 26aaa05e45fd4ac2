#include "apiserver/net/shares.h"

#include <algorithm>
#include <map>
#include <mutex>

namespace muster {

struct Shares::Table {
  std::mutex mutex;  // Guards the other members, except each client's `bytes`.
  std::map<std::string, Client, std::less<>> clients;
  size_t taken = 0;
};

Shares::Place::~Place() {
  if (bytes_ != 0) entry_.second.bytes -= bytes_;
  const std::lock_guard lock(table_->mutex);
  --table_->taken;
  if (--entry_.second.places == 0) table_->clients.erase(table_->clients.find(entry_.first));
}

bool Shares::Place::Hold(size_t bytes, size_t budget_bytes) {
  const size_t before = std::exchange(bytes_, bytes);
  if (bytes > before) return (entry_.second.bytes += bytes - before) <= budget_bytes;
  if (bytes < before) entry_.second.bytes -= before - bytes;
  return true;
}

Shares::Shares(size_t total) : total_(total), table_(std::make_shared<Table>()) {}

std::shared_ptr<Shares::Place> Shares::Take(std::string_view client, size_t share) {
  constexpr size_t kFew = 16;
  const std::lock_guard lock(table_->mutex);
  if (table_->taken >= total_) return nullptr;
  if (table_->taken >= total_ - total_ / 4) share = std::min(share, kFew);
  auto at = table_->clients.find(client);
  if (at == table_->clients.end()) {
    at = table_->clients.try_emplace(std::string(client)).first;
  } else if (at->second.places >= share) {
    return nullptr;
  }
  ++at->second.places;
  ++table_->taken;
  return std::make_shared<Place>(table_, *at);
}

}  // namespace muster
