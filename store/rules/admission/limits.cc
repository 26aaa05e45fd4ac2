#include "store/rules/admission/limits.h"

#include "store/base/text.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/pod.h"
#include "store/rules/pod/totals.h"
#include "store/rules/resource_list.h"

namespace muster {
namespace {

using corev1::LimitRange;
using corev1::LimitRangeItem;
using Problems = std::vector<std::string>;

// A range's entries times a pod's containers can be far more than both of them.
constexpr size_t kMostProblems = 100;
constexpr size_t kMostDefaultBytes = size_t{4} << 20;  // So many make any pod too large.

template <typename T>
std::string RangesOver(const T& object) {
  return ResourceOf<LimitRange>().Prefix(object.metadata().namespace_());
}

class Filler {
 public:
  void Fill(Repeated<corev1::Container>& containers, std::string_view role,
            const LimitRangeItem& item) {
    for (corev1::Container& container : containers) {
      if (added_bytes_ > kMostDefaultBytes) return;
      corev1::ResourceRequirements& resources = *container.mutable_resources();
      FillAndNote(*resources.mutable_requests(), item.default_request(),
                  Concat(" request for ", role, container.name()));
      FillAndNote(*resources.mutable_limits(), item.default_(),
                  Concat(" limit for ", role, container.name()));
    }
  }

  std::vector<std::string> TakeNotes() { return std::exchange(notes_, {}); }

 private:
  void FillAndNote(ResourceList& list, const ResourceList& defaults, std::string_view what) {
    std::vector<std::string_view> names;
    for (const util::QuantityEntry& entry : defaults) {
      if (Lookup(list, entry.key()) != nullptr) continue;
      names.push_back(entry.key());
      added_bytes_ += entry.ByteSizeLong();
    }
    if (names.empty()) return;
    FillMissing(list, defaults);
    notes_.push_back(Concat(Join(names, ", "), what));
  }

  std::vector<std::string> notes_;
  size_t added_bytes_ = 0;
};

// One bound on one resource, and what a container, pod or claim says of that resource.
struct Comparison {
  void Report(std::string_view what, std::string_view fact) const {
    problems.push_back(Concat(what, " per ", type, " is ", bound.value().text(), ", but ", fact));
  }

  void CheckMinimum() const {
    const std::string what = Concat("minimum ", bound.key(), " usage");
    if (request == nullptr) return Report(what, "no request is specified");
    if (MillisOf(*request) < MillisOf(bound.value()))
      return Report(what, Concat("request is ", request->text()));
    if (limit != nullptr && MillisOf(*limit) < MillisOf(bound.value()))
      Report(what, Concat("limit is ", limit->text()));
  }

  void CheckMaximum() const {
    const std::string what = Concat("maximum ", bound.key(), " usage");
    // It is a claim's request that sizes its volume.
    const bool is_claim = type == "PersistentVolumeClaim";
    if ((is_claim ? request : limit) == nullptr)
      return Report(what, is_claim ? "no request is specified" : "no limit is specified");
    if (limit != nullptr && MillisOf(*limit) > MillisOf(bound.value()))
      return Report(what, Concat("limit is ", limit->text()));
    if (request != nullptr && MillisOf(*request) > MillisOf(bound.value()))
      Report(what, Concat("request is ", request->text()));
  }

  void CheckRatio() const {
    const std::string what = Concat(bound.key(), " max limit to request ratio");
    if (request == nullptr || MillisOf(*request) == 0) return Report(what, "there is no request");
    if (limit == nullptr || MillisOf(*limit) == 0) return Report(what, "there is no limit");
    const Millis asked = MillisOf(*request);
    if ((MillisOf(*limit) * 1000 + asked - 1) / asked <= MillisOf(bound.value())) return;
    Report(what, fmt::format("provided ratio is {:f}",
                             static_cast<double>(MillisOf(*limit)) / static_cast<double>(asked)));
  }

  std::string_view type;
  const util::QuantityEntry& bound;
  const util::Quantity* request;
  const util::Quantity* limit;
  Problems& problems;
};

void CheckBounds(const LimitRangeItem& item, const ResourceList& requests,
                 const ResourceList& limits, Problems& problems) {
  if (problems.size() >= kMostProblems) return;
  const auto compare = [&](const util::QuantityEntry& bound) {
    return Comparison{item.type(), bound, Lookup(requests, bound.key()),
                      Lookup(limits, bound.key()), problems};
  };
  for (const auto& bound : item.min()) compare(bound).CheckMinimum();
  for (const auto& bound : item.max()) compare(bound).CheckMaximum();
  if (item.type() == "PersistentVolumeClaim") return;
  for (const auto& bound : item.max_limit_request_ratio()) compare(bound).CheckRatio();
}

ResourceList AsList(const PodTotals& totals) {
  ResourceList list;
  for (const auto& [name, millis] : totals)
    Slot(&list, name).set_text(FromMillis(millis).ToString());
  return list;
}

// `check(item, problems)` is called for each item of each range.
template <typename T, typename Check>
absl::Status CheckItems(const T& object, const std::vector<ObjectPtr>& ranges, Check check) {
  for (const ObjectPtr& stored : ranges) {
    const auto range = Parse<LimitRange>(stored->bytes);
    Problems problems;
    for (const LimitRangeItem& item : range.spec().limits()) check(item, problems);
    if (problems.size() > kMostProblems) problems.resize(kMostProblems);
    if (!problems.empty())
      return Forbidden(ResourceOf<T>().About(NameOrPrefix(object.metadata())),
                       Join(problems, "; "));
  }
  return absl::OkStatus();
}

}  // namespace

void DefaultFromLimitRanges(corev1::Pod& pod, Context& context) {
  Filler filler;
  for (const ObjectPtr& stored : context.List(RangesOver(pod))) {
    const auto range = Parse<LimitRange>(stored->bytes);
    const auto* item = FindBy(range.spec().limits(), &LimitRangeItem::type, "Container");
    if (item == nullptr) continue;
    filler.Fill(*pod.mutable_spec()->mutable_containers(), "container ", *item);
    filler.Fill(*pod.mutable_spec()->mutable_init_containers(), "init container ", *item);
    const std::vector<std::string> notes = filler.TakeNotes();
    if (notes.empty()) continue;
    Slot(pod.mutable_metadata()->mutable_annotations(), "kubernetes.io/limit-ranger") =
        Concat("LimitRanger plugin set: ", Join(notes, "; "));
  }
}

absl::Status CheckLimitRanges(const corev1::Pod& pod, const Context& context) {
  // Defaulting has noted this read already.
  return CheckItems(
      pod, context.state().List(RangesOver(pod)), [&](const LimitRangeItem& item, Problems& found) {
        if (item.type() == "Pod") {
          CheckBounds(item, AsList(RequestTotalsOf(pod, {.counts_overhead = false})),
                      AsList(LimitTotalsOf(pod, {.counts_overhead = false})), found);
        } else if (item.type() == "Container") {
          ForEachContainer(pod.spec(), [&](const corev1::Container& each) {
            CheckBounds(item, each.resources().requests(), each.resources().limits(), found);
          });
        }
      });
}

absl::Status CheckLimitRanges(const corev1::PersistentVolumeClaim& claim, Context& context) {
  return CheckItems(claim, context.List(RangesOver(claim)),
                    [&](const LimitRangeItem& item, Problems& found) {
                      if (item.type() == "PersistentVolumeClaim")
                        CheckBounds(item, claim.spec().resources().requests(), {}, found);
                    });
}

}  // namespace muster
