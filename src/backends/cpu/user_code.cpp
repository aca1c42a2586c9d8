// Loads a registry's kernel, and calls it by its convention.
#include "backends/cpu/user_code.h"

#include "backends/cpu/kernel_result.h"
#include "backends/cpu/loader.h"
#include "backends/cpu/pacing.h"
#include "base/checked.h"

namespace accy::cpu {
namespace {

// Format 10's limit, which counts the geometry: first, upper, the grid and the block.
constexpr uint32_t kMaxFormat10Arguments = 32;
constexpr uint32_t kGeometryArguments = 8;

struct UserCode {
  void* function = nullptr;
  os::Pages machine_code;  // an object's pages are a memo's instead
  Pace pace;
};

UserCode& code_of(const Command& command) { return *static_cast<UserCode*>(command.code.handle); }

int32_t call_kernel(const Command& command, uint64_t first_group, uint64_t end_group) {
  const auto function = reinterpret_cast<accy_kernel_function>(code_of(command).function);
  return function(&command.call, first_group, end_group);
}

// The caller removes stack arguments on both machines, so a function ignores those that it does not take.
template <size_t... kIndices>
void call_with_integers(void* entry, const uint64_t* values, std::index_sequence<kIndices...>) {
  reinterpret_cast<void (*)(decltype(uint64_t{kIndices})...)>(entry)(values[kIndices]...);
}

// The convention numbers invocations, not groups, and lets any disjoint ranges of them run at once.
int32_t call_format10(const Command& command, uint64_t first_group, uint64_t end_group) {
  const accy_kernel_call& call = command.call;
  uint64_t values[kMaxFormat10Arguments] = {};
  for (uint32_t index = 0; index < call.arg_count; ++index) {
    values[index] = call.args[index].as.u64;
  }

  const uint64_t group_size = uint64_t{call.block[0]} * call.block[1] * call.block[2];
  uint64_t* geometry = &values[call.arg_count];
  geometry[0] = first_group * group_size;
  geometry[1] = end_group * group_size;
  for (int axis = 0; axis < 3; ++axis) {
    geometry[2 + axis] = call.grid[axis];
    geometry[5 + axis] = call.block[axis];
  }

  call_with_integers(code_of(command).function, values, std::make_index_sequence<kMaxFormat10Arguments>());
  return 0;
}

template <GroupRunner kRunGroups>
[[gnu::noinline]] Status run_several_groups(Command& command) {
  if (take_small_launch(command)) return finish(command, kRunGroups(command, 0, command.group_count));
  return finish(command, run_measured(command, kRunGroups, code_of(command).pace));
}

Status run_kernel(Command& command, Native) {
  if (command.group_count != 1) return run_several_groups<call_kernel>(command);
  return finish(command, call_kernel(command, 0, 1));
}

Status run_format10(Command& command, Native) {
  const uint32_t* block = command.call.block;
  uint64_t invocations = 0;
  if (!volume(block, &invocations) || !checked_multiply(invocations, command.group_count, &invocations) ||
      invocations > UINT32_MAX) {
    return ACCY_FAIL(OUT_OF_RANGE,
                     "%" PRIu64
                     " groups of %u x %u x %u are more invocations than a format 10 CPU kernel's "
                     "32-bit range can hold",
                     command.group_count, block[0], block[1], block[2]);
  }

  if (command.group_count != 1) return run_several_groups<call_format10>(command);
  return finish(command, call_format10(command, 0, 1));
}

#if defined(__x86_64__) || defined(__aarch64__)

using Subject = PayloadMemo::Subject;

struct SymbolsNote : PayloadMemo::Note {
  explicit SymbolsNote(const Allocator& allocator) : globals(allocator) {}

  GlobalSymbols globals;
  bool has_variables = false;
};

struct ImageNote : PayloadMemo::Note {
  ImageNote(const Allocator& allocator, const GlobalSymbols& globals, Convention convention)
      : object(globals, convention, allocator) {}

  LoadedObject object;
};

// An object's variables belong to one executable. One that has none is linked once for the whole registry.
Status find_image(const CodeRequest& request, Convention convention, const ImageNote** out_image) {
  const auto read_symbols = [](SymbolsNote& note) {
    ACCY_TRY(note.globals.open(note.payload));
    note.has_variables = Linker::has_variables(note.globals.object());
    return Status{};
  };
  const SymbolsNote* symbols = nullptr;
  PayloadMemo& shared = *request.registry_memo;
  ACCY_TRY(shared.recall(request.payload, Subject::kSymbols, &symbols, read_symbols, shared.allocator()));

  const auto link = [](ImageNote& note) { return note.object.load(); };
  const Subject subject = convention == Convention::kKernel ? Subject::kKernelImage : Subject::kFormat10Image;
  PayloadMemo& memo = symbols->has_variables ? *request.executable_memo : shared;
  return memo.recall(request.payload, subject, out_image, link, memo.allocator(), symbols->globals,
                     convention);
}

#endif

Status find_function(const CodeRequest& request, [[maybe_unused]] Convention convention, UserCode& code) {
#if defined(__x86_64__) || defined(__aarch64__)
  if (request.variant.format == ACCY_FORMAT_CPU_OBJECT) {
    const ImageNote* image = nullptr;
    ACCY_TRY(find_image(request, convention, &image));
    return image->object.find_function(request.variant.entry_point, &code.function);
  }
  if (request.variant.format == ACCY_FORMAT_CPU_MACHINE_CODE) {
    return load_machine_code(request.payload, &code.machine_code, &code.function);
  }
#endif

  code.function = reinterpret_cast<void*>(request.linked);
  return {};
}

}  // namespace

Status load_user_code(const CodeRequest& request, const Allocator& allocator, Code* out_code) {
  const bool is_format10 = (request.variant.flags & kFormat10Convention) != 0;
  const size_t format10_count = request.variant.parameters.size() + kGeometryArguments;
  if (is_format10 && format10_count > kMaxFormat10Arguments) {
    return ACCY_FAIL(UNSUPPORTED, "a format 10 CPU kernel takes at most %u arguments, but this one takes %zu",
                     kMaxFormat10Arguments, format10_count);
  }

  UserCode* code = nullptr;
  ACCY_TRY(allocator.create(&code));
  const Convention convention = is_format10 ? Convention::kFormat10 : Convention::kKernel;
  const Status status = find_function(request, convention, *code);

  if (status.ok()) {
    *out_code = {is_format10 ? run_format10 : run_kernel, code};
  } else {
    allocator.destroy(code);
  }
  return status;
}

void unload_user_code(Code code, const Allocator& allocator) {
  if (code.run != run_kernel && code.run != run_format10) return;

  auto* user_code = static_cast<UserCode*>(code.handle);
  os::unmap_pages(user_code->machine_code);
  allocator.destroy(user_code);
}

}  // namespace accy::cpu
