// An open registry: a catalog, and the bytes that it reads.
#pragma once

#include "format/catalog.h"
#include "runtime/operation.h"
#include "runtime/payload_memo.h"
#include "runtime/target.h"

struct accy_registry {};

namespace accy {

struct Registry : accy_registry, Counted {
  static constexpr uint32_t kNarrowSize = 100;

  explicit Registry(const Allocator& allocator) : arena(allocator) {}
  void destroy();

  Arena arena;
  Catalog catalog;
  std::span<const accy_linked_kernel> linked_kernels;
  // Null until the kernel library is linked.
  const OperationLibrary* library = nullptr;
  // The bytes, unless they are borrowed, and how to give them back.
  Bytes owned_bytes;
  void (*free_bytes)(const Allocator& allocator, Bytes bytes) = nullptr;
#ifndef ACCY_NO_OS
  mutable PayloadMemo memo{arena.allocator()};
  // All of `linked_kernels` if they are sorted by symbol, as `accy embed` writes them; otherwise none.
  size_t sorted_link_count = 0;
  static constexpr uint32_t kHostOnlySize = sizeof memo + sizeof sorted_link_count;
#endif
};

// As check_payload, for one of the registry's own, but many kernels or programs that share it pay only once.
#ifdef ACCY_NO_OS
inline Status check_shared_payload(const Registry&, const Payload& payload) { return check_payload(payload); }
#else
Status check_shared_payload(const Registry& registry, const Payload& payload);
#endif

Status decode_registry(Bytes bytes, const accy_registry_options& options, Registry** out_registry);
Status open_registry_file(const char* path, const accy_registry_options& options, Registry** out_registry);

// Reads the kernel at `row`. Of format 10's entries for one kernel, it is the one that suits the target best.
// If the target can run none, the message has the reason for each.
Status read_kernel_for(const Catalog& catalog, Row row, const Target& target, Arena& arena,
                       Kernel* out_kernel);

// The function that the program supplied for a linked kernel.
Status find_linked(const Registry& registry, const char* symbol, accy_kernel_function* out_function);

// Makes, in the arena, the library operation that a step of one of the registry's plans names.
inline Status make_operation(const Registry& registry, Device& device, const Step& step, Arena& arena,
                             const Operation** out_operation) {
  if (!kHasOperations || registry.library == nullptr) {
    return ACCY_FAIL(UNSUPPORTED, "%s needs the kernel library: %s", step.callee,
                     kHasOperations ? "write the registry's header again with `accy embed`, or call "
                                      "accy_registry_link_library"
                                    : "accy was built without it");
  }
  return registry.library->make(device, step, registry.catalog, arena, out_operation);
}

// Succeeds if the device can run every entry; otherwise the message lists the kernels that it cannot, or else
// names the first such program.
Status check_registry(const Registry& registry, Device& device);

// The checked code of the kernel at `row`: its first variant in this format.
Status find_code(const Registry& registry, const Row& row, accy_format format, Arena& arena, Bytes* out_code);

}  // namespace accy
