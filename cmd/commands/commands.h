// Each of these adds one command, with its flags, and is in the file of that name.
#pragma once

#include "cmd/flags/command.h"

namespace muster {

void AddServe(Command& program);
void AddRun(Command& program);
void AddRecord(Command& program);
void AddKubeconfig(Command& program);
void AddApply(Command& program);
void AddGet(Command& program);
void AddMinions(Command& program);
void AddStatus(Command& program);
void AddLog(Command& program);
void AddHistory(Command& program);
void AddDiff(Command& program);
void AddExport(Command& program);
void AddImport(Command& program);
void AddWhy(Command& program);
void AddReplay(Command& program);
void AddBackup(Command& program);
void AddRestore(Command& program);
void AddVerify(Command& program);
void AddPlan(Command& program);

}  // namespace muster
