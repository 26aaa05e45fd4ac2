#include "cmd/server/identity.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>

#include "cmd/server/api_address.h"
#include "cmd/server/instance.h"
#include "store/base/bell.h"
#include "store/base/text.h"
#include "store/extend/api_services.h"
#include "store/value/names.h"
#include "store/value/web_url.h"

namespace muster {
namespace {

std::vector<std::string> ServerNames(const ServeOptions& options, const Listener& listener,
                                     const ApiAddress& address) {
  std::vector<std::string> names = {"localhost",
                                    "127.0.0.1",
                                    "::1",
                                    std::string(Cut(listener.host(), '%').first),
                                    address.cluster_ip,
                                    "kubernetes",
                                    "kubernetes.default",
                                    std::string(kPeerName),
                                    "kubernetes.default.svc.cluster.local"};
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  if (const std::string name = Lower(host.data()); CheckDnsSubdomain(name).empty())
    names.push_back(name);
  if (!address.ip.empty()) names.push_back(address.ip);
  if (!options.advertise_address.empty()) names.push_back(options.advertise_address);
  names.insert(names.end(), options.more_names.begin(), options.more_names.end());
  return names;
}

// With no `host`, that of the listener.
std::string UrlOf(const Listener& listener, std::string host = "") {
  if (host.empty()) {
    host = listener.host() == "0.0.0.0" ? "127.0.0.1"
           : listener.host() == "::"    ? "::1"
                                        : listener.host();
  }
  return "https://" + WebUrl{.host = host, .port = std::to_string(listener.port())}.Authority();
}

}  // namespace

absl::StatusOr<std::unique_ptr<ServerIdentity>> ServerIdentity::Load(const DataFolder& folder,
                                                                     Listener listener,
                                                                     const ServeOptions& options) {
  ASSIGN_OR_RETURN(Authority authority, Authority::LoadOrCreate(folder.pki()));
  ASSIGN_OR_RETURN(TokenKey key, TokenKey::LoadOrCreate(folder.pki()));
  return std::unique_ptr<ServerIdentity>(new ServerIdentity(folder, std::move(listener), options,
                                                            std::move(authority), std::move(key)));
}

ServerIdentity::ServerIdentity(const DataFolder& folder, Listener listener,
                               const ServeOptions& options, Authority authority, TokenKey key)
    : kubeconfig_(DataFolder::KubeconfigIn(folder.path())),
      listener_(std::move(listener)),
      api_address_(FindApiAddress(options, listener_)),
      url_(UrlOf(listener_)),
      advertised_url_(UrlOf(listener_, options.advertise_address.empty()
                                           ? api_address_.ip
                                           : options.advertise_address)),
      names_(ServerNames(options, listener_, api_address_)),
      authority_(std::move(authority)),
      token_key_(std::make_shared<const TokenKey>(std::move(key))),
      tls_(authority_, authority_.IssueForServer(names_)),
      kubelet_tls_(authority_, ForKubelets(), TlsContext::Side::kClient),
      extension_tls_(authority_, ForExtensions(), TlsContext::Side::kClient),
      renewal_(std::bind_front(&ServerIdentity::KeepRenewing, this)) {}

Credentials ServerIdentity::ForKubelets() const {
  return authority_.IssueForClient({.name = std::string(kKubeletClientName)});
}

Credentials ServerIdentity::ForExtensions() const {
  return authority_.IssueForClient({.name = std::string(kAggregatorName)});
}

PeerAccess ServerIdentity::ForPeers() const {
  const std::scoped_lock lock(peer_mutex_);
  if (!peer_access_) {
    const Credentials own =
        authority_.IssueForClient({std::string(kPeerUser), {std::string(kMastersGroup)}});
    peer_access_ = {authority_.CertificatePem(), own.CertificatePem(), own.KeyPem()};
  }
  return *peer_access_;
}

absl::Status ServerIdentity::WriteKubeconfig() const {
  return ReplaceFile(kubeconfig_, authority_.Kubeconfig(url_, Administrator()));
}

// Certificates last a year, so many renewals may fail before one is missed.
void ServerIdentity::KeepRenewing(const std::stop_token& stop) {
  for (Bell timer; timer.Await(stop, std::chrono::weeks(1)), !stop.stop_requested();) {
    absl::Status status = tls_.Replace(authority_, authority_.IssueForServer(names_));
    status.Update(kubelet_tls_.Replace(authority_, ForKubelets()));
    status.Update(extension_tls_.Replace(authority_, ForExtensions()));
    status.Update(WriteKubeconfig());
    if (!status.ok()) spdlog::warn("cannot renew the certificates: {}", MessageOf(status));
    const std::scoped_lock lock(peer_mutex_);
    peer_access_.reset();
  }
}

}  // namespace muster
