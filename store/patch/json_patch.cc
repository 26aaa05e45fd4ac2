#include <absl/strings/str_replace.h>

#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/patch/patch.h"
#include "store/patch/unpacked.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

constexpr size_t kMaxOperations = 10'000;
// Without a bound, a few copies of copies would fill the memory.
constexpr size_t kMaxCarriedBytes = size_t{3} << 20;
// Each edit of a list shifts the items after it.
constexpr ptrdiff_t kMaxShiftedItems = 100'000'000;

using Pointer = std::vector<std::string>;

absl::Status Cannot(std::string_view why) { return ApiError(422, "Invalid", why); }

absl::StatusOr<Pointer> ParsePointer(const Json& text) {
  if (!text.is_string() || (!text.text().empty() && !text.text().starts_with('/'))) {
    return Cannot(Concat("the JSON patch has a missing or malformed path: ", Quoted(text.text())));
  }
  Pointer pointer;
  for (const std::string_view token : Split(text.text(), '/')) {
    pointer.push_back(absl::StrReplaceAll(std::string(token), {{"~1", "/"}, {"~0", "~"}}));
  }
  if (!pointer.empty()) pointer.erase(pointer.begin());
  return pointer;
}

size_t Height(const Json& value) {
  size_t below = 0;
  for (const Json& item : value.items()) below = std::max(below, Height(item));
  for (const auto& member : value.members()) below = std::max(below, Height(member.value));
  return below + 1;
}

// As in Kubernetes, a negative index counts from the end.
std::optional<ptrdiff_t> ParseIndex(std::string_view token, ptrdiff_t size) {
  const auto index = ParseInteger<ptrdiff_t>(token);
  if (!index || *index < -size || *index >= size) return std::nullopt;
  return *index < 0 ? *index + size : *index;
}

class Editor {
 public:
  explicit Editor(Json root) : root_(std::move(root)) {}

  Json Finish() && { return std::move(root_.Pack()); }

  absl::Status Do(const Json& operation) {
    const std::string& verb = operation["op"].text();
    ASSIGN_OR_RETURN(const Pointer path, ParsePointer(operation["path"]));
    if (verb == "add") return Add(path, operation["value"]);
    if (verb == "remove") return Remove(path).status();
    if (verb == "replace") {
      // Kubernetes lets `replace` add a member, as long as its object is there.
      const Unpacked* parent = path.empty() ? nullptr : Find(path, path.size() - 1);
      if (!path.empty() && (parent == nullptr || !parent->is_object()))
        RETURN_IF_ERROR(Remove(path).status());
      return Add(path, operation["value"]);
    }
    if (verb == "test") {
      Unpacked* value = Find(path, path.size());
      if (value != nullptr ? value->Pack() == operation["value"] : operation["value"].is_null())
        return absl::OkStatus();
      return Cannot(Concat("testing value ", operation["path"].text(), " failed: test failed"));
    }
    if (verb == "move" || verb == "copy") return Carry(operation["from"], path, verb == "move");
    return Cannot(Concat("the JSON patch has an unknown operation ", Quoted(verb)));
  }

 private:
  // Follows the first `length` tokens of `path`.
  Unpacked* Find(const Pointer& path, size_t length) {
    Unpacked* value = &root_;
    for (size_t i = 0; i < length; ++i) {
      const auto index = ParseIndex(path[i], std::ssize(value->items()));
      const auto member = value->members().find(path[i]);
      if (!index && member == value->members().end()) return nullptr;
      value = index ? value->items()[*index].get() : member->second.get();
    }
    return value;
  }

  absl::Status ChargeShift(ptrdiff_t items) {
    shifted_items_ += items;
    return shifted_items_ <= kMaxShiftedItems
               ? absl::OkStatus()
               : Cannot("the JSON patch edits a long list too often; replace the list instead");
  }

  static absl::Status Missing(const Pointer& path) {
    return Cannot(Concat("the JSON patch names a missing path: ", Quoted("/" + Join(path, "/"))));
  }

  absl::Status Add(const Pointer& path, Json value) {
    if (path.size() + Height(value) > kMaxNesting)
      return Cannot("the JSON patch nests the object too deeply");
    if (path.empty()) {
      root_ = Unpacked(std::move(value));
      return absl::OkStatus();
    }
    Unpacked* parent = Find(path, path.size() - 1);
    auto added = std::make_unique<Unpacked>(std::move(value));
    if (parent != nullptr && parent->is_object()) {
      parent->members()[path.back()] = std::move(added);
      return absl::OkStatus();
    }
    if (parent == nullptr || !parent->is_array()) return Missing(path);
    Unpacked::Items& items = parent->items();
    const auto index =
        path.back() == "-" ? std::ssize(items) : ParseIndex(path.back(), std::ssize(items) + 1);
    if (!index) return Missing(path);
    items.insert(items.begin() + *index, std::move(added));
    return ChargeShift(std::ssize(items) - *index);
  }

  absl::StatusOr<Json> Remove(const Pointer& path) {
    Unpacked* value = Find(path, path.size());
    if (path.empty() || value == nullptr) return Missing(path);
    Json removed = std::move(value->Pack());
    Unpacked& parent = *Find(path, path.size() - 1);
    if (const auto index = ParseIndex(path.back(), std::ssize(parent.items()))) {
      parent.items().erase(parent.items().begin() + *index);
      RETURN_IF_ERROR(ChargeShift(std::ssize(parent.items()) - *index));
    }
    parent.members().erase(path.back());
    return removed;
  }

  absl::Status Carry(const Json& from_text, const Pointer& to, bool is_move) {
    ASSIGN_OR_RETURN(const Pointer from, ParsePointer(from_text));
    Unpacked* source = Find(from, from.size());
    if (source == nullptr) return Missing(from);
    carried_bytes_ += ToText(source->Pack()).size();
    if (carried_bytes_ > kMaxCarriedBytes)
      return Cannot("the JSON patch copies and moves more than 3 MiB");
    ASSIGN_OR_RETURN(Json value, is_move ? Remove(from) : source->Pack());
    return Add(to, std::move(value));
  }

  Unpacked root_;
  ptrdiff_t shifted_items_ = 0;
  size_t carried_bytes_ = 0;
};

}  // namespace

absl::StatusOr<Json> JsonPatch(Json target, const Json& patch) {
  if (!patch.is_array() || !std::ranges::all_of(patch.items(), &Json::is_object)) {
    return BadInput("a JSON patch must be a list of operations");
  }
  if (patch.items().size() > kMaxOperations) {
    return ApiError(413, "RequestEntityTooLarge",
                    fmt::format("a JSON patch may have at most {} operations", kMaxOperations));
  }
  Editor editor(std::move(target));
  for (const Json& operation : patch.items()) RETURN_IF_ERROR(editor.Do(operation));
  return std::move(editor).Finish();
}

}  // namespace muster
