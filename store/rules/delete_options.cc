#include "store/rules/delete_options.h"

#include "store/schema/proto/meta_v1.pb.h"

namespace muster {

DeleteOptions DeleteOptions::Read(const metav1::DeleteOptions& sent, const Path& at) {
  DeleteOptions options{.uid = sent.preconditions().uid(),
                        .resource_version = sent.preconditions().resource_version()};
  if (sent.has_grace_period_seconds()) options.grace_seconds = sent.grace_period_seconds();
  for (const std::string& mode : sent.dry_run())
    options.dry_run |= at["dryRun"].OneOf(mode, {"All"});
  if (sent.has_orphan_dependents())
    options.propagation =
        sent.orphan_dependents() ? Propagation::kOrphan : Propagation::kBackground;
  if (!sent.has_propagation_policy()) return options;
  const std::string& policy = sent.propagation_policy();
  if (sent.has_orphan_dependents())
    at["propagationPolicy"].Invalid(policy,
                                    "orphanDependents and propagationPolicy cannot both be set");
  at["propagationPolicy"].OneOf(policy, {"Foreground", "Background", "Orphan"});
  options.propagation = policy == "Foreground" ? Propagation::kForeground
                        : policy == "Orphan"   ? Propagation::kOrphan
                                               : Propagation::kBackground;
  return options;
}

}  // namespace muster
