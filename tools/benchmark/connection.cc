#include "connection.h"

#include <absl/container/inlined_vector.h>
#include <absl/time/time.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <vector>

#include "apiserver/pki/authority.h"
#include "store/base/text.h"

namespace muster::benchmark {
namespace {

constexpr int32_t kWindowBytes = 1 << 30;

void Check(bool succeeded, const char* action) {
  if (!succeeded) throw std::runtime_error(Concat("cannot ", action));
}

Exchange* ExchangeOf(nghttp2_session* session, int32_t stream) {
  return static_cast<Exchange*>(nghttp2_session_get_stream_user_data(session, stream));
}

}  // namespace

Connection::Connection(const Endpoint& endpoint)
    : authority_(endpoint.url.substr(endpoint.url.rfind('/') + 1)),
      authorization_(endpoint.token.empty() ? "" : "Bearer " + endpoint.token),
      socket_(::socket(AF_INET, SOCK_STREAM, 0)) {
  const sockaddr_in address{AF_INET,
                            htons(ParseInteger<uint16_t>(Cut(authority_, ':').second).value_or(0)),
                            {htonl(INADDR_LOOPBACK)}};
  Check(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0,
        "connect");
  const int on = 1;
  setsockopt(socket_, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  StartTls(endpoint);
  fcntl(socket_, F_SETFL, O_NONBLOCK);
  StartSession();
}

Connection::~Connection() {
  nghttp2_session_del(session_);
  SSL_free(ssl_);
  close(socket_);
}

void Connection::StartTls(const Endpoint& endpoint) {
  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_client_method()));
  if (!endpoint.certificate.empty()) {
    const Credentials own = Credentials::FromPem(endpoint.certificate, endpoint.key).value();
    SSL_CTX_use_certificate(context.get(), own.certificate.get());
    SSL_CTX_use_PrivateKey(context.get(), own.key.get());
  }
  constexpr std::array<unsigned char, 3> kHttp2 = {2, 'h', '2'};
  SSL_CTX_set_alpn_protos(context.get(), kHttp2.data(), kHttp2.size());
  SSL_CTX_set_mode(context.get(),
                   SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
  SSL_CTX_set_read_ahead(context.get(), 1);
  SSL_CTX_set_default_read_buffer_len(context.get(), 256 << 10);
  ssl_ = SSL_new(context.get());
  SSL_set_fd(ssl_, socket_);
  Check(SSL_connect(ssl_) == 1, "finish the TLS handshake");
}

void Connection::StartSession() {
  nghttp2_session_callbacks* callbacks = nullptr;
  nghttp2_session_callbacks_new(&callbacks);
  nghttp2_session_callbacks_set_on_header_callback(
      callbacks, [](nghttp2_session* session, const nghttp2_frame* frame, const uint8_t* name,
                    size_t name_size, const uint8_t* value, size_t value_size, uint8_t, void*) {
        if (BytesAsText(name, name_size) == ":status")
          ExchangeOf(session, frame->hd.stream_id)->status =
              ParseInteger<int>(BytesAsText(value, value_size)).value_or(0);
        return 0;
      });
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
      callbacks, [](nghttp2_session* session, uint8_t, int32_t stream, const uint8_t* data,
                    size_t size, void*) {
        Exchange& exchange = *ExchangeOf(session, stream);
        exchange.on_data(exchange, BytesAsText(data, size));
        return 0;
      });
  nghttp2_session_callbacks_set_on_stream_close_callback(
      callbacks, [](nghttp2_session* session, int32_t stream, uint32_t, void*) {
        Exchange& exchange = *ExchangeOf(session, stream);
        exchange.on_end(exchange);
        return 0;
      });
  nghttp2_session_client_new(&session_, callbacks, nullptr);
  nghttp2_session_callbacks_del(callbacks);
  const nghttp2_settings_entry window{NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kWindowBytes};
  nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, &window, 1);
  nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, kWindowBytes);
}

void Connection::Start(Exchange& exchange) {
  std::vector<nghttp2_nv> fields;
  fields.reserve(8);
  const auto add = [&](std::string_view name, std::string_view value) {
    const auto bytes = [](std::string_view text) {
      return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
    };
    if (!value.empty())
      fields.push_back({bytes(name), bytes(value), name.size(), value.size(),
                        NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE});
  };
  add(":method", exchange.method);
  add(":scheme", "https");
  add(":authority", authority_);
  add(":path", exchange.path);
  add("accept", exchange.accept);
  add("user-agent", "bench");
  add("content-type", exchange.content_type);
  add("authorization", authorization_);
  const nghttp2_data_provider body{
      {.ptr = &exchange},
      [](nghttp2_session*, int32_t, uint8_t* out, size_t room, uint32_t* flags,
         nghttp2_data_source* source, void*) {
        std::string_view& left = static_cast<Exchange*>(source->ptr)->body;
        const size_t size = left.copy(reinterpret_cast<char*>(out), room);
        left.remove_prefix(size);
        if (left.empty()) *flags |= NGHTTP2_DATA_FLAG_EOF;
        return static_cast<ssize_t>(size);
      }};
  exchange.status = 0;
  Check(nghttp2_submit_request(session_, nullptr, fields.data(), fields.size(),
                               exchange.body.empty() ? nullptr : &body, &exchange) > 0,
        "start a request");
}

bool Connection::Send() {
  const uint8_t* frame = nullptr;
  while (const ssize_t size = nghttp2_session_mem_send(session_, &frame)) {
    Check(size > 0, "make a frame");
    unsent_ += BytesAsText(frame, size);
  }
  while (!unsent_.empty()) {
    const int size = SSL_write(ssl_, unsent_.data(), static_cast<int>(unsent_.size()));
    if (size <= 0) {
      Check(SSL_get_error(ssl_, size) == SSL_ERROR_WANT_WRITE, "send");
      return true;
    }
    unsent_.erase(0, size);
  }
  return false;
}

void Connection::Receive() {
  std::array<uint8_t, SSL3_RT_MAX_PLAIN_LENGTH> record;  // NOLINT(*-member-init)
  do {
    const int size = SSL_read(ssl_, record.data(), record.size());
    if (size <= 0) return Check(SSL_get_error(ssl_, size) == SSL_ERROR_WANT_READ, "receive");
    Check(nghttp2_session_mem_recv(session_, record.data(), size) >= 0, "read a frame");
  } while (SSL_has_pending(ssl_) == 1);
}

bool Pump(std::deque<Connection>& connections, size_t count, Clock::duration wait) {
  absl::InlinedVector<pollfd, 8> sockets;
  for (size_t i = 0; i < count; ++i) {
    sockets.push_back({connections[i].socket(),
                       static_cast<int16_t>(connections[i].Send() ? POLLIN | POLLOUT : POLLIN), 0});
  }
  const timespec timeout = absl::ToTimespec(absl::FromChrono(std::max(wait, {})));
  if (ppoll(sockets.data(), count, &timeout, nullptr) <= 0) return false;
  for (size_t i = 0; i < count; ++i) {
    if ((sockets[i].revents & ~POLLOUT) != 0) connections[i].Receive();
  }
  return true;
}

}  // namespace muster::benchmark
