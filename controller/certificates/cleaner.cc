#include "controller/certificates/certificates.h"
#include "controller/certificates/signers.h"
#include "controller/runtime/reconciler.h"
#include "store/codec/protobuf.h"

namespace muster {
namespace {

class Cleaner final : public Reconciler {
 public:
  using Reconciler::Reconciler;

 private:
  void Notice(const Event& event, const State& /*state*/) override {
    const Object& object = *event.object;
    if (!object.Is(kSigningRequests)) return;
    if (event.after() == nullptr) {
      written_at_.erase(object.key);
    } else {
      written_at_[object.key] = event.time.uptime;
      Wake(object.key);
    }
  }

  Plan Reconcile(const Object& object, const State& /*state*/, Moment now) override {
    const auto csr = Parse<Csr>(object.bytes);
    if (IsPrecedent(csr) || object.metadata().is_terminating()) return {};
    const Uptime due = written_at_[object.key] + std::chrono::hours(IsSettled(csr) ? 1 : 24);
    if (now.uptime < due) return {.again_after = due - now.uptime};
    return {.writes = {DeleteRequest(object)}};
  }

  StringMap<Uptime> written_at_;
};

}  // namespace

std::unique_ptr<Controller> MakeCertificateRequestCleaner(std::string_view name) {
  return std::make_unique<Cleaner>(name);
}

}  // namespace muster
