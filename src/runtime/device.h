// The interface of a backend. It holds only what differs between devices: arguments arrive checked.
#pragma once

#include "base/allocator.h"
#include "format/tuning_index.h"
#include "runtime/payload_memo.h"
#include "runtime/recorder.h"
#include "runtime/target.h"

struct accy_device {};

namespace accy {

struct Memory {
  uint64_t address = 0;  // on the device, aligned as asked
  uint64_t size = 0;
  void* host_pointer = nullptr;  // null if the host cannot reach it
  accy_memory kind = ACCY_MEMORY_DEVICE;
  bool is_imported = false;  // the host's own, which the device only borrows
};

// One end of a copy.
struct Location {
  uint64_t address = 0;
  bool on_host = false;  // plain host memory, which the device did not allocate
};

struct CodeRequest {
  const Signature& signature;
  const Variant& variant;  // it outlives the code
  // Checked against its checksum. For a GPU it is aligned to 8 bytes, with a NUL after it. It outlives the
  // code.
  Bytes payload;
  accy_kernel_function linked;  // for ACCY_FORMAT_CPU_LINKED
#ifndef ACCY_NO_OS
  // For a CPU object: what its registry's kernels may share, and what only its executable's may.
  PayloadMemo* registry_memo = nullptr;
  PayloadMemo* executable_memo = nullptr;
#endif
};

// Any thread may call any method. A failure names the cause in this thread's message.
class Device : public accy_device, public Counted {
 public:
  static constexpr uint32_t kNarrowSize = 216;

  Allocator allocator;
  Target target;
  char name[16] = {};  // the runtime fills it in

  // Kernels use host memory in place, and work is done when the call that queues it returns.
#ifdef ACCY_NO_OS
  static constexpr bool is_host = true;
#else
  bool is_host = false;
#endif
  // It only imitates a GPU on the processor, so "auto" passes it over.
  bool is_software = false;
  // Host memory that it can reach has a second address on the device, so addresses alone show no overlap.
  bool has_aliases = false;
  // Devices with the same value can use each other's buffers, streams and events.
  const void* domain = nullptr;
  // The least alignment worth giving to scratch, in bytes: a power of two up to kMaxAlignment.
  uint32_t scratch_alignment = kMaxAlignment;
  Native own_stream = nullptr;
  Replayer* replayer = nullptr;  // null if the device keeps no recordings

  // One block of scratch that direct calls keep between them. Whoever sets the flag may use it.
  Atomic<uint32_t> spare_scratch_taken;
  Memory spare_scratch;

  // The last release.
  void destroy() {
    if (spare_scratch.size != 0) free(spare_scratch);
    close();
  }

  // Tuning records know the device by this text, up to any ", driver": it should tell all that affects speed.
  virtual const char* description() = 0;
#ifndef ACCY_NO_OS
  virtual uint64_t identify() { return bundle::checksum(tuning::device_name(description())); }
#endif
  Atomic<uint64_t> known_identity;  // 0 until it is first needed

  virtual Status load_code(const CodeRequest& request, Code* out_code) = 0;
  virtual void unload_code(Code code) = 0;
  // Refuses a geometry that the target allows but this code does not.
  virtual Status check_geometry(Code /*code*/, const Geometry& /*geometry*/) { return {}; }
  // The bytes that the code reads for one of its variant's parameters, or 0 if that cannot be told.
  virtual uint32_t parameter_size(Code /*code*/, uint32_t /*index*/) { return 0; }

  // `size` is not 0, and `alignment` is at most kMaxAlignment. The memory is not cleared.
  virtual Status allocate(accy_memory kind, uint64_t size, uint32_t alignment, Memory* out_memory) = 0;
  // Lets the device use the host's own memory in place until `free`. `size` is not 0.
  virtual Status import_memory(void* pointer, uint64_t size, Memory* out_memory) = 0;
  // First waits for the device's own stream, and for all that `fence_frees` was told of.
  virtual void free(const Memory& memory) = 0;
  // Makes later frees wait for the work that is now in the stream. Not needed where they wait for all work.
  virtual Status fence_frees(Native /*stream*/) { return {}; }
  // Refuses a range that is not this device's memory, as far as the driver can tell.
  virtual Status check_foreign_memory(uint64_t address, uint64_t size) = 0;

  // Sizes are not 0. A fill writes `count` elements of 1, 2, 4 or 8 bytes, each the low bytes of `pattern`.
  virtual Status copy(Location destination, Location source, uint64_t size, Native stream) = 0;
  virtual Status fill(uint64_t address, uint64_t pattern, uint32_t element_size, uint64_t count,
                      Native stream) = 0;

  virtual Status create_stream(Native* out_stream) = 0;
  // First waits for the stream.
  virtual void destroy_stream(Native stream) = 0;
  // Refuses a stream that is not this device's, as far as the driver can tell.
  virtual Status check_foreign_stream(Native stream) = 0;
  virtual Status synchronize(Native stream) = 0;
  // Whether the caller is recording the stream's work into a graph.
  virtual Status is_capturing(Native stream, bool* out_capturing) = 0;

  // An event is ordered, synchronised or timed only after it has been recorded.
  virtual Status create_event(Native* out_event) = 0;
  virtual void destroy_event(Native event) = 0;
  virtual Status record_event(Native event, Native stream) = 0;
  virtual Status order_after_event(Native event, Native stream) = 0;
  virtual Status synchronize_event(Native event) = 0;
  virtual Status elapsed_nanoseconds(Native start, Native end, int64_t* out_nanoseconds) = 0;

 protected:
  explicit Device(const Allocator& device_allocator) : allocator(device_allocator) {}
  ~Device() = default;

  // Frees everything, this object included.
  virtual void close() = 0;
};

// One kind of device.
struct Backend {
  const char* name;
  // Gives at least 1, or fails with the reason that there is none.
  Status (*count_devices)(uint32_t* out_count);
  Status (*open)(uint32_t ordinal, const accy_device_options& options, Device** out_device);
  // Counts only the leading devices that "auto" should open. Null means all.
  Status (*count_preferred)(uint32_t* out_count) = nullptr;
};

}  // namespace accy
