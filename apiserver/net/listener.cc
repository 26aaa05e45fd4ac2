#include "apiserver/net/listener.h"

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include "apiserver/net/protocol.h"
#include "apiserver/net/shares.h"
#include "store/base/text.h"

namespace muster {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

constexpr size_t kMaxConnections = 50000;
constexpr size_t kMaxBufferedBytesPerClient = size_t{512} << 20;

// Decides who may connect. Thread-safe.
class Gate {
 public:
  using Pass = std::shared_ptr<Shares::Place>;

  // Until the handshake ends, only the address is known.
  Pass AdmitStranger(std::string_view address) { return Admit(address, shares_.total() / 2); }

  Pass AdmitUser(std::string_view address, const User* user) {
    if (user == nullptr)
      return Admit(Concat(address, " without a certificate"), shares_.total() / 3);
    return Admit(Concat(address, " as ", Quoted(user->name)), shares_.total() / 2);
  }

 private:
  // The store must still be able to open its files.
  static size_t Capacity() {
    rlimit files{};
    if (getrlimit(RLIMIT_NOFILE, &files) != 0) return kMaxConnections;
    return std::min(kMaxConnections, files.rlim_cur - std::min<rlim_t>(files.rlim_cur / 4, 1024));
  }

  Pass Admit(std::string_view client, size_t share) {
    Pass pass = shares_.Take(client, share);
    if (pass != nullptr) return pass;
    const int64_t minute = std::chrono::steady_clock::now().time_since_epoch() / 1min;
    if (warned_minute_.exchange(minute) != minute)
      spdlog::warn("too many connections: refusing those from {}", client);
    return nullptr;
  }

  Shares shares_{Capacity()};
  std::atomic<int64_t> warned_minute_ = -1;
};

// Moves bytes between a socket, TLS and a protocol. Its pending operations keep it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, const TlsContext& tls, Listener::Lane lane, std::shared_ptr<Gate> gate,
             std::string address, Gate::Pass pass)
      : socket_(std::move(socket)),
        lane_(std::move(lane)),
        tls_(tls),
        gate_(std::move(gate)),
        address_(std::move(address)),
        pass_(std::move(pass)) {}

  void Start() {
    error_code ignored;
    socket_.set_option(tcp::no_delay(true), ignored);
    socket_.set_option(tcp::socket::keep_alive(true), ignored);
    fcntl(socket_.native_handle(), F_SETFD, FD_CLOEXEC);
    deadline_ = lane_.loop.After(10s, [this] { Close(); });
    Read();
  }

 private:
  void Read() {
    const bool is_paused = protocol_ != nullptr && !protocol_->wants_input();
    if (is_reading_ || is_paused || !socket_.is_open()) return;
    is_reading_ = true;
    socket_.async_read_some(asio::buffer(received_),
                            [self = shared_from_this()](error_code error, size_t size) {
                              self->is_reading_ = false;
                              if (error) return self->Close();
                              if (!self->is_closing_) self->Receive({self->received_.data(), size});
                              self->Read();
                            });
  }

  void Receive(std::string_view bytes) {
    thread_local std::string plain;
    plain.clear();
    is_over_ = !tls_.Decrypt(bytes, plain);
    if (protocol_ == nullptr && tls_.is_established()) {
      const std::shared_ptr<const User> user = tls_.user();
      pass_.reset();
      pass_ = gate_->AdmitUser(address_, user.get());
      if (pass_ == nullptr) return Close();
      const Protocol::Peer peer{lane_.handler, user, user == nullptr && tls_.has_certificate(),
                                [this] { WriteSoon(); }};
      protocol_ = tls_.speaks_http2() ? MakeHttp2(peer) : MakeHttp1(peer);
      SweepLater();
    }
    if (protocol_ != nullptr) {
      protocol_->Receive(plain);
      if (!IsWithinBudget()) return Close();
    }
    WriteSoon();
  }

  bool IsWithinBudget() {
    return pass_->Hold(protocol_->buffered_bytes(), kMaxBufferedBytesPerClient);
  }

  // While reading is paused this may be the only pending operation.
  void SweepLater() {
    // On a common tick, or thousands of idle connections would each wake the thread.
    const Duration past_tick =
        std::chrono::floor<Duration>(std::chrono::steady_clock::now().time_since_epoch()) % 250ms;
    deadline_ =
        lane_.loop.After(kSweepPeriod - past_tick, [self = shared_from_this()] { self->Sweep(); });
  }

  // Nothing else notices that while reading is paused.
  bool IsReset() {
    pollfd polled{.fd = socket_.native_handle()};
    return !is_reading_ && poll(&polled, 1, 0) > 0;
  }

  void Sweep() {
    stalled_ = IsStalled() ? stalled_ + kSweepPeriod : Duration();
    protocol_->Sweep();
    if (stalled_ < kMaxStallTime && IsWithinBudget() && !IsReset()) return SweepLater();
    // A reset, or the kernel would keep what is unsent for a client that does not take it.
    error_code ignored;
    socket_.set_option(tcp::socket::linger(true, 0), ignored);
    Close();
  }

  // A write goes on only when much of the kernel's queue is free, which takes a slow reader long.
  // The length of that queue shows every step.
  bool IsStalled() {
    int queued_bytes = 0;
    if (!is_sending_ || ioctl(socket_.native_handle(), SIOCOUTQ, &queued_bytes) != 0) return false;
    return std::exchange(queued_bytes_, queued_bytes) == queued_bytes;
  }

  // Later, so that all the answers which this turn of the loop makes leave together.
  void WriteSoon() {
    if (is_sending_ || std::exchange(is_write_posted_, true)) return;
    lane_.loop.Post([self = shared_from_this()] {
      self->is_write_posted_ = false;
      self->Write();
    });
  }

  void Write() {
    if (is_sending_ || is_closing_ || !socket_.is_open()) return;
    thread_local std::string plain;
    plain.clear();
    if (protocol_ != nullptr && !is_over_) protocol_->Produce(plain);
    if (!plain.empty()) tls_.Encrypt(plain);
    const bool is_last =
        plain.empty() && (is_over_ || (protocol_ != nullptr && protocol_->is_finished()));
    if (is_last) tls_.Close();
    tls_.TakeOutput(sending_);
    Read();
    if (sending_.empty()) return is_last ? Linger() : void();
    is_sending_ = true;
    const auto note_progress = [this](error_code error, size_t) {
      stalled_ = {};
      return error ? 0 : sending_.size();
    };
    asio::async_write(socket_, asio::buffer(sending_), note_progress,
                      [self = shared_from_this(), is_last](error_code error, size_t) {
                        self->is_sending_ = false;
                        error ? self->Close() : is_last ? self->Linger() : self->Write();
                      });
  }

  // Closing while the client still sends would reset the connection, and lose it our answer.
  void Linger() {
    is_closing_ = true;
    protocol_.reset();
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    deadline_ = lane_.loop.After(5s, [this] { Close(); });
    Read();
  }

  void Close() {
    is_closing_ = true;
    deadline_.reset();
    error_code ignored;
    socket_.close(ignored);
    protocol_.reset();
  }

  Socket socket_;
  Listener::Lane lane_;
  TlsSession tls_;
  std::shared_ptr<Gate> gate_;
  std::string address_;
  Gate::Pass pass_;
  std::shared_ptr<Protocol> protocol_;
  Loop::Timer deadline_;  // Of the handshake, the next sweep or the lingering.
  Duration stalled_{};
  int queued_bytes_ = 0;  // In the kernel, at the last sweep.
  std::array<char, 32768> received_{};
  std::string sending_;
  bool is_reading_ = false;
  bool is_write_posted_ = false;
  bool is_sending_ = false;  // When that ends, Write runs again.
  bool is_over_ = false;     // The client has ended or broken the TLS session.
  bool is_closing_ = false;
};

class Acceptor : public std::enable_shared_from_this<Acceptor> {
 public:
  Acceptor(tcp protocol, int socket, const TlsContext& tls, std::vector<Listener::Lane> lanes)
      : lanes_(std::move(lanes)), acceptor_(lanes_[0].loop.context(), protocol, socket), tls_(tls) {
    // A loop opens descriptors of its own with its first socket, when there might be none left.
    for (const Listener::Lane& lane : lanes_) const Socket first(lane.loop.context());
  }

  void Accept() {
    const Listener::Lane& lane = lanes_[accepted_++ % lanes_.size()];
    acceptor_.async_accept(lane.loop.context(),
                           [self = shared_from_this(), &lane](error_code error, Socket socket) {
                             if (error) return self->Pause(error);
                             self->Open(std::move(socket), lane);
                             self->Accept();
                           });
  }

 private:
  void Open(Socket socket, const Listener::Lane& lane) {
    error_code error;
    std::string address = socket.remote_endpoint(error).address().to_string();
    Gate::Pass pass = error ? nullptr : gate_->AdmitStranger(address);
    if (pass == nullptr) return;
    auto connection = std::make_shared<Connection>(std::move(socket), tls_, lane, gate_,
                                                   std::move(address), std::move(pass));
    lane.loop.Post([connection = std::move(connection)] { connection->Start(); });
  }

  // Most likely there are no descriptors left, and trying again at once would spin.
  void Pause(error_code error) {
    spdlog::warn("cannot accept a connection: {}", error.message());
    pause_ = lanes_[0].loop.After(500ms, [self = shared_from_this()] { self->Accept(); });
  }

  std::vector<Listener::Lane> lanes_;
  tcp::acceptor acceptor_;
  const TlsContext& tls_;
  std::shared_ptr<Gate> gate_ = std::make_shared<Gate>();
  Loop::Timer pause_;
  size_t accepted_ = 0;
};

}  // namespace

absl::StatusOr<Listener> Listener::Open(std::string_view address) {
  const size_t colon = address.rfind(':');
  const auto port = ParseInteger<uint16_t>(address.substr(colon + 1));
  if (colon == std::string_view::npos || !port)
    return BadInput("--listen wants HOST:PORT, not {}", Quoted(address));
  std::string_view host = address.substr(0, colon);
  if (host.ends_with(']') && ConsumePrefix(host, "[")) host.remove_suffix(1);
  if (host == "localhost") host = "127.0.0.1";
  error_code error;
  tcp::endpoint endpoint(asio::ip::make_address(host, error), *port);
  if (error)
    return BadInput("--listen wants an IP address or localhost before the port, not {}",
                    Quoted(host));

  asio::io_context context;
  tcp::acceptor acceptor(context);
  acceptor.open(endpoint.protocol(), error);
  if (!error) acceptor.set_option(tcp::acceptor::reuse_address(true), error);
  if (!error) acceptor.bind(endpoint, error);
  if (!error) acceptor.listen(tcp::acceptor::max_listen_connections, error);
  if (!error) endpoint = acceptor.local_endpoint(error);
  if (error) return Failure("cannot listen on {}: {}", address, error.message());
  return Listener(Descriptor(fcntl(acceptor.native_handle(), F_DUPFD_CLOEXEC, 0)),
                  endpoint.address().to_string(), endpoint.port());
}

void Listener::Serve(const TlsContext& tls, std::vector<Lane> lanes) const {
  Loop& first = lanes.at(0).loop;
  const tcp protocol = Has(host_, ":") ? tcp::v6() : tcp::v4();
  first.Post(
      [acceptor = std::make_shared<Acceptor>(protocol, fcntl(socket_.number(), F_DUPFD_CLOEXEC, 0),
                                             tls, std::move(lanes))] { acceptor->Accept(); });
}

}  // namespace muster
