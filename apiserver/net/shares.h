#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace muster {

// A fixed number of places, of which no client can take all. The last quarter goes only to
// clients that hold few, so that several greedy ones together still leave room. Thread-safe.
class Shares {
  struct Table;
  struct Client {
    size_t places = 0;
    std::atomic<size_t> bytes = 0;
  };
  using Entry = std::pair<const std::string, Client>;

 public:
  // Is given back when it is destroyed. It may outlive the Shares.
  class Place {
   public:
    Place(std::shared_ptr<Table> table, Entry& entry) : table_(std::move(table)), entry_(entry) {}
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place();

    // Records how much memory this place now holds. Returns false if that has grown, and all the
    // client's places together hold more than `budget_bytes`. For one thread at a time.
    bool Hold(size_t bytes, size_t budget_bytes);

   private:
    std::shared_ptr<Table> table_;
    Entry& entry_;
    size_t bytes_ = 0;
  };

  explicit Shares(size_t total);

  size_t total() const { return total_; }

  // Returns nullptr if `client` already holds `share` places, or there is none left for it.
  std::shared_ptr<Place> Take(std::string_view client, size_t share);

 private:
  size_t total_;
  std::shared_ptr<Table> table_;
};

}  // namespace muster
