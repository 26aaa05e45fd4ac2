#include "controller/volumes/binder/waiting_claims.h"

#include "controller/volumes/model/matching.h"
#include "store/base/text.h"

namespace muster {
namespace {

std::string LineFor(const StorageTerms& terms, int access_modes, std::string_view label) {
  return Concat(terms.Family(), "/", std::to_string(access_modes), "/", label);
}

}  // namespace

void WaitingClaims::Review(std::string_view claim_key) {
  if (const auto old = place_by_claim_.find(claim_key); old != place_by_claim_.end()) {
    places_.erase(old->second);
    place_by_claim_.erase(old);
  }
  const ClaimFacts* claim = inventory_.FindClaim(claim_key);
  if (claim == nullptr || claim->is_bind_completed || !claim->volume_name.empty() ||
      inventory_.WaitsForConsumer(*claim) || PromisedVolume(inventory_, *claim) != nullptr)
    return;
  const StorageTerms& terms = claim->terms;
  places_.insert(place_by_claim_[claim_key] = {
                     LineFor(terms, terms.access_modes, PinnedLabel(claim->selector)), -terms.bytes,
                     claim->created_seconds, std::string(claim_key)});
}

const ClaimFacts* WaitingClaims::FirstFor(const VolumeFacts& volume) const {
  if (places_.empty()) return nullptr;
  const auto turn = [](const Place* place) {
    return std::tie(place->negated_bytes, place->created_seconds, place->claim_key);
  };
  const Place* first = nullptr;
  const auto search = [&](int modes, std::string_view label) {
    const Place* found = FirstInLine(LineFor(volume.terms, modes, label), volume);
    if (found != nullptr && (first == nullptr || turn(found) < turn(first))) first = found;
  };
  const int offered = volume.terms.access_modes;
  for (int modes = offered; modes != 0; modes = (modes - 1) & offered) {  // Each subset.
    search(modes, "");
    for (const std::string& label : volume.labels) search(modes, label);
  }
  return first != nullptr ? inventory_.FindClaim(first->claim_key) : nullptr;
}

const WaitingClaims::Place* WaitingClaims::FirstInLine(const std::string& line,
                                                       const VolumeFacts& volume) const {
  for (auto at = places_.lower_bound({line, -volume.terms.bytes, INT64_MIN});
       at != places_.end() && at->line == line; ++at) {
    if (SelectsVolume(*inventory_.FindClaim(at->claim_key), volume)) return &*at;
  }
  return nullptr;
}

}  // namespace muster
