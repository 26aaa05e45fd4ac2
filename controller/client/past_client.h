#pragma once

#include "controller/client/client.h"
#include "store/base/text.h"

namespace muster {

// A Muster as it was at one moment.
class PastClient final : public Client {
 public:
  // `when` is a revision, a time or an age; if it is empty, requests pass unchanged. `present` must
  // outlive this object.
  PastClient(Client& present, std::string_view when)
      : present_(present), root_(Concat(when.empty() ? "" : "/at/", UrlEscape(when))) {}

  absl::Status Exchange(const ClientRequest& request, const Receive& receive) override {
    ClientRequest past = request;
    past.target.insert(0, root_);
    return present_.Exchange(past, receive);
  }

 private:
  Client& present_;
  std::string root_;
};

}  // namespace muster
