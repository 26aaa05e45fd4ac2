// What a custom resource's structural schema does to its objects.
#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "store/base/string_map.h"
#include "store/rules/path.h"
#include "store/schema/proto/apiextensions_v1.pb.h"
#include "store/schema/schema.h"

namespace re2 {
class RE2;
}

namespace muster {

using SchemaProps = apiextensionsv1::JSONSchemaProps;

// Returns the schema of an object's member, or nullptr if it has none.
const SchemaProps* SchemaOfMember(const SchemaProps& schema, std::string_view key);

// Removes what the schema does not know, and nulls that it does not allow. Adds a complaint for
// each unknown field. A root keeps its `apiVersion`, `kind` and `metadata`.
void PruneUnknown(const SchemaProps& schema, bool is_root, Json& value,
                  std::vector<std::string>& complaints);

void FillDefaults(const SchemaProps& schema, Json& value);

// The items of a set or a map in an older version of it. Those of other lists cannot be paired.
class OldItems {
 public:
  // `old` may be nullptr. Both must outlive this object.
  OldItems(const SchemaProps& list, const Json* old);

  const Json* Find(const Json& item) const;  // nullptr if the item is new.

 private:
  const SchemaProps& list_;
  StringMap<const Json*> items_;
};

// Checks values against one schema. Thread-safe.
class ValueChecker {
 public:
  // `root` must outlive this object.
  explicit ValueChecker(const SchemaProps& root);

  // `schema` is the root or lies within it. A part that equals its `old` version passes, so that
  // a stricter schema does not freeze the objects that are already there.
  void Check(const SchemaProps& schema, const Json& value, const Json* old, const Path& at) const {
    Check(schema, value, old, at, at);
  }

 private:
  // `top` is where the check began.
  void Check(const SchemaProps& schema, const Json& value, const Json* old, const Path& at,
             const Path& top) const;
  void CheckString(const SchemaProps& schema, const std::string& text, const Path& at) const;
  void CheckList(const SchemaProps& schema, const Json& list, const Json* old, const Path& at,
                 const Path& top) const;
  void CheckObject(const SchemaProps& schema, const Json& object, const Json* old, const Path& at,
                   const Path& top) const;
  void CheckJunctors(const SchemaProps& schema, const Json& value, const Path& at,
                     const Path& top) const;
  void CompilePatterns(const SchemaProps& schema);

  StringMap<std::shared_ptr<const re2::RE2>> patterns_;
};

// Returns the type by which field ownership walks an object. `types` keeps its parts.
const Type& CompileLayout(const SchemaProps& root, std::deque<Type>& types);

// Checks that a definition's schema is structural, and that its rules compile.
void ValidateSchema(const SchemaProps& root, const Path& at);

}  // namespace muster
