#include "pod_watch.h"

#include <utility>

#include "request_lines.h"
#include "store/codec/json_text.h"

namespace muster::benchmark {

PodWatch::PodWatch(Connection& connection, std::string_view requests) : connection_(connection) {
  for (Exchange request; !requests.empty();) {
    TakeRequest(requests, request);
    if (const std::string_view pod = CreatedPod(request); !pod.empty()) fates_.try_emplace(pod);
    if (request.method == "POST" && request.path.ends_with("/deployments"))
      unnamed_ += ParseJson(request.body).value()["spec"]["replicas"].integer();
  }
  // An empty list tells the present version, so the pods of the setup are not sent again.
  exchange_.method = "GET";
  exchange_.path = "/api/v1/namespaces/kube-public/pods";
  exchange_.on_data = [this](const Exchange&, std::string_view data) {
    if (path_.empty()) {
      unfinished_ += data;
    } else {
      OnData(data);
    }
  };
  exchange_.on_end = [this](const Exchange&) {
    if (path_.empty()) version_ = StringAfter(unfinished_, R"("resourceVersion":")");
    Open();
  };
  connection_.Start(exchange_);
}

void PodWatch::Open() {
  unfinished_.clear();
  path_ = "/api/v1/pods?watch=true&resourceVersion=" + version_;
  exchange_.path = path_;
  connection_.Start(exchange_);
}

void PodWatch::OnData(std::string_view data) {
  for (size_t end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
    OnEvent(unfinished_.empty() ? data.substr(0, end) : unfinished_.append(data, 0, end));
    unfinished_.clear();
    data.remove_prefix(end + 1);
  }
  unfinished_ += data;
}

void PodWatch::OnEvent(std::string_view event) {
  version_ =
      event.starts_with(R"({"type":"ERROR")") ? "0" : StringAfter(event, R"("resourceVersion":")");
  const std::string_view name = StringAfter(event, R"("name":")");
  if (unnamed_ > 0 && !name.empty() && fates_.try_emplace(name).second) --unnamed_;
  const auto pod = fates_.find(name);
  if (pod == fates_.end() || pod->second.bound_at != Clock::time_point()) return;
  const bool is_bound = !StringAfter(event, R"("nodeName":")").empty();
  if (!is_bound && StringAfter(event, R"("reason":")") != "Unschedulable") return;
  if (!std::exchange(pod->second.is_decided, true)) ++decided_;
  if (!is_bound) return;
  ++bound_;
  pod->second.bound_at = last_binding_ = Clock::now();
}

}  // namespace muster::benchmark
