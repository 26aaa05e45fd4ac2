#include "store/cel/library.h"

#include "store/base/text.h"

namespace muster::cel {

void Library::Add(std::string_view signatures, const std::function<Value(Call)>& run,
                  Overload::Quirk quirk) {
  for (const std::string_view signature : Split(signatures, ';')) {
    auto [call, result] = Cut(Trim(signature), ' ');
    Overload overload{.result = Type::Named(result), .run = run, .quirk = quirk};
    overload.is_method = Has(call, ":");
    if (overload.is_method) {
      overload.parameters.push_back(Type::Named(Cut(call, ':').first));
      call = Cut(call, ':').second;
    }
    const TypePtr parsed = Type::Named(call);
    overload.parameters.insert(overload.parameters.end(), parsed->parameters.begin(),
                               parsed->parameters.end());
    overloads_[parsed->name].push_back(std::move(overload));
  }
}

std::span<const Overload> Library::Find(std::string_view name) const {
  const auto found = overloads_.find(name);
  return found != overloads_.end() ? std::span(found->second) : std::span<const Overload>();
}

Library StandardLibrary() {
  Library library;
  for (const auto add : {AddOperators, AddConversions, AddTimes, AddStrings, AddPatterns,
                         AddFormatting, AddCollections})
    add(library);
  return library;
}

}  // namespace muster::cel
