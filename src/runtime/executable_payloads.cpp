// Puts an executable's code and constants on its device, and takes them off again.
#include "runtime/executable.h"

namespace accy {
namespace {

constexpr uint32_t kCodeAlignment = 8;

// Code that is loaded, but not yet any candidate's.
class Loading {
 public:
  explicit Loading(Device& device) : device_(device) {}
  ~Loading() {
    if (code_.run != nullptr) device_.unload_code(code_);
    device_.allocator.free(copy_.data(), copy_.size());
  }

  Status load(const Executable& executable, const Signature& signature, const Variant& variant) {
    const Registry& registry = *executable.registry;
    CodeRequest request{signature, variant, variant.payload.bytes, nullptr};
#ifndef ACCY_NO_OS
    request.registry_memo = &registry.memo;
    request.executable_memo = &executable.memo;
#endif

    if (variant.format == ACCY_FORMAT_CPU_LINKED) {
      ACCY_TRY(find_linked(registry, variant.entry_point, &request.linked));
    } else {
      ACCY_TRY(check_shared_payload(registry, variant.payload));
      if (!device_.is_host) ACCY_TRY(make_loadable(variant.payload, &request.payload));
    }

    Code code;
    ACCY_TRY(device_.load_code(request, &code));
    code_ = code;
    return {};
  }

  // Threads that race to load a variant each do so, and all but the first throw their work away. That needs
  // no lock, which a slow compile would hold for long and a fork could leave held.
  void publish(Candidate& candidate) {
    if (candidate.state.replace(Candidate::kUnloaded, Candidate::kPublishing)) {
      candidate.code = std::exchange(code_, {});
      candidate.payload_copy = std::exchange(copy_, {});
      candidate.state.store(Candidate::kLoaded);
    }
    while (candidate.state.load() != Candidate::kLoaded) {
    }
  }

 private:
  Status make_loadable(const Payload& payload, Bytes* out_bytes) {
    const Bytes bytes = payload.bytes;
    if (payload.in_bundle && address_of(bytes.data()) % kCodeAlignment == 0) return {};

    void* memory = nullptr;
    ACCY_TRY(device_.allocator.allocate(uint64_t{bytes.size()} + 1, kCodeAlignment, &memory));
    copy_ = {static_cast<uint8_t*>(memory), bytes.size() + 1};
    *std::copy(bytes.begin(), bytes.end(), copy_.data()) = 0;
    *out_bytes = copy_.first(bytes.size());
    return {};
  }

  Device& device_;
  Code code_;
  std::span<uint8_t> copy_;
};

bool is_used_constant(const LoadedSlot& slot) {
  return slot.slot != nullptr && slot.slot->kind == SlotKind::kConstant && slot.first != UINT32_MAX &&
         !slot.slot->constant.bytes.empty();
}

}  // namespace

Status Executable::load_code(const LoadedKernel& kernel, Candidate& candidate) const {
  // Linked code holds nothing, and no other thread can race to load it.
  if constexpr (!kHasOs) {
    CodeRequest request{kernel.kernel.signature, *candidate.variant, {}, nullptr};
    ACCY_TRY(find_linked(*registry, candidate.variant->entry_point, &request.linked));
    ACCY_TRY(device->load_code(request, &candidate.code));
    candidate.state.store(Candidate::kLoaded);
    return {};
  }

  Loading loading(*device);
  ACCY_TRY(loading.load(*this, kernel.kernel.signature, *candidate.variant),
           "%s: ", candidate.variant->label);
  loading.publish(candidate);
  return {};
}

Status Executable::place_constants() {
  const uint32_t needed = std::max<uint32_t>(alignment, sizeof(uint64_t));
  // An arena's size must not depend on where the linker happens to put the registry.
  const bool may_stay =
      device->is_host && (needed <= bundle::kPayloadAlignment || !device->allocator.serves_firmware());
  uint64_t size = 0;

  for (LoadedSlot& slot : slots) {
    if (!is_used_constant(slot)) continue;
    const Payload& constant = slot.slot->constant;
    ACCY_TRY(check_shared_payload(*registry, constant), "constant '%s': ", slot.slot->name);

    const uint64_t address = address_of(constant.bytes.data());
    if (may_stay && (address & (needed - 1)) == 0) {
      slot.constant_address = address;
    } else {
      size += align_up(constant.bytes.size(), scratch_alignment());
    }
  }
  if (size == 0) return {};

  Memory memory;
  ACCY_TRY(device->allocate(ACCY_MEMORY_DEVICE, size, scratch_alignment(), &memory));
  constants = memory;

  uint64_t address = constants.address;
  for (LoadedSlot& slot : slots) {
    if (!is_used_constant(slot) || slot.constant_address != 0) continue;
    const Bytes bytes = slot.slot->constant.bytes;

    slot.constant_address = address;
    ACCY_TRY(device->copy({address}, {address_of(bytes.data()), true}, bytes.size(), device->own_stream));
    address += align_up(bytes.size(), scratch_alignment());
  }
  return kHasGpus ? device->synchronize(device->own_stream) : Status{};
}

void Executable::destroy() {
  for (const LoadedKernel* kernel = newest_kernel; kHasOs && kernel != nullptr; kernel = kernel->older) {
    for (const Candidate& candidate : kernel->candidates) {
      if (candidate.state.load() == Candidate::kLoaded) device->unload_code(candidate.code);
      device->allocator.free(candidate.payload_copy.data(), candidate.payload_copy.size());
    }
  }

  if (constants.size != 0) device->free(constants);
  device->allocator.destroy(this);
}

}  // namespace accy
