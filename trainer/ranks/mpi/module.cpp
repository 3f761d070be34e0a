// The MPI module. A failed call needs no check: MPI reports it and ends all ranks.

#include <mpi.h>

#include <algorithm>

#include "base/version.h"
#include "trainer/ranks/ranks.h"

namespace quell {
namespace {

Ranks::Place place_in(MPI_Comm group) {
  Ranks::Place place;
  MPI_Comm_rank(group, &place.index);
  MPI_Comm_size(group, &place.count);
  return place;
}

/// MPI counts in an int.
template <class Value>
void in_pieces(std::span<Value> values, const auto& send) {
  constexpr size_t kMost = 1 << 28;
  for (size_t first = 0; first < values.size(); first += kMost) {
    send(&values[first], static_cast<int>(std::min(kMost, values.size() - first)));
  }
}

void sum_as(MPI_Datatype type, auto values) {
  in_pieces(values,
            [&](void* piece, int count) { MPI_Allreduce(MPI_IN_PLACE, piece, count, type, MPI_SUM, MPI_COMM_WORLD); });
}

class MpiRanks final : public Ranks {
 public:
  MpiRanks() {
    int granted = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &granted);
    place_ = place_in(MPI_COMM_WORLD);
    MPI_Comm machine{};
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, place_.index, MPI_INFO_NULL, &machine);
    local_place_ = place_in(machine);
    MPI_Comm_free(&machine);
  }

  Place place() const override { return place_; }
  Place local_place() const override { return local_place_; }

  void sum(std::span<float> values) const override { sum_as(MPI_FLOAT, values); }
  void sum(std::span<double> values) const override { sum_as(MPI_DOUBLE, values); }

  void broadcast(std::string& bytes) const override {
    uint64_t size = bytes.size();
    MPI_Bcast(&size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    bytes.resize(size);
    in_pieces(std::span(bytes), [](void* piece, int count) { MPI_Bcast(piece, count, MPI_BYTE, 0, MPI_COMM_WORLD); });
  }

  // A launcher ends all ranks once one has a status other than 0, even 75, so none may leave before the leader is done.
  void finish() override {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
  }

 private:
  Place place_, local_place_;
};

}  // namespace
}  // namespace quell

extern "C" [[gnu::visibility("default")]] quell::Ranks* quell_join_ranks(const char* version) {
  return version == quell::version() ? new quell::MpiRanks() : nullptr;
}
