// How a job comes by its rows. In a cluster each task reads its own copy of the data: what the
// chief does here, it has the workers do too, and each loads only the rows of its own replicas.
#pragma once

#include "runtime/cluster/message.h"
#include "runtime/data/batcher.h"
#include "runtime/data/class_weights.h"
#include "runtime/data/dataset.h"
#include "runtime/training/session.h"

namespace mlc {

/// `Dataset::rowsFor`. Throws `InputError` if a worker's rows are not the same.
std::unique_ptr<data::RowSource> openRows(const Session &session, data::Dataset &dataset,
                                          const data::RowRequest &request);

/// What the tasks compare of the rows that `request` has given them.
std::string describeRows(data::RowSource &source, const data::RowRequest &request);

inline bool isForValidation(data::Use use) {
  return use == data::Use::Validate || use == data::Use::ValidateOnTestPart;
}

struct FeedOptions {
  /// Whether the source is the one that was opened for validation.
  bool isValidationSource = false;
  std::optional<uint64_t> seed;
  data::Cursor start;
};

/// A `Batcher` whose batches have their class weights.
class Feed {
public:
  Feed(const Session &session, data::RowRange rows, FeedOptions options = {},
       const std::map<int64_t, float> &classWeights = {});
  Feed(const Feed &) = delete;
  ~Feed();

  int64_t batchesPerPass() const { return batcher.batchesPerPass(); }
  data::Cursor startOf(int64_t number) const { return batcher.startOf(number); }
  Batch &load(int64_t number, int64_t end);

private:
  /// Tells the workers, if this is their chief. Its address is a feed's name.
  template <typename... Values>
  void announce(cluster::Topic topic, const Values &...values) const;

  const Session &session;
  data::Batcher batcher;
  std::optional<data::ClassWeights> weights;
};

} // namespace mlc
