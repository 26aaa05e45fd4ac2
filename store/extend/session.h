#pragma once

#include "store/extend/dialogue.h"
#include "store/write/request.h"

namespace muster {

// What extensions may use during one run of Prepare.
struct ExtensionSession {
  const Request& request;
  Context& context;
  Dialogue* dialogue;  // nullptr in the first run, which stops at the first webhook that matches.
  bool is_dry_run;
};

}  // namespace muster
