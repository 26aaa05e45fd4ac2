#include "apiserver/net/listener.h"

#include <fcntl.h>
#include <spdlog/spdlog.h>

#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/write.hpp>

#include "apiserver/net/protocol.h"
#include "store/base/text.h"

namespace muster {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;

// Moves bytes between a socket, TLS and a protocol. Its pending operations keep it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, const TlsContext& tls, Listener::Lane lane)
      : socket_(std::move(socket)), lane_(std::move(lane)), tls_(tls) {}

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
      deadline_.reset();
      const Protocol::Peer peer{lane_.handler, tls_.user(), [this] { WriteSoon(); }};
      protocol_ = tls_.speaks_http2() ? MakeHttp2(peer) : MakeHttp1(peer);
    }
    if (protocol_ != nullptr) protocol_->Receive(plain);
    WriteSoon();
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
    asio::async_write(socket_, asio::buffer(sending_),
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
    error_code ignored;
    socket_.close(ignored);
    protocol_.reset();
  }

  Socket socket_;
  Listener::Lane lane_;
  TlsSession tls_;
  std::shared_ptr<Protocol> protocol_;
  Loop::Timer deadline_;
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
      : lanes_(std::move(lanes)),
        acceptor_(lanes_[0].loop.context(), protocol, socket),
        tls_(tls) {}

  void Accept() {
    const Listener::Lane& lane = lanes_[accepted_++ % lanes_.size()];
    acceptor_.async_accept(
        lane.loop.context(), [self = shared_from_this(), &lane](error_code error, Socket socket) {
          if (error) return self->Pause(error);
          lane.loop.Post([connection = std::make_shared<Connection>(
                              std::move(socket), self->tls_, lane)] { connection->Start(); });
          self->Accept();
        });
  }

 private:
  // Most likely there are no descriptors left, and trying again at once would spin.
  void Pause(error_code error) {
    spdlog::warn("cannot accept a connection: {}", error.message());
    pause_ = lanes_[0].loop.After(500ms, [self = shared_from_this()] { self->Accept(); });
  }

  std::vector<Listener::Lane> lanes_;
  tcp::acceptor acceptor_;
  const TlsContext& tls_;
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
