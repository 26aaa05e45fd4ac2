// What the printers of all kinds share, and the files that hold them.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/schema/proto/core_v1.pb.h"
#include "store/value/json.h"
#include "store/value/selector.h"
#include "store/value/timestamp.h"

namespace muster {

using Cells = Json::Array;

struct Printer {
  const Type* type;
  // A '*' after a name marks a column of wide output. Before it, '#' marks integers, '?' booleans
  // and '@' dates.
  std::string_view columns;
  std::function<Cells(std::string_view, WallTime)> cells;
};

template <typename T>
Printer For(std::string_view columns, std::type_identity_t<Cells (*)(const T&, WallTime)> cells) {
  return {&TypeOf<T>(), columns,
          [cells](std::string_view bytes, WallTime now) { return cells(Parse<T>(bytes), now); }};
}

inline std::string_view OrUnset(std::string_view text) { return text.empty() ? "<unset>" : text; }
inline std::string_view OrNone(std::string_view text) { return text.empty() ? "<none>" : text; }

template <typename Time>
std::string Since(const Time& time, WallTime now) {
  return time.has_seconds() ? FormatAge(now - TimeOf(time)) : "<unknown>";
}

template <typename T>
std::string AgeOf(const T& object, WallTime now) {
  return Since(object.metadata().creation_timestamp(), now);
}

template <typename Range, typename Spell>
std::string JoinEach(const Range& range, Spell spell) {
  std::vector<std::string> words;
  for (const auto& each : range) words.emplace_back(std::invoke(spell, each));
  return Join(words, ",");
}

// For labels or a label selector.
template <typename T>
std::string SelectorCell(const T& selector) {
  return std::string(OrNone(Selector(selector).ToString()));
}

// Shows the first few of many items, and counts the rest.
class ShortList {
 public:
  explicit ShortList(size_t most = 3) : most_(most) {}

  bool is_full() const { return shown_.size() == most_; }
  void Add(std::string item) { is_full() ? Skip(1) : shown_.push_back(std::move(item)); }
  void Skip(size_t count) { hidden_ += count; }

  std::string ToString(std::string_view separator = ",") const {
    return Join(shown_, separator) + (hidden_ > 0 ? fmt::format(" + {} more...", hidden_) : "");
  }

 private:
  size_t most_;
  size_t hidden_ = 0;
  std::vector<std::string> shown_;
};

Cells PodCells(const corev1::Pod& pod, WallTime now);

std::vector<Printer> ClusterPrinters();
std::vector<Printer> ExtensionPrinters();
std::vector<Printer> NetworkPrinters();
std::vector<Printer> PolicyPrinters();
std::vector<Printer> StoragePrinters();
std::vector<Printer> WorkloadPrinters();

}  // namespace muster
