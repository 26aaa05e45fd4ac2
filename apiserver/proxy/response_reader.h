#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "apiserver/net/http.h"

namespace muster {

// Takes one HTTP/1.1 response apart as it arrives. After a 101, all that follows is its body.
class ResponseReader {
 public:
  enum class Progress : uint8_t { kUnfinished, kWhole, kBroken };

  explicit ResponseReader(bool answers_head);
  ResponseReader(const ResponseReader&) = delete;
  ResponseReader& operator=(const ResponseReader&) = delete;
  ~ResponseReader();

  void Receive(std::string_view bytes);
  void ReceiveEnd();

  Progress progress() const { return progress_; }

  // The status and the headers, once they are known.
  std::optional<HttpResponse>& head() { return head_; }

  // What has come of the body and has not been taken out of here.
  std::string& body() { return body_; }

 private:
  struct Parser;

  void StartResponse();
  size_t Parse(std::string_view bytes);
  void TakeHead();

  const bool answers_head_;
  std::unique_ptr<Parser> parser_;
  std::string input_;
  std::optional<HttpResponse> head_;
  std::string body_;
  bool is_tunnel_ = false;
  Progress progress_ = Progress::kUnfinished;
};

}  // namespace muster
