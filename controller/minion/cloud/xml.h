#pragma once

#include <pugixml.hpp>

#include "controller/minion/cloud/cloud.h"
#include "controller/minion/cloud/web.h"
#include "store/codec/json_text.h"

namespace muster {

// Fails unless the reply is a whole document whose root is named `root`.
inline absl::StatusOr<pugi::xml_document> XmlOf(const absl::StatusOr<WebReply>& reply,
                                                std::string_view root) {
  if (!reply.ok()) return reply.status();
  pugi::xml_document document;
  if (!document.load_buffer(reply->body.data(), reply->body.size()) ||
      document.document_element().name() != root || !IsUtf8(reply->body))
    return Outage("a reply is not the XML document {}", root);
  return document;
}

// The text at a path of direct children, such as "placement/availabilityZone".
inline std::string_view TextAt(pugi::xml_node node, const char* path) {
  return Trim(node.first_element_by_path(path).child_value());
}

}  // namespace muster
