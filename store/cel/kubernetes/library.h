// The functions that Kubernetes adds to CEL.
#pragma once

#include <fmt/format.h>

#include "store/cel/library.h"

namespace muster {
class State;
struct Access;
struct User;
}  // namespace muster

namespace muster::cel {

// CEL's own, and all of those below.
const Library& KubernetesLibrary();

void AddListSummaries(Library& library);
void AddUrls(Library& library);
void AddAddresses(Library& library);
void AddQuantities(Library& library);
void AddVersions(Library& library);
void AddFormats(Library& library);
void AddAuthorizer(Library& library);

// The values of `authorizer` and `authorizer.requestResource`. `state` must outlive them. Without a
// user, everything is allowed.
Value AuthorizerOf(const State& state, const User* user);
Value ResourceCheckOf(const State& state, const User* user, const Access& access);

// A value of a library's own type. `T` has a `kName`, and can be compared for equality or not.
template <typename T>
class Boxed final : public Opaque {
 public:
  explicit Boxed(T value) : value_(std::move(value)) {}

  std::string_view type_name() const override { return T::kName; }
  bool Equals(const Opaque& other) const override {
    if constexpr (std::equality_comparable<T>)
      return value_ == static_cast<const Boxed&>(other).value_;
    return this == &other;
  }
  const T& value() const { return value_; }

 private:
  const T value_;
};

template <typename T>
Value Box(T value) {
  return std::shared_ptr<const Opaque>(std::make_shared<Boxed<T>>(std::move(value)));
}

template <typename T>
const T& Unbox(const Value& value) {
  return static_cast<const Boxed<T>&>(value.opaque()).value();
}

template <typename T>
Value BoxOrError(std::optional<T> value) {
  return value ? Box(*std::move(value))
               : Value::Error("the text is not a valid " + std::string(T::kName));
}

// `isLessThan`, `isGreaterThan` and `compareTo`.
template <typename T>
void AddComparisons(Library& library) {
  const auto add = [&](const char* method, const char* result, auto answer) {
    library.Add(fmt::format("{0}:{1}({0}) {2}", T::kName, method, result),
                [answer](Call call) { return answer(Unbox<T>(call[0]) <=> Unbox<T>(call[1])); });
  };
  add("isLessThan", "bool", [](auto order) { return order < 0; });
  add("isGreaterThan", "bool", [](auto order) { return order > 0; });
  add("compareTo", "int", [](auto order) -> int64_t { return order < 0 ? -1 : order > 0 ? 1 : 0; });
}

}  // namespace muster::cel
