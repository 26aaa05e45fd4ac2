#include "apiserver/server/router.h"

#include "apiserver/auth/authenticate.h"
#include "apiserver/auth/permission.h"
#include "apiserver/auth/reviews.h"
#include "apiserver/auth/tokens.h"
#include "apiserver/discovery/discovery.h"
#include "apiserver/history/backup_stream.h"
#include "apiserver/history/event_lines.h"
#include "apiserver/metering/readings.h"
#include "apiserver/metering/resources.h"
#include "apiserver/net/piecewise_stream.h"
#include "apiserver/openapi/openapi.h"
#include "apiserver/proxy/aggregation.h"
#include "apiserver/rest/action.h"
#include "apiserver/rest/writes.h"
#include "apiserver/watch/watcher.h"
#include "store/base/text.h"
#include "store/state/index.h"
#include "store/state/recording.h"

namespace muster {
namespace {

using OpenLines = absl::StatusOr<HttpResponse> (*)(const LineRequest&);

OpenLines LinesAt(std::string_view path) {
  return path == "/muster/v1/log"       ? OpenLog
         : path == "/muster/v1/history" ? OpenHistory
         : path == "/muster/v1/diff"    ? OpenDiff
                                        : nullptr;
}

// Clients ask such questions before they read, and today's answers are what counts in the past too.
bool IsAboutCaller(const Url& url, const State& state) {
  const std::optional<Target> target = Target::Parse(url, state);
  return target && target->resource->traits().is_about_caller;
}

Respond Adding(Headers headers, Respond respond) {
  return [headers = std::move(headers), respond = std::move(respond)](HttpResponse response) {
    response.headers.insert(response.headers.end(), headers.begin(), headers.end());
    respond(std::move(response));
  };
}

bool IsHeartbeat(const HttpRequest& request) {
  return request.method == "PUT" &&
         request.target.starts_with("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/");
}

}  // namespace

Router::Router(Services& services, Loop& loop)
    : services_(services), loop_(loop), hub_(services.store, loop), recorder_(services.metrics) {
  if (services.relay != nullptr)
    gate_.emplace(services.store, *services.options.replica, *services.relay, loop);
}

void Router::DropTimers() {
  wait_.reset();
  if (gate_) gate_->DropTimer();
}

void Router::Handle(HttpRequest request, Respond respond) {
  if (Headers headers = services_.options.cors.HeadersFor(request); !headers.empty()) {
    respond = Adding(std::move(headers), std::move(respond));
    if (request.method == "OPTIONS") return respond({.status = 204});
  }
  const auto route = [this](HttpRequest entered, Respond reply) {
    if (const absl::Status status = Route(std::move(entered), reply); !status.ok())
      reply(ErrorResponse(status));
  };
  gate_ ? gate_->Enter(std::move(request), std::move(respond), route)
        : route(std::move(request), std::move(respond));
}

absl::Status Router::Route(HttpRequest request, Respond& respond) {
  if (request.is_too_large)
    return ApiError(413, "RequestEntityTooLarge",
                    fmt::format("Request entity too large: limit is {}", kMaxBodyBytes));
  ASSIGN_OR_RETURN(Url url, Url::Parse(request.target));
  const State state = services_.store.Snapshot();
  ASSIGN_OR_RETURN(request.user, Authenticate(request, state, services_.options.token_key.get()));
  InFlight::Ticket ticket = services_.in_flight.Admit(*request.user);
  if (ticket == nullptr) {
    respond(TooManyRequests());
    return absl::OkStatus();
  }
  respond = [ticket = std::move(ticket), respond = std::move(respond)](HttpResponse response) {
    respond(std::move(response));
  };
  if (const std::optional<Delegation> delegation = DelegationOf(state, url)) {
    ASSIGN_OR_RETURN(ExchangeOptions delegated, Delegate(state, *delegation, request, url));
    return services_.proxy.Serve(std::move(delegated), *request.user, loop_, respond);
  }
  if (gate_ && !services_.store.leads() && NeedsLeader(request, url)) {
    gate_->ToLeader(std::move(request), std::move(respond),
                    std::bind_front(&Router::Resume, this, std::move(url)));
  } else if (IsHeartbeat(request)) {
    Hold({std::move(url), std::move(request), std::move(respond)});
  } else {
    return Dispatch(state, std::move(request), std::move(url), respond);
  }
  return absl::OkStatus();
}

// A kubelet is in no hurry. Served together, heartbeats share a sync and find their code in the
// processor's caches, and those two are nearly all that one would cost alone.
void Router::Hold(Heartbeat heartbeat) {
  constexpr auto kLongestWait = std::chrono::milliseconds(50);
  constexpr size_t kEnoughToShare = 32;
  if (heartbeats_.empty()) wait_ = loop_.After(kLongestWait, [this] { ServeHeartbeats(); });
  heartbeats_.push_back(std::move(heartbeat));
  if (heartbeats_.size() == kEnoughToShare) ServeHeartbeats();
}

void Router::ServeHeartbeats() {
  for (Heartbeat& each : std::exchange(heartbeats_, {}))
    Resume(std::move(each.url), std::move(each.request), std::move(each.respond));
}

void Router::Resume(Url url, HttpRequest request, Respond respond) {
  const absl::Status status =
      Dispatch(services_.store.Snapshot(), std::move(request), std::move(url), respond);
  if (!status.ok()) respond(ErrorResponse(status));
}

absl::Status Router::Dispatch(const State& state, HttpRequest request, Url url, Respond& respond) {
  if (url.segments().size() >= 2 && url.segments()[0] == "at") {
    RETURN_IF_ERROR(AuthorizePast(state, *request.user));
    std::string when = url.segments()[1];
    url.DropSegments(2);
    if (PassageTarget::Parse(url))
      return BadInput("no container runs in the past; leave /at/ out to reach a kubelet or a pod");
    if (!IsAboutCaller(url, state))
      return ServePast({std::move(when), state, std::move(request), std::move(url)}, respond);
  }
  if (std::optional<PassageTarget> passage = PassageTarget::Parse(url))
    return services_.proxy.Serve(state, {std::move(request), std::move(url), *std::move(passage)},
                                 loop_, respond);
  std::optional<Target> target = Target::Parse(url, state);
  if (!target) return ServePath(state, std::move(request), std::move(url), respond);
  ASSIGN_OR_RETURN(const Format format,
                   Format::Negotiate(request.Header("accept"), url, *target->resource));
  return ServeResource(state, {std::move(request), std::move(url), *std::move(target), format},
                       respond);
}

absl::Status Router::ServePath(const State& state, HttpRequest request, Url url, Respond& respond) {
  const std::string path = url.path();
  if (const OpenLines open = LinesAt(path); open != nullptr && request.method == "GET") {
    RETURN_IF_ERROR(AuthorizePast(state, *request.user));
    Offload(std::bind_front(
                open, LineRequest{services_.store, loop_, state, request.user, std::move(url)}),
            std::move(respond));
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(AuthorizePath(state, request, path));
  if (path == "/muster/v1/backup" && request.method == "GET") {
    Offload([this] { return OpenBackup(services_.store, loop_); }, std::move(respond));
    return absl::OkStatus();
  }
  if (path.starts_with("/muster/v1/")) {
    const auto extension =
        services_.options.extensions.find(Concat(request.method, " ", url.segments()[2]));
    if (extension != services_.options.extensions.end()) {
      Offload(
          [&answer = extension->second, request = std::move(request),
           url = std::move(url)]() -> absl::StatusOr<HttpResponse> {
            ASSIGN_OR_RETURN(const Json body, answer(request, url));
            return JsonResponse(body);
          },
          std::move(respond));
      return absl::OkStatus();
    }
  }
  if (!IsOneOf(request.method, {"GET", "HEAD"}))
    return Discover(state, path) ? MethodNotAllowed() : PathNotFound();
  if (path.starts_with("/openapi/")) {
    Offload(
        [state, request = std::move(request),
         url = std::move(url)]() -> absl::StatusOr<HttpResponse> {
          std::optional<HttpResponse> document =
              OpenApi(state, url.path(), request.Header("accept"));
          if (!document) return PathNotFound();
          return *std::move(document);
        },
        std::move(respond));
    return absl::OkStatus();
  }
  const TokenKey* key = services_.options.token_key.get();
  std::optional<HttpResponse> response;
  if (path == "/metrics") {
    response = {.content_type = "text/plain; version=0.0.4; charset=utf-8",
                .body = services_.metrics.Render(services_.options.gauges)};
  } else if (const auto issuer = key != nullptr ? DescribeIssuer(*key, path) : std::nullopt) {
    response = JsonResponse(*issuer);
  } else {
    response = Discover(state, path);
    if (!response) response = Health(url);
  }
  if (!response) return PathNotFound();
  respond(*std::move(response));
  return absl::OkStatus();
}

absl::Status Router::ServePast(PastRequest request, Respond& respond) {
  if (!IsOneOf(request.http.method, {"GET", "HEAD"}))
    return ApiError(405, "MethodNotAllowed", "the past cannot be changed; leave /at/ out to write");
  services_.past.loop().Post([this, request = std::move(request), respond = std::move(respond)] {
    const auto answer =
        std::make_shared<PastAnswer>(AnswerFromPast(request, services_.store, services_.past));
    loop_.Post([this, answer, respond] {
      auto* watch = std::get_if<PastWatch>(answer.get());
      if (watch == nullptr) return respond(std::get<HttpResponse>(std::move(*answer)));
      absl::StatusOr<HttpResponse> opened = Watcher::Open(watch->call, hub_, watch->state);
      respond(opened.ok() ? *std::move(opened) : ErrorResponse(opened.status()));
    });
  });
  return absl::OkStatus();
}

absl::Status Router::ServeResource(const State& state, Call call, Respond& respond) {
  const Action action = ActionOf(call);
  const Resource& resource = *call.target.resource;
  call.withholds_redacted = resource.storage_name == kSecrets && RecordedFrom(state).empty();
  // Custom resources share a label, so that definitions cannot grow the metrics without bound.
  respond = [this, action, label = resource.custom != nullptr ? "custom" : resource.plural,
             start = std::chrono::steady_clock::now(),
             respond = std::move(respond)](HttpResponse response) {
    recorder_.Record(NameOf(action), label, response.status,
                     std::chrono::steady_clock::now() - start);
    respond(std::move(response));
  };
  if (const std::string_view warning = resource.traits().deprecation_warning; !warning.empty())
    respond = Adding({WarningHeader(warning)}, std::move(respond));
  if (action != Action::kNone) RETURN_IF_ERROR(AuthorizeCall(state, call, VerbOf(action)));
  if (action != Action::kNone && IsMetered(resource)) {
    Offload(
        [this, state, call = std::move(call)] {
          return AnswerFromMeter(call, state, services_.options.meter.get(), WallNow());
        },
        std::move(respond));
    return absl::OkStatus();
  }
  switch (action) {
    case Action::kGet: {
      ASSIGN_OR_RETURN(HttpResponse response, GetObject(state, call));
      respond(std::move(response));
      return absl::OkStatus();
    }
    case Action::kList:
      return List(std::move(call), respond);
    case Action::kCreate:
      return Write(state, call, Verb::kCreate, respond);
    case Action::kUpdate:
      return Write(state, call, Verb::kUpdate, respond);
    case Action::kPatch:
      return Write(state, call, Verb::kPatch, respond);
    case Action::kDelete:
      return Write(state, call, Verb::kDelete, respond);
    case Action::kWatch: {
      ASSIGN_OR_RETURN(HttpResponse response, Watcher::Open(call, hub_));
      respond(std::move(response));
      return absl::OkStatus();
    }
    case Action::kDeleteCollection:
      Offload([this, call = std::move(call)] { return DeleteCollection(call, services_.store); },
              std::move(respond));
      return absl::OkStatus();
    case Action::kNone:
      break;
  }
  return MethodNotAllowed();
}

absl::Status Router::List(Call call, Respond& respond) {
  respond = [this, respond = std::move(respond)](HttpResponse response) {
    PiecewiseStream::LendHelper(response.rest.get(), services_.encoder);
    respond(std::move(response));
  };
  ASSIGN_OR_RETURN(std::optional<HttpResponse> response, services_.lister.List(call, Pace::kBrief));
  if (response) {
    respond(*std::move(response));
    return absl::OkStatus();
  }
  Offload(
      [this, call = std::move(call)]() -> absl::StatusOr<HttpResponse> {
        ASSIGN_OR_RETURN(std::optional<HttpResponse> whole,
                         services_.lister.List(call, Pace::kUnhurried));
        return *std::move(whole);
      },
      std::move(respond), &Services::listers);
  return absl::OkStatus();
}

absl::Status Router::Write(const State& state, const Call& call, Verb verb, Respond& respond) {
  std::vector<std::string> warnings;
  ASSIGN_OR_RETURN(Request request, ReadWriteRequest(call, verb, warnings));
  if (request.subresource != nullptr ? request.subresource->is_unstored
                                     : request.resource->traits().is_unstored) {
    if (services_.options.token_key == nullptr) return MethodNotAllowed();
    ASSIGN_OR_RETURN(const std::string answer,
                     Review(request, state, *services_.options.token_key));
    respond(MessageResponse(201, call.format, request.type(), request.type_meta(), answer));
    return absl::OkStatus();
  }
  PendingWrite write = services_.store.Prepare(std::move(request));
  if (write.prepared.awaits_webhooks()) {
    // Whether it creates the object is known only once they have answered.
    const absl::Status may_create =
        verb == Verb::kDelete ? absl::OkStatus() : AuthorizeCall(state, call, "create");
    if (verb != Verb::kCreate && state.Find(write.request.key().ToString()) == nullptr)
      RETURN_IF_ERROR(may_create);
    write.request.may_create = may_create.ok();
    Submit({std::move(write)}, {{call.format, std::move(warnings), std::move(respond)}});
    return absl::OkStatus();
  }
  if (const auto& outcome = write.prepared.outcome;
      verb != Verb::kCreate && outcome.ok() && outcome->effect == Outcome::Effect::kCreated)
    RETURN_IF_ERROR(AuthorizeCall(state, call, "create"));
  if (write.prepared.changes.empty()) {
    respond(WriteResponse(call.format, write, warnings));
    return absl::OkStatus();
  }
  if (writes_.empty()) loop_.Post([this] { SubmitWrites(); });
  writes_.push_back(std::move(write));
  replies_.push_back({call.format, std::move(warnings), std::move(respond)});
  return absl::OkStatus();
}

void Router::SubmitWrites() { Submit(std::exchange(writes_, {}), std::exchange(replies_, {})); }

void Router::Submit(std::vector<PendingWrite> writes, std::vector<Reply> replies) {
  const auto shared = std::make_shared<std::vector<Reply>>(std::move(replies));
  services_.store.Submit(std::move(writes), [this, shared](std::vector<PendingWrite> done) {
    loop_.Post([shared, done = std::move(done)] {
      for (size_t i = 0; i < done.size(); ++i) {
        const Reply& reply = (*shared)[i];
        reply.respond(WriteResponse(reply.format, done[i], reply.warnings));
      }
    });
  });
}

void Router::Offload(std::function<absl::StatusOr<HttpResponse>()> work, Respond respond,
                     Loop Services::*pool) {
  (services_.*pool).Post([this, work = std::move(work), respond = std::move(respond)] {
    absl::StatusOr<HttpResponse> result = work();
    const auto response = std::make_shared<HttpResponse>(
        result.ok() ? *std::move(result) : ErrorResponse(result.status()));
    loop_.Post([respond, response] { respond(std::move(*response)); });
  });
}

}  // namespace muster
