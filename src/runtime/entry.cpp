// Describes an entry in the API's terms.
#include "runtime/entry.h"

#include <algorithm>

#include "base/dtype.h"

namespace accy {

Status Entry::open(Registry& registry, size_t index, Entry** out_entry) {
  const Catalog& catalog = registry.catalog;
  if (index >= catalog.size()) {
    return ACCY_FAIL(OUT_OF_RANGE, "the registry has no entry %zu: it has %" PRIu32, index, catalog.size());
  }

  Row row;
  ACCY_TRY(catalog.row(static_cast<uint32_t>(index), &row));

  Reference<Entry> entry;
  ACCY_TRY(registry.arena.allocator().create(entry.receive(), registry));
  ACCY_TRY(entry->read(row));
  *out_entry = entry.take();
  return {};
}

Status Entry::read(const Row& row) {
  kind_ = row.kind;
  if (kind_ == ACCY_KIND_KERNEL) {
    ACCY_TRY(registry_->catalog.read(row, arena_, &kernel_));
  } else {
    Plan plan;
    ACCY_TRY(registry_->catalog.read(row, arena_, &plan));
    kernel_ = {plan.name, plan.version, plan.signature};
  }

  const std::span<const BufferArgument> buffers = kernel_.signature.buffers;
  ACCY_TRY(arena_.array(static_cast<uint32_t>(buffers.size()), &shapes_));
  for (size_t index = 0; index < buffers.size(); ++index) {
    const std::span<const Expression> shape = buffers[index].shape;
    ACCY_TRY(arena_.array(static_cast<uint32_t>(shape.size()), &shapes_[index]));
    std::transform(shape.begin(), shape.end(), shapes_[index].begin(),
                   [](const Expression& extent) { return extent.text; });
  }
  return {};
}

accy_entry_info Entry::describe() const {
  const Signature& signature = kernel_.signature;
  return {.kind = kind_,
          .name = kernel_.name,
          .version = kernel_.version,
          .output_count = signature.output_count,
          .input_count = static_cast<uint32_t>(signature.buffers.size()) - signature.output_count,
          .scalar_count = static_cast<uint32_t>(signature.scalars.size()),
          .dim_count = static_cast<uint32_t>(signature.dimensions.size()),
          .variant_count = static_cast<uint32_t>(kernel_.variants.size()),
          .dim_names = signature.dimensions.data()};
}

uint32_t Entry::least_alignment(size_t buffer) const {
  uint32_t least = kernel_.variants.empty() ? 1 : kMaxAlignment;
  for (const Variant& variant : kernel_.variants) {
    least = std::min<uint32_t>(least, variant.alignments.empty() ? 1 : variant.alignments[buffer]);
  }

  const BufferArgument& argument = kernel_.signature.buffers[buffer];
  return std::max({least, argument.alignment, dtype_size(argument.dtype)});
}

Status Entry::describe_argument(size_t index, accy_argument_info* out_info) const {
  const Signature& signature = kernel_.signature;

  if (index < signature.buffers.size()) {
    const BufferArgument& buffer = signature.buffers[index];
    *out_info = {.role = static_cast<accy_role>(buffer.access),
                 .name = buffer.name,
                 .dtype = buffer.dtype,
                 .size = dtype_size(buffer.dtype),
                 .alignment = least_alignment(index),
                 .at_least = buffer.at_least,
                 .rank = static_cast<uint32_t>(buffer.shape.size()),
                 .shape = shapes_[index].data()};
    return {};
  }

  if (index - signature.buffers.size() >= signature.scalars.size()) {
    return ACCY_FAIL(OUT_OF_RANGE, "%s has no argument %zu: it has %zu", kernel_.name, index,
                     signature.buffers.size() + signature.scalars.size());
  }

  const ScalarArgument& scalar = signature.scalars[index - signature.buffers.size()];
  *out_info = {.role = ACCY_ROLE_SCALAR,
               .name = scalar.name,
               .dtype = scalar.dtype,
               .size = scalar.dtype < kDtypeCount ? dtype_size(scalar.dtype) : scalar.size,
               .alignment = 1};
  return {};
}

Status Entry::describe_variant(size_t index, accy_variant_info* out_info) const {
  if (index >= kernel_.variants.size()) {
    return ACCY_FAIL(OUT_OF_RANGE, "%s has no variant %zu: it has %zu", kernel_.name, index,
                     kernel_.variants.size());
  }

  const Variant& variant = kernel_.variants[index];
  ACCY_TRY(check_shared_payload(*registry_, variant.payload), "%s: %s: ", kernel_.name, variant.label);
  *out_info = {.format = variant.format,
               .entry_point = variant.entry_point,
               .code = variant.payload.bytes.data(),
               .code_size = variant.payload.bytes.size()};
  return {};
}

}  // namespace accy
