// A plan loaded for one device: its steps resolved to kernels and operations. It is immutable, but for code
// that is loaded when a variant is first chosen.
#pragma once

#include <algorithm>

#include "runtime/operation.h"
#include "runtime/registry.h"
#include "runtime/tuning.h"
#include "runtime/variant_choice.h"

struct accy_executable {};

namespace accy {

// A fill or a copy is a command with this many arguments.
inline constexpr uint32_t kTransferArguments = 2;

// A variant that the device can run.
struct Candidate {
  static constexpr uint32_t kNarrowSize = 32;

  enum State : uint32_t { kUnloaded, kPublishing, kLoaded };

  const Variant* variant = nullptr;
  uint32_t rank = 0;
  Atomic<uint32_t> state;
  Atomic<uint32_t> was_refused;  // by the driver, at the last attempt to load it
  Code code;
  std::span<uint8_t> payload_copy;  // where the registry's own bytes do not suit a loader
};

struct LoadedKernel {
  static constexpr uint32_t kNarrowSize = 96;

  // Whether a tuning record may choose its variant.
  bool is_tuned() const { return kHasTuning && records != nullptr && records->can_hit(); }

  Kernel kernel;
  std::span<Candidate> candidates;  // best first
  uint32_t row = 0;
  bool has_scratch = false;            // a variant has a scratch or a count-buffer parameter
  LoadedKernel* older = nullptr;       // lists all of an executable's kernels
  LoadedKernel* similar = nullptr;     // lists those that share a cell of the loader's hash table
  tuning::Records* records = nullptr;  // null if the registry has none for this name
};

// The best candidate that suits a call, and its geometry; null if none does.
inline Candidate* choose_candidate(const LoadedKernel& loaded, const Target& target, const uint64_t* values,
                                   const uint64_t* addresses, Geometry* out_geometry) {
  for (Candidate& candidate : loaded.candidates) {
    const Status status = check_call(loaded.kernel.signature, *candidate.variant, target, values, addresses,
                                     Explain::kNo, out_geometry);
    if (status.ok()) return &candidate;
  }
  return nullptr;
}

struct LoadedStep {
  static constexpr uint32_t kNarrowSize = 84;

  Step step;
  LoadedKernel* kernel = nullptr;
  const Operation* operation = nullptr;
  const Signature* signature = nullptr;  // the callee's
};

struct LoadedSlot {
  static constexpr uint32_t kNarrowSize = 24;

  const Slot* slot = nullptr;  // null for an argument, an input's working copy and a step's scratch
  uint32_t copy_of = 0;        // for a working copy, its input's slot plus 1
  // The first and last steps that need a temporary's memory. `first` is above `last` if none does.
  uint32_t first = UINT32_MAX;
  uint32_t last = 0;
  uint64_t constant_address = 0;
};

struct Executable : accy_executable, Counted {
  static constexpr uint32_t kNarrowSize = 184;

  Executable(Device& owner, Arena&& storage) : device(&owner), arena(std::move(storage)) {}
  void destroy();

  // Loads the candidate's code, unless that has been done.
  Status ready(const LoadedKernel& kernel, Candidate& candidate) const {
    return candidate.state.load() == Candidate::kLoaded ? Status{} : load_code(kernel, candidate);
  }
  Status load_code(const LoadedKernel& kernel, Candidate& candidate) const;

  // Gives each constant that is used an address: where it lies if the device can read it there.
  Status place_constants();

  uint32_t scratch_alignment() const { return std::max(alignment, device->scratch_alignment); }

  uint32_t scratch_slot(uint32_t step) const {
    return static_cast<uint32_t>(slots.size() - steps.size()) + step;
  }
  uint32_t result_slot(uint32_t output) const { return results.empty() ? output : results[output]; }

  Reference<Device> device;
  Reference<Registry> registry;
  Arena arena;

  const char* name = "";
  Signature signature;
  // The arguments, the plan's own slots, working copies of written inputs, then each step's scratch.
  std::span<LoadedSlot> slots;
  std::span<LoadedStep> steps;
  std::span<const uint32_t> results;
  // The slots that scratch memory serves, in the order in which they come to life.
  std::span<uint32_t> temporaries;
  LoadedKernel* newest_kernel = nullptr;
  Memory constants;
#ifndef ACCY_NO_OS
  static constexpr uint32_t kHostOnlySize = sizeof(PayloadMemo);
  mutable PayloadMemo memo{device->allocator};
#endif

  // The largest alignment that any argument, variant or schedule asks for.
  uint32_t alignment = 1;
  bool can_fault = false;
  // The plan is one call of a callee with its own signature, so the call's values serve that step as they
  // are.
  bool is_single_call = false;
  // What bindings reserve.
  uint64_t max_commands = 0;
  uint64_t max_arguments = 0;
};

Status load_executable(Device& device, Registry& registry, const char* name,
                       const accy_entry_options& options, Executable** out_executable);

// The executable takes over the arena. The operation lies in it, or else outlives the executable.
Status load_operation(Device& device, const Operation& operation, Arena&& arena, Executable** out_executable);

}  // namespace accy
