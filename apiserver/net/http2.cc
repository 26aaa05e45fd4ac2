#include <absl/container/inlined_vector.h>
#include <absl/container/node_hash_map.h>
#include <nghttp2/nghttp2.h>

#include <array>

#include "apiserver/net/protocol.h"
#include "apiserver/net/relayed_stream.h"
#include "store/base/status.h"
#include "store/base/text.h"

namespace muster {
namespace {

constexpr uint32_t kMaxStreams = 1000;
constexpr int32_t kStreamWindowBytes = 1 << 20;
constexpr int32_t kConnectionWindowBytes = 16 << 20;
constexpr size_t kMaxBufferedBytes = size_t{64} << 20;
constexpr size_t kFrameHeaderBytes = 9;

nghttp2_nv HeaderField(std::string_view name, std::string_view value) {
  const auto bytes = [](std::string_view text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));
  };
  return {bytes(name), bytes(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE};
}

class Http2 final : public Protocol, public std::enable_shared_from_this<Http2> {
 public:
  explicit Http2(Peer peer) : peer_(std::move(peer)) {
    nghttp2_option* options = nullptr;
    nghttp2_option_new(&options);
    nghttp2_option_set_no_closed_streams(options, 1);
    Require(nghttp2_session_server_new2(&session_, Callbacks(), this, options) == 0,
            "there is memory");
    nghttp2_option_del(options);
    const auto settings = std::to_array<nghttp2_settings_entry>({
        {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, kMaxStreams},
        {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, kStreamWindowBytes},
        {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, kMaxHeaderBytes},
    });
    nghttp2_submit_settings(session_, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
    nghttp2_session_set_local_window_size(session_, NGHTTP2_FLAG_NONE, 0, kConnectionWindowBytes);
  }
  Http2(const Http2&) = delete;
  Http2& operator=(const Http2&) = delete;
  ~Http2() override { nghttp2_session_del(session_); }

  void Receive(std::string_view bytes) override {
    is_broken_ |= nghttp2_session_mem_recv(session_, reinterpret_cast<const uint8_t*>(bytes.data()),
                                           bytes.size()) < 0;
  }

  void Produce(std::string& out) override {
    for (const int32_t id : std::exchange(woken_, {})) nghttp2_session_resume_data(session_, id);
    out_ = &out;
    is_broken_ |= nghttp2_session_send(session_) != 0;
  }

  void Sweep() override {
    // A busy connection often has its window shut, which says nothing about any one stream.
    const bool is_stuck = !std::exchange(has_sent_data_, false) &&
                          nghttp2_session_get_remote_window_size(session_) <= 0;
    for (auto& [id, stream] : streams_) {
      if (!stream.is_dispatched) {
        stream.waited += kSweepPeriod;
        if (IsTrickling(stream.waited, stream.buffered_bytes)) Reset(id, stream, NGHTTP2_CANCEL);
      } else if (stream.has_output() &&
                 (is_stuck || nghttp2_session_get_stream_remote_window_size(session_, id) <= 0)) {
        stream.waited += kSweepPeriod;
        if (stream.waited > kMaxStallTime) Reset(id, stream, NGHTTP2_CANCEL);
      } else {
        stream.waited = {};
      }
    }
    if (streams_.empty()) idle_ += kSweepPeriod;
    if (idle_ <= kMaxIdleTime) return;
    nghttp2_session_terminate_session(session_, NGHTTP2_NO_ERROR);
    peer_.wake();
  }

  size_t buffered_bytes() const override { return buffered_bytes_; }
  bool wants_input() const override { return true; }
  bool is_finished() const override {
    return is_broken_ ||
           (nghttp2_session_want_read(session_) == 0 && nghttp2_session_want_write(session_) == 0);
  }

 private:
  struct Stream {
    bool has_output() const {
      return response.rest != nullptr || sent_bytes < response.body.size();
    }

    HttpRequest request;
    size_t header_bytes = 0;
    size_t buffered_bytes = 0;
    Duration waited{};           // For the rest of the request, or for a window to send in.
    bool is_dispatched = false;  // Or reset, so that it never will be.
    bool is_head = false;
    HttpResponse response;
    size_t sent_bytes = 0;  // Of `response.body`, which is refilled from `response.rest`.
  };

  static Http2& Self(void* self) { return *static_cast<Http2*>(self); }

  static const nghttp2_session_callbacks* Callbacks() {
    static const nghttp2_session_callbacks* const kCallbacks = [] {
      nghttp2_session_callbacks* all = nullptr;
      nghttp2_session_callbacks_new(&all);
      nghttp2_session_callbacks_set_on_header_callback(
          all, [](nghttp2_session*, const nghttp2_frame* frame, const uint8_t* name,
                  size_t name_size, const uint8_t* value, size_t value_size, uint8_t, void* self) {
            return Self(self).OnHeader(frame->hd.stream_id, BytesAsText(name, name_size),
                                       BytesAsText(value, value_size));
          });
      nghttp2_session_callbacks_set_on_data_chunk_recv_callback(
          all,
          [](nghttp2_session*, uint8_t, int32_t id, const uint8_t* data, size_t size, void* self) {
            Self(self).OnData(id, BytesAsText(data, size));
            return 0;
          });
      nghttp2_session_callbacks_set_on_frame_recv_callback(
          all, [](nghttp2_session*, const nghttp2_frame* frame, void* self) {
            const bool has_end_flag =
                frame->hd.type == NGHTTP2_DATA || frame->hd.type == NGHTTP2_HEADERS;
            if (has_end_flag && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0)
              Self(self).Dispatch(frame->hd.stream_id);
            return 0;
          });
      nghttp2_session_callbacks_set_on_stream_close_callback(
          all, [](nghttp2_session*, int32_t id, uint32_t, void* self) {
            Self(self).OnClose(id);
            return 0;
          });
      nghttp2_session_callbacks_set_send_callback(
          all, [](nghttp2_session*, const uint8_t* data, size_t size, int, void* self) -> ssize_t {
            return Self(self).Send(BytesAsText(data, size), {}) ? static_cast<ssize_t>(size)
                                                                : ssize_t{NGHTTP2_ERR_WOULDBLOCK};
          });
      nghttp2_session_callbacks_set_send_data_callback(
          all,
          [](nghttp2_session*, nghttp2_frame*, const uint8_t* header, size_t size,
             nghttp2_data_source* source, void* self) -> int {
            Stream& stream = *static_cast<Stream*>(source->ptr);
            if (!Self(self).Send(
                    BytesAsText(header, kFrameHeaderBytes),
                    std::string_view(stream.response.body).substr(stream.sent_bytes, size)))
              return NGHTTP2_ERR_WOULDBLOCK;
            stream.sent_bytes += size;
            stream.waited = {};
            Self(self).has_sent_data_ = true;
            return 0;
          });
      return all;
    }();
    return kCallbacks;
  }

  int OnHeader(int32_t id, std::string_view name, std::string_view value) {
    constexpr size_t kBytesPerField = 32;  // As HTTP/2 counts.
    Stream& stream = streams_[id];
    if (stream.is_dispatched) return 0;
    const size_t bytes = name.size() + value.size() + kBytesPerField;
    stream.header_bytes += bytes;
    if (stream.header_bytes > kMaxHeaderBytes) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    if (!Buffer(id, stream, bytes)) return 0;
    if (name == ":method") {
      stream.request.method = value;
      stream.request.headers.reserve(8);
    } else if (name == ":path") {
      stream.request.target = value;
    } else if (!name.starts_with(':')) {
      stream.request.headers.emplace_back(name, value);
    }
    return 0;
  }

  void OnData(int32_t id, std::string_view data) {
    const auto at = streams_.find(id);
    if (at == streams_.end() || at->second.is_dispatched) return;
    if (!Buffer(id, at->second, data.size())) return;
    HttpRequest& request = at->second.request;
    request.body += data;
    if (request.body.size() <= kMaxBodyBytes) return;
    request.body = std::string();
    request.is_too_large = true;
    Dispatch(id);
  }

  void OnClose(int32_t id) {
    const auto at = streams_.find(id);
    if (at == streams_.end()) return;
    buffered_bytes_ -= at->second.buffered_bytes;
    streams_.erase(at);
  }

  // Returns false if there is no room. The stream is then refused, which tells the client that it
  // is safe to send the request again.
  bool Buffer(int32_t id, Stream& stream, size_t bytes) {
    stream.buffered_bytes += bytes;
    buffered_bytes_ += bytes;
    if (buffered_bytes_ <= kMaxBufferedBytes) return true;
    Reset(id, stream, NGHTTP2_REFUSED_STREAM);
    return false;
  }

  void Reset(int32_t id, Stream& stream, nghttp2_error_code code) {
    buffered_bytes_ -= std::exchange(stream.buffered_bytes, 0);
    // Assigning an empty request would keep the body's memory.
    const HttpRequest dropped = std::move(stream.request);
    stream.is_dispatched = true;
    nghttp2_submit_rst_stream(session_, NGHTTP2_FLAG_NONE, id, code);
    peer_.wake();
  }

  void Dispatch(int32_t id) {
    const auto at = streams_.find(id);
    if (at == streams_.end() || std::exchange(at->second.is_dispatched, true)) return;
    Stream& stream = at->second;
    stream.is_head = stream.request.method == "HEAD";
    stream.request.user = peer_.user;
    stream.request.has_bad_certificate = peer_.has_bad_certificate;
    buffered_bytes_ -= std::exchange(stream.buffered_bytes, 0);
    stream.waited = idle_ = {};
    peer_.handler(std::move(stream.request), [weak = weak_from_this(), id](HttpResponse response) {
      if (const auto self = weak.lock()) self->Answer(id, std::move(response));
    });
  }

  void Answer(int32_t id, HttpResponse answer) {
    const auto at = streams_.find(id);
    if (at == streams_.end()) return;
    Stream& stream = at->second;
    const HttpResponse& response = stream.response = std::move(answer);
    const std::string status = std::to_string(response.status);
    const std::string length = std::to_string(response.body.size());
    absl::InlinedVector<nghttp2_nv, 4> fields = {HeaderField(":status", status)};
    if (!response.content_type.empty())
      fields.push_back(HeaderField("content-type", response.content_type));
    if (response.rest == nullptr) {
      fields.push_back(HeaderField("content-length", length));
    } else {
      response.rest->set_wake([this, id] { WakeStream(id); });
    }
    for (const auto& [name, value] : response.headers) fields.push_back(HeaderField(name, value));
    const nghttp2_data_provider body = {
        .source = {.ptr = &stream},
        .read_callback = [](nghttp2_session*, int32_t stream_id, uint8_t*, size_t room,
                            uint32_t* flags, nghttp2_data_source* source, void* self) {
          return Self(self).NextFrame(stream_id, *static_cast<Stream*>(source->ptr), room, *flags);
        }};
    nghttp2_submit_response(session_, id, fields.data(), fields.size(),
                            stream.is_head ? nullptr : &body);
    peer_.wake();
  }

  // Returns the size of the stream's next DATA frame, which the send callback then copies.
  ssize_t NextFrame(int32_t id, Stream& stream, size_t room, uint32_t& flags) {
    HttpResponse& response = stream.response;
    if (stream.sent_bytes == response.body.size() && response.rest != nullptr) {
      response.body.clear();
      stream.sent_bytes = 0;
      const BodyStream::Flow flow = response.rest->Read(response.body);
      if (flow == BodyStream::Flow::kEnd) {
        if (RelayedStream::BrokeOff(response.rest.get()))
          return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;  // Which resets the stream.
        response.rest.reset();
      } else if (response.body.empty()) {
        if (flow == BodyStream::Flow::kMore) WakeStream(id);
        return NGHTTP2_ERR_DEFERRED;
      }
    }
    const size_t left = response.body.size() - stream.sent_bytes;
    flags |= NGHTTP2_DATA_FLAG_NO_COPY;
    if (left <= room && response.rest == nullptr) flags |= NGHTTP2_DATA_FLAG_EOF;
    return static_cast<ssize_t>(std::min(left, room));
  }

  bool Send(std::string_view header, std::string_view payload) {
    if (out_->size() >= 2 * BodyStream::kSliceBytes) return false;
    out_->append(header).append(payload);
    return true;
  }

  void WakeStream(int32_t id) {
    if (woken_.empty() || woken_.back() != id) woken_.push_back(id);
    peer_.wake();
  }

  Peer peer_;
  nghttp2_session* session_ = nullptr;
  absl::node_hash_map<int32_t, Stream> streams_;
  std::vector<int32_t> woken_;
  std::string* out_ = nullptr;  // During Produce.
  size_t buffered_bytes_ = 0;
  Duration idle_{};
  bool has_sent_data_ = false;  // Since the last sweep.
  bool is_broken_ = false;
};

}  // namespace

std::shared_ptr<Protocol> MakeHttp2(Protocol::Peer peer) {
  return std::make_shared<Http2>(std::move(peer));
}

}  // namespace muster
