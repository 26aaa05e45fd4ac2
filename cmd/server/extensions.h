#pragma once

#include "apiserver/server/extension.h"
#include "controller/minion/keeper.h"
#include "store/engine/store.h"

namespace muster {

class StoreReplica;

using FindKeeper = std::function<std::shared_ptr<MinionKeeper>()>;

// The handlers of `muster status`, `minions`, `why` and `replay`. The arguments must outlive them.
// Only a leader has a keeper, and a single server has no `replica`.
Extensions MakeExtensions(const Store& store, const FindKeeper& find_keeper,
                          const StoreReplica* replica);

// Makes those that read the whole log run on time that serving leaves over.
void LetAnalysesYield(Extensions& extensions);

}  // namespace muster
