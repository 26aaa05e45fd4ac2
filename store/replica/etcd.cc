#include "store/replica/etcd.h"

#include <google/protobuf/message_lite.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <openssl/pem.h>

#include <atomic>
#include <thread>

#include "store/base/files.h"
#include "store/base/text.h"

namespace muster {
namespace {

using namespace std::chrono_literals;
using Steady = std::chrono::steady_clock;

// A member that is frozen must be left well within a lease.
constexpr Duration kFirstAttempt = 500ms;

gpr_timespec After(Duration time) {
  return gpr_time_add(gpr_now(GPR_CLOCK_MONOTONIC),
                      gpr_time_from_micros(time.count(), GPR_TIMESPAN));
}

grpc::ByteBuffer Encode(const Etcd::Message& message) {
  const grpc::Slice slice(message.SerializeAsString());
  return {&slice, 1};
}

// One call, on a queue of its own.
struct Rpc {
  Rpc() { context.AddMetadata("hasleader", "true"); }  // So that a member that is cut off says so.
  Rpc(const Rpc&) = delete;
  Rpc& operator=(const Rpc&) = delete;
  ~Rpc() {
    queue.Shutdown();
    while (Await().has_value()) continue;
  }

  // Returns whether the next step went well, or nothing if it has not ended in time.
  std::optional<bool> Await(gpr_timespec deadline = gpr_inf_future(GPR_CLOCK_MONOTONIC)) {
    void* tag = nullptr;
    bool is_ok = false;
    return queue.AsyncNext(&tag, &is_ok, deadline) == grpc::CompletionQueue::GOT_EVENT
               ? std::optional(is_ok)
               : std::nullopt;
  }

  grpc::CompletionQueue queue;
  grpc::ClientContext context;
};

bool IsKeyOf(const std::string& key_pem, const std::string& certificate_pem) {
  const auto text = [](const std::string& pem) {
    return std::unique_ptr<BIO, decltype(&BIO_free)>(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  };
  std::string no_password;
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(text(key_pem).get(), nullptr, nullptr, no_password.data()),
      EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(
      PEM_read_bio_X509(text(certificate_pem).get(), nullptr, nullptr, nullptr), X509_free);
  return key != nullptr && certificate != nullptr &&
         X509_check_private_key(certificate.get(), key.get()) == 1;
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> TlsOf(const EtcdOptions& options) {
  if (options.certificate_file.empty() != options.key_file.empty())
    return BadInput("give both --etcd-certfile and --etcd-keyfile, or neither");
  grpc::SslCredentialsOptions tls;
  for (const auto& [path, pem] : {std::pair(&options.ca_file, &tls.pem_root_certs),
                                  {&options.certificate_file, &tls.pem_cert_chain},
                                  {&options.key_file, &tls.pem_private_key}}) {
    if (path->empty()) continue;
    ASSIGN_OR_RETURN(*pem, ReadTextFile(*path));
    if (!Has(*pem, "-----BEGIN ")) return BadInput("{} is not in PEM", *path);
  }
  if (!options.key_file.empty() && !IsKeyOf(tls.pem_private_key, tls.pem_cert_chain))
    return BadInput("--etcd-keyfile is not the key of --etcd-certfile");
  return grpc::SslCredentials(tls);
}

grpc::ChannelArguments Arguments() {
  constexpr int kRetryMillis = 200;
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, kRetryMillis);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, kRetryMillis);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 2000);  // It is the time to connect.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 5000);
  return arguments;
}

}  // namespace

struct Etcd::Members {
  std::vector<std::string> urls;
  std::vector<std::shared_ptr<grpc::Channel>> channels;
  bool uses_tls = false;
  std::atomic<bool> is_patient = false;
  std::atomic<bool> is_stopping = false;
  std::atomic<size_t> turn = 0;
};

Etcd::Etcd(std::unique_ptr<Members> members) : members_(std::move(members)) {}
Etcd::~Etcd() = default;

absl::StatusOr<std::unique_ptr<Etcd>> Etcd::Open(const EtcdOptions& options) {
  gpr_set_log_function([](gpr_log_func_args*) {});  // The same comes back as a call's error.
  ASSIGN_OR_RETURN(const auto tls, TlsOf(options));
  const bool wants_tls = !options.ca_file.empty() || !options.key_file.empty();
  auto members = std::make_unique<Members>();
  for (const std::string& url : options.servers) {
    std::string_view address = url;
    const bool is_plain = ConsumePrefix(address, "http://");
    const bool is_secure = ConsumePrefix(address, "https://") || (!is_plain && wants_tls);
    if (address.ends_with('/')) address.remove_suffix(1);
    if (Has(address, "/") || !Has(address, ":") ||
        !ParseInteger<uint16_t>(address.substr(address.rfind(':') + 1)))
      return BadInput("--etcd-servers: {} is not like https://HOST:PORT", Quoted(url));
    if (is_plain && wants_tls)
      return BadInput("--etcd-servers: {} must be https, since certificates are given",
                      Quoted(url));
    members->urls.push_back(url);
    members->uses_tls |= is_secure;
    members->channels.push_back(grpc::CreateCustomChannel(
        Concat("dns:///", address), is_secure ? tls : grpc::InsecureChannelCredentials(),
        Arguments()));
  }
  return std::unique_ptr<Etcd>(new Etcd(std::move(members)));
}

absl::Status Etcd::Call(std::string_view method, const Message& request, Message& response,
                        Duration patience) {
  const grpc::ByteBuffer sent = Encode(request);
  const Steady::time_point deadline = Steady::now() + patience;
  const size_t count = members_->channels.size();
  for (size_t attempts = 0;; ++attempts) {
    size_t turn = members_->turn;
    const auto left = std::chrono::ceil<Duration>(deadline - Steady::now());
    const std::shared_ptr<grpc::Channel>& channel = members_->channels[turn % count];
    // gRPC has no thread that would connect again while nobody waits for it.
    if (channel->GetState(true) == GRPC_CHANNEL_TRANSIENT_FAILURE)
      channel->WaitForConnected(After(50ms));
    Rpc rpc;
    // If all are slow, each round gives them longer.
    rpc.context.set_deadline(
        After(std::min<Duration>(left, kFirstAttempt * (1 + attempts / count))));
    const auto call = grpc::GenericStub(channel).PrepareUnaryCall(
        &rpc.context, Concat("/etcdserverpb.", method), sent, &rpc.queue);
    grpc::ByteBuffer received;
    grpc::Status status;
    call->StartCall();
    call->Finish(&received, &status, &rpc);
    rpc.Await();
    if (grpc::Slice whole; status.ok() && received.DumpToSingleSlice(&whole).ok() &&
                           response.ParseFromArray(whole.begin(), static_cast<int>(whole.size()))) {
      members_->is_patient = true;
      return absl::OkStatus();
    }
    // These three are answers. With any other code, another member may do better.
    const bool is_answer = status.error_code() == grpc::NOT_FOUND ||
                           status.error_code() == grpc::OUT_OF_RANGE ||
                           status.error_code() == grpc::INVALID_ARGUMENT;
    absl::Status error(
        is_answer ? static_cast<absl::StatusCode>(status.error_code())
                  : absl::StatusCode::kUnavailable,
        Concat("etcd at ", members_->urls[turn % count], ": ", status.error_message(),
               members_->uses_tls && !members_->is_patient
                   ? "; if it is up, check --etcd-cafile and --etcd-certfile"
                   : ""));
    if (is_answer) return error;
    members_->turn.compare_exchange_strong(turn, turn + 1);
    if (Steady::now() >= deadline) return error;
    if ((attempts + 1) % count != 0) continue;
    // One that has never answered is not in the middle of an election.
    if (!members_->is_patient || members_->is_stopping) return error;
    std::this_thread::sleep_for(25ms);
  }
}

void Etcd::Hurry() { members_->is_stopping = true; }

void Etcd::Watch(const Message& request, absl::FunctionRef<void()> hear,
                 absl::FunctionRef<bool()> goes_on) {
  const size_t turn = members_->turn;
  Rpc rpc;
  const auto stream = grpc::GenericStub(members_->channels[turn % members_->channels.size()])
                          .PrepareCall(&rpc.context, "/etcdserverpb.Watch/Watch", &rpc.queue);
  const auto finish_step = [&] {
    while (true) {
      if (members_->turn != turn || !goes_on()) rpc.context.TryCancel();
      if (const std::optional<bool> is_ok = rpc.Await(After(100ms))) return *is_ok;
    }
  };
  stream->StartCall(&rpc);
  if (finish_step()) {
    stream->Write(Encode(request), &rpc);
    grpc::ByteBuffer answer;
    for (; finish_step(); stream->Read(&answer, &rpc)) hear();
  }
  grpc::Status ignored;
  rpc.context.TryCancel();
  stream->Finish(&ignored, &rpc);
  rpc.Await();
}

}  // namespace muster
