#include "store/state/tree.h"

#include <algorithm>
#include <atomic>
#include <utility>
#include <vector>

#include "store/state/key_order.h"

namespace muster {

// A leaf has an object for each key, and any other node a child. A key is a view of the first
// object below it, so it is refreshed after every change there.
struct Tree::Node {
  bool is_leaf() const { return children.empty(); }

  std::vector<std::string_view> keys;
  std::vector<ObjectPtr> objects;
  std::vector<std::shared_ptr<Node>> children;
};

namespace {

using Node = Tree::Node;
using NodePtr = std::shared_ptr<Node>;

// Narrow, because copying a node touches the reference count of everything in it.
constexpr size_t kMaxWidth = 24;

Node& Unshare(NodePtr& node) {
  if (node.use_count() > 1) node = std::make_shared<Node>(*node);
    // Another thread may have just let go of the node; its reads must come before our writes.
#ifdef __SANITIZE_THREAD__
  NodePtr(node).reset();  // The sanitizer knows no fences, and this orders the same.
#else
  std::atomic_thread_fence(std::memory_order_acquire);
#endif
  return *node;
}

size_t LowerBound(const Node& node, std::string_view key) {
  return std::ranges::lower_bound(node.keys, key) - node.keys.begin();
}

size_t ChildIndex(const Node& node, std::string_view key) {
  return std::upper_bound(node.keys.begin() + 1, node.keys.end(), key) - node.keys.begin() - 1;
}

template <typename T>
auto At(std::vector<T>& items, size_t index) {
  return items.begin() + static_cast<ptrdiff_t>(index);
}

// Moves the entries of `from`, starting at `first`, to the end of `to`.
void MoveEntries(Node& from, size_t first, Node& to) {
  const auto move = [first](auto& source, auto& target) {
    if (source.empty()) return;
    target.insert(target.end(), std::move_iterator(At(source, first)),
                  std::move_iterator(source.end()));
    source.resize(first);
  };
  move(from.keys, to.keys);
  move(from.objects, to.objects);
  move(from.children, to.children);
}

void SplitChild(Node& parent, size_t index) {
  auto upper = std::make_shared<Node>();
  MoveEntries(*parent.children[index], kMaxWidth / 2, *upper);
  parent.keys.insert(At(parent.keys, index + 1), upper->keys.front());
  parent.children.insert(At(parent.children, index + 1), std::move(upper));
}

void RemoveChild(Node& parent, size_t index) {
  parent.keys.erase(At(parent.keys, index));
  parent.children.erase(At(parent.children, index));
}

ObjectPtr PutBelow(Node& node, ObjectPtr object) {
  const std::string_view key = object->key;
  if (node.is_leaf()) {
    const size_t at = LowerBound(node, key);
    if (at == node.keys.size() || node.keys[at] != key) {
      node.keys.emplace(At(node.keys, at));
      node.objects.emplace(At(node.objects, at));
    }
    node.keys[at] = key;
    return std::exchange(node.objects[at], std::move(object));
  }
  const size_t at = ChildIndex(node, key);
  Node& child = Unshare(node.children[at]);
  ObjectPtr replaced = PutBelow(child, std::move(object));
  node.keys[at] = child.keys.front();
  if (child.keys.size() > kMaxWidth) SplitChild(node, at);
  return replaced;
}

// Requires that `key` is below `node`.
ObjectPtr EraseBelow(Node& node, std::string_view key) {
  if (node.is_leaf()) {
    const size_t at = LowerBound(node, key);
    ObjectPtr erased = std::move(node.objects[at]);
    node.keys.erase(At(node.keys, at));
    node.objects.erase(At(node.objects, at));
    return erased;
  }
  const size_t at = ChildIndex(node, key);
  Node& child = Unshare(node.children[at]);
  ObjectPtr erased = EraseBelow(child, key);
  if (child.keys.empty()) {
    RemoveChild(node, at);
    return erased;
  }
  node.keys[at] = child.keys.front();
  if (at > 0 && node.children[at - 1]->keys.size() + child.keys.size() <= kMaxWidth * 2 / 3) {
    MoveEntries(child, 0, Unshare(node.children[at - 1]));
    RemoveChild(node, at);
  }
  return erased;
}

bool ScanFrom(const Node& node, std::string_view first, Tree::Visitor visit) {
  if (node.is_leaf()) {
    for (size_t i = first.empty() ? 0 : LowerBound(node, first); i < node.objects.size(); ++i) {
      if (!visit(node.objects[i])) return false;
    }
    return true;
  }
  for (size_t i = ChildIndex(node, first); i < node.children.size(); ++i) {
    if (!ScanFrom(*node.children[i], std::exchange(first, {}), visit)) return false;
  }
  return true;
}

// Makes one level of the tree. `add(node, i)` gives a node the entry `i` of `entries`.
template <typename Add>
std::vector<NodePtr> MakeLevel(size_t entries, Add add) {
  constexpr size_t kWidth = kMaxWidth * 2 / 3;  // With room, so that the next Put splits nothing.
  std::vector<NodePtr> level;
  for (size_t first = 0; first < entries; first += kWidth) {
    Node& node = *level.emplace_back(std::make_shared<Node>());
    node.keys.reserve(kWidth);
    for (size_t i = first; i < std::min(entries, first + kWidth); ++i) add(node, i);
  }
  return level;
}

}  // namespace

Tree Tree::Of(std::vector<ObjectPtr> objects) {
  const std::vector<PlacedKey> order = KeysInOrder(objects);
  std::vector<NodePtr> level = MakeLevel(order.size(), [&](Node& leaf, size_t i) {
    leaf.keys.push_back(order[i].key);
    leaf.objects.reserve(leaf.keys.capacity());
    leaf.objects.push_back(std::move(objects[order[i].place]));
  });
  while (level.size() > 1) {
    level = MakeLevel(level.size(), [&](Node& parent, size_t i) {
      parent.keys.push_back(level[i]->keys.front());
      parent.children.push_back(std::move(level[i]));
    });
  }
  Tree tree;
  if (!level.empty()) tree.root_ = std::move(level.front());
  tree.size_ = order.size();
  return tree;
}

const ObjectPtr& Tree::Find(std::string_view key) const {
  static const ObjectPtr kNone;
  const Node* node = root_.get();
  if (node == nullptr) return kNone;
  while (!node->is_leaf()) node = node->children[ChildIndex(*node, key)].get();
  const size_t at = LowerBound(*node, key);
  return at < node->keys.size() && node->keys[at] == key ? node->objects[at] : kNone;
}

ObjectPtr Tree::Put(ObjectPtr object) {
  if (root_ == nullptr) root_ = std::make_shared<Node>();
  ObjectPtr replaced = PutBelow(Unshare(root_), std::move(object));
  if (root_->keys.size() > kMaxWidth) {
    root_ = std::make_shared<Node>(Node{.keys = {root_->keys.front()}, .children = {root_}});
    SplitChild(*root_, 0);
  }
  if (replaced == nullptr) ++size_;
  return replaced;
}

ObjectPtr Tree::Erase(std::string_view key) {
  if (Find(key) == nullptr) return nullptr;
  ObjectPtr erased = EraseBelow(Unshare(root_), key);
  while (root_->children.size() == 1) root_ = NodePtr(root_->children.front());
  --size_;
  return erased;
}

void Tree::Scan(std::string_view prefix, std::string_view after, Visitor visit) const {
  if (root_ == nullptr) return;
  ScanFrom(*root_, std::max(prefix, after), [&](const ObjectPtr& object) {
    return object->key.starts_with(prefix) && (object->key == after || visit(object));
  });
}

}  // namespace muster
