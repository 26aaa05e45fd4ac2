#pragma once

#include "apiserver/server/extension.h"
#include "controller/minion/keeper.h"
#include "store/engine/store.h"

namespace muster {

// The handlers of `muster status`, `minions`, `why` and `replay`. The arguments must outlive them.
Extensions MakeExtensions(const Store& store, MinionKeeper& keeper);

// Makes those that read the whole log run on time that serving leaves over.
void LetAnalysesYield(Extensions& extensions);

}  // namespace muster
