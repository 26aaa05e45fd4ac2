// The types by which an expression is checked before it runs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace muster::cel {

struct Type;
using TypePtr = std::shared_ptr<const Type>;

struct Type {
  // Returns nullptr if the object has no such field.
  using Fields = std::function<TypePtr(std::string_view)>;

  // Of a value whose type is known only when it runs.
  static constexpr std::string_view kDyn = "dyn";
  // Of the items of an empty list, which suit any other.
  static constexpr std::string_view kOpen = "_";

  // Reads "map(string,list(int))". In a function's signature, a capital stands for any one type.
  static TypePtr Named(std::string_view text);
  // One that would be very large is dyn instead.
  static TypePtr Of(std::string_view name, std::vector<TypePtr> parameters);
  static TypePtr Object(std::string name, Fields fields);

  bool is_dyn() const { return name == kDyn || name == kOpen; }
  bool is_variable() const { return name.size() == 1 && name != kOpen; }
  std::string ToString() const;

  std::string name;
  std::vector<TypePtr> parameters;
  Fields fields;
  int weight = 1;
};

// The type that covers both, or nullptr if they cannot meet.
TypePtr Join(const TypePtr& left, const TypePtr& right);

// What the capitals of one signature stand for.
class Bindings {
 public:
  // Returns whether `argument` can be passed as `parameter`.
  bool Bind(const TypePtr& parameter, const TypePtr& argument);
  TypePtr Resolve(const TypePtr& type) const;

 private:
  std::vector<std::pair<char, TypePtr>> bound_;
};

}  // namespace muster::cel
