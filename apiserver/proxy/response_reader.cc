#include "apiserver/proxy/response_reader.h"

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "store/base/text.h"

namespace muster {
namespace {

namespace http = boost::beast::http;

// Of the headers, and of a chunk's own header or trailer.
constexpr size_t kMaxFramingBytes = size_t{60} << 10;

}  // namespace

struct ResponseReader::Parser : http::response_parser<http::buffer_body> {};

ResponseReader::ResponseReader(bool answers_head) : answers_head_(answers_head) { StartResponse(); }
ResponseReader::~ResponseReader() = default;

void ResponseReader::StartResponse() {
  parser_ = std::make_unique<Parser>();
  parser_->header_limit(kMaxFramingBytes);
  parser_->body_limit(UINT64_MAX);
  parser_->skip(answers_head_);
}

void ResponseReader::Receive(std::string_view bytes) {
  input_ += bytes;
  std::string_view unread = input_;
  while (progress_ == Progress::kUnfinished && !is_tunnel_ && !unread.empty()) {
    const size_t used = Parse(unread);
    if (used == 0) break;
    unread.remove_prefix(used);
  }
  if (is_tunnel_) body_ += std::exchange(unread, {});
  if (unread.size() > kMaxFramingBytes && progress_ == Progress::kUnfinished)
    progress_ = Progress::kBroken;
  input_.erase(0, input_.size() - unread.size());
}

size_t ResponseReader::Parse(std::string_view bytes) {
  thread_local std::string room;
  if (room.size() < bytes.size()) room.resize(bytes.size());
  http::buffer_body::value_type& window = parser_->get().body();
  window.data = room.data();
  window.size = room.size();
  boost::beast::error_code error;
  const size_t used = parser_->put(boost::asio::buffer(bytes), error);
  body_.append(room, 0, room.size() - window.size);
  if (error && error != http::error::need_more) {
    progress_ = Progress::kBroken;
    return used;
  }
  if (!head_ && parser_->is_header_done()) TakeHead();
  if (!is_tunnel_ && parser_->is_done()) progress_ = Progress::kWhole;
  return used;
}

void ResponseReader::TakeHead() {
  const int status = static_cast<int>(parser_->get().result_int());
  is_tunnel_ = status == 101;
  if (status < 200 && !is_tunnel_) return StartResponse();  // The real one is still to come.
  head_ = {.status = status};
  for (const auto& field : parser_->get())
    head_->headers.emplace_back(Lower(field.name_string()), field.value());
}

void ResponseReader::ReceiveEnd() {
  if (progress_ != Progress::kUnfinished) return;
  progress_ = is_tunnel_ || (head_ && parser_->need_eof()) ? Progress::kWhole : Progress::kBroken;
}

}  // namespace muster
