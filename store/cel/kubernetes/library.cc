#include "store/cel/kubernetes/library.h"

namespace muster::cel {

const Library& KubernetesLibrary() {
  static const Library kLibrary = [] {
    Library library = StandardLibrary();
    for (const auto add : {AddListSummaries, AddUrls, AddAddresses, AddQuantities, AddVersions,
                           AddFormats, AddAuthorizer})
      add(library);
    return library;
  }();
  return kLibrary;
}

}  // namespace muster::cel
