#pragma once

#include <mutex>
#include <thread>

#include "apiserver/net/listener.h"
#include "apiserver/pki/token_key.h"
#include "apiserver/proxy/proxy.h"
#include "apiserver/replica/relay.h"
#include "cmd/server/options.h"
#include "controller/network/network.h"
#include "store/log/data_folder.h"

namespace muster {

// A server's socket, names, keys and certificates, which it renews weekly. Thread-safe.
class ServerIdentity {
 public:
  // Makes the folder's keys if it has none.
  static absl::StatusOr<std::unique_ptr<ServerIdentity>> Load(const DataFolder& folder,
                                                              Listener listener,
                                                              const ServeOptions& options);

  const Listener& listener() const { return listener_; }
  uint16_t port() const { return static_cast<uint16_t>(listener_.port()); }
  const ApiAddress& api_address() const { return api_address_; }
  // For clients on this machine, and for other replicas.
  const std::string& url() const { return url_; }
  const std::string& advertised_url() const { return advertised_url_; }

  const Authority& authority() const { return authority_; }
  const std::shared_ptr<const TokenKey>& token_key() const { return token_key_; }
  const TlsContext& tls() const { return tls_; }
  ProxyTls proxy_tls() const { return {&kubelet_tls_, &extension_tls_}; }
  Credentials ForKubelets() const;
  Credentials ForExtensions() const;
  PeerAccess ForPeers() const;

  absl::Status WriteKubeconfig() const;

 private:
  ServerIdentity(const DataFolder& folder, Listener listener, const ServeOptions& options,
                 Authority authority, TokenKey key);

  void KeepRenewing(const std::stop_token& stop);

  const std::filesystem::path kubeconfig_;
  const Listener listener_;
  const ApiAddress api_address_;
  const std::string url_;
  const std::string advertised_url_;
  const std::vector<std::string> names_;
  const Authority authority_;
  const std::shared_ptr<const TokenKey> token_key_;
  TlsContext tls_;
  TlsContext kubelet_tls_;
  TlsContext extension_tls_;
  mutable std::mutex peer_mutex_;
  mutable std::optional<PeerAccess> peer_access_;
  std::jthread renewal_;
};

}  // namespace muster
