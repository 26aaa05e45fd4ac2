#include "apiserver/server/router.h"

#include "apiserver/auth/authenticate.h"
#include "apiserver/auth/permission.h"
#include "apiserver/auth/reviews.h"
#include "apiserver/auth/tokens.h"
#include "apiserver/discovery/discovery.h"
#include "apiserver/history/event_lines.h"
#include "apiserver/openapi/openapi.h"
#include "apiserver/rest/writes.h"
#include "apiserver/watch/watcher.h"
#include "store/base/text.h"

namespace muster {
namespace {

enum class Action : uint8_t {
  kGet,
  kList,
  kWatch,
  kCreate,
  kUpdate,
  kPatch,
  kDelete,
  kDeleteCollection,
  kNone
};

constexpr auto kActionNames = std::to_array<std::string_view>(
    {"GET", "LIST", "WATCH", "POST", "PUT", "PATCH", "DELETE", "DELETECOLLECTION", "OTHER"});

constexpr auto kActionVerbs = std::to_array<std::string_view>(
    {"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"});

Action ActionOf(const Call& call) {
  const std::string& method = call.http.method;
  const Target& target = call.target;
  const Subresource* subresource = target.subresource;
  if (target.resource->traits().is_unstored &&
      (!target.name.empty() || target.resource->is_namespaced == target.namespace_name.empty()))
    return Action::kNone;
  if (target.resource->traits().is_unstored || (subresource != nullptr && subresource->is_action()))
    return method == "POST" ? Action::kCreate : Action::kNone;
  if (subresource != nullptr && subresource->is_update_only)
    return method == "PUT" ? Action::kUpdate : Action::kNone;
  if (method == "GET") {
    if (target.is_watch_path || (target.name.empty() && call.url.Flag("watch")))
      return Action::kWatch;
    return target.name.empty() ? Action::kList : Action::kGet;
  }
  if (target.is_watch_path || (target.resource->is_namespaced && target.namespace_name.empty()))
    return Action::kNone;
  if (target.name.empty()) {
    if (method == "DELETE" && !target.resource->traits().has_no_collection_delete)
      return Action::kDeleteCollection;
    return method == "POST" ? Action::kCreate : Action::kNone;
  }
  if (method == "DELETE" && subresource == nullptr) return Action::kDelete;
  return method == "PUT" ? Action::kUpdate : method == "PATCH" ? Action::kPatch : Action::kNone;
}

bool IsHealthCheck(const Url& url) {
  return !url.segments().empty() && IsOneOf(url.segments()[0], {"healthz", "livez", "readyz"});
}

Respond Adding(Headers headers, Respond respond) {
  return [headers = std::move(headers), respond = std::move(respond)](HttpResponse response) {
    response.headers.insert(response.headers.end(), headers.begin(), headers.end());
    respond(std::move(response));
  };
}

}  // namespace

Router::Router(Services& services, Loop& loop)
    : services_(services), loop_(loop), hub_(services.store, loop), recorder_(services.metrics) {}

void Router::Handle(HttpRequest request, Respond respond) {
  if (Headers headers = services_.options.cors.HeadersFor(request); !headers.empty()) {
    respond = Adding(std::move(headers), std::move(respond));
    if (request.method == "OPTIONS") return respond({.status = 204});
  }
  if (const absl::Status status = Route(std::move(request), respond); !status.ok())
    respond(ErrorResponse(status));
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
  std::optional<Target> target = Target::Parse(url, state);
  if (!target) return ServePath(state, std::move(request), std::move(url), respond);
  ASSIGN_OR_RETURN(const Format format,
                   Format::Negotiate(request.Header("accept"), url, *target->resource));
  return ServeResource(state, {std::move(request), std::move(url), *std::move(target), format},
                       respond);
}

absl::Status Router::ServePath(const State& state, HttpRequest request, Url url, Respond& respond) {
  const std::string path = url.path();
  RETURN_IF_ERROR(AuthorizePath(state, request, path));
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
    return Discover(state, path) ? MethodNotAllowed() : PathNotFound(url);
  if (path.starts_with("/openapi/")) {
    Offload(
        [state, request = std::move(request),
         url = std::move(url)]() -> absl::StatusOr<HttpResponse> {
          std::optional<HttpResponse> document =
              OpenApi(state, url.path(), request.Header("accept"));
          if (!document) return PathNotFound(url);
          return *std::move(document);
        },
        std::move(respond));
    return absl::OkStatus();
  }
  const TokenKey* key = services_.options.token_key.get();
  std::optional<HttpResponse> response;
  if (IsHealthCheck(url)) {
    // The server listens only once it is ready, and ends rather than run on unwell.
    response = {.content_type = "text/plain; charset=utf-8", .body = "ok"};
  } else if (path == "/metrics") {
    response = {.content_type = "text/plain; version=0.0.4; charset=utf-8",
                .body = services_.metrics.Render()};
  } else if (path == "/muster/v1/log") {
    ASSIGN_OR_RETURN(response, OpenEventLines(url, services_.store, loop_));
  } else if (const auto issuer = key != nullptr ? DescribeIssuer(*key, path) : std::nullopt) {
    response = JsonResponse(*issuer);
  } else {
    response = Discover(state, path);
  }
  if (!response) return PathNotFound(url);
  respond(*std::move(response));
  return absl::OkStatus();
}

absl::Status Router::ServeResource(const State& state, Call call, Respond& respond) {
  const Action action = ActionOf(call);
  const Resource& resource = *call.target.resource;
  // Custom resources share a label, so that definitions cannot grow the metrics without bound.
  respond = [this, action, label = resource.custom != nullptr ? "custom" : resource.plural,
             start = std::chrono::steady_clock::now(),
             respond = std::move(respond)](HttpResponse response) {
    recorder_.Record(kActionNames.at(static_cast<size_t>(action)), label, response.status,
                     std::chrono::steady_clock::now() - start);
    respond(std::move(response));
  };
  if (const std::string_view warning = resource.traits().deprecation_warning; !warning.empty())
    respond = Adding({WarningHeader(warning)}, std::move(respond));
  if (action != Action::kNone)
    RETURN_IF_ERROR(AuthorizeCall(state, call, kActionVerbs.at(static_cast<size_t>(action))));
  switch (action) {
    case Action::kGet:
      return Get(state, call, respond);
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

absl::Status Router::Get(const State& state, const Call& call, const Respond& respond) const {
  const Target& target = call.target;
  ASSIGN_OR_RETURN(const auto revision, call.url.Integer("resourceVersion"));
  RETURN_IF_ERROR(CheckReached(revision.value_or(0), state.revision()));
  const ObjectPtr& object =
      state.Find(Key{target.resource->storage_name, target.namespace_name, target.name}.ToString());
  if (object == nullptr) return NotFound(target.resource->About(target.name));
  respond(ReadResponse(200, call.format, *target.resource, target.subresource, *object));
  return absl::OkStatus();
}

absl::Status Router::List(Call call, Respond& respond) {
  ASSIGN_OR_RETURN(std::optional<HttpResponse> response, services_.lister.List(call, false));
  if (response) {
    respond(*std::move(response));
    return absl::OkStatus();
  }
  Offload(
      [this, call = std::move(call)]() -> absl::StatusOr<HttpResponse> {
        ASSIGN_OR_RETURN(std::optional<HttpResponse> past, services_.lister.List(call, true));
        return *std::move(past);
      },
      std::move(respond));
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

void Router::SubmitWrites() {
  const auto replies = std::make_shared<std::vector<Reply>>(std::exchange(replies_, {}));
  services_.store.Submit(
      std::exchange(writes_, {}), [this, replies](std::vector<PendingWrite> done) {
        loop_.Post([replies, writes = std::move(done)] {
          for (size_t i = 0; i < writes.size(); ++i) {
            const Reply& reply = (*replies)[i];
            reply.respond(WriteResponse(reply.format, writes[i], reply.warnings));
          }
        });
      });
}

void Router::Offload(std::function<absl::StatusOr<HttpResponse>()> work, Respond respond) {
  services_.workers.Post([this, work = std::move(work), respond = std::move(respond)] {
    absl::StatusOr<HttpResponse> result = work();
    const auto response = std::make_shared<HttpResponse>(
        result.ok() ? *std::move(result) : ErrorResponse(result.status()));
    loop_.Post([respond, response] { respond(std::move(*response)); });
  });
}

}  // namespace muster
