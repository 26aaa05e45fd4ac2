#include "controller/plan/node_maker.h"

#include "controller/plan/drain.h"
#include "controller/plan/node_template.h"
#include "store/state/index.h"

namespace muster {

NodeMaker::NodeMaker(Site& site, ObjectPtr model) : site_(site), model_(std::move(model)) {
  std::vector<PlannedWorkload> candidates;
  if (site.state().Find(model_->key) == model_) {
    for (const ObjectPtr& pod : site.state().ListTerm(PodsOnNode(model_->name()))) {
      if (IsMirror(*pod)) candidates.push_back({"static", pod});
    }
  }
  std::ranges::move(DaemonsOf(site), std::back_inserter(candidates));

  Draft draft(site.fleet());
  const NodeState& node = Open(draft, 0);
  for (PlannedWorkload& daemon : candidates) {
    const ClassifiedPod pod = site.fleet().Classify(daemon.pod);
    const Query query(site.fleet(), pod);
    if (!query.ConstraintsOn(node).empty()) continue;
    if (!Trial(query, node).Check().empty()) {
      site.Note(
          Concat("The pod of ", daemon.name, " would not fit on a new node, and is left out."));
      continue;
    }
    draft.Put(BoundTo(*daemon.Copy(0), node.name()));
    daemons_.push_back(std::move(daemon));
  }
}

const NodeState& NodeMaker::Open(Draft& draft, int64_t number) const {
  // No real name has a space. The digits are padded so that names sort as numbers do.
  const std::string name = fmt::format("new {:07}", number + 1);
  draft.Put(NodeLike(*model_, name));
  for (const PlannedWorkload& daemon : daemons_) draft.Put(BoundTo(*daemon.Copy(number), name));
  return *site_.fleet().Find(name);
}

}  // namespace muster
