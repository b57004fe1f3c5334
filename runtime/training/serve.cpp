// A worker runs no loop of its own. It does what the chief's loop orders, in that order, so every
// decision of a hook, every change of the weights and every stop is taken once for all.
#include "runtime/training/serve.h"

#include "runtime/cluster/cluster.h"
#include "runtime/training/feed.h"

namespace mlc {
namespace {

using cluster::Message;
using cluster::Topic;

class Follower {
public:
  Follower(Session &session, data::Dataset *dataset, data::Dataset *validationData)
      : session(session), dataset(dataset), validationData(validationData) {}

  void obey(Message order) {
    switch (order.topic) {
    case Topic::OpenRows: return openRows(order);
    case Topic::OpenFeed: return openFeed(order);
    case Topic::Load: return load(order);
    case Topic::CloseFeed:
      batch = nullptr;
      feeds.erase(order.take<uintptr_t>());
      return;
    default: session.obey(order, batch);
    }
  }

private:
  void openRows(Message &order) {
    auto use = order.take<data::Use>();
    auto heldOut = order.take<double>();
    data::Schema schema =
        data::parsePreprocessing(1, order.take<std::string>(), "the chief's order").schema;
    data::Dataset *chosen = use == data::Use::Validate ? validationData : dataset;
    if (!chosen)
      throw InputError(std::string("the chief has ") +
                       (use == data::Use::Validate ? "validation data" : "data") +
                       ", but this task was given none");
    data::RowRequest request{use, session.model(), schema, [](const std::string &) {}, heldOut};
    auto &source = sources[isForValidation(use)] = chosen->rowsFor(request);
    session.cluster()->send(0, Message(Topic::Data, describeRows(*source, request)));
  }

  void openFeed(Message &order) {
    auto name = order.take<uintptr_t>();
    auto options = order.take<FeedOptions>();
    data::RowRange rows{sources[options.isValidationSource].get(), order.take<int64_t>(),
                        order.take<int64_t>()};
    feeds.try_emplace(name, session, rows, options, order.take<std::map<int64_t, float>>());
  }

  void load(Message &order) {
    Feed &feed = feeds.at(order.take<uintptr_t>());
    auto number = order.take<int64_t>();
    batch = &feed.load(number, order.take<int64_t>());
    data::Preprocessing{order.take<double>(), order.take<data::ImageMode>()}.apply(
        session.model(), *batch, session.ownRows());
  }

  Session &session;
  data::Dataset *dataset, *validationData;
  std::unique_ptr<data::RowSource> sources[2]; ///< The second is for validation.
  std::map<uintptr_t, Feed> feeds;
  Batch *batch = nullptr;
};

} // namespace

cluster::Verdict serve(Session &session, data::Dataset *dataset, data::Dataset *validationData,
                       const std::function<bool()> &shouldStop) {
  cluster::Cluster &cluster = *session.cluster();
  Follower follower(session, dataset, validationData);
  bool hasAsked = false;
  std::function<void()> passOnStop = [&] {
    if (!hasAsked && (hasAsked = shouldStop()))
      cluster.requestStop();
  };
  try {
    for (;;)
      follower.obey(cluster.receive(0, passOnStop));
  } catch (const std::exception &error) {
    // The end of the job comes this way too, and then its verdict stands.
    return cluster.finish(cluster::Verdict::of(error));
  }
}

} // namespace mlc
