#include "runtime/training/feed.h"

#include "runtime/cluster/cluster.h"
#include "runtime/data/fingerprint.h"
#include "runtime/device/relay.h"
#include "runtime/support/masked_crc.h"
#include "runtime/support/text.h"

#include <format>

namespace mlc {

using cluster::Message;
using cluster::Topic;

std::string describeRows(data::RowSource &source, const data::RowRequest &request) {
  uint32_t learned = maskedCrc(data::describeBeyondScale({.schema = request.schema}));
  return std::format("{} with the checksum {:08x}", formatCount(source.rows(), "row"),
                     data::fingerprint(source, request.model) ^ learned);
}

std::unique_ptr<data::RowSource> openRows(const Session &session, data::Dataset &dataset,
                                          const data::RowRequest &request) {
  cluster::Cluster *cluster = session.cluster();
  if (!cluster)
    return dataset.rowsFor(request);
  checkIsChief(*cluster);
  std::unique_ptr<data::RowSource> source;
  reportingFailure(cluster, [&] {
    cluster->sendToWorkers(Message(Topic::OpenRows, request.use, request.heldOut,
                                   data::describeBeyondScale({.schema = request.schema})));
    source = dataset.rowsFor(request);
    std::string own = describeRows(*source, request);
    for (int rank = 1; rank < cluster->size(); ++rank)
      if (auto theirs = cluster->receive(rank).take<std::string>(); theirs != own)
        throw InputError(std::format(
            "{} has other {}data: {}, and the chief has {}; every task needs a copy of all the "
            "data, of which it takes its own rows",
            cluster->nameOf(rank), isForValidation(request.use) ? "validation " : "", theirs, own));
  });
  return source;
}

template <typename... Values>
void Feed::announce(Topic topic, const Values &...values) const {
  if (cluster::Cluster *cluster = session.cluster(); cluster && cluster->isChief())
    cluster->sendToWorkers(Message(topic, reinterpret_cast<uintptr_t>(this), values...));
}

Feed::Feed(const Session &session, data::RowRange rows, FeedOptions options,
           const std::map<int64_t, float> &classWeights)
    : session(session),
      batcher(rows, session.model(), options.seed, options.start, session.ownRows()) {
  if (!classWeights.empty())
    weights.emplace(classWeights, session.model());
  announce(Topic::OpenFeed, options, rows.begin, rows.end, classWeights);
}

Feed::~Feed() { announce(Topic::CloseFeed); }

Batch &Feed::load(int64_t number, int64_t end) {
  const data::Preprocessing &preprocessing = session.preprocessing();
  announce(Topic::Load, number, end, preprocessing.scale, preprocessing.imageMode);
  Batch &batch = batcher.load(number, end);
  if (weights)
    weights->apply(batch, session.ownRows());
  return batch;
}

} // namespace mlc
