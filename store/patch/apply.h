// How server-side apply changes a document. Who then owns what is managers.h's business.
#pragma once

#include "store/patch/field_set.h"

namespace muster {

// Returns `live` with everything that `configuration` says.
Json MergeConfiguration(Cursor cursor, Json live, const Json& configuration);

// Removes from `value` the fields of `released` of which no part is in `still_owned`.
void Prune(Cursor cursor, Json& value, const FieldSet& released, const FieldSet& still_owned);

}  // namespace muster
