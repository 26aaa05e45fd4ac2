#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "store/value/json.h"

namespace muster {

// A value under many small edits. An object or a list is unpacked when an edit reaches into it, so
// that adding or removing one part moves no other.
class Unpacked {
 public:
  using Members = std::map<std::string, std::unique_ptr<Unpacked>, std::less<>>;
  using Items = std::vector<std::unique_ptr<Unpacked>>;

  explicit Unpacked(Json value) : value_(std::move(value)) {}

  bool is_object() const { return value_.is_object(); }
  bool is_array() const { return value_.is_array(); }

  // These are empty, and must stay so, for a value of another type.
  Members& members();
  Items& items();

  // The value with all its edits. This ends the life of its members and items.
  Json& Pack();

 private:
  Json value_;  // An empty object or list, while its parts are below.
  Members members_;
  Items items_;
};

}  // namespace muster
