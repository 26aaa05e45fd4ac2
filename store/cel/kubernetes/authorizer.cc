// `authorizer.group('').resource('pods').check('create').allowed()`.
#include "store/access/access.h"
#include "store/base/text.h"
#include "store/cel/kubernetes/library.h"

namespace muster::cel {
namespace {

// A question that each step of a chain adds to. Its type tells which steps may follow.
class Question final : public Opaque {
 public:
  std::string_view type_name() const override { return type; }

  std::string_view type;
  const State* state = nullptr;
  std::shared_ptr<const User> user;
  std::string group;
  std::string resource;
  std::string subresource;
  std::string namespace_name;
  std::string name;
  std::string path;
  bool is_allowed = false;
};

const Question& QuestionIn(const Value& value) {
  return static_cast<const Question&>(value.opaque());
}

template <typename Edit>
Value Next(Question question, std::string_view type, Edit edit) {
  question.type = type;
  edit(question);
  return std::shared_ptr<const Opaque>(std::make_shared<Question>(std::move(question)));
}

Value Check(Call call) {
  constexpr int64_t kCost = 10'000 * Meter::kStep;
  if (!call.meter.Charge(kCost)) return Value::OutOfBudget();
  return Next(QuestionIn(call[0]), "Decision", [&](Question& it) {
    it.is_allowed = it.user == nullptr || Allows(*it.state, *it.user,
                                                 {.verb = call[1].text(),
                                                  .group = it.group,
                                                  .resource = it.resource,
                                                  .subresource = it.subresource,
                                                  .namespace_name = it.namespace_name,
                                                  .name = it.name,
                                                  .path = it.path});
  });
}

// As in Kubernetes, the account is not in the group system:authenticated here.
Value AsAccount(Call call) {
  return Next(QuestionIn(call[0]), "Authorizer", [&](Question& it) {
    it.user = std::make_shared<User>(
        User{Concat(kServiceAccountPrefix, call[1].text(), ":", call[2].text()),
             AccountGroups(call[1].text())});
  });
}

}  // namespace

Value AuthorizerOf(const State& state, const User* user) {
  return Next({}, "Authorizer", [&](Question& it) {
    it.state = &state;
    it.user = {std::shared_ptr<void>(), user};
  });
}

Value ResourceCheckOf(const State& state, const User* user, const Access& access) {
  return Next(QuestionIn(AuthorizerOf(state, user)), "ResourceCheck", [&](Question& it) {
    it.group = access.group;
    it.resource = access.resource;
    it.subresource = access.subresource;
    it.namespace_name = access.namespace_name;
    it.name = access.name;
  });
}

void AddAuthorizer(Library& library) {
  const auto add_step = [&](std::string_view from, std::string_view name, std::string_view to,
                            std::string Question::*part) {
    library.Add(Concat(from, ":", name, "(string) ", to), [to, part](Call call) {
      constexpr size_t kLongest = 1024;
      call.meter.Charge(100 * Meter::kStep);
      if (call[1].text().size() > kLongest)
        return Value::Error("the text is too long to be authorised");
      return Next(QuestionIn(call[0]), to, [&](Question& it) {
        if (part != nullptr) it.*part = call[1].text();
      });
    });
  };
  add_step("Authorizer", "path", "PathCheck", &Question::path);
  add_step("Authorizer", "group", "GroupCheck", &Question::group);
  add_step("GroupCheck", "resource", "ResourceCheck", &Question::resource);
  add_step("ResourceCheck", "subresource", "ResourceCheck", &Question::subresource);
  add_step("ResourceCheck", "namespace", "ResourceCheck", &Question::namespace_name);
  add_step("ResourceCheck", "name", "ResourceCheck", &Question::name);
  // No role depends on these.
  add_step("ResourceCheck", "fieldSelector", "ResourceCheck", nullptr);
  add_step("ResourceCheck", "labelSelector", "ResourceCheck", nullptr);
  library.Add("Authorizer:serviceAccount(string,string) Authorizer", AsAccount);
  library.Add("PathCheck:check(string) Decision; ResourceCheck:check(string) Decision", Check);
  library.Add("Decision:allowed() bool", [](Call call) { return QuestionIn(call[0]).is_allowed; });
  library.Add("Decision:errored() bool", [](Call) { return false; });
  library.Add("Decision:reason() string; Decision:error() string",
              [](Call) { return std::string(); });
}

}  // namespace muster::cel
