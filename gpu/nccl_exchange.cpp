#include "gpu/nccl_exchange.h"

#include "base/error.h"

#if __has_include(<nccl.h>)

#include <dlfcn.h>
#include <nccl.h>

#include <cstring>
#include <exception>

#include "gpu/check.h"
#include "trainer/ranks/ranks.h"

namespace quell::gpu {
namespace {

/// The library is large, and one card has no use for it, so it is not linked. It is never unloaded.
template <class Function>
Function* nccl_function(const char* name) {
  void* const library = dlopen("libnccl.so.2", RTLD_NOW);
  void* const function = library == nullptr ? nullptr : dlsym(library, name);
  if (function == nullptr) throw Error("NCCL cannot be loaded: {}. Install it, or use --sums mpi", dlerror());
  return reinterpret_cast<Function*>(function);
}

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member.
#define QUELL_NCCL_FUNCTION(name) decltype(&::name) name = nccl_function<decltype(::name)>(#name)

struct Nccl {
  QUELL_NCCL_FUNCTION(ncclGetUniqueId);
  QUELL_NCCL_FUNCTION(ncclCommInitRank);
  QUELL_NCCL_FUNCTION(ncclAllReduce);
  QUELL_NCCL_FUNCTION(ncclCommDestroy);
  QUELL_NCCL_FUNCTION(ncclCommAbort);
  QUELL_NCCL_FUNCTION(ncclGetErrorString);

  void check(ncclResult_t status, const char* call) const {
    if (status == ncclSuccess) return;
    throw Error("{} failed: {}. NCCL needs a GPU for each rank; --sums mpi does not", call, ncclGetErrorString(status));
  }
};

/// All sums go to one stream of their own, since NCCL needs them in the same order on every card.
class NcclExchange final : public GradientExchange {
 public:
  NcclExchange(const Streams& streams, const Ranks& ranks) : streams_(streams) {
    ncclUniqueId id{};
    if (ranks.is_leader()) nccl_.check(nccl_.ncclGetUniqueId(&id), "ncclGetUniqueId");
    std::string bytes(id.internal, sizeof id.internal);
    ranks.broadcast(bytes);
    std::memcpy(id.internal, bytes.data(), sizeof id.internal);
    nccl_.check(nccl_.ncclCommInitRank(&communicator_, ranks.count(), id, ranks.place().index), "ncclCommInitRank");
  }

  // An orderly end would wait for ranks that know nothing of this one's failure.
  ~NcclExchange() override {
    (std::uncaught_exceptions() > 0 ? nccl_.ncclCommAbort : nccl_.ncclCommDestroy)(communicator_);
  }

  void start(std::span<float> values) override {
    follow(stream_.get(), streams_.current().stream);
    nccl_.check(nccl_.ncclAllReduce(values.data(), values.data(), values.size(), ncclFloat, ncclAvg, communicator_,
                                    stream_.get()),
                "ncclAllReduce");
  }

  void finish() override { follow(streams_.current().stream, stream_.get()); }
  bool can_be_recorded() const override { return true; }

 private:
  void follow(cudaStream_t follower, cudaStream_t leader) const {
    QUELL_CHECKED(cudaEventRecord, reached_.get(), leader);
    QUELL_CHECKED(cudaStreamWaitEvent, follower, reached_.get());
  }

  const Streams& streams_;
  Nccl nccl_;
  Stream stream_ = make_stream(Priority::high);  // Other cards wait for what it does.
  Event reached_ = make_event();
  ncclComm_t communicator_ = nullptr;
};

}  // namespace

std::unique_ptr<GradientExchange> open_nccl(const Streams& streams, const Ranks& ranks) {
  QUELL_CHECKED(cudaSetDevice, streams.current().card.index);
  return std::make_unique<NcclExchange>(streams, ranks);
}

}  // namespace quell::gpu

#else

std::unique_ptr<quell::GradientExchange> quell::gpu::open_nccl(const Streams& /*streams*/, const Ranks& /*ranks*/) {
  throw Error("Quell was built without NCCL. Install it and build again, or use --sums mpi");
}

#endif
