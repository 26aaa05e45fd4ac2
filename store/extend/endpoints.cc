#include "store/extend/endpoints.h"

#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/value/well_known.h"

namespace muster {

std::vector<discoveryv1::EndpointSlice> SlicesOfService(const State& state,
                                                        std::string_view namespace_name,
                                                        std::string_view name) {
  std::vector<discoveryv1::EndpointSlice> slices;
  for (const ObjectPtr& each :
       state.List(ResourceOf<discoveryv1::EndpointSlice>().Prefix(namespace_name))) {
    if (each->metadata().Label(kServiceNameLabel) == name)
      slices.push_back(Parse<discoveryv1::EndpointSlice>(each->bytes));
  }
  return slices;
}

}  // namespace muster
