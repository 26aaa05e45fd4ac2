// The history's questions and answers, as Kubernetes' API spells them.
#pragma once

#include "controller/client/client.h"
#include "proof/history.h"

namespace muster::proof {

// `page` is the token with which a list goes on.
ClientRequest RequestOf(const Question& question, std::string_view page = {});

// Of a watch or an audit, `body` is any number of whole lines.
Answer AnswerOf(const Question& question, int status, std::string_view body);

// These make the namespace and the nodes that the questions take for granted.
std::vector<ClientRequest> SetupRequests();
inline constexpr std::array kNodes = {"north", "south"};

}  // namespace muster::proof
