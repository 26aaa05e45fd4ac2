#include "apiserver/proxy/exchange.h"

#include <fcntl.h>

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include "apiserver/net/relayed_stream.h"
#include "apiserver/proxy/address_guard.h"
#include "apiserver/proxy/response_reader.h"
#include "store/value/api_error.h"

namespace muster {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;
using Executor = asio::io_context::executor_type;
using Progress = ResponseReader::Progress;
using Answer = std::function<void(absl::StatusOr<HttpResponse>)>;

constexpr Duration kMaxConnectTime = 10s;
constexpr Duration kMaxAnswerTime = 60s;
constexpr Duration kMaxLingerTime = 5s;
constexpr size_t kMaxWaitingBytes = BodyStream::kSliceBytes;  // In each direction.
constexpr size_t kMaxErrorBytes = 4096;

// Its pending operations, its deadline and its body keep it alive.
class Exchange : public std::enable_shared_from_this<Exchange> {
 public:
  Exchange(Loop& loop, ExchangeOptions options, Answer answer)
      : loop_(loop),
        options_(std::move(options)),
        answer_(std::move(answer)),
        resolver_(loop.context()),
        socket_(loop.context()),
        reader_(options_.is_head) {}

  void Start() {
    FailAfter(kMaxConnectTime, "the connection timed out");
    const Destination& to = options_.destination;
    error_code is_name;
    const asio::ip::address address = asio::ip::make_address(to.host, is_name);
    if (!is_name) {
      untried_.emplace_back(address, to.port);
      return ConnectNext("");
    }
    resolver_.async_resolve(
        to.host, std::to_string(to.port),
        [self = shared_from_this()](error_code error, const tcp::resolver::results_type& found) {
          self->untried_.assign(found.begin(), found.end());
          self->ConnectNext(error.message());
        });
  }

 private:
  class Body final : public RelayedStream {
   public:
    explicit Body(std::shared_ptr<Exchange> exchange) : exchange_(std::move(exchange)) {
      exchange_->wake_ = [this] { Wake(); };
    }
    Body(const Body&) = delete;
    Body& operator=(const Body&) = delete;
    ~Body() override { exchange_->Abandon(); }

    Flow Read(std::string& out) override {
      out.swap(exchange_->reader_.body());
      exchange_->Read();
      if (exchange_->reader_.progress() == Progress::kUnfinished) return Flow::kIdle;
      return out.empty() ? Flow::kEnd : Flow::kMore;
    }
    bool is_broken() const override { return exchange_->reader_.progress() == Progress::kBroken; }
    void Write(std::string_view bytes) override { exchange_->Send(bytes); }
    bool wants_input() const override { return exchange_->unsent_.size() < kMaxWaitingBytes; }

   private:
    std::shared_ptr<Exchange> exchange_;
  };

  // The guard sees the very address that is dialled, so a name cannot get round it.
  void ConnectNext(std::string problem) {
    while (answer_ && !untried_.empty()) {
      const tcp::endpoint endpoint = untried_.front();
      untried_.erase(untried_.begin());
      const std::string ip = endpoint.address().to_string();
      const std::string_view objection = ObjectionToAddress(
          ip, endpoint.port(), options_.destination.is_part_of_cluster(),
          endpoint.port() == options_.own_port ? OwnEndpoint::AtPort(options_.own_port)
                                               : OwnEndpoint());
      if (objection.empty()) return Connect(endpoint);
      problem = Concat("the address ", ip, " is not allowed, since ", objection);
    }
    Fail(problem);
  }

  void Connect(const tcp::endpoint& endpoint) {
    error_code ignored;
    socket_.close(ignored);
    socket_.async_connect(endpoint, [self = shared_from_this()](error_code error) {
      if (error) return self->ConnectNext(error.message());
      if (self->answer_) self->Greet();
    });
  }

  void Greet() {
    error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
    socket_.set_option(tcp::socket::keep_alive(true), ignored);
    fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
    if (options_.destination.uses_tls) {
      tls_.emplace(*options_.tls);
      if (!options_.destination.is_part_of_cluster()) tls_->HideCertificate();
      if (const auto& server = options_.destination.extension)
        tls_->Expect(server->name, server->authority_pem);
      Receive({});  // Which starts the handshake.
    } else {
      SendRequest(absl::OkStatus());
    }
    Read();
  }

  void SendRequest(const absl::Status& verdict) {
    if (!answer_) return;
    if (!verdict.ok()) return Fail(MessageOf(verdict));
    has_asked_ = true;
    FailAfter(kMaxAnswerTime, "it gave no answer in time");
    Send(std::exchange(options_.request, {}));
  }

  void Read() {
    if (is_reading_ || !socket_.is_open() || reader_.body().size() >= kMaxWaitingBytes) return;
    is_reading_ = true;
    socket_.async_read_some(
        asio::buffer(received_), [self = shared_from_this()](error_code error, size_t size) {
          self->is_reading_ = false;
          if (error) self->reader_.ReceiveEnd();
          error ? self->Report() : self->Receive({self->received_.data(), size});
          self->Read();
        });
  }

  void Receive(std::string_view bytes) {
    std::string plain;
    const bool is_over = tls_ && !tls_->Decrypt(bytes, plain);
    if (tls_) bytes = plain;
    if (!has_asked_ && is_over) return Fail("the TLS handshake failed");
    if (!has_asked_ && !bytes.empty()) return Fail("it answered before it was asked");
    Send({});
    if (tls_ && tls_->is_established() && !std::exchange(has_shaken_hands_, true)) Vet();
    reader_.Receive(bytes);
    if (is_over) reader_.ReceiveEnd();
    Report();
  }

  void Vet() {
    const auto& server = options_.destination.extension;
    if (server && server->is_verified && !tls_->peer().is_signed_by_authority)
      return Fail(Concat("its certificate is not one for ", server->name,
                         " that the caBundle vouches for"));
    if (options_.destination.kubelet_of == nullptr) return SendRequest(absl::OkStatus());
    options_.vet(tls_->peer(), [weak = weak_from_this()](const absl::Status& verdict) {
      if (const auto self = weak.lock()) self->SendRequest(verdict);
    });
  }

  // Passes on what the reader has learnt.
  void Report() {
    const bool has_ended = reader_.progress() != Progress::kUnfinished;
    if (answer_ && reader_.head()) {
      Deliver(*reader_.head(), has_ended);
    } else if (has_ended) {
      Fail("it closed the connection, or did not answer in HTTP");
    }
    if (has_ended) Close();
    if (wake_) wake_();
  }

  void Deliver(HttpResponse& head, bool has_ended) {
    if (head.status == 101 && !options_.may_upgrade) return Fail("it switched protocols unasked");
    if (options_.reads_errors && head.status >= 300) {
      if (!has_ended && reader_.body().size() < kMaxErrorBytes) return;
      head.body = Shortened(reader_.body(), kMaxErrorBytes);
      Close();
    } else if (reader_.progress() != Progress::kWhole || !reader_.body().empty()) {
      head.rest = std::make_unique<Body>(shared_from_this());
    }
    deadline_.reset();
    std::exchange(answer_, nullptr)(std::move(head));
  }

  void Send(std::string_view plain) {
    if (!socket_.is_open()) return;
    if (tls_) {
      if (!plain.empty()) tls_->Encrypt(plain);
      std::string records;
      tls_->TakeOutput(records);
      unsent_ += records;
    } else {
      unsent_ += plain;
    }
    if (!sending_.empty() || unsent_.empty()) return;
    sending_.swap(unsent_);
    asio::async_write(socket_, asio::buffer(sending_),
                      [self = shared_from_this()](error_code error, size_t) { self->Sent(error); });
  }

  // A server may answer and close before it has read everything, so only reading finds a failure.
  void Sent(error_code error) {
    sending_.clear();
    if (error) unsent_.clear();
    Send({});
    if (wake_) wake_();
    if (is_abandoned_ && sending_.empty()) Close();
  }

  // The client has gone. The last that it sent into a tunnel still gets a moment to arrive.
  void Abandon() {
    wake_ = nullptr;
    is_abandoned_ = true;
    if (sending_.empty() || !socket_.is_open()) return Close();
    FailAfter(kMaxLingerTime, "");
  }

  void FailAfter(Duration delay, std::string_view problem) {
    deadline_ = loop_.After(delay, [self = shared_from_this(), problem] { self->Fail(problem); });
  }

  void Fail(std::string_view problem) {
    Close();
    if (!answer_) return;
    const Destination& to = options_.destination;
    const std::string whom =
        to.kubelet_of != nullptr
            ? Concat("the kubelet of node ", to.kubelet_of->name(), " at ", to.Authority())
            : to.Authority();
    std::exchange(answer_, nullptr)(
        ApiError(503, "ServiceUnavailable", Concat("cannot reach ", whom, ": ", problem)));
  }

  void Close() {
    deadline_.reset();
    resolver_.cancel();
    error_code ignored;
    socket_.close(ignored);
    unsent_.clear();
    options_.ticket.reset();
  }

  Loop& loop_;
  ExchangeOptions options_;
  Answer answer_;               // Until it has been called.
  std::function<void()> wake_;  // While there is a body.
  asio::ip::basic_resolver<tcp, Executor> resolver_;
  std::vector<tcp::endpoint> untried_;
  asio::basic_stream_socket<tcp, Executor> socket_;
  std::optional<TlsSession> tls_;
  ResponseReader reader_;
  Loop::Timer deadline_;
  std::array<char, 32768> received_{};
  std::string sending_;
  std::string unsent_;
  bool is_reading_ = false;
  bool has_shaken_hands_ = false;
  bool has_asked_ = false;
  bool is_abandoned_ = false;
};

}  // namespace

void StartExchange(Loop& loop, ExchangeOptions options, Answer answer) {
  loop.Post([exchange = std::make_shared<Exchange>(loop, std::move(options), std::move(answer))] {
    exchange->Start();
  });
}

}  // namespace muster
