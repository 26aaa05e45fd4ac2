// What is particular to one kind. store/write does what is common to all, and calls these.
#pragma once

#include <google/protobuf/message.h>

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/base/status.h"
#include "store/rules/context.h"
#include "store/rules/delete_options.h"
#include "store/rules/path.h"
#include "store/schema/schema.h"

namespace muster {

using Message = google::protobuf::Message;

// Another door to an object, through which a part of it is read or written.
struct Subresource {
  std::string_view name;

  // Returns the object that results when `sent` is written to `old`.
  std::function<absl::StatusOr<std::string>(const Object& old, std::string_view sent,
                                            Context& context)>
      merge;

  // The rest is for a subresource with a type of its own.
  const Type* type = nullptr;
  std::string_view api_version;
  // Without a view it is an action: it is POSTed, and answers with a Status.
  std::function<std::string(const Object& object)> view;
  // If set, the action goes on to delete the object, with the options that this reads from `sent`.
  std::function<absl::StatusOr<DeleteOptions>(std::string_view sent)> deletion;
  bool is_update_only = false;
  bool is_unstored = false;  // An action that is answered like a review, and changes nothing.

  bool is_action() const { return type != nullptr && view == nullptr; }
};

struct Traits {
  NameCheck check_name = CheckDnsSubdomain;
  bool has_generation = false;  // Which counts the changes to everything but metadata and status.
  bool is_created_with_status = false;
  bool is_created_by_update = false;
  bool delete_returns_object = false;
  bool orphans_by_default = false;
  bool needs_version_to_update = false;
  bool is_unstored = false;      // A review or the like: it is POSTed, answered and forgotten.
  bool is_about_caller = false;  // A review that only tells callers who they are or what they may.
  bool has_no_collection_delete = false;
  bool has_no_status_subresource = false;  // Its status, if any, is then written with the rest.
  std::vector<Subresource> subresources;   // Beside `status`, which a kind with a status has.
  std::string deprecation_warning;

  // For a second version of a kind, whose objects are stored as another type. Its rules see
  // only its own.
  const Type* stored_type = nullptr;
  std::function<std::string(std::string_view)> from_stored;
  std::function<std::string(std::string_view)> to_stored;

  // Removes from a decoded object the unknown fields that its type alone could not tell.
  std::function<std::string(std::string_view, std::vector<std::string>& complaints)> prune;
};

// `old` is nullptr when an object is created. Implementations derive from KindRules.
class Rules {
 public:
  explicit Rules(Traits traits) : traits_(std::move(traits)) {}
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;
  virtual ~Rules() = default;

  const Traits& traits() const { return traits_; }

  virtual const Message& prototype() const = 0;
  virtual void DefaultAny(Message& object) const = 0;
  virtual absl::Status FurnishAny(Message& object, Context& context) const = 0;
  virtual absl::Status AdmitAny(Message& object, const Message* old, Context& context) const = 0;
  virtual void ValidateAny(const Message& object, const Message* old, const Context& context,
                           const Path& at) const = 0;
  virtual absl::Status ApproveAny(const Message& object, const Message* old,
                                  Context& context) const = 0;
  virtual absl::Status AdmitDeletionAny(Message& object) const = 0;
  virtual std::optional<int64_t> GraceSecondsAny(const Message& object,
                                                 std::optional<int64_t> asked) const = 0;
  virtual bool IsHeldAny(const Message& object) const = 0;

 private:
  Traits traits_;
};

template <typename T>
class KindRules : public Rules {
 public:
  explicit KindRules(Traits traits = {}) : Rules(std::move(traits)) {}

 private:
  // Fills in what the writer left out. The writer then owns it.
  virtual void Default(T& /*object*/) const {}

  // Adds to a new object what webhooks expect to find in it. It runs again if they change it.
  virtual absl::Status Furnish(T& /*object*/, Context& /*context*/) const {
    return absl::OkStatus();
  }

  // Fills in what the server decides, or refuses the object for reasons outside itself.
  virtual absl::Status Admit(T& /*object*/, const T* /*old*/, Context& /*context*/) const {
    return absl::OkStatus();
  }

  virtual void Validate(const T& /*object*/, const T* /*old*/, const Context& /*context*/,
                        const Path& /*at*/) const {}

  // The last word on an object that is valid: policies, and the writer's right to it.
  virtual absl::Status Approve(const T& /*object*/, const T* /*old*/, Context& /*context*/) const {
    return absl::OkStatus();
  }

  // Marks an object whose deletion is asked for, or refuses.
  virtual absl::Status AdmitDeletion(T& /*object*/) const { return absl::OkStatus(); }

  // How long a deleted object stays, if the kind is deleted gracefully.
  virtual std::optional<int64_t> GraceSeconds(const T& /*object*/,
                                              std::optional<int64_t> /*asked*/) const {
    return std::nullopt;
  }

  // Whether something other than the finalizers in its metadata keeps a deleted object.
  virtual bool IsHeld(const T& /*object*/) const { return false; }

  const Message& prototype() const final { return T::default_instance(); }
  void DefaultAny(Message& object) const final { Default(static_cast<T&>(object)); }
  absl::Status FurnishAny(Message& object, Context& context) const final {
    return Furnish(static_cast<T&>(object), context);
  }
  absl::Status AdmitAny(Message& object, const Message* old, Context& context) const final {
    return Admit(static_cast<T&>(object), static_cast<const T*>(old), context);
  }
  void ValidateAny(const Message& object, const Message* old, const Context& context,
                   const Path& at) const final {
    Validate(static_cast<const T&>(object), static_cast<const T*>(old), context, at);
  }
  absl::Status ApproveAny(const Message& object, const Message* old, Context& context) const final {
    return Approve(static_cast<const T&>(object), static_cast<const T*>(old), context);
  }
  absl::Status AdmitDeletionAny(Message& object) const final {
    return AdmitDeletion(static_cast<T&>(object));
  }
  std::optional<int64_t> GraceSecondsAny(const Message& object,
                                         std::optional<int64_t> asked) const final {
    return GraceSeconds(static_cast<const T&>(object), asked);
  }
  bool IsHeldAny(const Message& object) const final {
    return IsHeld(static_cast<const T&>(object));
  }
};

template <typename T>
const Rules& Shared() {
  static const T kRules;
  return kRules;
}

// Gives a string field its default.
inline void Fill(std::string* field, std::string_view value) {
  if (field->empty()) field->assign(value);
}

}  // namespace muster
