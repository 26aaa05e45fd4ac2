#include "cmd/server/bootstrap.h"

#include "support.h"

namespace muster {
namespace {

constexpr std::string_view kSystemRoles = "roles.rbac.authorization.k8s.io/kube-system/";

class BootstrapTest : public testing::Test {
 protected:
  absl::Status Start() {
    ASSIGN_OR_RETURN(const Settled settled, Bootstrap(cluster_.state(), {}, false, std::nullopt));
    for (const Event& event : settled.events) cluster_.core().Inject(event.type, *event.object);
    return absl::OkStatus();
  }

  std::vector<ObjectPtr> Roles() const { return cluster_.state().List(std::string(kSystemRoles)); }

  TestCluster cluster_;
};

TEST_F(BootstrapTest, AFullQuotaOfRolesDoesNotStopAStart) {
  ASSERT_EQ(Start(), absl::OkStatus());
  const std::vector<ObjectPtr> roles = Roles();
  ASSERT_FALSE(roles.empty());
  cluster_.Create(
      "{kind: ResourceQuota, metadata: {name: full, namespace: kube-system}, "
      "spec: {hard: {count/roles.rbac.authorization.k8s.io: '0'}}}");
  EXPECT_EQ(Start(), absl::OkStatus());

  cluster_.Delete(roles.front()->key);
  EXPECT_EQ(Start(), absl::OkStatus());
  EXPECT_EQ(Roles().size(), roles.size() - 1);

  cluster_.Delete("resourcequotas/kube-system/full");
  EXPECT_EQ(Start(), absl::OkStatus());
  EXPECT_EQ(Roles().size(), roles.size());
}

}  // namespace
}  // namespace muster
