#include "store/import/importer.h"

#include <absl/strings/str_replace.h>

#include <cmath>

#include "store/base/random.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/state/index.h"
#include "store/value/timestamp.h"
#include "store/write/foreign.h"

namespace muster {
namespace {

// A steady clock counts nanoseconds, and so not even three centuries.
constexpr Uptime kLongestUptime = std::chrono::years(100);

std::string Excerpt(const Json& value) {
  constexpr size_t kLongestBytes = 60;
  return std::string(Shortened(ToText(value), kLongestBytes));
}

absl::StatusOr<std::optional<EventType>> TypeOfLine(const Json& line) {
  const std::string& name = line["type"].text();
  for (const EventType type : {EventType::kAdded, EventType::kModified, EventType::kDeleted}) {
    if (name == NameOf(type)) return type;
  }
  if (IsOneOf(name, {"BOOKMARK", "ERROR"})) return std::nullopt;
  if (line.Find("object") == nullptr && line.Find("kind") != nullptr)
    return BadInput("this is an object and not an event; give kubectl --output-watch-events");
  return BadInput(R"("type" must be ADDED, MODIFIED or DELETED, not {})", Excerpt(line["type"]));
}

// A watch event has no time, but its object tells of one that cannot be later.
std::optional<WallTime> TimeWithin(const Json& metadata, EventType type) {
  std::optional<WallTime> latest = ParseTime(metadata["creationTimestamp"].text());
  if (type == EventType::kAdded && latest) return latest;
  for (const Json& entry : metadata["managedFields"].items())
    latest = std::max(latest, ParseTime(entry["time"].text()));
  return latest;
}

Actor ActorOf(const Json& line, const Object* before, const Object* after) {
  if (line["actor"].text().empty()) return InferActor(before, after);
  return {line["actor"].text(), line["controller"].boolean(), line["inferred"].boolean()};
}

// Returns 0 if the line has none. Some tools write every number as a real.
absl::StatusOr<Revision> RevisionIn(const Json& line, std::string_view key) {
  constexpr double kLargest = 1e18;
  const Json& given = line[key];
  const double number = given.number();
  if (!(given.is_null() || given.is_integer() || given.is_real()) || number < 0 ||
      number > kLargest || number != std::floor(number))
    return BadInput(R"("{}" must be a whole number, not {})", key, Excerpt(given));
  return given.is_real() ? static_cast<Revision>(number) : given.integer();
}

Json NamespaceNamed(std::string_view name) {
  return Json::Object({{"apiVersion", "v1"},
                       {"kind", "Namespace"},
                       {"metadata", Json::Object({{"name", name}})},
                       {"spec", Json::Object({{"finalizers", Json::Array{"kubernetes"}}})}});
}

}  // namespace

absl::Status Importer::Add(Json line) {
  ASSIGN_OR_RETURN(const std::optional<EventType> type, TypeOfLine(line));
  if (!type) {
    ++counts_.passed_over;
    return absl::OkStatus();
  }
  if (!line["object"].is_object()) return BadInput(R"(the event has no "object")");
  ASSIGN_OR_RETURN(const Moment time, Advance(line, *type));
  ASSIGN_OR_RETURN(Object object, Completed(line.Take("object"), time.wall));

  if (const auto kind = DescribeUnknownKind(state(), object))
    RETURN_IF_ERROR(Supply(EventType::kAdded, *kind, time));
  const std::string_view space = Key::Parse(object.key).namespace_name;
  if (!space.empty() && *type != EventType::kDeleted &&
      state().Find(Key{kNamespaces, "", space}.ToString()) == nullptr) {
    ASSIGN_OR_RETURN(Object stand_in, Completed(NamespaceNamed(space), time.wall));
    stand_ins_.insert(stand_in.key);
    RETURN_IF_ERROR(Supply(EventType::kAdded, std::move(stand_in), time));
  }
  return Place(line, {.type = *type, .time = time}, std::move(object));
}

// A watch that starts again repeats what exists, and has missed what happened meanwhile.
absl::Status Importer::Place(const Json& line, Event event, Object object) {
  ASSIGN_OR_RETURN(const Revision revision, RevisionIn(line, "revision"));
  ASSIGN_OR_RETURN(const Revision cause, RevisionIn(line, "cause"));
  ObjectPtr known = state().Find(object.key);
  if (known != nullptr && known->metadata().uid() != object.metadata().uid() &&
      !stand_ins_.contains(object.key)) {
    RETURN_IF_ERROR(Supply(EventType::kDeleted, *std::exchange(known, nullptr), event.time));
  }
  stand_ins_.erase(object.key);
  if (event.type == EventType::kDeleted) {
    if (known == nullptr) RETURN_IF_ERROR(Supply(EventType::kAdded, object, event.time));
  } else if (event.type == EventType::kAdded && known != nullptr && known->bytes == object.bytes) {
    ++counts_.passed_over;
    return absl::OkStatus();
  } else {
    event.type = known == nullptr ? EventType::kAdded : EventType::kModified;
  }

  const bool joins_last = revision != 0 && revision == continued_by_;
  continued_by_ = line["continues"].boolean() ? revision + 1 : 0;
  event.actor = ActorOf(line, known.get(), event.type == EventType::kDeleted ? nullptr : &object);
  event.cause = renumbering_.Of(cause);
  RETURN_IF_ERROR(builder_.Add(std::move(event), std::move(object), joins_last));
  if (revision != 0) renumbering_.Note(revision, state().revision());
  ++counts_.imported;
  return absl::OkStatus();
}

// A time that goes backwards is kept, as after a jump of the clock, and uptime then stands still.
absl::StatusOr<Moment> Importer::Advance(const Json& line, EventType type) {
  std::optional<WallTime> wall;
  if (const Json& given = line["time"]; !given.is_null()) {
    // RFC 3339 allows a space between the date and the time.
    wall = ParseTime(absl::StrReplaceAll(given.text(), {{" ", "T"}}));
    if (!wall) {
      return BadInput(R"("time" must be RFC 3339, as in "2027-01-02T09:00:00Z", not {})",
                      Excerpt(given));
    }
  } else {
    wall = TimeWithin(line["object"]["metadata"], type);
    if (latest_) wall = std::max(wall.value_or(latest_->wall), latest_->wall);
  }
  if (!latest_) latest_ = {wall.value_or(now_)};
  if (wall > latest_->wall)
    latest_ = {*wall, std::min(latest_->uptime + (*wall - latest_->wall), kLongestUptime)};
  return Moment{wall.value_or(now_), latest_->uptime};
}

absl::StatusOr<Object> Importer::Completed(Json given, WallTime time) const {
  if (given["kind"] == "Pod" && given["apiVersion"] == "v1" && given["status"]["phase"].is_null())
    given.Slot("status").Slot("phase") = "Pending";
  ASSIGN_OR_RETURN(const auto object, ReadForeign(state(), given, {.fills_defaults = true}));
  const bool has_uid = !object->metadata().uid().empty();
  const bool has_time = !given["metadata"]["creationTimestamp"].is_null();
  if (has_uid && has_time) return std::move(*object);

  auto metadata = Parse<metav1::ObjectMeta>(object->metadata().bytes());
  const ObjectPtr& known = state().Find(object->key);
  if (known != nullptr && (!has_uid || known->metadata().uid() == metadata.uid())) {
    metadata.set_uid(std::string(known->metadata().uid()));
    time = TimeOf(Parse<metav1::ObjectMeta>(known->metadata().bytes()).creation_timestamp());
  } else if (!has_uid) {
    // Seeded, so that the same file makes the same log.
    metadata.set_uid(Random(std::hash<std::string>()(object->key) + state().revision()).Uid());
  }
  if (!has_time) SetTime(metadata.mutable_creation_timestamp(), time);
  return Object{object->key,
                WithField(object->bytes, MetadataView::kField, metadata.SerializeAsString())};
}

absl::Status Importer::Supply(EventType type, Object object, Moment time) {
  ++counts_.supplied;
  return builder_.Add({.type = type, .time = time, .actor = {"import", true}}, std::move(object),
                      continued_by_ != 0);
}

}  // namespace muster
