#pragma once

#include "runtime/abi/library_call.h"

#include <memory>

namespace mlc::abi {

/// A device's tuned routines. Plans are made on the thread that will run them, and use as many
/// threads as that one may.
class Library {
public:
  class Plan {
  public:
    virtual ~Plan() = default;
    virtual int64_t scratchBytes() const = 0;
    /// `buffers` are the operands, then the results. Allocates nothing.
    virtual void run(void *const *buffers, std::byte *scratch) = 0;
  };

  virtual ~Library() = default;
  /// The plan must not outlive the library.
  virtual std::unique_ptr<Plan> plan(const LibraryCall &call) = 0;
};

} // namespace mlc::abi
