#include "apiserver/net/tls.h"

#include <gtest/gtest.h>
#include <openssl/ssl.h>

#include "support.h"

namespace muster {
namespace {

TEST(TlsTest, NewSessionsGetTheRenewedCertificate) {
  const ScratchFolder folder;
  const Authority authority = Authority::LoadOrCreate(folder.path() / "pki").value();
  const Credentials first = authority.IssueForServer({"localhost"});
  const Credentials second = authority.IssueForServer({"localhost"});
  TlsContext context(authority, first);
  const Owned<SSL> before = context.NewSession();
  ASSERT_TRUE(context.Replace(authority, second).ok());
  EXPECT_EQ(X509_cmp(SSL_get_certificate(before.get()), first.certificate.get()), 0);
  EXPECT_EQ(X509_cmp(SSL_get_certificate(context.NewSession().get()), second.certificate.get()), 0);
}

}  // namespace
}  // namespace muster
