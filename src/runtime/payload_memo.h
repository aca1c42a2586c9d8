// What has been worked out from a registry's payloads, kept so that kernels which share one pay for it once.
#pragma once

#include "base/allocator.h"
#include "base/bytes.h"

namespace accy {

// Any thread may recall notes. That takes no lock, which a fork could leave held.
class PayloadMemo {
 public:
  enum class Subject : uint8_t {
    kChecksum,  // the note only says that it matched
    kSymbols,
    kKernelImage,
    kFormat10Image,
  };

  // A payload is known by where it lies.
  struct Note {
    Bytes payload;
    Subject subject = Subject::kChecksum;
    void (*destroy)(Note* note, const Allocator& allocator) = nullptr;
    // A digital search tree: each level takes the next bit of the payload's hash.
    struct Branch {
      Atomic<Note*> note{nullptr};
    } branches[2];
  };

  // Notes are made at prepare, on any thread, and outlast what is allocated before them. A caller's allocator
  // may suit neither, so its place is taken by pages, like those of the code.
  explicit PayloadMemo(const Allocator& owners) : uses_heap_(owners.is_heap()) {}
  PayloadMemo(const PayloadMemo&) = delete;
  PayloadMemo& operator=(const PayloadMemo&) = delete;
  ~PayloadMemo() { destroy_tree(root_.note.load()); }

  // Gives the note on a payload. If there is none, it makes one of the arguments and lets `fill(note)`
  // complete it. Of threads that race to do so, all get the first one's. All notes of one subject have one
  // type.
  template <typename T, typename Fill, typename... Arguments>
  Status recall(Bytes payload, Subject subject, const T** out_note, Fill fill, Arguments&&... arguments) {
    *out_note = static_cast<const T*>(walk(payload, subject, nullptr));
    if (*out_note != nullptr) return {};

    T* note = nullptr;
    ACCY_TRY(allocator().create(&note, std::forward<Arguments>(arguments)...));
    note->payload = payload;
    note->subject = subject;
    note->destroy = [](Note* own, const Allocator& maker) { maker.destroy(static_cast<T*>(own)); };

    const Status status = fill(*note);
    *out_note = status.ok() ? static_cast<const T*>(walk(payload, subject, note)) : nullptr;
    if (*out_note != note) allocator().destroy(note);
    return status;
  }

  Allocator allocator() const;

 private:
  // Gives the note that matches. Where none does, it puts `added` in the tree, unless that is null.
  Note* walk(Bytes payload, Subject subject, Note* added);
  void destroy_tree(Note* note);

  Note::Branch root_;
  bool uses_heap_;
};

}  // namespace accy
