// The entry points of registries that need nothing of the kernel library.
#include "runtime/registry.h"

#include "api/entry_point.h"

using namespace accy;

namespace {

const Catalog& catalog_of(const accy_registry* registry) {
  return static_cast<const Registry*>(registry)->catalog;
}

}  // namespace

accy_status accy_registry_decode_without_library(const void* bytes, size_t size,
                                                 const accy_registry_options* options,
                                                 accy_registry** out_registry) {
  ACCY_REQUIRE_RESULT(out_registry);
  if (size != 0) ACCY_REQUIRE(bytes);
  accy_registry_options full;
  ACCY_CHECK(api::read_registry_options(options, &full));

  return api::make_handle<Registry>(out_registry, [&](Registry** out) {
    return decode_registry({static_cast<const uint8_t*>(bytes), size}, full, out);
  });
}

accy_status accy_registry_verify(const accy_registry* registry) {
  ACCY_REQUIRE(registry);
  return catalog_of(registry).verify(static_cast<const Registry*>(registry)->arena.allocator()).code;
}

void accy_registry_retain(accy_registry* registry) { retain(static_cast<Registry*>(registry)); }

void accy_registry_release(accy_registry* registry) { release(static_cast<Registry*>(registry)); }

size_t accy_registry_entry_count(const accy_registry* registry) {
  return registry != nullptr ? catalog_of(registry).size() : 0;
}

accy_status accy_registry_find(const accy_registry* registry, const char* name,
                               const accy_entry_options* options, size_t* out_index) {
  ACCY_REQUIRE(registry);
  ACCY_REQUIRE(name);
  ACCY_REQUIRE(out_index);
  accy_entry_options full;
  ACCY_CHECK(api::read_entry_options(options, &full));

  Row row;
  ACCY_CHECK(catalog_of(registry).find(name, full.version, full.kind, &row));
  *out_index = row.index;
  return ACCY_OK;
}

accy_status accy_registry_code(const accy_registry* registry, const char* name, accy_format format,
                               const accy_entry_options* options, const void** out_bytes, size_t* out_size) {
  ACCY_REQUIRE_RESULT(out_bytes);
  ACCY_REQUIRE(out_size);
  ACCY_REQUIRE(registry);
  ACCY_REQUIRE(name);
  if (format >= kFormatCount) return ACCY_FAIL(INVALID_ARGUMENT, "%" PRIu32 " is no format", format).code;
  accy_entry_options full;
  ACCY_CHECK(api::read_entry_options(options, &full));

  Row row;
  Bytes code;
  Arena arena(static_cast<const Registry*>(registry)->arena.allocator());
  ACCY_CHECK(catalog_of(registry).find(name, full.version, ACCY_KIND_KERNEL, &row));
  ACCY_CHECK(find_code(*static_cast<const Registry*>(registry), row, format, arena, &code));

  *out_bytes = code.data();
  *out_size = code.size();
  return ACCY_OK;
}
