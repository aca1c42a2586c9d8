// What has been worked out from a registry's payloads, kept so that kernels which share one pay for it once.
#pragma once

#include "base/allocator.h"
#include "base/bytes.h"

namespace accy {

// Any thread may find and add notes. That takes no lock, which a fork could leave held.
class PayloadMemo {
 public:
  enum class Subject : uint8_t {
    kChecksum,  // the note only says that it matched
    kKernelObject,
    kFormat10Object,
  };

  // A payload is known by where it lies.
  struct Note {
    Note(Bytes its_payload, Subject its_subject) : payload(its_payload), subject(its_subject) {}

    Bytes payload;
    Subject subject;
    void (*destroy)(Note* note, const Allocator& allocator) = nullptr;
    // A digital search tree: each level takes the next bit of the payload's hash.
    struct Branch {
      Atomic<Note*> note{nullptr};
    } branches[2];
  };

  explicit PayloadMemo(const Allocator& allocator) : allocator_(allocator) {}
  PayloadMemo(const PayloadMemo&) = delete;
  PayloadMemo& operator=(const PayloadMemo&) = delete;
  ~PayloadMemo() { destroy_tree(root_.note.load()); }

  // Null if there is none. All notes of one subject have one type.
  template <typename T>
  const T* find(Bytes payload, Subject subject) {
    return static_cast<const T*>(walk(payload, subject, nullptr));
  }

  // Makes a note and lets `fill(note)` complete it. If another thread adds one meanwhile, that one is given.
  template <typename T, typename Fill, typename... Arguments>
  Status add(Fill fill, const T** out_note, Arguments&&... arguments) {
    T* note = nullptr;
    ACCY_TRY(allocator_.create(&note, std::forward<Arguments>(arguments)...));
    note->destroy = [](Note* own, const Allocator& allocator) { allocator.destroy(static_cast<T*>(own)); };

    const Status status = fill(*note);
    *out_note = status.ok() ? static_cast<const T*>(walk(note->payload, note->subject, note)) : nullptr;
    if (*out_note != note) allocator_.destroy(note);
    return status;
  }

  const Allocator& allocator() const { return allocator_; }

 private:
  // Gives the note that matches. Where none does, it puts `added` in the tree, unless that is null.
  Note* walk(Bytes payload, Subject subject, Note* added);
  void destroy_tree(Note* note);

  Allocator allocator_;
  Note::Branch root_;
};

}  // namespace accy
