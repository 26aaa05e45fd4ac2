#include <fmt/core.h>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/status.hpp>
#include <boost/beast/http/string_body.hpp>
#include <optional>

#include "apiserver/net/protocol.h"
#include "apiserver/net/relayed_stream.h"
#include "store/base/text.h"

namespace muster {
namespace {

namespace http = boost::beast::http;

// Takes one request at a time, so a client that pipelines waits in its own buffer.
class Http1 final : public Protocol, public std::enable_shared_from_this<Http1> {
 public:
  explicit Http1(Peer peer) : peer_(std::move(peer)) {}

  void Receive(std::string_view bytes) override {
    if (tunnel_ != nullptr) return tunnel_->Write(bytes);
    if (is_idle() && !bytes.empty()) waited_ = {};
    if (!is_last_) input_.append(bytes);
    Parse();
  }

  void Produce(std::string& out) override {
    if (rest_ != nullptr) AddChunk();
    if (!is_answering_ && !input_.empty()) Parse();
    out.swap(output_);
  }

  void Sweep() override {
    if (is_answering_ || is_last_ || !output_.empty()) return;
    waited_ += kSweepPeriod;
    if (is_idle()) {
      is_last_ = waited_ > kMaxIdleTime;
      if (is_last_) peer_.wake();
    } else if (IsTrickling(waited_, buffered_bytes())) {
      Refuse(408, "the request arrives too slowly");
    }
  }

  size_t buffered_bytes() const override { return input_.size() + parsed_bytes_; }

  // Reading goes on during an answer, or a client that has gone would not be noticed.
  bool wants_input() const override {
    if (tunnel_ != nullptr) return tunnel_->wants_input();
    return is_last_ || input_.size() <= kMaxHeaderBytes;
  }
  bool is_finished() const override { return is_last_ && !is_answering_ && output_.empty(); }

 private:
  bool is_idle() const { return !parser_ && input_.empty(); }

  void Parse() {
    std::string_view unread = input_;
    while (!is_answering_ && !is_last_ && !unread.empty() &&
           output_.size() < BodyStream::kSliceBytes) {
      if (!parser_) {
        parser_.emplace();
        parser_->header_limit(kMaxHeaderBytes);
        parser_->body_limit(kMaxBodyBytes);
      }
      const bool had_header = parser_->is_header_done();
      boost::beast::error_code error;
      const size_t used = parser_->put(boost::asio::buffer(unread), error);
      unread.remove_prefix(used);
      parsed_bytes_ += used;
      if (error == http::error::need_more) break;
      if (parser_->is_done() || error == http::error::body_limit) {
        Dispatch(error == http::error::body_limit);
      } else if (error) {
        Refuse(error == http::error::header_limit ? 431 : 400, error.message());
      } else if (!had_header && Lower(parser_->get()[http::field::expect]) == "100-continue") {
        output_ += "HTTP/1.1 100 Continue\r\n\r\n";
        peer_.wake();
      }
    }
    input_.erase(0, input_.size() - unread.size());
  }

  void Refuse(int status, std::string cause) {
    is_last_ = true;
    is_head_ = false;
    Answer({.status = status, .content_type = "text/plain", .body = std::move(cause)});
  }

  void Dispatch(bool is_too_large) {
    auto message = parser_->release();
    parser_.reset();
    parsed_bytes_ = 0;
    waited_ = {};
    HttpRequest request{.method = message.method_string(),
                        .target = message.target(),
                        .is_too_large = is_too_large,
                        .user = peer_.user,
                        .has_bad_certificate = peer_.has_bad_certificate};
    for (const auto& field : message)
      request.headers.emplace_back(Lower(field.name_string()), field.value());
    if (!is_too_large) request.body = std::move(message.body());
    is_answering_ = true;
    is_head_ = message.method() == http::verb::head;
    can_chunk_ = message.version() >= 11;
    is_last_ = is_too_large || !can_chunk_ || !message.keep_alive();
    peer_.handler(std::move(request), [weak = weak_from_this()](HttpResponse response) {
      if (const auto self = weak.lock()) self->Answer(std::move(response));
    });
  }

  void Answer(HttpResponse response) {
    output_ +=
        fmt::format("HTTP/1.1 {} {}\r\n", response.status,
                    std::string_view(http::obsolete_reason(http::int_to_status(response.status))));
    if (!response.content_type.empty())
      output_ += Concat("Content-Type: ", response.content_type, "\r\n");
    for (const auto& [name, value] : response.headers) output_ += Concat(name, ": ", value, "\r\n");
    if (response.status == 101) return StartTunnel(std::move(response.rest));
    if (is_last_) output_ += "Connection: close\r\n";
    if (response.rest == nullptr) {
      output_ += fmt::format("Content-Length: {}\r\n\r\n", response.body.size());
      if (!is_head_) output_ += response.body;
    } else {
      output_ += can_chunk_ ? "Transfer-Encoding: chunked\r\n\r\n" : "\r\n";
      if (!is_head_) {
        Frame(response.body);
        rest_ = std::move(response.rest);
        rest_->set_wake(peer_.wake);
      }
    }
    is_answering_ = rest_ != nullptr;
    peer_.wake();
  }

  // From here on the connection is `stream`'s, in both directions.
  void StartTunnel(std::unique_ptr<BodyStream> stream) {
    output_ += "\r\n";
    is_last_ = true;
    can_chunk_ = false;
    rest_ = std::move(stream);
    tunnel_ = RelayedStream::Of(rest_.get());
    is_answering_ = tunnel_ != nullptr;
    if (tunnel_ != nullptr) {
      tunnel_->set_wake(peer_.wake);
      tunnel_->Write(std::exchange(input_, {}));
    }
    peer_.wake();
  }

  void AddChunk() {
    std::string chunk;
    const BodyStream::Flow flow = rest_->Read(chunk);
    Frame(chunk);
    if (flow == BodyStream::Flow::kMore) peer_.wake();
    if (flow != BodyStream::Flow::kEnd) return;
    if (RelayedStream::BrokeOff(rest_.get())) {
      is_last_ = true;  // Without the last chunk, so that the client can tell.
    } else if (can_chunk_) {
      output_ += "0\r\n\r\n";
    }
    tunnel_ = nullptr;
    rest_.reset();
    is_answering_ = false;
  }

  void Frame(std::string_view chunk) {
    if (chunk.empty()) return;
    if (can_chunk_) output_ += fmt::format("{:x}\r\n", chunk.size());
    output_.append(chunk).append(can_chunk_ ? "\r\n" : "");
  }

  Peer peer_;
  std::string input_;
  std::string output_;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::unique_ptr<BodyStream> rest_;
  RelayedStream* tunnel_ = nullptr;  // `rest_`, once the protocol has been switched.
  size_t parsed_bytes_ = 0;          // Taken by `parser_`.
  Duration waited_{};                // For the next request to begin, or for this one to end.
  bool is_answering_ = false;
  bool is_last_ = false;
  bool is_head_ = false;
  bool can_chunk_ = true;
};

}  // namespace

std::shared_ptr<Protocol> MakeHttp1(Protocol::Peer peer) {
  return std::make_shared<Http1>(std::move(peer));
}

}  // namespace muster
