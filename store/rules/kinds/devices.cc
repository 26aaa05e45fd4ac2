// Dynamic resource allocation: classes of devices, claims on them, and what drivers offer.
// Selectors are kept for the scheduler, which compiles them. Alpha fields are dropped.
#include "store/base/string_map.h"
#include "store/base/text.h"
#include "store/codec/json_text.h"
#include "store/codec/protobuf.h"
#include "store/rules/catalog.h"
#include "store/rules/kinds.h"
#include "store/rules/metadata.h"
#include "store/rules/pod/validate_parts.h"
#include "store/schema/proto/resource_v1.pb.h"

namespace muster {
namespace {

using resourcev1::DeviceClaim;
using resourcev1::DeviceClass;
using resourcev1::ResourceClaim;
using resourcev1::ResourceClaimTemplate;
using resourcev1::ResourceSlice;

constexpr int kMostItems = 32;
constexpr size_t kMostTextBytes = 10 << 10;
constexpr std::string_view kAdminLabel = "resource.kubernetes.io/admin-access";

void ValidateDriver(const std::string& name, const Path& at) {
  at.PresentAndMatches(CheckDnsSubdomain, Lower(name));
  if (name.size() > 63) at.TooLong(63);
}

void ValidatePool(const std::string& name, const Path& at) {
  at.Present(name);
  if (name.size() > 253) at.TooLong(253);
  for (const std::string_view part : Split(name, '/')) at.Matches(CheckDnsSubdomain, part);
}

// "model" or "example.com/model".
std::string_view CheckAttributeName(std::string_view name) {
  if (Has(name, "/")) {
    const auto [domain, rest] = Cut(name, '/');
    if (const std::string_view problem = CheckDnsSubdomain(Lower(domain)); !problem.empty())
      return problem;
    name = rest;
  }
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool is_identifier =
      !name.empty() && (name[0] < '0' || name[0] > '9') && std::ranges::all_of(name, is_word);
  return is_identifier && name.size() <= 32 ? ""
                                            : "must be a C identifier of at most 32 characters";
}

void ValidateSelectors(const Repeated<resourcev1::DeviceSelector>& selectors, const Path& at) {
  at.FewEnough(selectors.size(), kMostItems);
  at.Each(selectors, [](const resourcev1::DeviceSelector& selector, const Path& here) {
    if (!selector.has_cel()) return here["cel"].Required();
    here["cel.expression"].Present(selector.cel().expression());
    if (selector.cel().expression().size() > kMostTextBytes)
      here["cel.expression"].TooLong(kMostTextBytes);
  });
}

template <typename Config>
void ValidateConfigs(const Repeated<Config>& configs, const Path& at) {
  at.FewEnough(configs.size(), kMostItems);
  at.Each(configs, [](const Config& config, const Path& here) {
    if (!config.configuration().has_opaque()) return here["opaque"].Required();
    const auto& opaque = config.configuration().opaque();
    ValidateDriver(opaque.driver(), here["opaque.driver"]);
    const std::string& parameters = opaque.parameters().raw();
    const Path parameters_at = here["opaque.parameters"];
    if (parameters.size() > kMostTextBytes) return parameters_at.TooLong(kMostTextBytes);
    if (parameters_at.Present(parameters) && !ParseJson(parameters).value_or(Json()).is_object())
      parameters_at.Invalid("must be a JSON object");
  });
}

template <typename Request>
void DefaultRequest(Request& request) {
  Fill(request.mutable_allocation_mode(), "ExactCount");
  if (request.allocation_mode() == "ExactCount" && request.count() == 0) request.set_count(1);
  request.clear_tolerations();
  request.clear_capacity();
}

void DefaultClaim(DeviceClaim& claim) {
  for (resourcev1::DeviceRequest& request : *claim.mutable_requests()) {
    if (request.has_exactly()) DefaultRequest(*request.mutable_exactly());
    for (auto& choice : *request.mutable_first_available()) DefaultRequest(choice);
  }
  for (auto& constraint : *claim.mutable_constraints()) constraint.clear_distinct_attribute();
}

template <typename Request>
void ValidateRequest(const Request& request, const Path& at) {
  at["deviceClassName"].PresentAndMatches(CheckDnsSubdomain, request.device_class_name());
  ValidateSelectors(request.selectors(), at["selectors"]);
  if (!at["allocationMode"].OneOf(request.allocation_mode(), {"All", "ExactCount"})) return;
  if (request.allocation_mode() == "ExactCount") {
    at["count"].AtLeast(request.count(), 1);
  } else if (request.count() != 0) {
    at["count"].Invalid(request.count(), "must not be specified when allocationMode is 'All'");
  }
}

// The names by which other parts of a claim refer to its requests.
StringSet RequestNames(const DeviceClaim& claim) {
  StringSet names;
  for (const resourcev1::DeviceRequest& request : claim.requests()) {
    const std::string_view name = Shortened(request.name(), 64);  // Longer ones are refused.
    names.emplace(name);
    for (const auto& choice : request.first_available())
      names.insert(Concat(name, "/", choice.name()));
  }
  return names;
}

void ValidateRequestName(const std::string& name, const StringSet& names, const Path& at) {
  if (!names.contains(name)) at.Invalid(name, "must be the name of a request in the claim");
}

void ValidateClaim(const DeviceClaim& claim, const Path& at) {
  ViewSet seen;
  at["requests"].FewEnough(claim.requests_size(), kMostItems);
  at["requests"].Each(claim.requests(), [&](const resourcev1::DeviceRequest& request,
                                            const Path& here) {
    here["name"].Matches(CheckDnsLabel, request.name());
    here["name"].Unique(seen, request.name());
    if (request.has_exactly() != request.first_available().empty()) {
      constexpr std::string_view kWhy = "exactly one of `exactly` or `firstAvailable` is required";
      return request.has_exactly() ? here.Invalid(kWhy) : here.Required(kWhy);
    }
    if (request.has_exactly()) return ValidateRequest(request.exactly(), here["exactly"]);
    ViewSet choices;
    here["firstAvailable"].FewEnough(request.first_available_size(), 8);
    here["firstAvailable"].Each(request.first_available(),
                                [&](const auto& choice, const Path& item) {
                                  item["name"].Matches(CheckDnsLabel, choice.name());
                                  item["name"].Unique(choices, choice.name());
                                  ValidateRequest(choice, item);
                                });
  });
  const StringSet names = RequestNames(claim);
  const auto check_requests = [&](const auto& part, const Path& here) {
    here["requests"].Each(part.requests(), [&](const std::string& name, const Path& item) {
      ValidateRequestName(name, names, item);
    });
  };
  at["constraints"].FewEnough(claim.constraints_size(), kMostItems);
  at["constraints"].Each(claim.constraints(), [&](const auto& constraint, const Path& here) {
    check_requests(constraint, here);
    const std::string& attribute = constraint.match_attribute();
    if (here["matchAttribute"].PresentAndMatches(CheckAttributeName, attribute) &&
        !Has(attribute, "/"))
      here["matchAttribute"].Invalid(attribute, "must include a domain");
  });
  at["config"].Each(claim.config(), check_requests);
  ValidateConfigs(claim.config(), at["config"]);
}

// Admin access reaches devices that others are using, so a namespace must be marked for it.
template <typename T>
absl::Status ApproveAdminAccess(const T& object, bool is_wanted, std::string_view field,
                                Context& context) {
  if (!is_wanted) return absl::OkStatus();
  const ObjectPtr& space =
      context.Get(KeyOf<corev1::Namespace>("", object.metadata().namespace_()));
  if (space != nullptr &&
      LabelOf(Parse<corev1::Namespace>(space->bytes).metadata().labels(), kAdminLabel) == "true")
    return absl::OkStatus();
  std::vector<Cause> causes;
  Path{causes}[field].Forbidden(Concat("admin access to devices requires the `", kAdminLabel,
                                       ": true` label on the containing namespace"));
  return Invalid({"resource.k8s.io", TypeOf<T>().name, object.metadata().name()}, causes);
}

template <typename T>
absl::Status ApproveRequests(const T& object, const DeviceClaim& claim, Context& context) {
  const auto& requests = claim.requests();
  const auto admin = std::ranges::find_if(
      requests, [](const auto& each) { return each.exactly().admin_access(); });
  return ApproveAdminAccess(
      object, admin != requests.end(),
      fmt::format("spec.devices.requests[{}].adminAccess", admin - requests.begin()), context);
}

template <typename Device>
std::string IdentityOf(const Device& device) {
  return Concat(device.driver(), "/", device.pool(), "/", device.device());
}

void ValidateClaimStatus(const ResourceClaim& claim, const resourcev1::ResourceClaimStatus& old,
                         const Path& at) {
  const resourcev1::ResourceClaimStatus& status = claim.status();
  ViewSet users;
  at["reservedFor"].FewEnough(status.reserved_for_size(), 256);
  at["reservedFor"].Each(status.reserved_for(), [&](const auto& user, const Path& here) {
    here["resource"].Present(user.resource());
    here["name"].Present(user.name());
    if (here["uid"].Present(user.uid())) here.Unique(users, user.uid());
  });
  if (!users.empty() && !status.has_allocation())
    at["reservedFor"].Forbidden("may not be specified when `allocated` is not set");
  for (const auto& user : old.reserved_for()) users.erase(user.uid());
  if (claim.metadata().has_deletion_timestamp() && !users.empty())
    at["reservedFor"].Forbidden("new entries may not be added while the claim is being deleted");

  if (status.has_allocation() && old.has_allocation())
    at["allocation"].Immutable(Equivalent(status.allocation(), old.allocation()));
  if (status.allocation().has_node_selector())
    ValidateNodeTerms(status.allocation().node_selector(), at["allocation.nodeSelector"]);
  const auto& results = status.allocation().devices().results();
  const StringSet names = RequestNames(claim.spec().devices());
  StringSet allocated;
  at["allocation.devices.results"].FewEnough(results.size(), kMostItems);
  at["allocation.devices.results"].Each(results, [&](const auto& result, const Path& here) {
    ValidateRequestName(result.request(), names, here["request"]);
    ValidateDriver(result.driver(), here["driver"]);
    ValidatePool(result.pool(), here["pool"]);
    here["device"].Matches(CheckDnsLabel, result.device());
    allocated.insert(IdentityOf(result));
  });
  at["devices"].Each(status.devices(), [&](const auto& device, const Path& here) {
    if (!allocated.contains(IdentityOf(device)))
      here.Invalid(IdentityOf(device), "must be an allocated device in the claim");
  });
}

class ForDeviceClasses final : public KindRules<DeviceClass> {
 public:
  ForDeviceClasses() : KindRules({.has_generation = true, .delete_returns_object = true}) {}

 private:
  void Default(DeviceClass& object) const override {
    object.mutable_spec()->clear_extended_resource_name();
  }

  void Validate(const DeviceClass& object, const DeviceClass* /*old*/, const Context& /*context*/,
                const Path& at) const override {
    ValidateSelectors(object.spec().selectors(), at["spec.selectors"]);
    ValidateConfigs(object.spec().config(), at["spec.config"]);
  }
};

class ForClaims final : public KindRules<ResourceClaim> {
 public:
  ForClaims() : KindRules({.delete_returns_object = true}) {}

 private:
  void Default(ResourceClaim& claim) const override {
    DefaultClaim(*claim.mutable_spec()->mutable_devices());
  }

  // What drivers reported of the devices goes when the devices do.
  absl::Status Admit(ResourceClaim& claim, const ResourceClaim* old,
                     Context& /*context*/) const override {
    if (old != nullptr && old->status().has_allocation() && !claim.status().has_allocation())
      claim.mutable_status()->clear_devices();
    return absl::OkStatus();
  }

  void Validate(const ResourceClaim& claim, const ResourceClaim* old, const Context& context,
                const Path& at) const override {
    if (old == nullptr) return ValidateClaim(claim.spec().devices(), at["spec.devices"]);
    at["spec"].Immutable(Equivalent(claim.spec(), old->spec()));
    if (context.subresource() == "status") ValidateClaimStatus(claim, old->status(), at["status"]);
  }

  absl::Status Approve(const ResourceClaim& claim, const ResourceClaim* old,
                       Context& context) const override {
    if (old == nullptr) return ApproveRequests(claim, claim.spec().devices(), context);
    const bool grants_admin =
        !old->status().has_allocation() &&
        std::ranges::any_of(claim.status().allocation().devices().results(),
                            &resourcev1::DeviceRequestAllocationResult::admin_access);
    return ApproveAdminAccess(claim, grants_admin, "status.allocation.devices.results", context);
  }
};

class ForClaimTemplates final : public KindRules<ResourceClaimTemplate> {
 public:
  ForClaimTemplates() : KindRules({.delete_returns_object = true}) {}

 private:
  void Default(ResourceClaimTemplate& object) const override {
    DefaultClaim(*object.mutable_spec()->mutable_spec()->mutable_devices());
  }

  void Validate(const ResourceClaimTemplate& object, const ResourceClaimTemplate* old,
                const Context& /*context*/, const Path& at) const override {
    if (old != nullptr) return void(at["spec"].Immutable(Equivalent(object.spec(), old->spec())));
    ValidateLabels(object.spec().metadata().labels(), at["spec.metadata.labels"]);
    ValidateAnnotations(object.spec().metadata().annotations(), at["spec.metadata.annotations"]);
    ValidateClaim(object.spec().spec().devices(), at["spec.spec.devices"]);
  }

  absl::Status Approve(const ResourceClaimTemplate& object, const ResourceClaimTemplate* old,
                       Context& context) const override {
    return old == nullptr ? ApproveRequests(object, object.spec().spec().devices(), context)
                          : absl::OkStatus();
  }
};

class ForSlices final : public KindRules<ResourceSlice> {
 public:
  ForSlices() : KindRules({.has_generation = true, .delete_returns_object = true}) {}

 private:
  void Default(ResourceSlice& slice) const override {
    slice.mutable_spec()->clear_per_device_node_selection();
    slice.mutable_spec()->clear_shared_counters();
    for (resourcev1::Device& device : *slice.mutable_spec()->mutable_devices()) {
      resourcev1::Device stable;
      stable.set_name(device.name());
      *stable.mutable_attributes() = device.attributes();
      *stable.mutable_capacity() = device.capacity();
      for (auto& entry : *stable.mutable_capacity()) entry.mutable_value()->clear_request_policy();
      device = std::move(stable);
    }
  }

  void Validate(const ResourceSlice& slice, const ResourceSlice* old, const Context& /*context*/,
                const Path& root) const override {
    const auto& spec = slice.spec();
    const Path at = root["spec"];
    ValidateDriver(spec.driver(), at["driver"]);
    ValidatePool(spec.pool().name(), at["pool.name"]);
    at["pool.generation"].AtLeast(spec.pool().generation(), 0);
    at["pool.resourceSliceCount"].AtLeast(spec.pool().resource_slice_count(), 1);
    ValidateNodes(spec, at);
    ViewSet names;
    at["devices"].FewEnough(spec.devices_size(), 128);
    at["devices"].Each(spec.devices(), [&](const resourcev1::Device& device, const Path& here) {
      here["name"].Unique(names, device.name());
      ValidateDevice(device, here);
    });
    if (old == nullptr) return;
    at["driver"].Immutable(spec.driver() == old->spec().driver());
    at["pool.name"].Immutable(spec.pool().name() == old->spec().pool().name());
    at["nodeName"].Immutable(spec.node_name() == old->spec().node_name());
  }

  static void ValidateNodes(const resourcev1::ResourceSliceSpec& spec, const Path& at) {
    constexpr std::string_view kWhy =
        "exactly one of `nodeName`, `nodeSelector` and `allNodes` is required";
    const auto ways = std::ranges::count(
        std::array{!spec.node_name().empty(), spec.has_node_selector(), spec.all_nodes()}, true);
    if (ways != 1) ways == 0 ? at.Required(kWhy) : at.Invalid(kWhy);
    if (spec.has_node_name()) at["nodeName"].Matches(CheckDnsSubdomain, spec.node_name());
    if (spec.has_all_nodes() && !spec.all_nodes())
      at["allNodes"].Invalid("must be either unset or true");
    if (!spec.has_node_selector()) return;
    ValidateNodeTerms(spec.node_selector(), at["nodeSelector"]);
    if (spec.node_selector().node_selector_terms_size() != 1)
      at["nodeSelector.nodeSelectorTerms"].Invalid("must have exactly one node selector term");
  }

  static void ValidateDevice(const resourcev1::Device& device, const Path& at) {
    at["name"].Matches(CheckDnsLabel, device.name());
    if (device.attributes_size() + device.capacity_size() > kMostItems)
      at.Invalid("the total number of attributes and capacities must not exceed 32");
    for (const auto& entry : device.capacity())
      at["capacity"].Key(entry.key()).Matches(CheckAttributeName, entry.key());
    const Path attributes = at["attributes"];
    for (const auto& entry : device.attributes()) {
      const resourcev1::DeviceAttribute& value = entry.value();
      const Path here = attributes.Key(entry.key());
      here.Matches(CheckAttributeName, entry.key());
      constexpr std::string_view kWhy = "exactly one value must be specified";
      const auto values = std::ranges::count(
          std::array{value.has_int_(), value.has_bool_(), value.has_string(), value.has_version()},
          true);
      if (values != 1) values == 0 ? here.Required(kWhy) : here.Invalid(kWhy);
      if (value.string().size() > 64) here["string"].TooLong(64);
      if (value.version().size() > 64) here["version"].TooLong(64);
    }
  }
};

}  // namespace

const Rules& DeviceClassRules() { return Shared<ForDeviceClasses>(); }
const Rules& ResourceClaimRules() { return Shared<ForClaims>(); }
const Rules& ResourceClaimTemplateRules() { return Shared<ForClaimTemplates>(); }
const Rules& ResourceSliceRules() { return Shared<ForSlices>(); }

}  // namespace muster
