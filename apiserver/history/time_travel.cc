#include "apiserver/history/time_travel.h"

#include "apiserver/auth/permission.h"
#include "apiserver/discovery/discovery.h"
#include "apiserver/history/moments.h"
#include "apiserver/openapi/openapi.h"
#include "apiserver/rest/action.h"
#include "apiserver/rest/list_query.h"
#include "apiserver/rest/writes.h"
#include "store/log/past.h"

namespace muster {
namespace {

class Visit {
 public:
  Visit(const PastRequest& request, const Log& log, PastStates& states, PastMoment moment)
      : request_(request), log_(log), states_(states), moment_(moment) {}

  absl::StatusOr<PastAnswer> Answer() {
    // A built-in kind needs no definitions.
    if (std::optional<Target> target = Target::Parse(request_.url, State()))
      return Read(*std::move(target));
    ASSIGN_OR_RETURN(const State definitions, states_.Definitions(moment_.revision));
    if (std::optional<Target> target = Target::Parse(request_.url, definitions))
      return Read(*std::move(target));

    const std::string path = request_.url.path();
    RETURN_IF_ERROR(AuthorizePath(request_.present, request_.http, path));
    std::optional<HttpResponse> document =
        path.starts_with("/openapi/") ? OpenApi(definitions, path, request_.http.Header("accept"))
                                      : Discover(definitions, path);
    if (!document) document = Health(request_.url);
    if (!document) return PathNotFound();
    return *std::move(document);
  }

 private:
  absl::StatusOr<PastAnswer> Read(Target target) {
    ASSIGN_OR_RETURN(Format format, Format::Negotiate(request_.http.Header("accept"), request_.url,
                                                      *target.resource));
    format.as_of = moment_.time;
    Call call{request_.http, request_.url, std::move(target), format};
    const Action action = ActionOf(call);
    if (action == Action::kNone) return MethodNotAllowed();
    RETURN_IF_ERROR(AuthorizeCall(request_.present, call, VerbOf(action)));
    if (action == Action::kList) return List(call);

    ASSIGN_OR_RETURN(State state,
                     states_.Objects(moment_.revision, call.target.resource->storage_name));
    if (action == Action::kWatch) return PastWatch{std::move(call), std::move(state)};
    ASSIGN_OR_RETURN(HttpResponse response, GetObject(state, call));
    return response;
  }

  // An age has moved on by the next page, so a list stays at the revision of its first.
  absl::StatusOr<PastAnswer> List(const Call& call) {
    ASSIGN_OR_RETURN(const ListQuery query, ListQuery::Of(call));
    const Revision revision = query.revision() != 0 ? query.revision() : moment_.revision;
    RETURN_IF_ERROR(CheckReached(revision, moment_.revision));
    RETURN_IF_ERROR(CheckUnexpired(log_, revision));
    ASSIGN_OR_RETURN(const State state,
                     states_.Objects(revision, call.target.resource->storage_name));
    ASSIGN_OR_RETURN(std::optional<ListQuery::Page> page, query.Answer(state, Pace::kUnhurried));
    return std::move(page->response);
  }

  const PastRequest& request_;
  const Log& log_;
  PastStates& states_;
  const PastMoment moment_;
};

}  // namespace

PastAnswer AnswerFromPast(const PastRequest& request, const Store& store, PastStates& states) {
  const absl::StatusOr<PastMoment> moment = FindMoment(store, request.present, request.when);
  if (!moment.ok()) {
    // kubectl meets this during discovery, where it prints a warning but no error's message.
    HttpResponse refusal = ErrorResponse(moment.status());
    refusal.headers.push_back(WarningHeader(MessageOf(moment.status())));
    return refusal;
  }
  absl::StatusOr<PastAnswer> answer = Visit(request, store.log(), states, *moment).Answer();
  return answer.ok() ? *std::move(answer) : PastAnswer(ErrorResponse(answer.status()));
}

}  // namespace muster
