#include "proof/api_form.h"

#include <fmt/format.h>

#include "store/base/text.h"
#include "store/codec/json_text.h"

namespace muster::proof {
namespace {

constexpr const char* kGangLabel = "pod-group.scheduling.sigs.k8s.io/name";
constexpr const char* kGangSizeLabel = "pod-group.scheduling.sigs.k8s.io/min-available";

std::string CollectionOf(std::string_view key) {
  return Concat(key.starts_with(kLeaseKeys) ? "/apis/coordination.k8s.io/v1" : "/api/v1",
                "/namespaces/default/", Cut(key, '/').first);
}

Json MetadataOf(const Question& write, std::string_view annotation) {
  Json metadata = Json::Object({{"name", Cut(write.key, '/').second}});
  metadata.Slot("annotations").Slot(annotation) = write.token;
  if (write.action != Action::kBind) metadata.Slot("labels").Slot("colour") = write.colour;
  if (write.revision != 0) metadata.Slot("resourceVersion") = std::to_string(write.revision);
  if (!write.gang.empty()) {
    metadata.Slot("labels").Slot(kGangLabel) = write.gang;
    metadata.Slot("labels").Slot(kGangSizeLabel) = std::to_string(kGangSize);
  }
  return metadata;
}

Json ObjectOf(const Question& write) {
  Json object = Json::Object({{"metadata", MetadataOf(write, "value")}});
  if (write.key.starts_with(kSecretKeys)) object.Slot("data").Slot("value") = ToBase64(write.token);
  if (write.key.starts_with(kPodKeys)) {
    object.Slot("spec") = *ParseJson(R"({"containers": [{"name": "app", "image": "app"}],
        "tolerations": [{"operator": "Exists"}], "automountServiceAccountToken": false})");
    if (!write.node.empty()) object.Slot("spec").Slot("schedulerName") = "clients";
  }
  return object;
}

std::string ListQuery(const Question& list, std::string_view page) {
  std::string query = list.colour.empty() ? "?" : "?labelSelector=colour%3D" + list.colour;
  if (list.limit > 0) query += fmt::format("&limit={}", list.limit);
  if (!page.empty()) return Concat(query, "&continue=", UrlEscape(page));
  if (list.revision == 0) return query;
  return fmt::format("{}&resourceVersion={}&{}", query, list.revision,
                     list.action == Action::kWatch ? "watch=true" : "resourceVersionMatch=Exact");
}

Revision RevisionOf(const Json& object) {
  return ParseInteger<Revision>(object["metadata"]["resourceVersion"].text()).value_or(0);
}

Version VersionOf(const Question& question, const Json& object) {
  const Json& metadata = object["metadata"];
  const std::string kind = question.action == Action::kAudit
                               ? Lower(object["kind"].text()) + "s"
                               : std::string(Cut(question.key, '/').first);
  // The clients work in one namespace, and the server keeps objects of its own in others.
  const std::string& home = metadata["namespace"].text();
  Version version{.key = Concat(IsOneOf(home, {"", "default"}) ? "" : home + ":", kind, "/",
                                metadata["name"].text()),
                  .revision = RevisionOf(object),
                  .uid = metadata["uid"].text(),
                  .fields = {.value = metadata["annotations"]["value"].text(),
                             .mark = metadata["annotations"]["mark"].text(),
                             .colour = metadata["labels"]["colour"].text(),
                             .node = object["spec"]["nodeName"].text(),
                             .gang = metadata["labels"][kGangLabel].text(),
                             .is_terminating = !metadata["deletionTimestamp"].is_null()}};
  // History never has a Secret's values, and all else always does.
  const bool is_history = question.action == Action::kAudit || question.action == Action::kPastList;
  if (version.key.starts_with(kSecretKeys) &&
      object["data"]["value"].text() != (is_history ? "" : ToBase64(version.fields.value)))
    version.fields.value += " with the wrong values";
  return version;
}

Answer Refusal(int status, const Json& body) {
  const std::string& message = body["message"].text();
  // A server that is about to stop does not know what its disk has kept.
  if (status >= 500 && Has(message, "the log cannot be written")) return {};
  // History says so in words, with the range, where a watch says 410.
  const bool is_dropped = status < 500 && Has(message, "that is kept");
  return {.status = is_dropped ? kGone : status, .message = message};
}

Answer Garbled(const absl::Status& error) { return {.status = -1, .message = error.ToString()}; }

Answer EventsOf(const Question& question, std::string_view body) {
  Answer answer{.status = kOk};
  for (const std::string_view text : Split(Trim(body), '\n')) {
    const absl::StatusOr<Json> line = ParseJson(text);
    if (!line.ok()) return Garbled(line.status());
    const std::string& type = (*line)["type"].text();
    const Json& object = (*line)["object"];
    if (type == "ERROR") return Refusal(static_cast<int>(object["code"].integer()), object);
    answer.changes.push_back({type == "ADDED"      ? EventType::kAdded
                              : type == "MODIFIED" ? EventType::kModified
                                                   : EventType::kDeleted,
                              VersionOf(question, object)});
  }
  return answer;
}

}  // namespace

ClientRequest RequestOf(const Question& question, std::string_view page) {
  const std::string collection = CollectionOf(question.key);
  const std::string path = Concat(collection, "/", Cut(question.key, '/').second);
  Json body;
  switch (question.action) {
    case Action::kCreate:
      return {"POST", collection, ToText(ObjectOf(question))};
    case Action::kUpdate:
      return {"PUT", path, ToText(ObjectOf(question))};
    case Action::kPatch:
      body.Slot("metadata") = MetadataOf(question, "mark");
      return {"PATCH", path, ToText(body), "application/merge-patch+json"};
    case Action::kBind:
      body.Slot("metadata") = MetadataOf(question, "mark");
      body.Slot("target").Slot("name") = question.node;
      return {"POST", path + "/binding", ToText(body)};
    case Action::kDelete:
      body.Slot("gracePeriodSeconds") = 0;
      if (question.revision != 0)
        body.Slot("preconditions").Slot("resourceVersion") = std::to_string(question.revision);
      return {"DELETE", path, ToText(body)};
    case Action::kGet:
      return {.target = path};
    case Action::kList:
    case Action::kWatch:
      return {.target = collection + ListQuery(question, page)};
    case Action::kPastList:
      return {.target = fmt::format("/at/{}{}", question.revision, collection)};
    case Action::kAudit:
      break;
  }
  return {.target = question.revision == 0
                        ? "/muster/v1/log"
                        : fmt::format("/muster/v1/log?since={}", question.revision)};
}

Answer AnswerOf(const Question& question, int status, std::string_view body) {
  if (status == kOk && (question.action == Action::kWatch || question.action == Action::kAudit))
    return EventsOf(question, body);
  const absl::StatusOr<Json> parsed = ParseJson(body);
  if (!parsed.ok()) return Garbled(parsed.status());
  const Json& json = *parsed;
  Answer answer{.status = status};
  if (!answer.is_success()) return Refusal(status, json);
  if (question.action == Action::kList || question.action == Action::kPastList) {
    answer.revision = RevisionOf(json);
    answer.next_page = json["metadata"]["continue"].text();
    for (const Json& item : json["items"].items())
      answer.objects.push_back(VersionOf(question, item));
  } else if (question.action == Action::kDelete) {
    const bool is_status = json["kind"].text() == "Status";
    answer.objects.push_back({.uid = json[is_status ? "details" : "metadata"]["uid"].text()});
  } else if (question.action != Action::kBind) {
    answer.objects.push_back(VersionOf(question, json));
  }
  return answer;
}

std::vector<ClientRequest> SetupRequests() {
  constexpr std::string_view kDefault = R"({"metadata": {"name": "default"}})";
  std::vector<ClientRequest> requests = {
      {"POST", "/api/v1/namespaces", std::string(kDefault)},
      {"POST", "/api/v1/namespaces/default/serviceaccounts", std::string(kDefault)}};
  for (const char* node : kNodes) {
    requests.push_back({"POST", "/api/v1/nodes",
                        Concat(R"({"metadata": {"name": ")", node,
                               R"("}, "status": {"allocatable": {"pods": "1000"}}})")});
  }
  return requests;
}

}  // namespace muster::proof
