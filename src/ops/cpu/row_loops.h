// The loops that move or add a batch of rows, specialised on the size of a row.
#pragma once

#include <cstring>
#include <utility>

#include "ops/cpu/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace accy::ops::cpu {
namespace {

// `kCount` elements in registers.
template <typename T, size_t kCount>
struct Piece {
  using Tag = hn::CappedTag<T, kCount>;
  static constexpr size_t kLanes = hn::MaxLanes(Tag());

  hn::Vec<Tag> vectors[kCount / kLanes];

  // An implicit constructor would lack the target attributes that Highway gives its NEON vectors.
  HWY_INLINE Piece() {}

  HWY_INLINE void store(uint8_t* destination) const {
    for (size_t at = 0; at < kCount; at += kLanes) {
      hn::StoreU(vectors[at / kLanes], Tag(), reinterpret_cast<T*>(destination) + at);
    }
  }
};

// A value that the compiler moves best by itself.
template <typename T>
struct Word {
  T value;

  HWY_INLINE void store(uint8_t* destination) const { std::memcpy(destination, &value, sizeof value); }
};

// An action reads `kCount` units at a place in both rows, and gives what to store in `destination`'s.
template <bool kToStream>
struct Move {
  static constexpr size_t kTableUnit = 1;
  static constexpr size_t kStreamUnit = 1;
  static constexpr bool kAccumulates = false;
  static constexpr bool kCachesStream = true;

  static HWY_INLINE uint8_t* destination(uint8_t* table, uint8_t* stream) {
    return kToStream ? stream : table;
  }

  template <size_t kCount>
  static HWY_INLINE auto read(const uint8_t* table, const uint8_t* stream) {
    const uint8_t* source = kToStream ? table : stream;
    if constexpr (kCount <= 16 || HWY_TARGET == HWY_SCALAR) {
      Word<uint8_t[kCount]> word;
      std::memcpy(word.value, source, kCount);
      return word;
    } else {
      using Bytes = Piece<uint8_t, kCount>;
      Bytes piece;
      for (size_t at = 0; at < kCount; at += Bytes::kLanes) {
        piece.vectors[at / Bytes::kLanes] = hn::LoadU(typename Bytes::Tag(), source + at);
      }
      return piece;
    }
  }
};

// Highway streams only whole, aligned vectors. Of the targets here, only x86-64 can stream less.
template <size_t kCount>
struct StreamedWords {
  const uint8_t* source;

  HWY_INLINE void store(uint8_t* destination) const {
#if HWY_ARCH_X86_64
    std::conditional_t<kCount == 4, int, long long> word = 0;
    for (size_t at = 0; at < kCount; at += sizeof word) {
      std::memcpy(&word, source + at, sizeof word);
      __asm__("movnti %1, %0"
              : "=m"(*reinterpret_cast<uint8_t (*)[sizeof word]>(destination + at))
              : "r"(word));
    }
#else
    std::memcpy(destination, source, kCount);
#endif
  }
};

struct StreamingGather : Move<true> {
  static constexpr bool kCachesStream = false;

  template <size_t kCount>
  static HWY_INLINE StreamedWords<kCount> read(const uint8_t* table, const uint8_t* /*stream*/) {
    return {table};
  }
};

template <typename Format>
struct Add {
  using Sum = typename Format::Sum;
  using Stored = typename Format::Stored;
  static constexpr size_t kTableUnit = sizeof(Sum);
  static constexpr size_t kStreamUnit = sizeof(Stored);
  static constexpr bool kAccumulates = true;
  static constexpr bool kCachesStream = true;

  static HWY_INLINE uint8_t* destination(uint8_t* table, uint8_t* /*stream*/) { return table; }

  template <size_t kCount>
  static HWY_INLINE auto read(const uint8_t* table, const uint8_t* stream) {
    const auto* sums = reinterpret_cast<const Sum*>(table);
    const auto* updates = reinterpret_cast<const Stored*>(stream);
    if constexpr (kCount == 1 && std::is_same_v<Sum, Stored>) {
      return Word<Sum>{*sums + *updates};
    } else {
      using Sums = Piece<Sum, kCount>;
      const typename Sums::Tag d;
      Sums piece;
      for (size_t at = 0; at < kCount; at += Sums::kLanes) {
        piece.vectors[at / Sums::kLanes] = hn::Add(hn::LoadU(d, sums + at), Format::load(d, updates + at));
      }
      return piece;
    }
  }
};

template <typename Action, size_t kCount>
HWY_INLINE void do_piece(uint8_t* table, uint8_t* stream) {
  Action::template read<kCount>(table, stream).store(Action::destination(table, stream));
}

// Allocators align to 16 bytes, so a longer row often lies in two lines.
template <size_t kBytes>
HWY_INLINE void prefetch_row(const uint8_t* base, size_t row) {
  prefetch(row_address(base, row, kBytes));
  if (kBytes > 16) prefetch(row_address(base, row, kBytes) + kBytes - 1);
}

// Rows of exactly `kWidth` units.
template <typename Action, size_t kWidth>
void exact_rows(const RowBatch& given) {
  constexpr size_t kTableRow = kWidth * Action::kTableUnit;
  constexpr size_t kStreamRow = kWidth * Action::kStreamUnit;
  const RowBatch batch = given;  // a copy cannot alias the rows that are written

#pragma GCC unroll 2
  for (size_t i = 0; i < batch.count; ++i) {
    uint8_t* stream = batch.stream + batch.positions[i] * kStreamRow;
    prefetch_row<kTableRow>(batch.table, batch.rows[i + batch.ahead]);
    if (Action::kCachesStream && kStreamRow > 16)
      prefetch_row<kStreamRow>(batch.stream, batch.positions[i + batch.ahead]);
    if (Action::kCachesStream && kStreamRow >= 8 && kStreamRow <= 16)
      prefetch_sequence(reinterpret_cast<uintptr_t>(stream));
    do_piece<Action, kWidth>(batch.table + batch.rows[i] * kTableRow, stream);
  }
}

// Runs of one row that are shorter than this overlap in the processor anyway, and a test for them would often
// be mispredicted.
constexpr size_t kRunReach = 15;

// Sorted indices name one row many times running, and each sum would wait for the store before it. A group
// that names one row is summed in a register instead, in the same order, if its row is still named kRunReach
// positions on.
template <typename Action, size_t kWidth, typename Index>
HWY_INLINE bool add_to_one_row(const DenseRun& run, const Index* rows, uint8_t* stream) {
  const uint64_t row = rows[0];
  if (((row ^ rows[kRunReach]) | run.copy_bytes) != 0) [[likely]] {
    return false;
  }
  if (rows[1] != row || rows[2] != row || rows[3] != row || row >= run.axis) return false;

  typename Action::Sum sums[kWidth];
  std::memcpy(sums, run.table + row * sizeof sums, sizeof sums);
#pragma GCC unroll 4
  for (size_t member = 0; member < kDenseGroup; ++member) {
    do_piece<Action, kWidth>(reinterpret_cast<uint8_t*>(sums),
                             stream + member * kWidth * Action::kStreamUnit);
  }
  std::memcpy(run.table + row * sizeof sums, sums, sizeof sums);
  return true;
}

template <typename Action, size_t kWidth, typename Index, bool kPrefetchesRows>
HWY_INLINE size_t dense_groups(const DenseRun run) {
  constexpr size_t kTableRow = kWidth * Action::kTableUnit;
  constexpr size_t kStreamRow = kWidth * Action::kStreamUnit;
  const auto* indices = static_cast<const Index*>(run.indices);
  const size_t end = run.count - run.count % kDenseGroup;

  for (size_t group = 0; group < end; group += kDenseGroup) {
    prefetch_sequence(row_address(indices, group, sizeof(Index)));
    for (size_t line = 0; Action::kCachesStream && line < kDenseGroup * kStreamRow; line += kCacheLine) {
      prefetch_sequence(row_address(run.stream, group, kStreamRow) + line);
    }

    if constexpr (Action::kAccumulates && kTableRow <= 16) {
      if (HWY_LIKELY(group + kRunReach < end) &&
          add_to_one_row<Action, kWidth>(run, indices + group, run.stream + group * kStreamRow))
        continue;
    }

#pragma GCC unroll 4
    for (size_t member = 0; member < kDenseGroup; ++member) {
      const size_t at = group + member;
      const uint64_t row = indices[at];
      if (row >= run.axis) [[unlikely]] {
        return at;
      }

      uint8_t* table = run.table + member * run.copy_bytes;
      if (kPrefetchesRows) prefetch_row<kTableRow>(table, indices[at + run.ahead]);
      do_piece<Action, kWidth>(table + row * kTableRow, run.stream + at * kStreamRow);
    }
  }
  return end;
}

template <typename Action, size_t kWidth, typename Index>
size_t dense_rows(const DenseRun& run) {
  return run.ahead != 0 ? dense_groups<Action, kWidth, Index, true>(run)
                        : dense_groups<Action, kWidth, Index, false>(run);
}

template <typename Action, size_t kWidth>
constexpr RowLoop kExactLoop = {exact_rows<Action, kWidth>, nullptr, dense_rows<Action, kWidth, uint32_t>,
                                dense_rows<Action, kWidth, uint64_t>};

// One pair of rows, and the addresses of the pair to prefetch.
struct RowPair {
  uint8_t* table;
  uint8_t* stream;
  uintptr_t table_ahead;
  uintptr_t stream_ahead;
  size_t width;
};

// Prefetching a stream that is read or written in order only takes buffers from the table's misses.
enum class Fetch { kNothing, kTable, kBoth };

// A `Row` has an `Action`, and does one pair of rows with `run<Fetch>`.
template <typename Row, Fetch kFetch>
HWY_INLINE void each_row(const RowBatch batch) {
  const size_t table_row = batch.width * Row::Action::kTableUnit;
  const size_t stream_row = batch.width * Row::Action::kStreamUnit;
  uint8_t* stream = batch.stream + batch.positions[0] * stream_row;

  for (size_t i = 0; i < batch.count; ++i, stream += stream_row) {
    uintptr_t stream_ahead = row_address(stream, batch.ahead, stream_row);
    if (kFetch == Fetch::kBoth) {
      stream = batch.stream + batch.positions[i] * stream_row;
      stream_ahead = row_address(batch.stream, batch.positions[i + batch.ahead], stream_row);
    }
    Row::template run<kFetch>({batch.table + batch.rows[i] * table_row, stream,
                               row_address(batch.table, batch.rows[i + batch.ahead], table_row), stream_ahead,
                               batch.width});
  }
}

template <typename Row>
void listed_rows(const RowBatch& batch) {
  each_row<Row, Fetch::kBoth>(batch);
}

template <typename Row>
void consecutive_rows(const RowBatch& batch) {
  batch.ahead != 0 ? each_row<Row, Fetch::kTable>(batch) : each_row<Row, Fetch::kNothing>(batch);
}

template <typename Row>
constexpr RowLoop kRowLoop = {listed_rows<Row>, consecutive_rows<Row>};

// Prefetches the lines that hold unit `at` of the rows ahead.
template <typename Action, Fetch kFetch>
HWY_INLINE void prefetch_unit(const RowPair& row, size_t at) {
  if (kFetch != Fetch::kNothing) prefetch(row.table_ahead + at * Action::kTableUnit);
  if (kFetch == Fetch::kBoth) prefetch(row.stream_ahead + at * Action::kStreamUnit);
}

// A store that straddles a vector's boundary costs double. From this many bytes, avoiding that pays.
constexpr size_t kShortestRowToAlign = 512;

// A row of more than `kCount` units: at most twice as many if `kIsPair`, else more than a cache line.
template <typename RowAction, size_t kCount, bool kIsPair>
struct OverlappingRow {
  using Action = RowAction;

  template <size_t kSize>
  static HWY_INLINE void piece(const RowPair& row, size_t at) {
    do_piece<Action, kSize>(row.table + at * Action::kTableUnit, row.stream + at * Action::kStreamUnit);
  }

  template <Fetch kFetch>
  static HWY_INLINE void run(const RowPair& row) {
    const size_t last = row.width - kCount;
    size_t at = 0;

    if constexpr (!kIsPair) {
      if (!Action::kAccumulates && row.width >= kShortestRowToAlign) {
        piece<kCount>(row, 0);
        at = -reinterpret_cast<uintptr_t>(Action::destination(row.table, row.stream)) % kCount;
      }
      for (; at + 2 * kCount <= last; at += 2 * kCount) {
        prefetch_unit<Action, kFetch>(row, at);
        piece<2 * kCount>(row, at);
      }
      prefetch_unit<Action, kFetch>(row, last);
    }
    prefetch_unit<Action, kFetch>(row, at);
    prefetch_unit<Action, kFetch>(row, row.width - 1);

    // The last piece is read before those that it may overlap are written.
    uint8_t* last_table = row.table + last * Action::kTableUnit;
    uint8_t* last_stream = row.stream + last * Action::kStreamUnit;
    const auto last_piece = Action::template read<kCount>(last_table, last_stream);
    if (kIsPair || at < last) piece<kCount>(row, at);
    if (!kIsPair && at + kCount < last) piece<kCount>(row, at + kCount);
    last_piece.store(Action::destination(last_table, last_stream));
  }
};

// Null for a class that no row of whole elements falls in.
template <typename Action, size_t kClass>
constexpr RowLoop class_loop() {
  constexpr size_t kUnit = Action::kTableUnit;
  if constexpr (kClass < kExactClasses) {
    constexpr size_t kWidth = (size_t{1} << kClass) / kUnit;
    if constexpr (kWidth != 0) return kExactLoop<Action, kWidth>;
  } else {
    constexpr bool kIsPair = kClass + 1 < kRowClasses;
    constexpr size_t kCount = (kIsPair ? size_t{2} << (kClass - kExactClasses) : kCacheLine / 2) / kUnit;
    if constexpr (kCount > 1) return kRowLoop<OverlappingRow<Action, kCount, kIsPair>>;
  }
  return {};
}

template <typename Action, size_t... kClass>
constexpr RowKernels list_row_kernels(std::index_sequence<kClass...> /*classes*/) {
  return {{class_loop<Action, kClass>()...}};
}

template <typename Action>
constexpr RowKernels kRowKernels = list_row_kernels<Action>(std::make_index_sequence<kRowClasses>());

// `destination` is aligned to `kBytes`.
template <size_t kBytes>
HWY_INLINE void stream_bytes(uint8_t* destination, const uint8_t* source) {
#if HWY_TARGET == HWY_SCALAR
  std::memcpy(destination, source, kBytes);
#else
  const hn::CappedTag<uint8_t, kBytes> d;
  for (size_t at = 0; at < kBytes; at += hn::Lanes(d)) {
    hn::Stream(hn::LoadU(d, source + at), d, destination + at);
  }
#endif
}

// Gather writes its rows in order, so pieces of neighbouring rows join into whole lines on their way out.
struct RowStreamedInPieces {
  using Action = Move<true>;
  static constexpr size_t kPiece = 16;

  template <Fetch kFetch>
  static HWY_INLINE void run(const RowPair& row) {
    constexpr Fetch kSource = kFetch == Fetch::kNothing ? kFetch : Fetch::kTable;
    size_t at = 0;
    for (; at + kCacheLine < row.width; at += kCacheLine) {
      prefetch_unit<Action, kSource>(row, at);
      for (size_t piece = 0; piece < kCacheLine; piece += kPiece) {
        stream_bytes<kPiece>(row.stream + at + piece, row.table + at + piece);
      }
    }

    prefetch_unit<Action, kSource>(row, at);
    prefetch_unit<Action, kSource>(row, row.width - 1);
    for (; at < row.width; at += kPiece) {
      stream_bytes<kPiece>(row.stream + at, row.table + at);
    }
  }
};

// Fewer bytes than a cache line.
HWY_INLINE void copy_short(uint8_t* destination, const uint8_t* source, size_t size) {
  size_t at = 0;
  for (; at + 16 <= size; at += 16) {
    std::memcpy(destination + at, source + at, 16);
  }
  if (at < size) std::memcpy(destination + at, source + at, size - at);
}

// Streaming part of a line is slow, so the partial lines at a row's ends go through the cache.
template <bool kToStream>
struct RowStreamedInLines {
  using Action = Move<kToStream>;

  template <Fetch kFetch>
  static HWY_INLINE void run(const RowPair& row) {
    constexpr bool kFetchesSource = kFetch == Fetch::kBoth || (kToStream && kFetch == Fetch::kTable);
    uint8_t* destination = kToStream ? row.stream : row.table;
    const uint8_t* source = kToStream ? row.table : row.stream;
    const uintptr_t destination_ahead = kToStream ? row.stream_ahead : row.table_ahead;
    const uintptr_t source_ahead = kToStream ? row.table_ahead : row.stream_ahead;

    if (kFetch != Fetch::kNothing && ((destination_ahead | row.width) % kCacheLine) != 0) {
      prefetch(destination_ahead);
      prefetch(destination_ahead + row.width - 1);
    }
    if (kFetchesSource) prefetch(source_ahead);

    size_t at = HWY_MIN(-reinterpret_cast<uintptr_t>(destination) % kCacheLine, row.width);
    copy_short(destination, source, at);
    for (; at + kCacheLine <= row.width; at += kCacheLine) {
      if (kFetchesSource) prefetch(source_ahead + at + kCacheLine - 1);
      stream_bytes<kCacheLine>(destination + at, source + at);
    }
    copy_short(destination + at, source + at, row.width - at);
    if (kFetchesSource) prefetch(source_ahead + row.width - 1);
  }
};

}  // namespace
}  // namespace accy::ops::cpu
HWY_AFTER_NAMESPACE();
