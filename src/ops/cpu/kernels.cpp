// Fills the table ACCY_KERNELS for one instruction set: selection, row loops and the passes over sums.
#include "ops/cpu/kernels.h"

#include "ops/cpu/row_loops.h"

#ifdef ACCY_HIGHWAY_TARGET
static_assert(HWY_TARGET == ACCY_HIGHWAY_TARGET, "Highway fell back to another instruction set");
#endif

HWY_BEFORE_NAMESPACE();
namespace accy::ops::cpu {
namespace {

#if HWY_TARGET != HWY_SCALAR

// The low halves of a vector's worth of indices. Their high halves are ORed into `high`.
template <typename Index, class D>
HWY_INLINE hn::Vec<D> load_indices(D d, const Index* indices, hn::Vec<D>& high) {
  const auto* words = reinterpret_cast<const uint32_t*>(indices);
  prefetch_sequence(reinterpret_cast<uintptr_t>(words));
  const auto first = hn::LoadU(d, words);
  if constexpr (sizeof(Index) == sizeof(uint32_t)) return first;

  const auto second = hn::LoadU(d, words + hn::Lanes(d));
  high = hn::Or(high, hn::ConcatOdd(d, second, first));
  return hn::ConcatEven(d, second, first);
}

// For each mask of up to 8 lanes, the numbers of its set lanes. Highway has the like, but GCC copies that
// table to the stack at every use.
struct SetLanes {
  constexpr SetLanes() {
    for (unsigned mask = 0; mask < 256; ++mask) {
      uint8_t* next = by_mask[mask];
      for (uint8_t lane = 0; lane < 8; ++lane) {
        if ((mask >> lane & 1) != 0) *next++ = lane;
      }
    }
  }

  alignas(kCacheLine) uint8_t by_mask[256][8] = {};
};

// Stores the lanes of both vectors that are `inside`, packed, and gives their number.
template <class D>
HWY_INLINE size_t keep(D d, hn::Mask<D> inside, hn::Vec<D> rows, hn::Vec<D> positions, uint32_t* out_rows,
                       uint32_t* out_positions) {
  if constexpr (hn::MaxLanes(D()) > 8) {
    hn::StoreU(hn::Compress(rows, inside), d, out_rows);
    hn::StoreU(hn::Compress(positions, inside), d, out_positions);
  } else {
    static constexpr SetLanes kSetLanes;
    uint8_t mask[8];
    hn::StoreMaskBits(d, inside, mask);
    const auto lanes = hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, D>(), kSetLanes.by_mask[mask[0]]));
    const auto order = hn::IndicesFromVec(d, lanes);
    hn::StoreU(hn::TableLookupLanes(rows, order), d, out_rows);
    hn::StoreU(hn::TableLookupLanes(positions, order), d, out_positions);
  }
  return hn::CountTrue(d, inside);
}

template <typename Index>
size_t select(const void* given, size_t count, uint32_t position, const Window& window, uint32_t* out_rows,
              uint32_t* out_positions) {
  const hn::CappedTag<uint32_t, kMaxLanes> d;
  const auto* indices = static_cast<const Index*>(given);
  const auto step = hn::Set(d, static_cast<uint32_t>(hn::Lanes(d)));
  auto positions = hn::Add(hn::Iota(d, 0), hn::Set(d, position));
  auto largest = hn::Zero(d);
  auto high = hn::Zero(d);
  size_t kept = 0;

  if (window.row_count == window.axis) {
    const auto copies = hn::Mul(hn::And(positions, hn::Set(d, window.copy_mask)), hn::Set(d, window.axis));
    for (; kept < count; kept += hn::Lanes(d)) {
      const auto rows = load_indices(d, indices + kept, high);
      largest = hn::Max(largest, rows);
      hn::StoreU(hn::Add(rows, copies), d, out_rows + kept);
      hn::StoreU(positions, d, out_positions + kept);
      positions = hn::Add(positions, step);
    }
  } else {
    const auto first_row = hn::Set(d, window.first_row);
    const auto row_count = hn::Set(d, window.row_count);
    for (size_t at = 0; at < count; at += hn::Lanes(d)) {
      const auto rows = load_indices(d, indices + at, high);
      largest = hn::Max(largest, rows);
      const auto local_rows = hn::Sub(rows, first_row);
      kept += keep(d, hn::Lt(local_rows, row_count), local_rows, positions, out_rows + kept,
                   out_positions + kept);
      positions = hn::Add(positions, step);
    }
  }

  const auto good = hn::And(hn::Lt(largest, hn::Set(d, window.axis)), hn::Eq(high, hn::Zero(d)));
  return hn::AllTrue(d, good) ? kept : kSawBadIndex;
}

#endif

template <typename T>
void fold(void* given_sums, const void* given_partial, size_t count) {
  auto* sums = static_cast<T*>(given_sums);
  const auto* partial = static_cast<const T*>(given_partial);

  for_each_vector<T>(count, [&](auto d, size_t at) HWY_ATTR {
    const auto before = hn::LoadU(d, sums + at);
    const auto update = hn::LoadU(d, partial + at);
    auto after = hn::Add(before, update);
    if constexpr (std::is_floating_point_v<T>) {
      const hn::RebindToUnsigned<decltype(d)> du;
      const auto untouched = hn::Eq(hn::BitCast(du, update), hn::BitCast(du, hn::SignBit(d)));
      after = hn::IfThenElse(hn::RebindMask(d, untouched), before, after);
    }
    hn::StoreU(after, d, sums + at);
  });
}

template <typename Format>
void widen(float* sums, const uint16_t* halves, size_t count) {
  for_each_vector<float>(
      count, [&](auto d, size_t at) HWY_ATTR { hn::StoreU(Format::load(d, halves + at), d, sums + at); });
}

template <typename Format>
void narrow(uint16_t* halves, const float* sums, size_t count) {
  for_each_vector<float>(count, [&](auto d, size_t at) HWY_ATTR {
    const hn::RebindToSigned<decltype(d)> di;
    const hn::Rebind<int16_t, decltype(d)> narrow_signed;
    const hn::Rebind<uint16_t, decltype(d)> dh;
    const auto sum = hn::LoadU(d, sums + at);
    const auto same = hn::Eq(hn::BitCast(di, sum), hn::BitCast(di, Format::load(d, halves + at)));

    const auto keep = hn::BitCast(dh, hn::DemoteTo(narrow_signed, hn::VecFromMask(di, same)));
    const auto kept = hn::And(keep, hn::LoadU(dh, halves + at));
    hn::StoreU(hn::Or(kept, hn::AndNot(keep, Format::round(d, sum))), dh, halves + at);
  });
}

// It must be inlined: GCC drops any call to a function that only prefetches.
HWY_INLINE void prefetch_halves(const RowPair& row, size_t at) {
  prefetch(row.table_ahead + at * sizeof(uint16_t));
  prefetch(row.stream_ahead + at * sizeof(uint16_t));
}

// One update of a run. The run's first reads the table, its last writes it, and `sums` serves in between.
template <typename Format, bool kFirst, bool kLast>
HWY_INLINE void add_in_run(const RowPair& row, float* sums) {
  auto* table = reinterpret_cast<uint16_t*>(row.table);
  const auto* updates = reinterpret_cast<const uint16_t*>(row.stream);
  const auto add = [&](auto d, size_t at) HWY_ATTR {
    const auto before = kFirst ? Format::load(d, table + at) : hn::LoadU(d, sums + at);
    const auto after = hn::Add(before, Format::load(d, updates + at));
    if constexpr (kLast) {
      hn::StoreU(Format::round(d, after), hn::Rebind<uint16_t, decltype(d)>(), table + at);
    } else {
      hn::StoreU(after, d, sums + at);
    }
  };

  constexpr size_t kLine = kCacheLine / sizeof(uint16_t);
  const hn::ScalableTag<float> whole;
  size_t line = 0;
  for (; line + kLine <= row.width; line += kLine) {
    prefetch_halves(row, line);
    for (size_t at = line; at < line + kLine; at += hn::Lanes(whole)) {
      add(whole, at);
    }
  }
  if (line + 1 < row.width) prefetch_halves(row, line);
  prefetch_halves(row, row.width - 1);
  for_each_vector<float>(row.width - line, [&](auto d, size_t at) HWY_ATTR { add(d, line + at); });
}

// Rows of one element, for which a mispredicted end of a run would cost more than the sum. Each partial sum
// is stored, but only the first of a run reads the table.
template <typename Format>
void add_runs_of_elements(const RowBatch batch) {
  const hn::CappedTag<float, 1> d;
  const hn::RebindToUnsigned<decltype(d)> du;
  auto* table = reinterpret_cast<uint16_t*>(batch.table);
  const auto* updates = reinterpret_cast<const uint16_t*>(batch.stream);
  auto sum = hn::Zero(d);
  uint32_t last_row = UINT32_MAX;

  for (size_t i = 0; i < batch.count; ++i) {
    prefetch(row_address(table, batch.rows[i + batch.ahead], sizeof(uint16_t)));
    prefetch(row_address(updates, batch.positions[i + batch.ahead], sizeof(uint16_t)));

    const uint32_t row = batch.rows[i];
    const uint16_t* update = updates + batch.positions[i];
    const bool goes_on = row == last_row;
    // Within a run, anything else is read in the table's place, so as not to wait for the last store.
    const uint16_t* sources[] = {table + row, update};
    const auto keeps_sum = hn::RebindMask(d, hn::Eq(hn::Set(du, row), hn::Set(du, last_row)));

    sum = hn::Add(hn::IfThenElse(keeps_sum, sum, Format::load(d, sources[goes_on ? 1 : 0])),
                  Format::load(d, update));
    hn::StoreU(Format::round(d, sum), hn::Rebind<uint16_t, decltype(d)>(), table + row);
    last_row = row;
  }
}

template <typename Format>
void add_runs(const RowBatch& given) {
  if (given.width == 1) return add_runs_of_elements<Format>(given);

  // Wider rows are summed a tile of columns at a time, so that the sums fit the stack and the first cache.
  constexpr size_t kTile = 1024;
  HWY_ALIGN float sums[kTile];
  const RowBatch batch = given;
  const size_t row_bytes = batch.width * sizeof(uint16_t);

  for (size_t column = 0; column < batch.width; column += kTile) {
    uint8_t* table = batch.table + column * sizeof(uint16_t);
    uint8_t* stream = batch.stream + column * sizeof(uint16_t);
    const size_t width = HWY_MIN(kTile, batch.width - column);
    bool first = true;

    for (size_t i = 0; i < batch.count; ++i) {
      const bool last = i + 1 == batch.count || batch.rows[i + 1] != batch.rows[i];
      const RowPair row = {table + batch.rows[i] * row_bytes, stream + batch.positions[i] * row_bytes,
                           row_address(table, batch.rows[i + batch.ahead], row_bytes),
                           row_address(stream, batch.positions[i + batch.ahead], row_bytes), width};
      if (first) {
        last ? add_in_run<Format, true, true>(row, sums) : add_in_run<Format, true, false>(row, sums);
      } else {
        last ? add_in_run<Format, false, true>(row, sums) : add_in_run<Format, false, false>(row, sums);
      }
      first = last;
    }
  }
}

void finish_streaming() { hwy::FlushStream(); }

template <typename T>
constexpr SumKernels kPlainSums = {kRowKernels<Add<Plain<T>>>, fold<T>, {}};

template <typename Format>
constexpr SumKernels kHalfSums = {
    kRowKernels<Add<Format>>, fold<float>, {widen<Format>, narrow<Format>, add_runs<Format>}};

}  // namespace

constinit const Kernels ACCY_KERNELS = {
#if HWY_TARGET != HWY_SCALAR
    .select_i32 = select<int32_t>,
    .select_i64 = select<int64_t>,
#endif
    .gather = kRowKernels<Move<true>>,
    .scatter = kRowKernels<Move<false>>,
    .gather_streaming_words = {kExactLoop<StreamingGather, 4>, kExactLoop<StreamingGather, 8>,
                               kExactLoop<StreamingGather, 16>},
    .gather_streaming_pieces = kRowLoop<RowStreamedInPieces>,
    .gather_streaming_lines = kRowLoop<RowStreamedInLines<true>>,
    .scatter_streaming_lines = kRowLoop<RowStreamedInLines<false>>,
    .finish_streaming = finish_streaming,
    .u32 = kPlainSums<uint32_t>,
    .u64 = kPlainSums<uint64_t>,
    .f16 = kHalfSums<Float16>,
    .bf16 = kHalfSums<Bfloat16>,
    .f32 = kPlainSums<float>,
    .f64 = kPlainSums<double>,
};

}  // namespace accy::ops::cpu
HWY_AFTER_NAMESPACE();
