// What the targets that feed the command's readers share.
#pragma once

#include "fuzz/targets.h"
#include "fuzz/temporary_file.h"
#include "tool/support/error.h"

namespace accy::fuzz {

// Any other exception is a finding.
template <typename Action>
bool accepts(Action action) {
  try {
    action();
    return true;
  } catch (const tool::Error&) {
    return false;
  }
}

}  // namespace accy::fuzz
