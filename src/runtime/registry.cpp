// Opens registries, and asks whether a target can run what they hold.
#include "runtime/registry.h"

#include <algorithm>

#include "base/os/file_mapping.h"
#include "base/same_text.h"
#include "runtime/variant_choice.h"

namespace accy {
namespace {

void free_copy(const Allocator& allocator, Bytes bytes) {
  allocator.free(const_cast<uint8_t*>(bytes.data()), bytes.size());
}

void free_mapping(const Allocator&, Bytes bytes) { os::unmap_file(bytes); }

[[maybe_unused]] bool precedes(const accy_linked_kernel& first, const accy_linked_kernel& second) {
  return std::strcmp(first.symbol, second.symbol) < 0;
}

Status create_registry(const accy_registry_options& options, Reference<Registry>& registry) {
  const Allocator allocator(options.allocator);
  ACCY_TRY(allocator.create(registry.receive(), allocator));
  registry->linked_kernels = {options.linked_kernels, options.linked_kernel_count};
#ifndef ACCY_NO_OS
  if (std::ranges::is_sorted(registry->linked_kernels, precedes)) {
    registry->sorted_link_count = options.linked_kernel_count;
  }
#endif
  return {};
}

// 0 if no variant runs.
uint64_t best_rank(const Kernel& kernel, const Target& target) {
  uint64_t best = 0;
  for (const Variant& variant : kernel.variants) {
    if (check_target(variant, target, Explain::kNo).ok()) {
      best = std::max(best, uint64_t{1} + rank_variant(variant, target));
    }
  }
  return best;
}

// The first with this symbol, or null.
const accy_linked_kernel* search_linked(const Registry& registry, const char* symbol) {
  std::span<const accy_linked_kernel> table = registry.linked_kernels;
#ifndef ACCY_NO_OS
  const auto sorted = table.first(registry.sorted_link_count);
  const auto start = std::lower_bound(sorted.begin(), sorted.end(), accy_linked_kernel{symbol}, precedes);
  table = {start, table.end()};
#endif

  for (const accy_linked_kernel& linked : table) {
    if (same_text(linked.symbol, symbol)) return &linked;
  }
  return nullptr;
}

// Any variant that the target can run may be chosen, so each needs its function.
Status check_linked(const Registry& registry, const Kernel& kernel, const Target& target) {
  for (const Variant& variant : kernel.variants) {
    if (variant.format != ACCY_FORMAT_CPU_LINKED || !check_target(variant, target, Explain::kNo).ok())
      continue;

    accy_kernel_function function = nullptr;
    ACCY_TRY(find_linked(registry, variant.entry_point, &function), "%s: ", kernel.name);
  }
  return {};
}

// Calls `visit(kernel)` for the entry at `row` and for each later one with its name and version.
template <typename Visit>
Status visit_siblings(const Catalog& catalog, Row row, Arena& arena, Visit visit) {
  for (bool found = true; found;) {
    Kernel kernel;
    ACCY_TRY(catalog.read(row, arena, &kernel));
    visit(kernel);

    found = false;
    if (kHasFormat10 && row.format10) ACCY_TRY(catalog.find_sibling(&row, &found));
  }
  return {};
}

Status choose_sibling(const Catalog& catalog, const Row& row, const Target& target, Arena& arena,
                      Kernel* out_kernel, bool* out_runs) {
  if constexpr (!kHasFormat10) {
    ACCY_TRY(catalog.read(row, arena, out_kernel));
    *out_runs = can_run(*out_kernel, target);
    return {};
  }

  uint64_t best = 0;
  ACCY_TRY(visit_siblings(catalog, row, arena, [&](const Kernel& kernel) {
    const uint64_t rank = best_rank(kernel, target);
    if (best == 0 || rank > best) *out_kernel = kernel;
    best = std::max(best, rank);
  }));

  *out_runs = best != 0;
  return {};
}

Status explain_siblings(const Catalog& catalog, const Row& row, const Target& target, Arena& arena,
                        Status result) {
  // Only format 10 has defects, which change the status.
  if (!kHasMessages && !kHasFormat10) return result;

  ACCY_TRY(visit_siblings(catalog, row, arena,
                          [&](const Kernel& kernel) { explain_rejections(kernel, target, &result); }));
  return result;
}

// Format 10's entries for one kernel are judged together, at the first of them.
Status is_first_sibling(const Catalog& catalog, const Row& row, Arena& arena, bool* out_first) {
  *out_first = true;
  if (!kHasFormat10 || !row.format10 || row.version == 0) return {};

  const char* name = nullptr;
  ACCY_TRY(arena.text(reinterpret_cast<const char*>(row.name.data()), row.name.size(), &name));
  if (std::strlen(name) != row.name.size()) return {};

  Row first;
  ACCY_TRY(catalog.find(name, row.version, row.kind, &first));
  *out_first = first.index == row.index;
  return {};
}

Status check_operations(const Registry& registry, const Row& row, Device& device) {
  Arena arena(device.allocator);
  Plan plan;
  ACCY_TRY(registry.catalog.read(row, arena, &plan));

  for (const Step& step : plan.steps) {
    if (step.kind != StepKind::kOperation) continue;

    Arena step_arena(device.allocator);
    const Operation* operation = nullptr;
    ACCY_TRY(make_operation(registry, device, step, step_arena, &operation), "%s: ", plan.name);
    if (device.is_host) continue;
    ACCY_TRY(registry.library->check_kernels(device, step, step_arena), "%s: %s: ", plan.name, step.callee);
  }
  return {};
}

}  // namespace

void Registry::destroy() {
  const Allocator allocator = arena.allocator();
  if (free_bytes != nullptr) free_bytes(allocator, owned_bytes);
  allocator.destroy(this);
}

#ifndef ACCY_NO_OS
Status check_shared_payload(const Registry& registry, const Payload& payload) {
  // A small one is checked in about the time that a note takes to make.
  constexpr size_t kLeastNotedSize = 4096;
  if (payload.bytes.size() < kLeastNotedSize || !payload.in_bundle) return check_payload(payload);

  const PayloadMemo::Note* note = nullptr;
  const auto check = [&](PayloadMemo::Note&) { return check_payload(payload); };
  return registry.memo.recall(payload.bytes, PayloadMemo::Subject::kChecksum, &note, check);
}
#endif

Status decode_registry(Bytes bytes, const accy_registry_options& options, Registry** out_registry) {
  Reference<Registry> registry;
  ACCY_TRY(create_registry(options, registry));

  if ((options.flags & ACCY_REGISTRY_BORROW) == 0 && !bytes.empty()) {
    void* copy = nullptr;
    ACCY_TRY(registry->arena.allocator().allocate(bytes.size(), bundle::kPayloadAlignment, &copy));
    bytes = {static_cast<const uint8_t*>(std::memcpy(copy, bytes.data(), bytes.size())), bytes.size()};
    registry->owned_bytes = bytes;
    registry->free_bytes = free_copy;
  }

  ACCY_TRY(registry->catalog.open(bytes, registry->arena));
  *out_registry = registry.take();
  return {};
}

Status open_registry_file(const char* path, const accy_registry_options& options, Registry** out_registry) {
  Reference<Registry> registry;
  ACCY_TRY(create_registry(options, registry));
  ACCY_TRY(os::map_file(path, &registry->owned_bytes), "%s: ", path);
  registry->free_bytes = free_mapping;

  ACCY_TRY(registry->catalog.open(registry->owned_bytes, registry->arena), "%s: ", path);
  *out_registry = registry.take();
  return {};
}

Status read_kernel_for(const Catalog& catalog, Row row, const Target& target, Arena& arena,
                       Kernel* out_kernel) {
  bool runs = false;
  ACCY_TRY(choose_sibling(catalog, row, target, arena, out_kernel, &runs));
  if (runs) return {};

  const Status result = ACCY_FAIL(UNSUPPORTED, "%s: no variant can run on this device", out_kernel->name);
  return explain_siblings(catalog, row, target, arena, result);
}

Status find_linked(const Registry& registry, const char* symbol, accy_kernel_function* out_function) {
  const accy_linked_kernel* linked = search_linked(registry, symbol);
  if (linked == nullptr) {
    return ACCY_FAIL(NOT_FOUND,
                     "'%s' is not among the registry's linked kernels: open the registry through the "
                     "header that `accy embed` writes",
                     symbol);
  }

  if (*linked->abi_version != ACCY_KERNEL_ABI_VERSION) {
    return ACCY_FAIL(UNSUPPORTED_VERSION,
                     "'%s' was compiled for kernel ABI version %" PRIu32 ", not version %d", symbol,
                     *linked->abi_version, ACCY_KERNEL_ABI_VERSION);
  }
  *out_function = linked->function;
  return {};
}

Status check_registry(const Registry& registry, Device& device) {
  const Catalog& catalog = registry.catalog;
  const Target& target = device.target;
  Status result;

  for (uint32_t index = 0; index < catalog.size(); ++index) {
    Row row;
    ACCY_TRY(catalog.row(index, &row));
    if (row.kind != ACCY_KIND_KERNEL) {
      // Firmware has no other device to choose, and its header links the operations that it needs.
      if (kHasOs && result.ok() && !row.format10) ACCY_TRY(check_operations(registry, row, device));
      continue;
    }

    Arena arena(device.allocator);
    Kernel kernel;
    bool is_first = false;
    bool runs = true;
    ACCY_TRY(is_first_sibling(catalog, row, arena, &is_first));
    if (is_first) ACCY_TRY(choose_sibling(catalog, row, target, arena, &kernel, &runs));
    if (runs && result.ok()) ACCY_TRY(check_linked(registry, kernel, target));
    if (runs) continue;

    if (result.ok()) result = ACCY_FAIL(UNSUPPORTED, "some kernels have no variant for this device");
    ACCY_MESSAGE(kAppend, "\n%s version %" PRIu32 ":", kernel.name, kernel.version);
    const Status explained = explain_siblings(catalog, row, target, arena, result);
    if (explained.code == ACCY_ERROR_OUT_OF_MEMORY) return explained;
  }
  return result;
}

Status find_code(const Registry& registry, const Row& row, accy_format format, Arena& arena,
                 Bytes* out_code) {
  const Variant* found = nullptr;
  const char* name = "";
  ACCY_TRY(visit_siblings(registry.catalog, row, arena, [&](const Kernel& kernel) {
    name = kernel.name;
    for (const Variant& variant : kernel.variants) {
      if (found == nullptr && variant.format == format) found = &variant;
    }
  }));

  if (found == nullptr) {
    return ACCY_FAIL(NOT_FOUND, "%s version %" PRIu32 " has no %s code", name, row.version,
                     kFormatNames[format]);
  }
  ACCY_TRY(check_shared_payload(registry, found->payload), "%s: ", name);
  *out_code = found->payload.bytes;
  return {};
}

}  // namespace accy
