// The fuzz targets, shared by libFuzzer and by the replay test.
#pragma once

#include <vector>

#include "base/bytes.h"

namespace accy::fuzz {

struct Target {
  const char* name;  // also the folder of its corpus
  // Says whether the input was accepted in full. It aborts where a promise is broken.
  bool (*run)(Bytes input);
};

// Both registry decoders, the object loader, the reader of control groups, and the example's reader of edge
// lists.
std::vector<Target> library_targets();

// The GPU backends' checks of code. They need no driver.
std::vector<Target> backend_targets();

// Each importer, and the reader of tuning tables. A build without the packer leaves these out.
std::vector<Target> importer_targets();
bool read_tuning_table(Bytes input);

// kernel.toml, plans, results and verdicts. These need the packer too.
std::vector<Target> plan_targets();

// Manifests, signatures, programs, arrays and the names of targets. So do these.
std::vector<Target> text_targets();

inline std::vector<Target> all_targets() {
  std::vector<Target> targets = library_targets();
  const auto add = [&](const std::vector<Target>& group) {
    targets.insert(targets.end(), group.begin(), group.end());
  };

  add(backend_targets());
#ifdef ACCY_FUZZ_IMPORTERS
  add(importer_targets());
  add(plan_targets());
  add(text_targets());
  targets.push_back({"tuning", read_tuning_table});
#endif
  return targets;
}

void require(bool holds, const char* promise);

}  // namespace accy::fuzz
