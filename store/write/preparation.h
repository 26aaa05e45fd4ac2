// The steps of Prepare, shared by its files.
#pragma once

#include <google/protobuf/arena.h>

#include <array>

#include "store/extend/session.h"
#include "store/patch/managers.h"
#include "store/write/prepare.h"

namespace muster {

class Preparation {
 public:
  Preparation(const Request& request, Context& context, Prepared& prepared);

  absl::StatusOr<Outcome> Run();

  bool is_dry_run() const { return is_dry_run_; }

 private:
  // creation.cc
  absl::StatusOr<Outcome> Create(std::string_view sent);
  absl::Status MutateNew(Message& object);
  void GenerateName(metav1::ObjectMeta& metadata);
  absl::Status AdmitToNamespace(std::string_view name);
  void ResetServerFields(metav1::ObjectMeta& metadata) const;

  // update.cc
  absl::StatusOr<Outcome> Update(const Object& old, std::string_view sent);
  absl::StatusOr<Outcome> Act(const Object& old, std::string bytes, std::string_view sent);
  absl::Status MutateChanged(Message& object, const Object& old);
  absl::StatusOr<std::string> Merge(const Object& old, std::string_view sent);
  static void KeepServerFields(metav1::ObjectMeta& metadata, const metav1::ObjectMeta& old);

  // ownership.cc
  static void ChooseManagedFields(ManagedFields& sent, const ManagedFields& old, bool may_replace);
  absl::Status TrackOwnership(std::string_view before, Message& object);
  // Takes the entries that are in other versions out of `entries`, and brings them up to date.
  absl::StatusOr<ManagedFields> TrackOtherVersions(std::string_view before, std::string_view after,
                                                   ManagedFields& entries);
  Manager manager() const;

  // extensions.cc. Objects are encoded as the request's type, and are empty if there is none.
  ExtensionSession session() const {
    return {request_, context_, prepared_.dialogue.get(), is_dry_run_};
  }
  bool IsExtended();
  bool MeetsWebhooks();
  // Returns nothing if no webhook has changed it.
  absl::StatusOr<std::optional<std::string>> Mutate(std::string_view operation,
                                                    const std::string& object, std::string old);
  absl::Status Review(std::string_view operation, std::string object, std::string old);
  // Both of those.
  absl::StatusOr<std::string> Extend(std::string_view operation, std::string object,
                                     const std::string& old);
  // From an object as it is stored to the version of the request, and back.
  absl::StatusOr<ObjectPtr> Shown(const ObjectPtr& stored);
  absl::StatusOr<std::string> Stored(std::string bytes);
  bool LacksViews() const;

  // patching.cc. `old` is nullptr if an apply creates the object.
  absl::StatusOr<std::string> Patched(const Object* old);
  absl::StatusOr<Json> Applied(const Object* old, Json live);

  // deletion.cc
  absl::StatusOr<Outcome> Delete(const Object& old, const DeleteOptions& options);
  bool MayVanish(Message& object) const;

  // prepare.cc
  absl::Status CheckAddress(std::string_view sent) const;
  absl::Status CheckPreconditions(const Object& old, std::string_view uid,
                                  std::string_view version) const;
  absl::Status Restrict(std::string_view name, const Message* object) const;
  absl::Status Validate(Message& object, Message* old);
  absl::Status Conclude(Message& object, Message* old);
  static void ClearServerFields(metav1::ObjectMeta& metadata);
  std::string WithoutStatus(std::string_view object) const;
  // The message lives as long as this object.
  Message& Load(std::string_view bytes);
  // It takes bytes of the resource's own type, and returns the object as it is stored.
  absl::StatusOr<ObjectPtr> Record(EventType type, std::string key, std::string bytes);

  const Request& request_;
  const Resource& resource_;
  const Rules& rules_;
  Context& context_;
  Prepared& prepared_;
  ObjectPtr stored_;  // Before the write.
  ObjectPtr shown_;   // The same in the version of the request.
  std::optional<bool> is_extended_;
  bool is_dry_run_;
  std::optional<Claim> claim_;  // Of an apply.

  alignas(8) std::array<char, 16384> first_block_;  // Most objects need no other memory.
  google::protobuf::Arena arena_;
};

}  // namespace muster
