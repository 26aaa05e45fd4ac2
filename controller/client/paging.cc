#include "controller/client/paging.h"

#include "store/base/text.h"

namespace muster {

absl::StatusOr<std::string> ListInPages(Client& client, const ClientRequest& request,
                                        const std::function<void(Json item)>& visit) {
  constexpr int kPageSize = 500;
  ClientRequest paged = request;
  std::string next;
  while (true) {
    paged.target =
        fmt::format("{}{}limit={}{}{}", request.target, Has(request.target, "?") ? '&' : '?',
                    kPageSize, next.empty() ? "" : "&continue=", UrlEscape(next));
    ASSIGN_OR_RETURN(Json page, client.Call(paged));
    for (Json& item : page.Slot("items").mutable_items()) visit(std::move(item));
    next = page["metadata"]["continue"].text();
    if (next.empty()) return page["metadata"]["resourceVersion"].text();
  }
}

}  // namespace muster
