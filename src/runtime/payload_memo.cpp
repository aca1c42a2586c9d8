// Keeps notes in a tree that only grows, so that readers and writers need one atomic step for each level.
#include "runtime/payload_memo.h"

#include <bit>

#include "base/os/pages.h"

namespace accy {
namespace {

// 2^64 over the golden ratio, whose product spreads evenly spaced addresses over the high bits.
constexpr uint64_t kHashFactor = 0x9E3779B97F4A7C15;

}  // namespace

Allocator PayloadMemo::allocator() const { return Allocator(uses_heap_ ? nullptr : &os::kPageAllocator); }

PayloadMemo::Note* PayloadMemo::walk(Bytes payload, Subject subject, Note* added) {
  uint64_t path = (address_of(payload.data()) + std::rotl<uint64_t>(payload.size(), 32)) * kHashFactor;

  for (Note::Branch* branch = &root_;; path = std::rotl(path, 1)) {
    if (added != nullptr && branch->note.replace(nullptr, added)) return added;

    Note* note = branch->note.load();
    if (note == nullptr) return nullptr;
    if (note->payload.data() == payload.data() && note->payload.size() == payload.size() &&
        note->subject == subject) {
      return note;
    }
    branch = &note->branches[path >> 63];
  }
}

void PayloadMemo::destroy_tree(Note* note) {
  if (note == nullptr) return;

  for (Note::Branch& branch : note->branches) {
    destroy_tree(branch.note.load());
  }
  note->destroy(note, allocator());
}

}  // namespace accy
