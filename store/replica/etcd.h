#pragma once

#include <absl/functional/function_ref.h>

#include <memory>
#include <string>
#include <vector>

#include "store/base/status.h"
#include "store/base/time.h"

namespace google::protobuf {
class MessageLite;
}

namespace muster {

struct EtcdOptions {
  std::vector<std::string> servers;  // URLs. Without any, there are no replicas.
  std::string prefix = "/muster";
  // Paths. Without an authority, the system's are trusted.
  std::string ca_file;
  std::string certificate_file;
  std::string key_file;
};

// Talks to one member of an etcd cluster, and moves on to the next when that fails. Thread-safe.
class Etcd {
 public:
  using Message = google::protobuf::MessageLite;

  // It only checks the options; etcd need not be up.
  static absl::StatusOr<std::unique_ptr<Etcd>> Open(const EtcdOptions& options);

  Etcd(const Etcd&) = delete;
  Etcd& operator=(const Etcd&) = delete;
  ~Etcd();

  // `method` is such as "KV/Txn". It tries the members in turn until `patience` is used up, so the
  // request must be safe to repeat, and may have taken effect although it fails.
  absl::Status Call(std::string_view method, const Message& request, Message& response,
                    Duration patience);

  // From now on a call tries each member only once.
  void Hurry();

  // Calls `hear` for each answer, until the member fails or is left, or `goes_on` returns false.
  void Watch(const Message& request, absl::FunctionRef<void()> hear,
             absl::FunctionRef<bool()> goes_on);

 private:
  struct Members;

  explicit Etcd(std::unique_ptr<Members> members);

  const std::unique_ptr<Members> members_;
};

}  // namespace muster
